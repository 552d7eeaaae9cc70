"""What a user sees of a run: a bar, and plots."""

import sys
from pathlib import Path
from typing import Any

from tqdm import tqdm

from hayago.training import ranks
from hayago.training.files import replacing

Row = dict[str, float]
TEST_PREFIX = "test "
COLUMNS = 3


def time_bar(seconds: float, spent: float) -> Any:
    layout = "{percentage:3.0f}%|{bar}| {remaining} left{postfix}"
    return tqdm(
        total=seconds, initial=min(spent, seconds), bar_format=layout, disable=not ranks.IS_FIRST
    )


def advance(bar: Any, spent: float, row: Row) -> None:
    shown = {name: f"{x:,}" if isinstance(x, int) else f"{x:.3f}" for name, x in row.items()}
    bar.set_postfix(shown, refresh=False)
    bar.update(min(spent, bar.total) - bar.n)


def plot(path: Path, history: list[Row], across: str) -> None:
    """One panel for each figure, against the figure `across`. Test figures are dots."""
    try:
        from matplotlib.figure import Figure
    except ModuleNotFoundError:
        # A GPU machine's own PyTorch often comes without it, and a run is worth more than its plot.
        tqdm.write(f"no {path.name}: matplotlib is not installed", file=sys.stderr)
        return
    found = {name.removeprefix(TEST_PREFIX): None for row in history for name in row}
    names = [name for name in found if name != across]
    rows = max(-(-len(names) // COLUMNS), 1)
    figure = Figure(figsize=(4 * COLUMNS, 2.8 * rows), layout="constrained")
    for place, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, COLUMNS, place, title=name, xlabel=across)
        for key, style in ((name, "-"), (TEST_PREFIX + name, "o")):
            kept = [row for row in history if key in row]
            if kept:
                axes.plot(
                    [row[across] for row in kept], [row[key] for row in kept], style, label=key
                )
        axes.grid(alpha=0.3)
        axes.legend()
    with replacing(path) as temporary:
        figure.savefig(temporary, format="svg")
