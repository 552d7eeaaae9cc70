"""Runs each step in a process of its own, so that a hang or a crash loses only that step."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Any, Literal

Status = Literal["ok", "failed", "timed out", "skipped"]
KEPT_CHARACTERS = 8000


@dataclass(frozen=True)
class Result:
    command: list[str]
    status: Status
    seconds: float
    # The JSON objects that it printed, one a line, even if it did not finish.
    rows: list[dict[str, Any]]
    text: str


def _run(command: list[str], seconds: float) -> Result:
    started = time.monotonic()
    with TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
        try:
            status: Status = "failed" if process.wait(seconds) else "ok"
        except subprocess.TimeoutExpired:
            status = "timed out"
        finally:
            # The whole group, since ncu and compute-sanitizer run the binary as their child.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        rows, text = [], ""
        for line in output:
            try:
                rows.append(dict(json.loads(line)))
            except (TypeError, ValueError):
                text += line
    return Result(command, status, time.monotonic() - started, rows, text[-KEPT_CHARACTERS:])


class StepRunner:
    def __init__(self, seconds: float, after_each: Callable[[], None]) -> None:
        self.deadline = time.monotonic() + seconds
        self.after_each = after_each
        self.results: dict[str, Result] = {}

    def run(self, name: str, words: Sequence[object], seconds: float, *, skip: str = "") -> Result:
        """Runs a command for at most `seconds`, unless there is a reason to `skip` it."""
        command, left = [str(word) for word in words], self.deadline - time.monotonic()
        if not shutil.which(command[0]):
            skip = f"{command[0]} is not installed"
        elif left < 1:
            skip = "the time was up"
        result = (
            Result(command, "skipped", 0, [], skip) if skip else _run(command, min(seconds, left))
        )
        self.results[name] = result
        print(f"{name}: {result.status} in {result.seconds:.1f} s", file=sys.stderr)
        self.after_each()
        return result
