"""Checks what int8 costs a network, and writes the engine's file."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from torch import Tensor

from hayago._native import Corpus, evaluate
from hayago.training import weights
from hayago.training.model import Network

CHECK_CHUNK = 4096
# Int8 becomes a file's default only within both.
MAX_TOP1_CHANGE = 0.003
MAX_VALUE_ERROR = 0.02


@dataclass(frozen=True)
class Int8Check:
    """The engine in int8 against the engine in f32."""

    positions: int
    top1_f32: float
    top1_int8: float
    value_error: float

    def notes(self) -> dict[str, str]:
        close = abs(self.top1_int8 - self.top1_f32) <= MAX_TOP1_CHANGE
        return {
            "int8_check": "passed" if close and self.value_error < MAX_VALUE_ERROR else "failed",
            "int8_check_positions": str(self.positions),
            "top1_f32": f"{self.top1_f32:.4f}",
            "top1_int8": f"{self.top1_int8:.4f}",
            "int8_value_error": f"{self.value_error:.4f}",
        }


def _check(path: Path, games: Corpus, limit: int) -> Int8Check:
    indices = np.array(games.spread(limit))
    sums = np.zeros(3)
    for chunk in np.split(indices, range(CHECK_CHUNK, len(indices), CHECK_CHUNK)):
        planes, komi, moves, _ = games.batch(chunk, np.zeros_like(chunk))
        policy, value = evaluate(path, planes, komi, "fp32")
        rounded_policy, rounded_value = evaluate(path, planes, komi, "int8")
        matched = [(each.argmax(1) == moves).sum() for each in (policy, rounded_policy)]
        sums += [*matched, np.abs(value - rounded_value).sum()]
    return Int8Check(len(indices), *(sums / len(indices)))


def export(
    network: Network, scales: list[Tensor], path: Path, test: Corpus, positions: int, samples: int
) -> dict[str, str]:
    """Checks int8 on `positions` of `test`, and writes the file. Returns its notes."""
    with TemporaryDirectory() as folder:
        unchecked = Path(folder) / "unchecked.safetensors"
        weights.write(unchecked, network, scales, {})
        notes = {"samples": str(samples)} | _check(unchecked, test, positions).notes()
    weights.write(path, network, scales, notes)
    return notes
