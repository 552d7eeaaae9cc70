"""Shuffled training batches. Rust replays the games and makes the features.

Nothing here computes with PyTorch: its threads spin after each call, on the cores that Rust needs.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hayago._native import Corpus, turn_boards
from hayago.training.labels import OWNERSHIP_SCALE, Labels

# As a move, one that the policy is not to learn. It is what PyTorch's cross-entropy ignores.
NO_MOVE = -100


class Batch(NamedTuple):
    """Every row has a move, and a result or NaN. Only the first rows have a value, or ownership."""

    planes: Tensor
    komi: Tensor
    moves: Tensor
    results: Tensor
    value: Tensor
    ownership: Tensor

    def to(self, device: torch.device) -> "Batch":
        # Only a copy from pinned memory lets the host run ahead of a GPU.
        pinned = (each.pin_memory() if device.type == "cuda" else each for each in self)
        return Batch(*(each.to(device, non_blocking=True) for each in pinned))


def draw_positions(games: Corpus, indices: NDArray[np.int64], turns: NDArray[np.int64]) -> Batch:
    """These positions under these symmetries, with no labels."""
    planes, komi, moves, results = games.batch(indices, turns)
    arrays = (planes.view(np.int64), komi, moves, results, *np.empty((2, 0), np.float32))
    return Batch(*map(torch.from_numpy, arrays))


def draw_at_random(games: Corpus, size: int, random: np.random.Generator) -> Batch:
    """Positions drawn with replacement, each under a random symmetry."""
    return draw_positions(
        games, random.integers(len(games), size=size), random.integers(8, size=size)
    )


def draw_with_ownership(games: Corpus, size: int, random: np.random.Generator) -> Batch:
    """The same, with who came to own each point in the game itself."""
    indices, turns = random.integers(len(games), size=size), random.integers(8, size=size)
    owners = games.later_ownership(indices.tolist(), turns.tolist())
    return draw_positions(games, indices, turns)._replace(ownership=torch.from_numpy(owners))


class Labelled:
    """Labels, ready to be drawn from."""

    def __init__(self, labels: Labels) -> None:
        self.games = Corpus.from_sgf(labels.sgf)
        self.value, self.ownership, self.is_human = labels.value, labels.ownership, labels.is_human
        self.positions = np.array(self.games.game_ends()) - 1
        if len(self.positions) != len(labels.value):
            raise ValueError("the labels do not match their games")

    def draw(self, size: int, random: np.random.Generator) -> Batch:
        rows, turns = random.integers(len(self.value), size=size), random.integers(8, size=size)
        batch = draw_positions(self.games, self.positions[rows], turns)
        batch.moves.numpy()[~self.is_human[rows]] = NO_MOVE
        owners = turn_boards(self.ownership[rows], turns.tolist(), OWNERSHIP_SCALE)
        return batch._replace(
            value=torch.from_numpy(self.value[rows]), ownership=torch.from_numpy(owners)
        )


def joined(first: Batch, second: Batch) -> Batch:
    pairs = zip(first, second, strict=True)
    return Batch(*(torch.from_numpy(np.concatenate([a, b])) if len(b) else a for a, b in pairs))


class Feed:
    """Makes each step's batch on another thread, during the step before."""

    def __init__(self, make: Callable[[int], Batch]) -> None:
        self.make, self.thread = make, ThreadPoolExecutor(1)
        self.ahead: dict[int, Future[Batch]] = {}

    def take(self, step: int) -> Batch:
        batch = self.ahead[step].result() if step in self.ahead else self.make(step)
        self.ahead = {step + 1: self.thread.submit(self.make, step + 1)}
        return batch
