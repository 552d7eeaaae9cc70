"""Everything worth knowing of hayago on one GPU, in under five minutes.

    python3 tools/gpu_report target/release/hayago --out report

It needs a built binary and PyTorch. compute-sanitizer and ncu are used if they are on the PATH.
"""

import argparse
import json
import os
import sys
from pathlib import Path

from gpu_steps import FULL, REHEARSAL, run_all
from gpu_tables import render
from step_runner import StepRunner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of hayago, with its kernels")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the report")
    parser.add_argument("--seconds", type=float, default=290, help="the limit for all steps")
    parser.add_argument("--rehearse", action="store_true", help="tiny sizes, for the stand-in")
    arguments = parser.parse_args()
    if not os.access(arguments.binary, os.X_OK):
        sys.exit(f"error: {arguments.binary} is not a program")
    if (arguments.out / "report.json").exists():
        sys.exit(f"error: {arguments.out} holds a report already")
    arguments.out.mkdir(parents=True, exist_ok=True)
    scale = REHEARSAL if arguments.rehearse else FULL

    def save() -> None:
        results = {name: vars(result) for name, result in runner.results.items()}
        (arguments.out / "report.json").write_text(json.dumps(results, indent=1))
        (arguments.out / "report.md").write_text(render(runner.results, scale))

    runner = StepRunner(arguments.seconds, after_each=save)
    run_all(runner, arguments.binary.resolve(), arguments.out, scale)
    print(render(runner.results, scale))
    sys.exit(any(result.status in ("failed", "timed out") for result in runner.results.values()))


if __name__ == "__main__":
    main()
