"""Times each feature through each way in, on the CPU, beside its peer or its limit.

python -m tools.benchmark target/release games.sgf
"""

import argparse
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from hayago.training.files import read_games

from . import evaluating, playing, reading
from .case import HEADER
from .rig import Rig

MOST_GAMES = 20_000
REHEARSAL_SHRINK = 100


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.benchmark", description=__doc__)
    add = parser.add_argument
    add("build", type=Path, help="the folder with hayago and libhayago.so")
    add("games", nargs="+", type=Path, help="19x19 games, in SGF files or folders")
    add("--only", type=re.compile, default="", help="rows whose feature and way in match this")
    add("--rounds", type=int, default=3, choices=range(1, 100), metavar="N", help="for each figure")
    add("--seconds", type=float, default=0.4, help="the least that a timed loop takes")
    add("--rehearse", action="store_true", help="run every row at a size that measures nothing")
    arguments = parser.parse_args()
    try:
        corpus = read_games(arguments.games)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    ends = sorted({end for end in corpus.game_ends()[:MOST_GAMES] if end})
    games, threads = [corpus.sgf(end - 1, 7.5) for end in ends], len(os.sched_getaffinity(0))
    shrink = REHEARSAL_SHRINK if arguments.rehearse else 1
    seconds, rounds = (0, 1) if arguments.rehearse else (arguments.seconds, arguments.rounds)
    kind = "A rehearsal: no figure here is a measurement" if shrink > 1 else f"Medians of {rounds}"
    print(f"{kind}, on {threads} cores\n\n{HEADER}")
    with TemporaryDirectory() as scratch:
        rig = Rig(arguments.build.resolve(), games, Path(scratch), threads, seconds, shrink)
        for feature in (each for at in (evaluating, playing, reading) for each in at.features(rig)):
            for way in feature.ways:
                if arguments.only.search(f"{feature.name} {way}"):
                    print(feature.row(way, rounds), flush=True)


main()
