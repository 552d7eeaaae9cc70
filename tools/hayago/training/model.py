"""AlphaGo's tower and heads in PyTorch."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SIDE = 19
POINTS = SIDE * SIDE
PLANES = 49
ZERO_PLANE = 47
LEGAL_MASK = 0xFF << 20
VALUE_UNITS = 256
WIDTHS = (64, 128, 192, 256, 384)
ACTIVATION_LEVELS = 255
WEIGHT_LEVELS = 127


class Outputs(NamedTuple):
    """Each head before its last squashing function; `None` for a head that is absent."""

    policy: Tensor | None
    value: Tensor | None
    ownership: Tensor | None


class Shape(NamedTuple):
    """What a network consists of."""

    filters: int
    layers: int
    policy: bool
    value: bool


def _passing_gradient(exact: Tensor, rounded: Tensor) -> Tensor:
    """`rounded`, with the gradient of `exact`."""
    return exact + (rounded - exact.detach())


class Convolution(nn.Module):
    """A zero-padded convolution with bias and ReLU.

    The weight is kept as an [out, taps * in] matrix: that is the shape that Muon orthogonalises,
    and a view of it is a channels-last kernel.
    """

    def __init__(self, inputs: int, outputs: int, side: int) -> None:
        super().__init__()
        self.side = side
        kernel = torch.randn(outputs, side, side, inputs) * (2 / (inputs * side * side)) ** 0.5
        if side == 5:
            # It is never set, so it must not claim a filter's int8 range.
            kernel[..., ZERO_PLANE] = 0
        else:
            # Close to the identity, so that a deep tower trains without normalisation or skips.
            kernel *= 0.3
            kernel[:, side // 2, side // 2] += torch.eye(outputs)
        self.matrix = nn.Parameter(kernel.flatten(1))
        self.bias = nn.Parameter(torch.zeros(outputs))
        # While set, the layer rounds as the engine's int8 does: one step of each input and output.
        self.scales: tuple[Tensor, Tensor] | None = None

    def kernel(self) -> Tensor:
        """The weight as [out, in, row, column]; on the int8 grid if the layer is rounding."""
        kernel = self.matrix.view(len(self.matrix), self.side, self.side, -1)
        if self.scales:
            folded = kernel.detach() * self.scales[0]
            step = folded.abs().amax((1, 2, 3), keepdim=True) / WEIGHT_LEVELS
            kernel = _passing_gradient(kernel, (folded / step).round() * step / self.scales[0])
        return kernel.permute(0, 3, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        x = F.relu(F.conv2d(x, self.kernel(), self.bias, padding=self.side // 2), inplace=True)
        if not self.scales:
            return x
        step = self.scales[1][:, None, None]
        x = x.float().clamp(max=step * ACTIVATION_LEVELS)
        return _passing_gradient(x, (x.detach() / step).round_().mul_(step))


class PolicyHead(nn.Module):
    """A 1x1 convolution to one plane, and a bias for each point."""

    def __init__(self, filters: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(filters) * 0.1 / filters**0.5)
        self.bias = nn.Parameter(torch.zeros(POINTS))

    def forward(self, tower: Tensor, planes: Tensor) -> Tensor:
        return (tower @ self.weight + self.bias).masked_fill(planes & LEGAL_MASK == 0, -1e9)


class ValueHead(nn.Module):
    """A 1x1 convolution to one plane, then two dense layers that also see the komi.

    The plane is the sum of two. `plane` is trained as ownership. `emphasis` answers to the value
    alone, so that a lead can count for more late in a game than early.
    """

    def __init__(self, filters: int) -> None:
        super().__init__()
        self.plane = nn.Linear(filters, 1)
        self.hidden = nn.Linear(POINTS + 1, VALUE_UNITS)
        self.output = nn.Linear(VALUE_UNITS, 1)
        self.emphasis = nn.Linear(filters, 1)
        # Ownership plus komi is the score, so each unit starts as a multiple of that sum.
        # From a random start this head learns nothing.
        slopes = torch.linspace(-1, 1, VALUE_UNITS)
        with torch.no_grad():
            self.plane.weight *= 0.1
            self.hidden.weight.copy_(slopes[:, None] / 20)
            self.hidden.bias.normal_(0, 0.3)
            self.output.weight.copy_(slopes * 6 / VALUE_UNITS)
            for parameter in (self.output.bias, *self.emphasis.parameters()):
                parameter.zero_()

    def forward(self, tower: Tensor, komi: Tensor) -> tuple[Tensor, Tensor]:
        ownership = self.plane(tower).squeeze(2)
        plane = (ownership + self.emphasis(tower).squeeze(2)).tanh()
        hidden = F.relu(self.hidden(torch.cat([plane, komi[:, None]], dim=1)))
        return self.output(hidden).squeeze(1), ownership


def unpack(planes: Tensor) -> Tensor:
    """[n, 361] packed words to [n, 49, 19, 19] floats, channels last."""
    bits = torch.arange(8, dtype=torch.uint8, device=planes.device)
    unpacked = planes.contiguous().view(torch.uint8)[..., None] >> bits & 1
    return unpacked.reshape(-1, SIDE, SIDE, 64)[..., :PLANES].float().permute(0, 3, 1, 2)


class Network(nn.Module):
    """A 5x5 layer, `layers - 1` 3x3 layers, and one or both heads."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, filters = shape, shape.filters
        self.convolutions = [Convolution(PLANES, filters, 5)]
        self.convolutions += [Convolution(filters, filters, 3) for _ in range(shape.layers - 1)]
        self.tower = nn.Sequential(*self.convolutions)
        self.policy = PolicyHead(filters) if shape.policy else None
        self.value = ValueHead(filters) if shape.value else None

    def round_to_int8(self, scales: list[Tensor]) -> None:
        """From now on, rounds weights and activations with these scales for each layer's output."""
        inputs = [torch.ones(PLANES, device=scales[0].device), *scales[:-1]]
        for layer, pair in zip(self.convolutions, zip(inputs, scales, strict=True), strict=True):
            layer.scales = pair

    def forward(self, planes: Tensor, komi: Tensor, *, bf16: bool = False) -> Outputs:
        with torch.autocast(planes.device.type, torch.bfloat16, enabled=bf16):
            tower = self.tower(unpack(planes))
        tower = tower.permute(0, 2, 3, 1).flatten(1, 2).float()
        policy = self.policy(tower, planes) if self.policy else None
        value, ownership = self.value(tower, komi) if self.value else (None, None)
        return Outputs(policy, value, ownership)
