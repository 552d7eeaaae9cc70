"""The supervised training loop, fitted to a time budget and resumable."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from hayago import weights
from hayago.calibration import activation_scales
from hayago.feed import Batch, Feed
from hayago.files import replacing
from hayago.model import Network, Outputs

CHECKPOINT_VERSION = 1
CHECKPOINT_SECONDS = 120
WARM_UP_STEPS = 50
DECAY_SHARE = 0.7
LABELLED_SHARE = 0.5
# The end of a run has int8's rounding in the loop.
ROUNDING_SHARE = 0.1
CALIBRATION_POSITIONS = 256
# Beside the policy's 1, whose noisy gradient drowns the others at equal weights.
VALUE_WEIGHT = 3.0
OWNERSHIP_WEIGHT = 16.0
# The teacher assumes equal players. Real results temper that, above all in handicap games.
RESULT_WEIGHT = 2.0


@dataclass(frozen=True)
class Recipe:
    """All that a run must keep when it is resumed."""

    filters: int
    layers: int
    value_head: bool
    batch: int
    minutes: float
    seed: int
    start: str | None = None
    rate: float = 1.0


def _optimisers(network: Network) -> list[torch.optim.Optimizer]:
    matrices = [layer.matrix for layer in network.convolutions]
    # A step that moves every point's ownership a little moves the score a lot.
    slow = list(network.value.parameters()) if network.value else []
    taken = set(matrices + slow)
    rest = [parameter for parameter in network.parameters() if parameter not in taken]
    groups: list[dict[str, Any]] = [{"params": rest}, {"params": slow, "lr": 1e-4}]
    return [
        torch.optim.Muon(matrices, lr=0.01, momentum=0.95, weight_decay=0.02),
        torch.optim.AdamW(groups, lr=2e-3, weight_decay=0),
    ]


def _tanh_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(2 * logits, (targets + 1) / 2)


def _loss(outputs: Outputs, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and figures for the progress bar."""
    assert outputs.policy is not None
    loss = F.cross_entropy(outputs.policy, batch.moves)
    figures = {"policy": loss, "top1": (outputs.policy.argmax(1) == batch.moves).float().mean()}
    if outputs.value is not None and outputs.ownership is not None:
        value, ownership = outputs.value[: len(batch.value)], outputs.ownership[: len(batch.value)]
        loss = loss + VALUE_WEIGHT * _tanh_cross_entropy(value, batch.value)
        loss = loss + OWNERSHIP_WEIGHT * _tanh_cross_entropy(ownership, batch.ownership)
        results, predicted = batch.results[len(value) :], outputs.value[len(value) :]
        known = predicted * results.isfinite()
        loss = loss + RESULT_WEIGHT * _tanh_cross_entropy(known, results.nan_to_num())
        figures["value"] = F.mse_loss(value.tanh(), batch.value)
        # A dead value head is constant, which shows here within a minute.
        figures["spread"] = value.tanh().std()
    return loss, figures


class Run:
    """A network in training. It continues from `checkpoint` if that exists."""

    def __init__(self, recipe: Recipe, checkpoint: Path, device: torch.device) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe, self.checkpoint = recipe, checkpoint
        network = Network(recipe.filters, recipe.layers, policy=True, value=recipe.value_head)
        if recipe.start and not checkpoint.exists():
            start = weights.read(Path(recipe.start)).state_dict()
            shapes = [
                {name: p.shape for name, p in each.items()}
                for each in (start, network.state_dict())
            ]
            if shapes[0] != shapes[1]:
                raise ValueError(f"{recipe.start} has other filters, layers or heads than this run")
            network.load_state_dict(start)
        self.network = network.to(device)
        self.optimisers = _optimisers(self.network)
        self.groups = [group for each in self.optimisers for group in each.param_groups]
        self.rates = [recipe.rate * group["lr"] for group in self.groups]
        self.steps, self.seconds = 0, 0.0
        self.scales: list[Tensor] = []
        if checkpoint.exists():
            self._restore(device)

    def _restore(self, device: torch.device) -> None:
        state = torch.load(self.checkpoint, map_location=device)
        if state.get("format_version") != CHECKPOINT_VERSION:
            raise ValueError(f"{self.checkpoint} is not a format {CHECKPOINT_VERSION} checkpoint")
        if state["recipe"] != asdict(self.recipe):
            raise ValueError(f"{self.checkpoint} belongs to a different run: {state['recipe']}")
        self.network.load_state_dict(state["network"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.groups = [group for each in self.optimisers for group in each.param_groups]
        self.steps, self.seconds = state["steps"], state["seconds"]
        if state["scales"]:
            self._round_with(state["scales"])

    def _round_with(self, scales: list[Tensor]) -> None:
        self.scales = scales
        self.network.round_to_int8(scales)

    def _start_rounding(self, feed: Feed) -> None:
        if not self.scales:
            batch = feed.draw(CALIBRATION_POSITIONS, 0, np.random.default_rng(self.recipe.seed))
            self._round_with(activation_scales(self.network, batch.planes))

    def _save(self) -> None:
        state = {
            "format_version": CHECKPOINT_VERSION,
            "recipe": asdict(self.recipe),
            "network": self.network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
            "steps": self.steps,
            "seconds": self.seconds,
            "scales": self.scales,
        }
        with replacing(self.checkpoint) as temporary:
            torch.save(state, temporary)

    def step(self, feed: Feed, progress: float) -> dict[str, Tensor]:
        """One batch, at `progress` from 0 to 1 through the schedule. Returns its figures."""
        self.steps += 1
        if progress > 1 - ROUNDING_SHARE:
            self._start_rounding(feed)
        factor = min(1, self.steps / WARM_UP_STEPS, (1 - progress) / DECAY_SHARE)
        for group, rate in zip(self.groups, self.rates, strict=True):
            group["lr"] = rate * factor
        random = np.random.default_rng([self.recipe.seed, self.steps])
        batch = feed.draw(self.recipe.batch, int(self.recipe.batch * LABELLED_SHARE), random)
        loss, figures = _loss(self.network(batch.planes, batch.komi, bf16=True), batch)
        self.network.zero_grad()
        torch.autograd.backward(loss)
        for optimiser in self.optimisers:
            optimiser.step()
        return {name: figure.detach() for name, figure in figures.items()}

    def train(self, feed: Feed) -> None:
        """Trains until the recipe's minutes are spent."""
        budget = self.recipe.minutes * 60
        started, saved = time.monotonic() - self.seconds, self.seconds
        means: dict[str, Tensor] = {}
        layout = "{percentage:3.0f}%|{bar}| {remaining} left{postfix}"
        with tqdm(total=budget, initial=min(self.seconds, budget), bar_format=layout) as bar:
            while self.seconds < budget:
                figures = self.step(feed, self.seconds / budget)
                means = {
                    name: means.get(name, new).lerp(new, 0.02) for name, new in figures.items()
                }
                self.seconds = time.monotonic() - started
                if self.seconds < budget and self.seconds - bar.n < 2:
                    continue
                # Reading the figures waits for a GPU, so it is done only now and then.
                if not all(mean.isfinite() for mean in means.values()):
                    raise ValueError(f"the loss is not finite at step {self.steps}")
                shown = {name: f"{mean.item():.3f}" for name, mean in means.items()}
                bar.set_postfix({"samples": self.steps * self.recipe.batch, **shown}, refresh=False)
                bar.update(min(self.seconds, budget) - bar.n)
                if self.seconds >= min(budget, saved + CHECKPOINT_SECONDS):
                    self._save()
                    saved = self.seconds
        # A very short run may have stepped over its rounding phase.
        self._start_rounding(feed)
