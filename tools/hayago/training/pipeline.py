"""Every stage in order. Each resumes by itself, so the whole does too."""

from argparse import Namespace
from collections.abc import Iterator

# Of the time.
SHARES = {"train": 0.45, "reinforce": 0.15, "selfplay": 0.15, "value": 0.2, "quantise": 0.05}


def _passed_on(arguments: Namespace, *names: str) -> list[str]:
    given = {name.replace("_", "-"): getattr(arguments, name) for name in names}
    return [f"--{name}={value}" for name, value in given.items() if value is not None]


def command_lines(arguments: Namespace) -> Iterator[list[str]]:
    """The arguments of each stage, which has a folder of its name."""
    out = arguments.out.absolute()
    policy, reinforced, both = (
        out / stage / "weights.safetensors" for stage in ("train", "reinforce", "value")
    )
    labels = [str(path.absolute()) for path in arguments.labels or ()]
    games = [str(path.absolute()) for path in arguments.games]
    games += [f"--test={path}" for path in arguments.test or ()]
    games += _passed_on(arguments, "test_positions", "batch")
    playing = _passed_on(arguments, "round_games", "precision")
    teacher = [f"--labels={path}" for path in labels]
    own = {
        "train": [
            *games,
            *teacher,
            *_passed_on(arguments, "filters", "layers", "start", "optimiser"),
        ],
        "reinforce": [*games, *playing, f"--start={policy}"],
        "selfplay": [
            *playing,
            f"--supervised={policy}",
            f"--reinforced={reinforced}",
            *_passed_on(arguments, "positions"),
        ],
        "value": [
            *games,
            *teacher,
            f"--labels={out / 'selfplay'}",
            f"--start={policy}",
            "--rate=0.3",
        ],
        "quantise": [*games, f"--start={both}"],
    }
    for stage, words in own.items():
        minutes = max(arguments.minutes * SHARES[stage], 0.001)
        shared = [
            f"--minutes={minutes}",
            f"--out={out / stage}",
            *_passed_on(arguments, "seed", "threads"),
        ]
        yield [stage, *words, *shared]
