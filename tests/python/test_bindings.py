import copy
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import hayago
import numpy as np
import pytest
import tritonclient.http as triton
from conftest import ROOT
from sgfmill import sgf


@pytest.fixture(scope="module")
def model():
    return hayago.Model(backend="cpu")


@pytest.fixture(scope="module")
def positions(games):
    return [hayago.Position.from_sgf(games[0].read_bytes(), before) for before in (1, 2, 51, 150)]


@pytest.fixture(scope="module")
def url(binary):
    with subprocess.Popen(
        [binary, "serve", "--port=0", "--backend=cpu", "--json"], stdout=subprocess.PIPE
    ) as server:
        yield json.loads(server.stdout.readline())["url"]
        server.terminate()


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(np.asarray(ours, np.float32).reshape(theirs.shape), theirs)


def test_positions_planes_threads_a_server_and_the_command_agree(
    model, positions, url, binary, games
):
    expected, planes = model.evaluate(positions), np.array([each.planes() for each in positions])
    assert_same(model.evaluate(planes), expected)
    assert_same(model.evaluate(np.asfortranarray(planes), [7.5] * 4), expected)
    assert_same(model.submit(planes, 7.5).result(), expected)
    assert_same(hayago.Model(backend=url).evaluate(positions), expected)
    with ThreadPoolExecutor(4) as pool:
        assert_same(
            zip(*pool.map(lambda one: model.evaluate([one]), positions), strict=True), expected
        )
    for command in ([binary], [os.path.join(os.path.dirname(sys.executable), "hayago")]):
        found = json.loads(
            subprocess.check_output(
                [*command, "eval", games[0], "--move=51", "--backend=cpu", "--json"]
            )
        )
        assert_same((found["policy"], found["value"]), (expected[0][2], expected[1][2]))
    assert (model.evaluate(planes[:2], 50)[1] * [-1, 1] > 0.3).all(), "komi is White's"


@pytest.mark.parametrize("binary_in", [True, False])
@pytest.mark.parametrize("binary_out", [True, False, None])
def test_tritonclient_works_unchanged(model, positions, url, binary_in, binary_out):
    client = triton.InferenceServerClient(url.removeprefix("http://"))
    assert (
        client.is_server_live()
        and client.is_server_ready()
        and client.is_model_ready("hayago", "1")
    )
    assert client.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    names = [output["name"] for output in client.get_model_metadata("hayago")["outputs"]]
    planes, komi = np.array([each.planes() for each in positions]), np.float32([0.5, 6.5, -3, 7.5])
    inputs = [
        triton.InferInput("komi", [4], "FP32").set_data_from_numpy(komi, binary_in),
        triton.InferInput("planes", [4, 361], "UINT64").set_data_from_numpy(planes, binary_in),
    ]
    outputs = [
        triton.InferRequestedOutput(name, binary_out)
        for name in reversed(names)
        if binary_out is not None
    ]
    result = client.infer("hayago", inputs, outputs=outputs or None)
    assert_same(map(result.as_numpy, names), model.evaluate(planes, komi))
    with pytest.raises(triton.InferenceServerException, match="planes is missing"):
        client.infer("hayago", inputs[:1])


def test_curl_works_unchanged(model, positions, url):
    tensor = {
        "name": "planes",
        "datatype": "UINT64",
        "shape": [1, 361],
        "data": positions[1].planes().tolist(),
    }
    command = [
        "curl",
        "-sSf",
        "--noproxy",
        "*",
        f"{url}/v2/models/hayago/infer",
        "-d",
        json.dumps({"inputs": [tensor]}),
    ]
    outputs = json.loads(subprocess.check_output(command))["outputs"]
    assert_same((output["data"] for output in outputs), model.evaluate(positions[1:2]))


def test_a_short_soak_gets_no_wrong_answer(binary):
    output = subprocess.check_output(
        [sys.executable, ROOT / "tools/soak_server.py", binary, "--minutes=0.05"]
    )
    assert json.loads(output)["requests"]["right"] >= 48


def test_a_position_follows_the_rules():
    position = hayago.Position(size=9, handicap=2)
    assert (position.to_move, position.komi, position.board().sum()) == ("W", 2.5, 2)
    before = copy.deepcopy(position)
    position.play("a9")
    position.play(np.int64(19))
    assert (position.moves, position.name(19), position.legal().sum()) == ([0, 19], "A8", 77)
    for bad in (0, 9, -1, 362, "K1", "nowhere"):
        with pytest.raises(ValueError):
            position.play(bad)
    assert str(hayago.Position.from_sgf(position.sgf())) == str(position) != str(before)
    position.undo()
    position.undo()
    assert position.sgf() == before.sgf()


def test_bad_arguments_raise(model, positions):
    planes = positions[0].planes()
    for batch, komi, error in [
        (planes, None, TypeError),
        (planes[None].astype(np.float32), None, TypeError),
        ([1], None, TypeError),
        (planes[None, :9], None, ValueError),
        (planes[None], [1, 2], ValueError),
        (planes[None], np.nan, ValueError),
        (positions, 7.5, ValueError),
        ([hayago.Position(size=9)], None, ValueError),
    ]:
        with pytest.raises(error):
            model.evaluate(batch, komi)
    assert model.evaluate([])[0].shape == (0, 361)
    with pytest.raises(hayago.BackendError, match="cannot load missing"):
        hayago.Model("missing")


def test_search_keeps_its_tree(model):
    searcher, position = model.searcher("visits=60"), hayago.Position()
    result = searcher.search(position)
    assert result.visits == 60 == 1 + sum(each.visits for each in result.candidates)
    assert result.candidates[0].variation[0] == result.move
    position.play(result.move)
    assert searcher.search(position).visits == 60


def test_other_threads_run_during_a_search_and_ctrl_c_ends_it(model):
    searcher = model.searcher("visits=1000000000")
    # A shell's background job starts with it ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # It could not fire if the search held the GIL.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        searcher.search(hayago.Position())


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_an_error_and_not_a_hang(model, positions):
    def use():
        with pytest.raises(hayago.BackendError, match="fork"):
            model.evaluate(positions * 50)

    child = multiprocessing.get_context("fork").Process(target=use)
    child.start()
    child.join()
    assert child.exitcode == 0


def test_the_stubs_match_and_pytorch_is_not_needed():
    subprocess.run(
        [sys.executable, "-m", "mypy.stubtest", "hayago._native", "--concise"], check=True, cwd=ROOT
    )
    subprocess.run(
        [sys.executable, "-c", "import hayago, sys; assert 'torch' not in sys.modules"], check=True
    )


def test_openspiels_search_opens_in_the_corners():
    output = subprocess.check_output([sys.executable, ROOT / "examples/openspiel_mcts.py", "4"])
    points = [
        node.get_move()[1] for node in sgf.Sgf_game.from_bytes(output).get_main_sequence()[1:]
    ]
    assert len(points) == 4
    assert all(min(line, 18 - line) in (2, 3, 4) for point in points for line in point)
