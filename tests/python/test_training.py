import json
import lzma
import shlex
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from conftest import ROOT
from hayago import Position
from hayago._native import Corpus, self_play
from hayago.training.export import Int8Check
from hayago.training.feed import NO_MOVE, Labelled, draw_positions
from hayago.training.labels import Labels
from hayago.training.model import Network, Shape
from hayago.training.optimisers import Optimisers
from hayago.training.reinforce import Play, Reinforce, advantages
from hayago.training.run import Recipe, Run
from hayago.training.selfplay import label_games
from hayago.training.supervised import Supervised
from test_against_oracles import assert_reference_matches_pytorch

SMALL = ROOT / "weights/small.safetensors"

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


def tool(*arguments, launcher=("-m",)):
    command = [sys.executable, *launcher, "hayago", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def result_of(*arguments, **keywords):
    ran = tool(*arguments, **keywords)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def kill_once_written(path, command):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run:
        while not path.exists():
            assert run.poll() is None
            time.sleep(0.01)
        run.kill()


@pytest.fixture(scope="module")
def labels(games, tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.npz"
    teacher = shlex.join([sys.executable, "-c", TEACHER, "200"])
    result = tool("label", *games, "--teacher", teacher, "--minutes=5", "--out", path)
    assert result.returncode == 1, "the teacher's exit is reported, and its labels are kept"
    return path


def test_labels_stay_on_their_points_under_symmetry(games, labels):
    batch = Labelled(Labels.load([labels])).draw(48, np.random.default_rng(0))
    assert (batch.value == 0.5).all()
    assert batch.ownership.sum() > 40
    assert (batch.ownership == batch.planes[:48] >> 4 & 1).all()


def test_labelling_goes_on_after_a_kill_and_overwrites_nothing(games, tmp_path):
    path, teacher = tmp_path / "labels.npz", shlex.join([sys.executable, "-c", TEACHER, "99999"])
    command = ["label", *games, "--teacher", teacher, "--out", path]
    early = "import hayago.training.teacher as t; t.FIRST_SAVE_SECONDS = 0; import hayago.__main__"
    kill_once_written(path, [sys.executable, "-c", early, *command, "--minutes=5"])
    before = Labels.load([path])
    command.append(f"--minutes={before.seconds / 60 + 0.002}")
    count, after = result_of(*command)["labels"], Labels.load([path])
    assert count == len(after.value) > len(before.value)
    assert after.sgf.startswith(before.sgf) and not after.sgf.startswith(2 * before.sgf)
    assert result_of(*command)["labels"] == count
    path.write_text("notes")
    assert "not a labels file" in tool(*command).stderr and path.read_text() == "notes"


def test_training_learns(games, labels, tmp_path):
    recipe, corpus = Recipe("train", Shape(64, 2, True, True), 16, 1, 0), Corpus(games)
    run, stage = (
        Run(recipe, tmp_path, corpus, corpus),
        Supervised(recipe, corpus, Labels.load([labels])),
    )
    losses = [run.step(stage, 0)["policy"] for _ in range(80)]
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


def test_the_pipeline_runs_every_stage_and_the_engine_plays_what_it_makes(games, play, tmp_path):
    command = ["pipeline", *games, "--out", tmp_path, "--minutes=0.03", "--layers=2", "--batch=8"]
    found = result_of(*command, "--round-games=2", "--test-positions=50")
    assert list(found) == ["train", "reinforce", "selfplay", "value", "quantise"]
    assert (tmp_path / "reinforce/curves.svg").read_text().count('<g id="axes_') >= 3
    players = [
        f"visits=2,weights={found['quantise']['weights']}",
        f"policy,weights={found['reinforce']['weights']}",
    ]
    assert len(play(*players, "--games=2", "--max-moves=20")) == 2


TWO_PROCESSES = [
    "-m",
    "torch.distributed.run",
    "--nproc-per-node=2",
    "--rdzv-backend=c10d",
    "--rdzv-endpoint=127.0.0.1:0",
    "--local-addr=127.0.0.1",
]
THREADS_AFTER_LEAVING = """
import pathlib, torch
from hayago.training import ranks
ranks.join()
torch.optim.SGD(ranks.averaging(torch.nn.Linear(1, 1)).parameters())
ranks.leave()
print([name.read_text() for name in pathlib.Path("/proc/self/task").glob("*/comm")])
"""


def test_no_thread_of_the_group_is_left_to_abort_a_process_as_it_exits():
    script = ["--no-python", "--", sys.executable, "-c", THREADS_AFTER_LEAVING]
    done = subprocess.run([sys.executable, *TWO_PROCESSES, *script], capture_output=True, text=True)
    assert done.stdout.count("[") == 2 and "gloo" not in done.stdout, done


@pytest.mark.parametrize(
    "stage", [["value", "--layers=2"], ["reinforce", f"--start={SMALL}", "--round-games=2"]]
)
def test_two_processes_train_one_network(stage, games, tmp_path):
    command = [
        *stage,
        *games,
        "--out",
        tmp_path,
        "--minutes=0.03",
        "--batch=8",
        "--test-positions=20",
    ]
    found = result_of(*command, launcher=[*TWO_PROCESSES, "-m", "--"])
    assert int(found["samples"]) == 16 * torch.load(tmp_path / "checkpoint.pt")["steps"]


def test_a_killed_run_resumes_from_its_checkpoint(games, tmp_path):
    command = ["train", *games, "--out", tmp_path, "--minutes=0.1", "--layers=1", "--optimiser=sgd"]
    often = "import hayago.training.run as r; r.CHECKPOINT_SECONDS = 0; import hayago.__main__"
    kill_once_written(tmp_path / "checkpoint.pt", [sys.executable, "-c", often, *command])
    before = torch.load(tmp_path / "checkpoint.pt")
    result_of(*command)
    after = torch.load(tmp_path / "checkpoint.pt")
    assert after["steps"] > before["steps"] and after["history"][0] == before["history"][0]


def test_the_papers_step_is_halved_four_times():
    optimisers, rates = Optimisers(Network(Shape(64, 1, True, False)), "sgd", 1), []
    for progress in (0, 0.3, 0.5, 0.8, 0.99):
        optimisers.step(1, progress)
        rates.append(optimisers.all[0].param_groups[0]["lr"])
    assert rates == [0.003 / 2**halvings for halvings in range(5)]


def test_files_of_format_1_still_open(games, tmp_path):
    old = ROOT / "tests/data/training-format-1"
    labels = Labels.load([old / "labels.npz"])
    assert len(labels.value) > 0 and labels.is_human.all()
    (tmp_path / "checkpoint.pt").write_bytes(
        lzma.decompress((old / "checkpoint.pt.xz").read_bytes())
    )
    stored, corpus = torch.load(tmp_path / "checkpoint.pt"), Corpus(games)
    recipe = Recipe("train", Shape(64, 1, True, True), 4, 0.001, 1)
    run = Run(recipe, tmp_path, corpus, corpus)
    assert all(
        run.network.state_dict()[name].equal(each) for name, each in stored["network"].items()
    )
    run.step(Supervised(recipe, corpus, labels), 0.5)
    assert run.steps == stored["steps"] + 1
    assert_reference_matches_pytorch(ROOT / "weights/small-0.2.safetensors", games)


def test_test_games_are_kept_apart_under_any_symmetry():
    corpus = Corpus.from_sgf("(;B[pd];W[dc])(;B[dd];W[pc])(;B[dp];W[cd])(;B[pd];W[dd])")
    assert corpus.remove_games_of(corpus.hold_out(10)) == 2
    assert corpus.history(1)[1] == [("B", "Q16"), ("W", "D16")]


def test_advantages_are_the_result_less_the_value_or_the_next_surprise():
    values = np.float32([0.1, -0.2, 0.5])
    np.testing.assert_allclose(advantages(values, 1, 1), 1 - values, atol=1e-6)
    np.testing.assert_allclose(advantages(values, 1, 0), [-0.3, 0.7, 0.5], atol=1e-6)


def test_reinforce_makes_a_winners_moves_likelier_and_a_losers_less(tmp_path):
    won, lost = "(;RE[B+R];B[aa];W[ss];B[ab];W[sr])", "(;RE[B+R];B[jj];W[dd];B[jk];W[pp])"
    corpus = Corpus.from_sgf(won + lost)
    recipe = Recipe("reinforce", Shape(64, 12, True, False), 16, 1, 0, str(SMALL))
    run = Run(recipe, tmp_path, corpus, corpus)
    stage = Reinforce(Play(2, 1, None, 1, 0, 0, 100), str(SMALL), tmp_path, "fp32", 1)
    stage._play = lambda *_: corpus
    batch = draw_positions(corpus, np.array([0, 2, 5, 7]), np.zeros(4, np.int64))

    def likelihoods():
        return run.network(batch.planes, batch.komi).policy.log_softmax(1)[range(4), batch.moves]

    before = likelihoods()
    for _ in range(8):
        run.step(stage, 0)
    assert (likelihoods() - before).sign().tolist() == [1, 1, -1, -1]


def test_losing_every_game_teaches_nothing_without_a_baseline(tmp_path):
    corpus = Corpus.from_sgf("(;RE[W+R];B[aa];W[ss];B[ab])(;RE[B+R];B[jj];W[dd];B[jk];W[pp])")
    recipe = Recipe("reinforce", Shape(64, 12, True, False), 16, 1, 0, str(SMALL))
    run = Run(recipe, tmp_path, corpus, corpus)
    stage = Reinforce(Play(2, 1, None, 1, 0, 0, 100), str(SMALL), tmp_path, "fp32", 1)
    stage._play = lambda *_: corpus
    assert run.step(stage, 0)["won"] == 0
    assert not any(parameter.grad.any() for parameter in run.network.parameters())


@pytest.mark.parametrize(
    ("critic", "trace", "is_noisy"), [(None, 0.1, True), (SMALL, 1, True), (SMALL, 0.1, False)]
)
def test_results_judge_only_unsteered_moves_and_against_their_mean(critic, trace, is_noisy):
    rows = "abcdefghijklmnopqrs"
    moves = [f";B[{x}{rows[y]}];W[{x}{rows[-1 - y]}]" for y in range(6) for x in rows]
    stage = Reinforce(Play(1, 1, critic, trace, 0, 0, 100), SMALL, None, "fp32", 1)
    stage._play = lambda *_: Corpus.from_sgf(f"(;RE[W+R]{''.join(moves)})")
    stage._play_round(None, np.random.default_rng(0))
    late = stage.shares[220:]
    assert len(late) > 2 and late.any() != is_noisy
    assert (abs(stage.advantages @ stage.shares) < 1e-6) == is_noisy == stage.is_noisy


def test_successors_are_the_positions_after_the_moves(games):
    corpus, turns = Corpus(games), np.arange(8)
    moves = corpus.batch(np.full(8, 30), turns)[2]
    after = corpus.successors([30] * 8, turns.tolist(), moves[:, None].tolist())
    assert (after == corpus.batch(np.full(8, 31), turns)[0]).all()


def test_value_data_follows_the_random_move_and_the_final_board():
    terms = {"seed": 1, "temperature": 0.5, "opener": SMALL, "precision": "fp32", "threads": 2}
    played = self_play((SMALL, SMALL), games=4, **terms)
    labels = label_games(played, 1, np.random.default_rng(0))
    assert len({opening for _, opening in played}) == 4
    for (text, opening), label, value, owners in zip(
        played, labels.sgf.splitlines(), labels.value, labels.ownership, strict=True
    ):
        end, position = Position.from_sgf(text), Position.from_sgf(label)
        position.undo()
        stones = [turn for turn, move in enumerate(end.moves) if move != 361]
        assert position.moves == end.moves[: len(position.moves)]
        # A position in which the mover passed gets no label.
        assert len(position.moves) == next((at for at in stones if at >= opening), stones[-1])
        side = 1 if position.to_move == "B" else -1
        lead = owners.astype(int).sum() / 127 - side * position.komi
        assert value == np.sign(lead)
        assert (side * owners.astype(int) * end.board()).sum() > 0.5 * 127 * np.abs(
            end.board()
        ).sum()
    assert (Labelled(labels).draw(8, np.random.default_rng(0)).moves == NO_MOVE).all()


def test_shards_of_self_play_make_the_rounds_of_the_whole(tmp_path):
    command = [
        "selfplay",
        "--supervised",
        SMALL,
        "--round-games=2",
        "--minutes=0.001",
        "--threads=1",
    ]
    for shard in ("1/2", "2/2"):
        assert result_of(*command, "--out", tmp_path / "parts", "--shard", shard)["labels"] == 2
    result_of(*command, "--out", tmp_path / "whole")
    parts, whole = (Labels.load([tmp_path / name]) for name in ("parts", "whole"))
    assert len(set(parts.sgf.splitlines())) == 4 and parts.sgf.startswith(whole.sgf)
    assert "different run" in tool(*command, "--out", tmp_path / "whole", "--positions=2").stderr


def test_a_games_own_ownership_is_the_movers_and_turns_with_the_board(games):
    corpus = Corpus(games)
    indices, turns = corpus.game_ends()[0] - 1 - np.arange(8), np.arange(8)
    owners = corpus.later_ownership(indices.tolist(), turns.tolist())
    planes = corpus.batch(indices, turns)[0].view(np.int64)
    stones = (planes & 1) - (planes >> 1 & 1)
    assert ((owners * stones).sum(1) > 0.4 * np.abs(stones).sum(1)).all()
    second = corpus.later_ownership([corpus.game_ends()[0]], [0])
    corpus.hold_out(10)
    assert (corpus.later_ownership([0], [0]) * second).sum() > 0.6 * (second**2).sum()
