"""Shuffled training batches. Rust replays the games and makes the features."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hayago._native import Corpus, symmetry_sources
from hayago.labels import OWNERSHIP_SCALE, Labels


@dataclass(frozen=True)
class Batch:
    """Every row has a move, and a result or NaN. The first `len(value)` rows are labelled."""

    planes: Tensor
    komi: Tensor
    moves: Tensor
    results: Tensor
    value: Tensor
    ownership: Tensor


class Feed:
    """Draws positions with replacement, each under a random symmetry."""

    def __init__(self, games: Corpus, labels: Labels | None, device: torch.device) -> None:
        self.games = games
        self.labels = labels
        self.device = device
        self.sources = symmetry_sources()
        if labels is not None:
            self.labelled = Corpus.from_sgf(labels.sgf)
            self.labelled_positions = np.array(self.labelled.game_ends()) - 1
            if len(self.labelled_positions) != len(labels.value):
                raise ValueError("the labels do not match their games")

    def draw(self, size: int, labelled: int, random: np.random.Generator) -> Batch:
        """`size` rows, of which `labelled` come from the labels if there are any."""
        parts = []
        value = np.empty(0, np.float32)
        ownership = np.empty(0, np.float32)
        if self.labels is not None:
            rows = random.integers(len(self.labels.value), size=labelled)
            symmetries = random.integers(8, size=labelled)
            parts.append(self.labelled.batch(self.labelled_positions[rows], symmetries))
            value = self.labels.value[rows]
            turned = self.labels.ownership[rows[:, None], self.sources[symmetries]]
            ownership = turned.astype(np.float32) / np.float32(OWNERSHIP_SCALE)
        rest = size - len(value)
        indices = random.integers(len(self.games), size=rest)
        parts.append(self.games.batch(indices, random.integers(8, size=rest)))
        planes, *columns = (np.concatenate(column) for column in zip(*parts, strict=True))
        return Batch(*map(self._tensor, (planes.view(np.int64), *columns, value, ownership)))

    def _tensor(self, array: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)
