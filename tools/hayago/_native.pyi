"""The Rust crate. Every call that takes time releases the GIL.

A move is `19 * row + column` from the top left on a board of any size, or 361 for a pass.
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "VERSION",
    "BackendError",
    "Candidate",
    "Corpus",
    "Model",
    "Pending",
    "Position",
    "SearchResult",
    "Searcher",
    "command_line",
    "evaluate",
    "self_play",
    "turn_boards",
]

VERSION: str
_Outputs = tuple[NDArray[np.float32], NDArray[np.float32]]

class BackendError(RuntimeError):
    """A back end could not be opened, or failed."""

@final
class Position:
    """A game, with its history and rules."""

    def __new__(
        cls,
        *,
        size: int = 19,
        komi: float | None = None,
        rules: str = "chinese",
        ko: str = "positional",
        handicap: int = 0,
    ) -> Position:
        """A new game. The komi is 7.5, or 0.5 with a handicap."""

    @staticmethod
    def from_sgf(text: str | bytes, before: int | None = None) -> Position:
        """The first game's main line, up to move `before` or to its end, under Chinese rules."""

    def sgf(self) -> str: ...
    def copy(self) -> Position: ...
    def __copy__(self) -> Position: ...
    def __deepcopy__(self, _memo: object) -> Position: ...
    def play(self, choice: int | str, /) -> None:
        """Plays a move or a GTP vertex for the side to move. An illegal one is a ValueError."""

    def undo(self) -> None: ...
    def name(self, choice: int | str, /) -> str:
        """A move as a GTP vertex."""

    @property
    def size(self) -> int: ...
    @property
    def to_move(self) -> Literal["B", "W"]: ...
    @property
    def komi(self) -> float:
        """All that White receives, handicap compensation included."""

    @property
    def moves(self) -> list[int]: ...
    @property
    def is_over(self) -> bool:
        """Whether both sides have just passed."""

    def score(self) -> float:
        """Black's lead, with every stone counted as alive."""

    def board(self) -> NDArray[np.int8]:
        """[361]: 1 for a black stone, -1 for a white one."""

    def legal(self) -> NDArray[np.bool_]:
        """[361]: where the side to move may play."""

    def planes(self) -> NDArray[np.uint64]:
        """[361]: the network's input, with plane i in bit i. Only on 19x19."""

@final
class Model:
    """A network on its hardware. Threads may share it, and their positions are batched together."""

    def __new__(
        cls,
        weights: str | PathLike[str] | None = None,
        *,
        backend: str = "auto",
        precision: str = "auto",
        threads: int = 0,
    ) -> Model:
        """`backend` is auto, cuda, cpu or a server's URL. 0 threads means one a core."""

    @property
    def backend(self) -> Literal["cpu", "cuda", "server"]: ...
    @property
    def precision(self) -> Literal["int8", "fp16", "fp32"]: ...
    @property
    def best_batch(self) -> int:
        """The positions to have in flight for full speed, in one call or in several."""

    @property
    def has_policy(self) -> bool: ...
    @property
    def has_value(self) -> bool: ...
    def evaluate(
        self, batch: Sequence[Position] | NDArray[np.uint64], komi: ArrayLike | None = None
    ) -> _Outputs:
        """The policy [n, 361], and the mover's expected result [n] from -1 to 1.

        `batch` is positions, or planes [n, 361] with White's `komi`: one number or n; default 7.5.
        """

    def submit(
        self, batch: Sequence[Position] | NDArray[np.uint64], komi: ArrayLike | None = None
    ) -> Pending:
        """Starts what `evaluate` does, and does not wait. The batch is copied."""

    def searcher(self, player: str = "visits=1600", *, seed: int = 0) -> Searcher:
        """hayago's own search. `player` is spelled as on the command line."""

@final
class Pending:
    def done(self) -> bool: ...
    def result(self) -> _Outputs:
        """Waits, and returns what `evaluate` would. It can be taken once."""

@final
class Searcher:
    """It keeps its tree from one move of a game to the next."""

    def search(self, position: Position) -> SearchResult: ...

@final
class SearchResult:
    @property
    def move(self) -> int | None:
        """What the engine would play; None to resign."""

    @property
    def visits(self) -> int:
        """0 for a pass that needed no search."""

    @property
    def value(self) -> float: ...
    @property
    def candidates(self) -> list[Candidate]:
        """Most visited first."""

@final
class Candidate:
    @property
    def move(self) -> int: ...
    @property
    def visits(self) -> int: ...
    @property
    def prior(self) -> float: ...
    @property
    def value(self) -> float:
        """For the side that plays it, from -1 to 1."""

    @property
    def variation(self) -> list[int]: ...

def command_line(words: Sequence[str]) -> int:
    """Runs the `hayago` command, and returns its exit status."""

# The rest serves `hayago.training`, and may change.

@final
class Corpus:
    """19x19 games, indexed by the positions in which a stone was played next."""

    def __new__(cls, paths: Sequence[Path]) -> Corpus:
        """Reads SGF files and collections, plain or .bz2."""

    @staticmethod
    def from_sgf(text: str) -> Corpus: ...
    def __len__(self) -> int: ...
    def skipped(self) -> list[str]:
        """Each game that was unreadable, illegal or not 19x19, with the reason."""

    def hold_out(self, step: int) -> Corpus:
        """Takes out the first of every `step` games."""

    def remove_games_of(self, other: Corpus) -> int:
        """Drops each game whose first 60 moves are those of one of `other`'s, in any symmetry."""

    def final_owners(self) -> NDArray[np.int8]:
        """[games, 361]: 1 for Black's area at each game's end, -1 for White's; dead stones off."""

    def later_ownership(
        self, indices: Sequence[int], symmetries: Sequence[int]
    ) -> NDArray[np.float32]:
        """[n, 361]: for each mover, who owns what in two rollouts from the game's end."""

    def game_ends(self) -> list[int]:
        """For each game, one more than the index of its last position."""

    def spread(self, limit: int) -> list[int]:
        """Up to `limit` indices, evenly spaced."""

    def batch(
        self, indices: NDArray[np.int64], symmetries: NDArray[np.int64]
    ) -> tuple[NDArray[np.uint64], NDArray[np.float32], NDArray[np.int64], NDArray[np.float32]]:
        """Planes [n, 361], komi in the mover's favour, the move, and the mover's result or NaN."""

    def successors(
        self, indices: Sequence[int], symmetries: Sequence[int], moves: Sequence[Sequence[int]]
    ) -> NDArray[np.uint64]:
        """The planes after each of each position's moves, which are under its symmetry too."""

    def white_bonus(self, index: int) -> float:
        """The komi and the handicap compensation of a position's game."""

    def history(self, index: int) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        """The set-up stones, and the moves up to the one played, as (colour, GTP vertex)."""

    def sgf(self, index: int, komi: float) -> str:
        """The same as an SGF game with this komi."""

def turn_boards(
    boards: NDArray[np.int8], symmetries: list[int], unit: float
) -> NDArray[np.float32]:
    """Each of `boards`, [n, 361], under its symmetry and divided by `unit`."""

def evaluate(
    weights: Path,
    planes: NDArray[np.uint64],
    komi: NDArray[np.float32],
    precision: Literal["reference", "int8", "fp32"],
) -> _Outputs:
    """The engine's policy [n, 361] and value [n], on the CPU."""

def self_play(
    players: tuple[Path, Path],
    *,
    games: int,
    seed: int,
    temperature: float,
    opener: Path | None,
    precision: str,
    threads: int,
) -> list[tuple[str, int]]:
    """Each game's SGF and the length of its opening. The first player has Black in game 0, 2, ...

    With an `opener`, a game begins with 0 to 449 moves of that policy, and one uniformly drawn.
    """
