"""`python -m hayago label` and `python -m hayago train`."""

import argparse
import json
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch

from hayago import teacher
from hayago.export import export
from hayago.feed import Feed
from hayago.files import read_games
from hayago.labels import Labels
from hayago.model import WIDTHS
from hayago.supervised import Recipe, Run

Number = TypeVar("Number", int, float)


def _within(kind: type[Number], least: Number, most: Number) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        if not least <= kind(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not from {least} to {most}")
        return kind(text)

    return number


def _label(arguments: argparse.Namespace) -> None:
    if arguments.out.exists():
        raise ValueError(f"{arguments.out} exists already")
    games, command = read_games(arguments.games), shlex.split(arguments.teacher)
    labels, failure = teacher.label(games, command, arguments.minutes, arguments.seed)
    if len(labels.value):
        labels.save(arguments.out)
        print(f"wrote {len(labels.value)} labels to {arguments.out}")
    if failure:
        raise failure


def _train(arguments: argparse.Namespace) -> None:
    if arguments.threads:
        torch.set_num_threads(arguments.threads)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    labels = Labels.load(arguments.labels) if arguments.labels else None
    recipe = Recipe(
        filters=arguments.filters,
        layers=arguments.layers,
        value_head=labels is not None,
        batch=arguments.batch or (128 if device.type == "cpu" else 1024),
        minutes=arguments.minutes,
        seed=arguments.seed,
        start=arguments.start,
        rate=arguments.rate,
    )
    run = Run(recipe, arguments.out / "checkpoint.pt", device)
    test, games = read_games(arguments.test), read_games(arguments.games)
    print(f"training on {device} from {len(games):,} positions", file=sys.stderr)
    run.train(Feed(games, labels, device))
    path, samples = arguments.out / "weights.safetensors", run.steps * recipe.batch
    notes = export(run.network, run.scales, path, test, arguments.test_positions, samples)
    print(json.dumps({"weights": str(path), **notes}))


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("games", nargs="+", type=Path, help="SGF files, plain or .bz2")
    shared.add_argument("--minutes", type=_within(float, 0.001, 1e6), required=True)
    shared.add_argument("--seed", type=_within(int, 0, 2**63), default=1)
    parser = argparse.ArgumentParser(prog="python -m hayago")
    commands = parser.add_subparsers(required=True)

    label = commands.add_parser("label", parents=[shared], help="have a teacher label positions")
    label.add_argument("--teacher", required=True, help="a `katago analysis` command line")
    label.add_argument("--out", type=Path, required=True, help="the labels file to write")
    label.set_defaults(run=_label)

    train = commands.add_parser("train", parents=[shared], help="train and export a network")
    train.add_argument("--test", nargs="+", type=Path, required=True, help="games kept apart")
    train.add_argument("--test-positions", type=_within(int, 1, 10**9), default=50_000)
    train.add_argument("--labels", type=Path, help="from `label`; they train a value head")
    train.add_argument("--out", type=Path, required=True, help="a folder; a rerun resumes")
    train.add_argument("--start", metavar="WEIGHTS", help="continue from this weights file")
    train.add_argument("--rate", type=_within(float, 0, 10), default=1.0, help="scales the steps")
    train.add_argument("--filters", type=int, choices=WIDTHS, default=64)
    train.add_argument("--layers", type=_within(int, 1, 256), default=12)
    train.add_argument("--batch", type=_within(int, 4, 2**16), help="128 on a CPU, 1024 on a GPU")
    train.add_argument("--threads", type=_within(int, 1, 1024), help="for PyTorch")
    train.set_defaults(run=_train)
    return parser


def main() -> None:
    arguments = _parser().parse_args()
    try:
        arguments.run(arguments)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
