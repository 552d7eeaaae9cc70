"""Times the C library, Python and the server beside `hayago bench net`, in turn, in one run.

It needs the `hayago` package, and a release build:

    python tools/compare_interfaces.py target/release
"""

import argparse
import ctypes
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import hayago
import numpy as np


def rate(call: Callable[[], object], batch: int, seconds: float) -> float:
    call()
    started, done = time.perf_counter(), 0
    while time.perf_counter() - started < seconds:
        call()
        done += batch
    return done / (time.perf_counter() - started)


def positions(model: hayago.Model, count: int) -> list[hayago.Position]:
    position, kept = hayago.Position(), []
    for _ in range(256):
        position.play(int(model.evaluate([position])[0].argmax()))
        kept.append(position.copy())
    return [kept[index * 256 // count] for index in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with hayago and libhayago.so")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each round")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    build, seconds = arguments.build.resolve(), arguments.seconds

    def bench(part: str) -> float:
        command = [str(build / "hayago"), "bench", part, "--json", f"--seconds={seconds}"]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        return float(json.loads(output)["per_second"])

    model, library, handle = (
        hayago.Model(),
        ctypes.CDLL(str(build / "libhayago.so")),
        ctypes.c_void_p(),
    )
    if library.hayago_open(None, ctypes.byref(handle)):
        raise SystemExit("the C library could not open the network")
    batch = model.best_batch
    games = positions(model, batch)
    planes, (policy, value) = np.array([game.planes() for game in games]), model.evaluate(games)
    in_c = (handle, ctypes.c_size_t(batch), planes.ctypes, None, policy.ctypes, value.ctypes)
    ways: dict[str, Callable[[], float]] = {
        "`hayago bench net`": lambda: bench("net"),
        "C, planes": lambda: rate(lambda: library.hayago_evaluate_planes(*in_c), batch, seconds),
        "Python, planes": lambda: rate(lambda: model.evaluate(planes), batch, seconds),
        "Python, positions": lambda: rate(lambda: model.evaluate(games), batch, seconds),
        "the server, 8 clients": lambda: bench("serve"),
    }
    rounds = [[measure() for measure in ways.values()] for _ in range(arguments.rounds)]
    print(f"{model}, batch {batch}; medians of {arguments.rounds} rounds\n")
    print("| Way in | Evaluations a second | Share |\n|---|---|---|")
    for index, name in enumerate(ways):
        share = statistics.median(each[index] / each[0] for each in rounds)
        print(
            f"| {name} | {statistics.median(each[index] for each in rounds):,.0f} | {share:.0%} |"
        )


if __name__ == "__main__":
    main()
