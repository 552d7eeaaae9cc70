import numpy as np
import pytest
import torch
from conftest import ROOT
from hayago._native import Corpus, evaluate, turn_boards
from hayago.training import weights
from hayago.training.calibration import activation_scales
from hayago.training.model import WIDTHS, Network, Shape
from sgfmill import sgf, sgf_moves


def assert_reference_matches_pytorch(path, games):
    corpus = Corpus(games)
    indices = np.array(corpus.spread(7))
    planes, komi, _, _ = corpus.batch(indices, indices % 8)
    assert set(np.sign(komi)) == {-1, 1}
    with torch.no_grad():
        expected = weights.read(path)(torch.from_numpy(planes.view(np.int64)), torch.tensor(komi))
    policy, value = evaluate(path, planes, komi, "reference")
    for found, logits, squash in [
        (policy, expected.policy, lambda x: x.softmax(1)),
        (value, expected.value, torch.tanh),
    ]:
        if logits is None:
            assert not found.any()
        else:
            assert found.std() > 1e-3
            np.testing.assert_allclose(found, squash(logits), rtol=1e-3, atol=1e-5, equal_nan=False)


@pytest.mark.parametrize(
    ("filters", "policy", "value"),
    [*((width, True, True) for width in WIDTHS), (64, True, False), (64, False, True)],
)
def test_the_reference_matches_pytorch(filters, policy, value, games, tmp_path):
    torch.manual_seed(filters)
    network = Network(Shape(filters, 3, policy, value))
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
        if value:
            network.value.hidden.weight *= 0.1
    weights.write(tmp_path / "net", network, [], {})
    assert_reference_matches_pytorch(tmp_path / "net", games)


def test_the_shipped_network_matches_pytorch(games):
    assert_reference_matches_pytorch(ROOT / "weights/small.safetensors", games)


def test_a_symmetry_moves_planes_moves_and_ownership_alike(games):
    planes, _, moves, _ = Corpus(games).batch(np.full(8, 51), np.arange(8))
    lines = np.indices((19, 19), np.int8).reshape(2, 361)
    for symmetry in range(8):
        rows, columns = turn_boards(lines, [symmetry] * 2, 1)
        sources = (19 * rows + columns).astype(int)
        assert (planes[symmetry] == planes[0][sources]).all()
        assert sources[moves[symmetry]] == moves[0]


@pytest.mark.parametrize("size", [2, 5, 9, 19])
@pytest.mark.parametrize("length", [40, 2000])
def test_sgfmill_reads_our_games_and_counts_them_alike(play, size, length):
    name = "早碁 [a]\\ ;)("
    rules = [f"--size={size}", f"--max-moves={length}", "--rules=tromp-taylor"]
    files = play(f"random,name={name}", "random", *rules)
    assert len(files) == 6
    for number, file in enumerate(files):
        game = sgf.Sgf_game.from_bytes(file.read_bytes())
        assert game.get_player_name("bw"[number % 2]) == name
        board, moves = sgf_moves.get_setup_and_moves(game)
        for colour, point in moves:
            if point:
                board.play(*point, colour)
        lead = board.area_score() - game.get_komi()
        assert game.get_root().get("RE") == f"{'B' if lead > 0 else 'W'}+{abs(lead)}"


def test_rounding_in_training_is_the_engines_int8(games, tmp_path):
    corpus, network = Corpus(games), weights.read(ROOT / "weights/small.safetensors")
    indices = np.array(corpus.spread(32))
    planes, komi, _, _ = corpus.batch(indices, indices % 8)
    inputs = torch.from_numpy(planes.view(np.int64)), torch.tensor(komi)
    # Coarse on purpose, so that int8 and f32 are far apart.
    scales = [4 * scale for scale in activation_scales(network, inputs[0])]
    network.round_to_int8(scales)
    weights.write(tmp_path / "net", network, scales, {})
    expected = network(*inputs).policy.softmax(1).detach().numpy()
    int8, f32 = (evaluate(tmp_path / "net", planes, komi, kind)[0] for kind in ("int8", "fp32"))
    assert np.abs(int8 - expected).mean() < 0.7 * np.abs(f32 - expected).mean()
