"""The loop of every stage that takes gradients. It fits itself to a time, and survives a kill."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hayago._native import Corpus
from hayago.training import checkpoint, progress, ranks, weights
from hayago.training.calibration import activation_scales, calibration_planes
from hayago.training.export import export
from hayago.training.feed import draw_positions
from hayago.training.model import Network, Outputs, Shape
from hayago.training.optimisers import Optimisers

CHECKPOINT_SECONDS = 120
SHOWING_SECONDS = 2
# A run keeps about this many rows for its plots, however long it is.
PLOTTED_ROWS = 500
WATCHED_POSITIONS = 1024
WATCHED_BATCH = 128

Forward = Callable[[Tensor, Tensor], Outputs]
Figures = dict[str, Tensor]


@dataclass(frozen=True)
class Recipe:
    """All that a run must keep when it is resumed."""

    stage: str
    shape: Shape
    batch: int
    minutes: float
    seed: int
    start: str | None = None
    rate: float = 1.0
    optimiser: str = "muon"
    # The stage's own settings.
    details: dict[str, Any] = field(default_factory=dict)

    def stored(self) -> dict[str, Any]:
        return asdict(self) | {"shape": list(self.shape)}

    def random(self, step: int) -> np.random.Generator:
        """All the chance in one step of this process."""
        return np.random.default_rng([self.seed, step, ranks.RANK])


class Stage(ABC):
    """What a run learns from."""

    # The end of the run that has int8's rounding in the loop.
    rounding_share = 0.1
    # Whether a batch's gradient is almost all noise.
    is_noisy = False

    def __init__(self) -> None:
        # Whatever it must have back after a kill.
        self.kept: dict[str, Any] = {}

    @abstractmethod
    def loss(self, run: "Run", forward: Forward) -> tuple[Tensor, Figures]:
        """The loss of step `run.steps`, and figures to show."""


def _starting_network(recipe: Recipe, is_resumed: bool) -> Network:
    """The start's tower, with those of its heads that the recipe has; the others are new."""
    torch.manual_seed(recipe.seed)
    network = Network(recipe.shape)
    if recipe.start and not is_resumed:
        network.load_state_dict(weights.read(Path(recipe.start)).state_dict(), strict=False)
    return network


class Run:
    """A network in training, with its files in `folder`. It resumes from a checkpoint there."""

    def __init__(self, recipe: Recipe, folder: Path, games: Corpus, test: Corpus) -> None:
        """Int8 is calibrated on `games`, and checked on `test`."""
        self.recipe, self.folder, self.test = recipe, folder, test
        self.device = device = ranks.join()
        self._calibration = calibration_planes(games, recipe.seed).to(device)
        state = ranks.from_first(lambda: checkpoint.load(folder / "checkpoint.pt"))
        if state and state["recipe"] != recipe.stored():
            raise ValueError(f"{folder} belongs to a different run: {state['recipe']}")
        self.network = _starting_network(recipe, state is not None).to(device)
        self.optimisers = Optimisers(self.network, recipe.optimiser, recipe.rate)
        self.steps, self.samples, self.seconds = 0, 0, 0.0
        self.scales: list[Tensor] = []
        self.history: list[progress.Row] = []
        self._kept: dict[str, Any] = {}
        if state:
            self._restore(state)
        self._model = ranks.averaging(self.network)

    def _restore(self, state: checkpoint.State) -> None:
        self.network.load_state_dict(state["network"])
        for optimiser, saved in zip(self.optimisers.all, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.steps, self.samples, self.seconds = state["steps"], state["samples"], state["seconds"]
        self.history, self._kept = state["history"], state["stage"]
        if state["scales"]:
            self.scales = [scale.to(self.device) for scale in state["scales"]]
            self.network.round_to_int8(self.scales)

    def _save(self, stage: Stage) -> None:
        self.history.append({"samples": self.samples, **self._watch()})
        state = {
            "recipe": self.recipe.stored(),
            "network": self.network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers.all],
            "steps": self.steps,
            "samples": self.samples,
            "seconds": self.seconds,
            "scales": self.scales,
            "history": self.history,
            "stage": stage.kept,
        }
        checkpoint.save(self.folder / "checkpoint.pt", state)
        progress.plot(self.folder / "curves.svg", self.history, "samples")

    @torch.no_grad()
    def _watch(self) -> progress.Row:
        """Accuracy on a few of the test positions."""
        indices = np.array(self.test.spread(min(WATCHED_POSITIONS, self.samples)))
        batch = draw_positions(self.test, indices, np.zeros_like(indices)).to(self.device)
        parts = zip(batch.planes.split(WATCHED_BATCH), batch.komi.split(WATCHED_BATCH), strict=True)
        policy, value, _ = zip(*(self.network(*part, bf16=True) for part in parts), strict=True)
        row = {}
        if self.network.policy:
            row["top1"] = (torch.cat(policy).argmax(1) == batch.moves).float().mean()
        if self.network.value:
            row["result"] = (torch.cat(value).tanh() - batch.results).square().nanmean()
        return {progress.TEST_PREFIX + name: figure.item() for name, figure in row.items()}

    def calibrate(self) -> list[Tensor]:
        """Int8 scales for the network as it is now."""
        return self.scales or activation_scales(self.network, self._calibration)

    def step(self, stage: Stage, done: float) -> Figures:
        """One batch, when `done` of the time is spent, from 0 to 1. Returns its figures."""
        self.steps += 1
        self.samples += self.recipe.batch * ranks.COUNT
        if done >= 1 - stage.rounding_share and not self.scales:
            self.scales = self.calibrate()
            self.network.round_to_int8(self.scales)
        loss, figures = stage.loss(self, lambda planes, komi: self._model(planes, komi, bf16=True))
        self.network.zero_grad()
        torch.autograd.backward(loss)
        self.optimisers.step(self.steps, done, stage.is_noisy)
        return {name: figure.detach() for name, figure in figures.items()}

    def train(self, stage: Stage) -> None:
        """Trains until the recipe's minutes are spent."""
        stage.kept |= self._kept
        budget, started = self.recipe.minutes * 60, time.monotonic() - self.seconds
        saved = plotted = shown = self.seconds
        means: Figures = {}
        with progress.time_bar(budget, self.seconds) as bar:
            while self.seconds < budget:
                figures = self.step(stage, self.seconds / budget)
                means = {name: means.get(name, x).lerp(x, 0.02) for name, x in figures.items()}
                self.seconds = ranks.from_first(lambda: time.monotonic() - started)
                if self.seconds < min(budget, shown + SHOWING_SECONDS):
                    continue
                # Reading the figures waits for a GPU, so it is done only now and then.
                row = {"samples": self.samples} | {name: x.item() for name, x in means.items()}
                if not np.isfinite(list(row.values())).all():
                    raise ValueError(f"the loss is not finite at step {self.steps}")
                progress.advance(bar, shown := self.seconds, row)
                if self.seconds >= min(budget, plotted + budget / PLOTTED_ROWS):
                    self.history.append(row)
                    plotted = self.seconds
                if ranks.IS_FIRST and self.seconds >= min(budget, saved + CHECKPOINT_SECONDS):
                    self._save(stage)
                    saved = self.seconds

    def finish(self, test_positions: int) -> dict[str, str]:
        """Checks int8 and writes the engine's file. Returns its path and its notes."""
        path = self.folder / "weights.safetensors"
        notes = export(
            self.network, self.calibrate(), path, self.test, test_positions, self.samples
        )
        return {"weights": str(path), **notes}
