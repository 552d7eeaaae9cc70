"""How gradients become steps."""

from typing import Any

import torch

from hayago.training.model import Network

WARM_UP_STEPS = 50
DECAY_SHARE = 0.7
# The paper halves its step every 80 million of 340 million steps.
PAPER_HALVINGS = 340 / 80
NOISY_FACTOR = 0.2
NOISY_FLAT_STEPS = 400


def _fast(network: Network) -> list[torch.optim.Optimizer]:
    matrices = [layer.matrix for layer in network.convolutions]
    emphasis = list(network.value.emphasis.parameters()) if network.value else []
    # A step that moves every point's ownership a little moves the score a lot.
    slow = list(network.value.parameters())[: -len(emphasis)] if network.value else []
    taken = set(matrices + slow + emphasis)
    rest = [parameter for parameter in network.parameters() if parameter not in taken]
    groups: list[dict[str, Any]] = [{"params": rest}]
    groups += [{"params": each, "lr": 1e-4} for each in (slow, emphasis)]
    return [
        torch.optim.Muon(matrices, lr=0.01, momentum=0.95, weight_decay=0.02),
        torch.optim.AdamW(groups, lr=2e-3, weight_decay=0),
    ]


class Optimisers:
    """`muon` is the fast recipe, and `sgd` the paper's. `rate` multiplies every step size."""

    def __init__(self, network: Network, name: str, rate: float) -> None:
        self.is_paper = name == "sgd"
        self.all = (
            [torch.optim.SGD(network.parameters(), 3e-3)] if self.is_paper else _fast(network)
        )
        self.rates = [rate * group["lr"] for group in self._groups()]

    def _groups(self) -> list[dict[str, Any]]:
        return [group for each in self.all for group in each.param_groups]

    def factor(self, steps: int, progress: float, is_noisy: bool) -> float:
        """The schedule, at `progress` from 0 to 1 through the time."""
        caution = NOISY_FACTOR if is_noisy else 1
        if self.is_paper:
            return caution * 0.5 ** int(progress * PAPER_HALVINGS)
        if is_noisy and steps > NOISY_FLAT_STEPS:
            # Muon's steps are as long on noise as on signal, so at one size they wander off.
            caution *= (NOISY_FLAT_STEPS / steps) ** 0.5
        return caution * min(1, steps / WARM_UP_STEPS, (1 - progress) / DECAY_SHARE)

    def step(self, steps: int, progress: float, is_noisy: bool = False) -> None:
        for group, rate in zip(self._groups(), self.rates, strict=True):
            group["lr"] = rate * self.factor(steps, progress, is_noisy)
        for each in self.all:
            each.step()
