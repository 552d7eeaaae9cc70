import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
import torch
from hayago._native import Corpus
from hayago.export import Int8Check
from hayago.feed import Feed
from hayago.labels import Labels
from hayago.supervised import Recipe, Run

# Says that the mover owns the point of the last move, and exits after `limit` answers.
TEACHER = """
import itertools, json, sys
for line in itertools.islice(sys.stdin, int(sys.argv[1])):
    query, ownership = json.loads(line), [0] * 361
    for _, vertex in query["moves"][-1:]:
        if vertex != "pass":
            ownership[(19 - int(vertex[1:])) * 19 + "ABCDEFGHJKLMNOPQRST".index(vertex[0])] = 1
    reply = {"id": query["id"], "rootInfo": {"winrate": 0.75}, "ownership": ownership}
    print(json.dumps(reply), flush=True)
"""


def tool(*arguments):
    command = [sys.executable, "-m", "hayago", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def labels(games, tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.npz"
    teacher = shlex.join([sys.executable, "-c", TEACHER, "200"])
    result = tool("label", *games, "--teacher", teacher, "--minutes=5", "--out", path)
    assert result.returncode == 1, "the teacher's exit is reported, and its labels are kept"
    return path


def test_labels_stay_on_their_points_under_symmetry(games, labels):
    batch = Feed(Corpus(games), Labels.load(labels), torch.device("cpu")).draw(
        64, 48, np.random.default_rng(0)
    )
    assert (batch.value == 0.5).all()
    assert batch.ownership.sum() > 40
    assert (batch.ownership == batch.planes[:48] >> 4 & 1).all()


def test_training_learns(games, labels, tmp_path):
    device = torch.device("cpu")
    run = Run(Recipe(64, 2, True, 16, 1, 0), tmp_path / "checkpoint.pt", device)
    feed = Feed(Corpus(games), Labels.load(labels), device)
    losses = [run.step(feed, 0)["policy"] for _ in range(80)]
    assert np.mean(losses[-10:]) < np.mean(losses[:10]) - 0.5


def test_the_command_exports_resumes_and_refuses_another_run(games, labels, binary, tmp_path):
    command = ["train", *games[:3], "--test", games[3], "--labels", labels, "--out", tmp_path]
    command += ["--minutes=0.01", "--batch=8", "--layers=2"]
    first = tool(*command)
    assert first.returncode == 0, first.stderr
    notes = json.loads(first.stdout)
    accuracy = [binary, "accuracy", games[3], "--weights", notes["weights"], "--json"]
    found = json.loads(subprocess.check_output([*accuracy, "--backend=cpu", "--precision=fp32"]))
    assert f"{found['top1']:.4f}" == notes["top1_f32"]
    assert json.loads(tool(*command).stdout) == notes
    assert "belongs to a different run" in tool(*command, "--seed=2").stderr


@pytest.mark.parametrize(
    ("top1", "value_error", "verdict"),
    [(0.498, 0.019, "passed"), (0.496, 0.01, "failed"), (0.5, 0.021, "failed")],
)
def test_the_int8_check(top1, value_error, verdict):
    assert Int8Check(1000, 0.5, top1, value_error).notes()["int8_check"] == verdict
