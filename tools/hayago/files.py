"""File handling shared by the tools."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hayago._native import Corpus


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(path.name + ".partial")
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
