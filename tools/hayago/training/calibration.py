"""Int8 activation scales."""

import numpy as np
import torch
from torch import Tensor

from hayago._native import Corpus
from hayago.training.feed import draw_at_random
from hayago.training.model import ACTIVATION_LEVELS, Network, unpack

POSITIONS = 256
# Fractions of a channel's largest activation that are tried as the top of its range.
CLIPS = (1.1, 0.9, 0.75, 0.6, 0.5, 0.4)


def _scales(activations: Tensor) -> Tensor:
    """For each channel, the step that rounds and clips it with the least squared error."""
    values = activations.permute(0, 2, 3, 1).flatten(0, 2)
    # A silent channel gets a small but ordinary range, in case other positions wake it.
    largest = values.amax(0).clamp(min=max(values.max().item() * 1e-3, 1e-6))
    steps = torch.stack([largest * clip / ACTIVATION_LEVELS for clip in CLIPS])
    rounded = ((values / step).round().clamp(max=ACTIVATION_LEVELS) * step for step in steps)
    errors = [(each - values).square().sum(0) for each in rounded]
    return steps.gather(0, torch.stack(errors).argmin(0, keepdim=True))[0]


def calibration_planes(games: Corpus, seed: int) -> Tensor:
    return draw_at_random(games, POSITIONS, np.random.default_rng(seed)).planes


@torch.no_grad()
def activation_scales(network: Network, planes: Tensor) -> list[Tensor]:
    """What one int8 step is worth, for each layer and filter, judged on these positions."""
    activations, scales = unpack(planes), []
    for layer in network.convolutions:
        activations = layer(activations)
        scales.append(_scales(activations))
    return scales
