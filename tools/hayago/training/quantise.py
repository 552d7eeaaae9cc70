"""Fine-tuning with int8's rounding in the loop, towards the network's own unrounded answers.

So it needs no labels, and suits any network: a reinforced policy is not pulled back to human moves.
"""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from hayago._native import Corpus
from hayago.training import weights
from hayago.training.feed import Feed, draw_at_random
from hayago.training.run import Figures, Forward, Recipe, Run, Stage
from hayago.training.supervised import OWNERSHIP_WEIGHT, VALUE_WEIGHT, tanh_cross_entropy


class Quantise(Stage):
    rounding_share = 1.0

    def __init__(self, recipe: Recipe, games: Corpus, start: Path, device: torch.device) -> None:
        super().__init__()
        self.exact = weights.read(start).to(device)
        self.feed = Feed(lambda step: draw_at_random(games, recipe.batch, recipe.random(step)))

    def loss(self, run: Run, forward: Forward) -> tuple[Tensor, Figures]:
        batch = self.feed.take(run.steps).to(run.device)
        with torch.no_grad():
            exact = self.exact(batch.planes, batch.komi, bf16=True)
        rounded, loss = forward(batch.planes, batch.komi), torch.zeros((), device=run.device)
        figures: Figures = {}
        if rounded.policy is not None:
            ours, theirs = rounded.policy.log_softmax(1), exact.policy.log_softmax(1)
            loss = F.kl_div(ours, theirs, reduction="batchmean", log_target=True)
            figures["divergence"] = loss
            figures["same move"] = (ours.argmax(1) == theirs.argmax(1)).float().mean()
        if rounded.value is not None and rounded.ownership is not None:
            loss = loss + VALUE_WEIGHT * tanh_cross_entropy(rounded.value, exact.value.tanh())
            loss = loss + OWNERSHIP_WEIGHT * tanh_cross_entropy(
                rounded.ownership, exact.ownership.tanh()
            )
            figures["value error"] = F.l1_loss(rounded.value.tanh(), exact.value.tanh())
        return loss, figures
