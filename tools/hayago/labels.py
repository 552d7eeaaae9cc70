"""The file of positions labelled by a teacher engine."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hayago.files import replacing

FORMAT_VERSION = 1
OWNERSHIP_SCALE = 127


@dataclass(frozen=True)
class Labels:
    """One label for each game in `sgf`, for the position before its last move.

    The value and the ownership are from the mover's side, at the game's `KM`.
    """

    sgf: str
    value: NDArray[np.float32]
    ownership: NDArray[np.int8]

    def save(self, path: Path) -> None:
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(
                file,
                format_version=FORMAT_VERSION,
                sgf=np.frombuffer(self.sgf.encode(), np.uint8),
                value=self.value,
                ownership=self.ownership,
            )

    @staticmethod
    def load(path: Path) -> "Labels":
        with np.load(path) as file:
            version = file.get("format_version")
            if version != FORMAT_VERSION:
                raise ValueError(f"{path} has label format {version}; expected {FORMAT_VERSION}")
            return Labels(file["sgf"].tobytes().decode(), file["value"], file["ownership"])
