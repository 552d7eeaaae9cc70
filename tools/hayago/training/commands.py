"""What each command does. Each returns its result, which is printed as JSON."""

import resource
import shlex
import sys
import time
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from hayago._native import Corpus
from hayago.training import ranks, selfplay, teacher, weights
from hayago.training.feed import draw_at_random, draw_with_ownership
from hayago.training.files import read_apart, read_games
from hayago.training.labels import Labels
from hayago.training.model import Shape
from hayago.training.quantise import Quantise
from hayago.training.reinforce import Play, Reinforce
from hayago.training.run import Recipe, Run, Stage
from hayago.training.supervised import Supervised

Result = Mapping[str, object]
DEFAULT_SHAPE = Shape(64, 12, policy=False, value=False)
PAPER_BATCH = 16


def _start(arguments: Namespace) -> Shape:
    """The tower to train, with the heads of the weights that it starts from."""
    found = weights.read(Path(arguments.start)).shape if arguments.start else DEFAULT_SHAPE
    asked = found._replace(
        **{
            name: vars(arguments).get(name) or getattr(found, name)
            for name in ("filters", "layers")
        }
    )
    if arguments.start and asked != found:
        raise ValueError(f"{arguments.start} has other filters or layers than this run")
    return asked


def _begin(arguments: Namespace, stage: str, shape: Shape, **details: Any) -> tuple[Run, Corpus]:
    device = ranks.join()
    usual = PAPER_BATCH if arguments.optimiser == "sgd" else 128 if device.type == "cpu" else 1024
    recipe = Recipe(
        stage=stage,
        shape=shape,
        batch=arguments.batch or usual,
        minutes=arguments.minutes,
        seed=arguments.seed,
        start=arguments.start,
        rate=arguments.rate,
        optimiser=arguments.optimiser,
        details=details,
    )
    games, test = read_apart(arguments.games, arguments.test)
    if ranks.IS_FIRST:
        print(
            f"{stage} on {ranks.COUNT} x {device}, with {len(games):,} positions", file=sys.stderr
        )
    return Run(recipe, arguments.out, games, test), games


def _complete(run: Run, stage: Stage, arguments: Namespace) -> Result:
    run.train(stage)
    result: Result = ranks.from_first(lambda: run.finish(arguments.test_positions))
    return result


def _supervise(arguments: Namespace, stage: str, shape: Shape, **details: Any) -> Result:
    labels = Labels.load(arguments.labels) if arguments.labels else None
    run, games = _begin(arguments, stage, shape, **details)
    return _complete(run, Supervised(run.recipe, games, labels), arguments)


def train(arguments: Namespace) -> Result:
    start = _start(arguments)
    if start.value and not arguments.labels:
        raise ValueError(f"{arguments.start} has a value head, which needs --labels or `value`")
    return _supervise(arguments, "train", start._replace(policy=True, value=bool(arguments.labels)))


def value(arguments: Namespace) -> Result:
    start = _start(arguments)
    is_shared = arguments.tower == "shared" if arguments.tower else start.policy
    if arguments.labels and arguments.results_only:
        raise ValueError("--results-only takes no labels")
    shape = start._replace(policy=is_shared, value=True)
    return _supervise(arguments, "value", shape, results_only=arguments.results_only)


def reinforce(arguments: Namespace) -> Result:
    start = _start(arguments)
    if not start.policy:
        raise ValueError(f"{arguments.start} has no policy head to reinforce")
    critic = arguments.baseline or (arguments.start if start.value else "zero")
    critic = None if critic == "zero" else critic
    settings = ("temperature", "trace", "alternatives", "anchor", "steps")
    play = Play(
        arguments.round_games,
        critic=critic,
        **{name: getattr(arguments, name) for name in settings},
    )
    with TemporaryDirectory() as scratch:
        stage = Reinforce(
            play, arguments.start, Path(scratch), arguments.precision, arguments.threads or 0
        )
        run, _ = _begin(arguments, "reinforce", start._replace(value=False), **asdict(play))
        return _complete(run, stage, arguments)


def quantise(arguments: Namespace) -> Result:
    run, games = _begin(arguments, "quantise", _start(arguments))
    return _complete(run, Quantise(run.recipe, games, Path(arguments.start), run.device), arguments)


def play(arguments: Namespace) -> Result:
    terms = selfplay.Terms(
        supervised=arguments.supervised,
        reinforced=arguments.reinforced or arguments.supervised,
        games=arguments.round_games,
        positions=arguments.positions,
        temperature=arguments.temperature,
        seed=arguments.seed,
    )
    ranks.join()
    index, shards = arguments.shard
    # Each process of `torchrun` takes a part of the shard.
    own = (index + shards * ranks.RANK, shards * ranks.COUNT)
    settings = (arguments.minutes, own, arguments.precision, arguments.threads or 0)
    parts = ranks.from_all(selfplay.generate(terms, arguments.out, *settings))
    return {"folder": str(arguments.out)} | {
        key: sum(part[key] for part in parts) for key in parts[0]
    }


def label(arguments: Namespace) -> Result:
    if arguments.out.is_dir():
        raise ValueError(f"{arguments.out} is a folder, and not a labels file")
    games, command = read_games(arguments.games), shlex.split(arguments.teacher)
    count = teacher.label(games, command, arguments.minutes, arguments.seed, arguments.out)
    return {"file": str(arguments.out), "labels": count}


def time_feed(arguments: Namespace) -> Result:
    """Times the second half of the run, when the first work on each game is done."""
    games, random = read_games(arguments.games), np.random.default_rng(arguments.seed)
    draw = draw_with_ownership if arguments.ownership else draw_at_random
    for _ in range(2):
        started, processor, samples = time.monotonic(), time.process_time(), 0
        while time.monotonic() - started < 30 * arguments.minutes:
            samples += len(draw(games, 1024, random).moves)
    return {
        "positions": len(games),
        "per_second": samples / (time.monotonic() - started),
        "per_core_second": samples / (time.process_time() - processor),
        "peak_memory_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10,
    }
