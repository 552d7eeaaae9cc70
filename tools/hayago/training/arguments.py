"""The command line of `python -m hayago`."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch

from hayago._native import BackendError
from hayago.training import commands, pipeline, ranks
from hayago.training.model import WIDTHS

Number = TypeVar("Number", int, float)


def _within(kind: type[Number], least: Number, most: Number) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        if not least <= kind(text) <= most:
            raise ArgumentTypeError(f"{text} is not from {least} to {most}")
        return kind(text)

    return number


def _shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.isdigit() and count.isdigit() and 1 <= int(index) <= int(count)):
        raise ArgumentTypeError(f"{text} is not I/N with I from 1 to N")
    return int(index), int(count)


def _add_games(parser: ArgumentParser) -> None:
    parser.add_argument("games", nargs="+", type=Path, help="SGF files, plain or .bz2, or folders")


def _add_run(parser: ArgumentParser, *, needs_start: bool) -> None:
    _add_games(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="a folder; a rerun resumes")
    add("--start", metavar="WEIGHTS", required=needs_start, help="continue from this weights file")
    add(
        "--test",
        nargs="+",
        action="extend",
        type=Path,
        help="games kept apart; else some of the games are",
    )
    add("--test-positions", type=_within(int, 1, 10**9), default=50_000, help="for the int8 check")
    add("--optimiser", choices=("muon", "sgd"), default="muon", help="sgd is the paper's schedule")
    add(
        "--batch", type=_within(int, 4, 2**16), help="for each process: 128 on a CPU, 1024 on a GPU"
    )
    if not needs_start:
        add(
            "--labels",
            nargs="+",
            action="extend",
            type=Path,
            help="files or folders, from `label` or `selfplay`",
        )
        add("--filters", type=int, choices=WIDTHS, help="default: those of --start, or 64")
        add("--layers", type=_within(int, 1, 256), help="default: those of --start, or 12")


def _add_rate(parser: ArgumentParser, default: float) -> None:
    parser.add_argument(
        "--rate", type=_within(float, 0, 10), default=default, help="scales the steps"
    )


def _add_play(parser: ArgumentParser, games: int | None) -> None:
    add = parser.add_argument
    add("--round-games", type=_within(int, 2, 2**16), default=games, help="games played together")
    add("--precision", choices=("int8", "fp16", "fp32"), default="int8", help="of the engine")


def _add_temperature(parser: ArgumentParser, default: float) -> None:
    parser.add_argument("--temperature", type=_within(float, 0.01, 100), default=default)


def _add_positions(parser: ArgumentParser, default: int) -> None:
    parser.add_argument(
        "--positions", type=_within(int, 1, 1000), default=default, help="labels for each game"
    )


def _run_all(arguments: Namespace) -> commands.Result:
    stages = (
        (words[0], _parser().parse_args(words)) for words in pipeline.command_lines(arguments)
    )
    return {name: stage.run(stage) for name, stage in stages}


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python -m hayago")
    subparsers = parser.add_subparsers(required=True, metavar="STAGE")

    def command(
        name: str, run: Callable[[Namespace], commands.Result], does: str
    ) -> ArgumentParser:
        parser = subparsers.add_parser(name, help=does, description=does)
        parser.add_argument("--minutes", type=_within(float, 0.001, 1e6), required=True)
        parser.add_argument("--seed", type=_within(int, 0, 2**63), default=1)
        parser.add_argument("--threads", type=_within(int, 1, 1024), help="default: one a core")
        parser.set_defaults(run=run)
        return parser

    train = command("train", commands.train, "train a policy on games; with --labels, a value too")
    _add_run(train, needs_start=False)
    _add_rate(train, 1.0)

    reinforce = command("reinforce", commands.reinforce, "improve a policy by playing")
    _add_run(reinforce, needs_start=True)
    _add_rate(reinforce, 0.05)
    _add_play(reinforce, 32)
    _add_temperature(reinforce, 0.67)
    add = reinforce.add_argument
    add("--baseline", metavar="zero|WEIGHTS", help="default: the value head of --start, if any")
    add(
        "--trace",
        type=_within(float, 0, 1),
        default=0.1,
        help="1 judges a move by the result alone",
    )
    add(
        "--alternatives",
        type=_within(int, 0, 32),
        default=4,
        help="moves that the baseline compares",
    )
    add("--anchor", type=_within(float, 0, 100), default=0.03, help="holds the policy near --start")
    add("--steps", type=_within(int, 1, 1000), default=32, help="batches for each round of games")

    selfplay = command("selfplay", commands.play, "make value data from three-phase games")
    add = selfplay.add_argument
    add("--supervised", metavar="WEIGHTS", type=Path, required=True, help="plays the first phase")
    add("--reinforced", metavar="WEIGHTS", type=Path, help="plays the last; default: the same")
    add("--out", type=Path, required=True, help="a folder; a rerun resumes")
    add("--shard", metavar="I/N", type=_shard, default=(1, 1), help="play the Ith of N parts")
    _add_play(selfplay, 1024 if torch.cuda.device_count() else 64)
    _add_temperature(selfplay, 0.5)
    _add_positions(selfplay, 1)

    label = command("label", commands.label, "have a teacher engine label positions")
    _add_games(label)
    label.add_argument("--teacher", required=True, help="a `katago analysis` command line")
    label.add_argument("--out", type=Path, required=True, help="a labels file; a rerun resumes")

    value = command("value", commands.value, "train a value head on labels, or else on results")
    _add_run(value, needs_start=False)
    _add_rate(value, 1.0)
    value.add_argument(
        "--tower", choices=("own", "shared"), help="default: shared if --start has a policy"
    )

    value.add_argument("--results-only", action="store_true", help="without the games' ownership")

    quantise = command("quantise", commands.quantise, "fine-tune any network for int8")
    _add_run(quantise, needs_start=True)
    _add_rate(quantise, 0.003)

    everything = command("pipeline", _run_all, "train, reinforce, selfplay, value and quantise")
    _add_run(everything, needs_start=False)
    _add_play(everything, None)
    _add_positions(everything, 16)

    feed = command("feed", commands.time_feed, "time the data feed")
    _add_games(feed)
    feed.add_argument("--ownership", action="store_true", help="as `value` has it without labels")
    return parser


def main() -> None:
    ranks.choose_gpu()
    arguments = _parser().parse_args()
    if arguments.threads:
        torch.set_num_threads(arguments.threads)
    try:
        result = arguments.run(arguments)
    except (BackendError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    if ranks.IS_FIRST:
        print(json.dumps(result))
    ranks.leave()
