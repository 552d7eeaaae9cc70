"""Positions with a value and an ownership map, from a teacher engine or from self-play."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hayago.training.files import replacing

FORMAT_VERSION = 2
OWNERSHIP_SCALE = 127
# So that the value head learns what komi is worth, some positions get another than their game's.
VARIED_KOMI_SHARE = 0.3
KOMI_DEVIATION = 10.0
LARGEST_KOMI = 100.0


def varied_komi(komi: float, random: np.random.Generator) -> float:
    if random.random() < VARIED_KOMI_SHARE:
        komi += random.normal(0, KOMI_DEVIATION)
    return min(max(round(komi * 2) / 2, -LARGEST_KOMI), LARGEST_KOMI)


@dataclass(frozen=True)
class Labels:
    """One label for each game in `sgf`, for the position before its last move.

    The value and the ownership are from the mover's side, at the game's `KM`. That last move is
    one for a policy to learn only where `is_human`.
    """

    sgf: str
    value: NDArray[np.float32]
    ownership: NDArray[np.int8]
    is_human: NDArray[np.bool_]
    # How long they took to make.
    seconds: float = 0

    def save(self, path: Path) -> None:
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez_compressed(
                file,
                format_version=FORMAT_VERSION,
                sgf=np.frombuffer(self.sgf.encode(), np.uint8),
                value=self.value,
                ownership=self.ownership,
                is_human=self.is_human,
                seconds=self.seconds,
            )

    @staticmethod
    def _load_file(path: Path) -> "Labels":
        if path.exists() and not zipfile.is_zipfile(path):
            raise ValueError(f"{path} is not a labels file")
        with np.load(path) as file:
            version = file.get("format_version")
            if version not in (1, FORMAT_VERSION):
                raise ValueError(
                    f"{path} has label format {version}; expected 1 to {FORMAT_VERSION}"
                )
            value = file["value"]
            is_human = np.ones(len(value), bool) if version == 1 else file["is_human"]
            text, seconds = file["sgf"].tobytes().decode(), float(file.get("seconds", 0))
            return Labels(text, value, file["ownership"], is_human, seconds)

    @staticmethod
    def load(paths: Sequence[Path]) -> "Labels":
        """Joins these files, and those in these folders."""
        files = [
            at for path in paths for at in (sorted(path.glob("*.npz")) if path.is_dir() else [path])
        ]
        parts = [Labels._load_file(file) for file in files]
        if not sum(len(part.value) for part in parts):
            raise ValueError(f"there are no labels in {', '.join(map(str, paths))}")
        return Labels.joined(parts)

    @staticmethod
    def joined(parts: Sequence["Labels"]) -> "Labels":
        return Labels(
            "".join(part.sgf for part in parts),
            np.concatenate([part.value for part in parts]),
            np.concatenate([part.ownership for part in parts]),
            np.concatenate([part.is_human for part in parts]),
            sum(part.seconds for part in parts),
        )
