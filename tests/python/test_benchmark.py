import subprocess
import sys

from conftest import ROOT


def test_a_rehearsal_runs_every_way_in(binary, games):
    command = [sys.executable, "-m", "tools.benchmark", binary.parent, *games, "--rehearse"]
    text = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    rows = [line.strip("| ").split(" | ") for line in text.splitlines()[4:]]
    assert "no figure here is a measurement" in text
    assert {"command", "GTP", "JSON", "C", "Python", "server"} <= {row[1] for row in rows}
    assert len(rows) > 35 and {len(row) for row in rows} == {7}
