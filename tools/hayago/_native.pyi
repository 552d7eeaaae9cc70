"""Games, features and the CPU back end, from the Rust crate."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

class Corpus:
    """19x19 games, indexed by the positions in which a stone was played next."""

    def __init__(self, paths: Sequence[Path]) -> None:
        """Reads SGF files and collections, plain or .bz2."""

    @staticmethod
    def from_sgf(text: str) -> Corpus: ...
    def __len__(self) -> int: ...
    def skipped(self) -> list[str]:
        """Each game that was unreadable, illegal or not 19x19, with the reason."""

    def game_ends(self) -> list[int]:
        """For each game, one more than the index of its last position."""

    def spread(self, limit: int) -> list[int]:
        """Up to `limit` indices, evenly spaced."""

    def batch(
        self, indices: NDArray[np.int64], symmetries: NDArray[np.int64]
    ) -> tuple[NDArray[np.uint64], NDArray[np.float32], NDArray[np.int64], NDArray[np.float32]]:
        """Planes [n, 361], komi in the mover's favour, the move, and the mover's result or NaN."""

    def white_bonus(self, index: int) -> float:
        """The komi and the handicap compensation of a position's game."""

    def history(self, index: int) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        """The set-up stones, and the moves up to the one played, as (colour, GTP vertex)."""

    def sgf(self, index: int, komi: float) -> str:
        """The same as an SGF game with this komi."""

def symmetry_sources() -> NDArray[np.int64]:
    """[8, 361]: `plane[sources[s]]` is the plane under symmetry `s`."""

def evaluate(
    weights: Path,
    planes: NDArray[np.uint64],
    komi: NDArray[np.float32],
    precision: Literal["reference", "int8", "fp32"],
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The engine's policy [n, 361] and value [n], on the CPU."""
