import json
import os
import subprocess
import sys

import pytest
from conftest import ROOT
from gpu_tables import target_rate
from step_runner import StepRunner

# Drops a profiler's own options, and runs the command that follows them.
WRAPPER = '#!/bin/sh\nwhile [ ! -f "$1" ]; do shift; done\nexec "$@"\n'


@pytest.fixture(scope="module")
def driver():
    folder = ROOT / "target/tmp/standin/hopper"
    paths = [f"OUT={folder}", f"KERNELS={ROOT / 'kernels'}"]
    subprocess.run(["make", "-sC", ROOT / "tests/standin", "ARCH=900", *paths], check=True)
    return folder


@pytest.mark.parametrize("capability", ["90", "86"])
def test_a_rehearsal_runs_every_step(binary, driver, tmp_path, capability):
    for tool in ("ncu", "compute-sanitizer"):
        (tmp_path / tool).write_text(WRAPPER)
        (tmp_path / tool).chmod(0o755)
    environment = os.environ | {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": str(driver),
        "STANDIN_CAPABILITIES": capability,
        "STANDIN_SMS": "1",
    }
    out = tmp_path / "a report"
    command = [sys.executable, ROOT / "tools/gpu_report", binary, "--out", out, "--rehearse"]
    subprocess.run(command, env=environment, check=True)

    steps = json.loads((out / "report.json").read_text())
    del steps["card"]
    for name, step in steps.items():
        needs_hopper = "hopper" in name.lower() or "wgmma" in name
        assert step["status"] == ("skipped" if needs_hopper and capability != "90" else "ok"), name
    text = (out / "report.md").read_text()
    assert "no figure here is a measurement" in text
    assert ("| hopper int8 | - |" in text) == (capability != "90")
    assert "| cuDNN fp16 | - |" not in text


def test_a_hang_or_a_failure_loses_one_step_and_keeps_what_it_printed():
    runner = StepRunner(60, after_each=lambda: None)
    runner.run("hangs", ["sh", "-c", "echo '{\"batch\": 1}'; sleep 1000"], 2)
    runner.run("fails", ["sh", "-c", "echo broken >&2; exit 3"], 10)
    runner.run("absent", ["no-such-program"], 10)
    runner.run("works", ["true"], 10)
    statuses = [result.status for result in runner.results.values()]
    assert statuses == ["timed out", "failed", "skipped", "ok"]
    assert runner.results["hangs"].rows == [{"batch": 1}]
    assert runner.results["fails"].text == "broken\n"


def test_a_target_beyond_the_card_becomes_a_share_of_it():
    assert target_rate("hopper int8", 150_000, 550_000) == 450_000
    assert target_rate("hopper int8", 200_000, 550_000) == 500_000
    assert target_rate("hopper int8", 230_000, 550_000) == 0.85 * 550_000
    assert target_rate("portable int8", 100_000, None) == 130_000
