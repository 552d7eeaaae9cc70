"""File handling shared by the tools."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hayago._native import Corpus

# Without test files, one game in this many is kept apart, and no more than so many.
HELD_OUT_STEP = 50
MOST_HELD_OUT = 2000


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{path.name}.{os.environ.get('RANK', 0)}.partial")
    yield temporary
    temporary.replace(path)


def read_games(paths: Sequence[Path]) -> Corpus:
    """Reads SGF files, naming the games that are left out."""
    corpus = Corpus(paths)
    for message in corpus.skipped():
        print(f"skipped {message}", file=sys.stderr)
    if not len(corpus):
        raise ValueError("the files hold no 19x19 positions")
    return corpus


def read_apart(paths: Sequence[Path], test_paths: Sequence[Path] | None) -> tuple[Corpus, Corpus]:
    """Games to train on, and games to test on that are not among them."""
    games = read_games(paths)
    step = max(HELD_OUT_STEP, len(games.game_ends()) // MOST_HELD_OUT)
    test = read_games(test_paths) if test_paths else games.hold_out(step)
    if copies := games.remove_games_of(test):
        print(f"left out {copies} games that are among the test games", file=sys.stderr)
    if not len(games) or not len(test):
        raise ValueError("no game is left to train on, apart from the test games")
    return games, test
