"""The build under test, its inputs, and the clock."""

import bz2
import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import hayago
import numpy as np
import torch
from hayago._native import Corpus
from hayago.training import weights
from hayago.training.model import Network, Shape

from .case import Yardstick

USUAL_MOVES = 250


def once(call: Callable[[], object], items: int = 1) -> float:
    """Items a second in one call."""
    started = time.perf_counter()
    call()
    return items / (time.perf_counter() - started)


@dataclass
class Rig:
    build: Path
    # The user's games, as one line of SGF each.
    games: list[str]
    scratch: Path
    threads: int
    seconds: float
    # Every size is divided by this, which is 1 unless it is a rehearsal.
    shrink: int
    _numbers: "count[int]" = field(default_factory=count)

    def sizes(self, usual: int) -> tuple[int, int]:
        return max(1, usual // self.shrink), max(2, 10 * usual // self.shrink)

    def rate(self, call: Callable[[], object], items: int = 1) -> float:
        """Items a second over repeated calls, after one that warms up."""
        call()
        started, done = time.perf_counter(), 0
        while not done or time.perf_counter() - started < self.seconds:
            call()
            done += items
        return done / (time.perf_counter() - started)

    def command(self, *words: object, threads: int | None = None) -> list[str]:
        options = ["--backend=cpu", f"--threads={threads or self.threads}", "--json"]
        return [str(self.build / "hayago"), *map(str, words), *options]

    def run(self, *words: object, threads: int | None = None) -> Any:
        ran = subprocess.run(self.command(*words, threads=threads), capture_output=True, text=True)
        if ran.returncode:
            raise SystemExit(f"{ran.args} failed: {ran.stderr}")
        return json.loads(ran.stdout)

    def bench(self, *words: object, threads: int | None = None) -> float:
        found = self.run("bench", *words, f"--seconds={self.seconds}", threads=threads)
        return float(found["per_second"])

    def network_limit(self) -> Yardstick:
        return Yardstick("`bench net`", lambda _: self.bench("net"))

    def model(self, weights: Path | None = None) -> hayago.Model:
        return hayago.Model(weights, backend="cpu", threads=self.threads)

    def new_path(self) -> Path:
        return self.scratch / str(next(self._numbers))

    def new_komi(self) -> float:
        """One that no cache has seen lately."""
        return 5 + next(self._numbers) % 40_000 / 8192

    def collection(self, games: int, suffix: str = ".sgf") -> Path:
        """So many of the user's games, over again if there are too few."""
        path = self.scratch / f"{games}{suffix}"
        if not path.exists():
            text = "".join(islice(cycle(self.games), games)).encode()
            path.write_bytes(bz2.compress(text) if suffix.endswith(".bz2") else text)
        return path

    def positions(self, number: int) -> list[hayago.Position]:
        games = Corpus.from_sgf("".join(self.games[:100]))
        found = [hayago.Position.from_sgf(games.sgf(at, 7.5)) for at in games.spread(number)]
        return list(islice(cycle(found), number))

    def game(self, moves: int) -> hayago.Position:
        """The start of the longest even game. If it is too short, random moves follow."""
        longest = max((text for text in self.games if "AB[" not in text), key=len)
        game, random = hayago.Position.from_sgf(longest, moves + 1), np.random.default_rng(0)
        while len(game.moves) < moves:
            legal = np.flatnonzero(game.legal())
            game.play(int(random.choice(legal)) if len(legal) else "pass")
        return game

    def game_file(self, moves: int) -> Path:
        path = self.scratch / f"{moves}-moves.sgf"
        path.write_text(self.game(moves).sgf())
        return path

    def random_weights(self, filters: int) -> Path:
        path = self.scratch / f"{filters}.safetensors"
        if not path.exists():
            network = Network(Shape(filters, 12, policy=True, value=True))
            scales = [torch.full([filters], 0.02) for _ in network.convolutions]
            weights.write(path, network, scales, {"int8_check": "passed"})
        return path
