"""One row of the table: how it is measured, and how it is shown."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

# Items a second, at a size.
Rate = Callable[[int], float]

HEADER = "| Feature | Way in | Sizes | Small | Large | Beside | Ratios |\n" + "|---" * 7 + "|"


@dataclass(frozen=True)
class Yardstick:
    """A peer, or a limit."""

    name: str
    rate: Rate


@dataclass(frozen=True)
class Feature:
    name: str
    # What the sizes count.
    unit: str
    sizes: tuple[int, int]
    yardstick: Yardstick
    ways: dict[str, Rate]
    # Shown as the time of one item, and not as items a second.
    is_latency: bool = False

    def _show(self, rate: float) -> str:
        if not self.is_latency:
            return f"{rate:,.0f}/s"
        return f"{1e3 / rate:,.1f} ms" if rate < 1e3 else f"{1e6 / rate:.3g} µs"

    def row(self, way: str, rounds: int) -> str:
        """The way and its yardstick take turns, so that a noisy machine treats them alike."""
        rates, ratios = [], []
        for size in self.sizes:
            pairs = [(self.ways[way](size), self.yardstick.rate(size)) for _ in range(rounds)]
            rates.append(self._show(median(ours for ours, _ in pairs)))
            ratios.append(f"{median(ours / theirs for ours, theirs in pairs):.2f}")
        sizes = "{:,} and {:,} {}".format(*self.sizes, self.unit)
        cells = [self.name, way, sizes, *rates, self.yardstick.name, ", ".join(ratios)]
        return f"| {' | '.join(cells)} |"
