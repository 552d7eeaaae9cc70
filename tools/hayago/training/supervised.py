"""Learning the moves and results of recorded games, and labels."""

import torch
import torch.nn.functional as F
from torch import Tensor

from hayago._native import Corpus
from hayago.training.feed import (
    NO_MOVE,
    Batch,
    Feed,
    Labelled,
    draw_at_random,
    draw_with_ownership,
    joined,
)
from hayago.training.labels import Labels
from hayago.training.run import Figures, Forward, Recipe, Run, Stage

# Beside the policy's 1, whose noisy gradient drowns the others at equal weights.
VALUE_WEIGHT = 3.0
OWNERSHIP_WEIGHT = 16.0
# A teacher assumes equal players. Real results temper that, above all in handicap games.
RESULT_WEIGHT = 2.0


def tanh_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Unlike the squared error, it has a gradient where tanh is saturated and wrong."""
    return F.binary_cross_entropy_with_logits(2 * logits, (targets + 1) / 2)


def _policy_loss(logits: Tensor, batch: Batch, figures: Figures) -> Tensor:
    figures["policy"] = loss = F.cross_entropy(logits, batch.moves)
    figures["top1"] = (logits.argmax(1) == batch.moves).sum() / (batch.moves != NO_MOVE).sum()
    return loss


def _value_loss(value: Tensor, ownership: Tensor, batch: Batch, figures: Figures) -> Tensor:
    labelled, loss = len(batch.value), torch.zeros((), device=value.device)
    if labelled:
        loss = VALUE_WEIGHT * tanh_cross_entropy(value[:labelled], batch.value)
        figures["value"] = F.mse_loss(value[:labelled].tanh(), batch.value)
    if owned := len(batch.ownership):
        loss = loss + OWNERSHIP_WEIGHT * tanh_cross_entropy(ownership[:owned], batch.ownership)
    if labelled < len(value):
        is_known, results = (
            batch.results[labelled:].isfinite(),
            batch.results[labelled:].nan_to_num(),
        )
        predicted = value[labelled:] * is_known
        loss = loss + RESULT_WEIGHT * tanh_cross_entropy(predicted, results)
        figures["result"] = (predicted.tanh() - results).square().sum() / is_known.sum().clamp(
            min=1
        )
    # A dead value head is constant, which shows here within a minute.
    figures["spread"] = value.tanh().std()
    return loss


class Supervised(Stage):
    """Labels are half of each batch; or all of it, for a tower that has no policy to learn.

    Without labels, a value head also learns who owns each point at the end of the game: one result
    says too little to teach a new tower what territory is.
    """

    def __init__(self, recipe: Recipe, games: Corpus, labels: Labels | None) -> None:
        super().__init__()
        labelled = Labelled(labels) if labels else None
        share = recipe.batch // 2 if recipe.shape.policy else recipe.batch

        def make(step: int) -> Batch:
            random = recipe.random(step)
            if labelled is None:
                is_plain = not recipe.shape.value or recipe.details.get("results_only")
                return (draw_at_random if is_plain else draw_with_ownership)(
                    games, recipe.batch, random
                )
            rest = recipe.batch - share
            return joined(labelled.draw(share, random), draw_at_random(games, rest, random))

        self.feed = Feed(make)

    def loss(self, run: Run, forward: Forward) -> tuple[Tensor, Figures]:
        batch = self.feed.take(run.steps).to(run.device)
        policy, value, ownership = forward(batch.planes, batch.komi)
        losses: list[Tensor] = []
        figures: Figures = {}
        if policy is not None:
            losses.append(_policy_loss(policy, batch, figures))
        if value is not None and ownership is not None:
            losses.append(_value_loss(value, ownership, batch, figures))
        return torch.stack(losses).sum(), figures
