"""Start-up, lone evaluations, batches and kernels."""

from collections.abc import Callable
from functools import partial

import hayago
import numpy as np
from hayago.training.model import WIDTHS

from . import onnx_peer
from .case import Feature, Yardstick
from .clients import as_json, in_c, posting, running, serving
from .rig import USUAL_MOVES, Rig, once

# The second has nine times the weights.
FILTERS = (64, 192)
PEER_BATCH = 16


def start_up(rig: Rig) -> Feature:
    """To the first answer: from a process's start, or in C and Python from opening a model."""
    game, file = rig.game(30), rig.game_file(30)
    planes, moves = game.planes()[None], as_json(game)

    def gtp(filters: int) -> None:
        with running(rig, "gtp", "--visits=1", "--weights", rig.random_weights(filters)) as engine:
            engine.gtp("genmove b")

    def analysis(filters: int) -> None:
        with running(rig, "analysis", "--weights", rig.random_weights(filters)) as engine:
            engine.analyse(moves, 7.5, 1, [30])

    def c(filters: int) -> None:
        with in_c(rig, planes, rig.random_weights(filters)) as evaluate:
            evaluate()

    def server(filters: int) -> None:
        with (
            serving(rig, "--weights", rig.random_weights(filters)) as url,
            posting(url, planes) as post,
        ):
            post()

    def peer(filters: int) -> None:
        onnx_peer.load(onnx_peer.model_file(rig.scratch, filters, "int8"), 1, rig.threads)()

    def timed(start: Callable[[int], object], filters: int) -> float:
        return rig.rate(lambda: start(filters))

    starts: dict[str, Callable[[int], object]] = {
        "`eval`": lambda filters: rig.run("eval", file, "--weights", rig.random_weights(filters)),
        "GTP": gtp,
        "JSON": analysis,
        "C": c,
        "Python": lambda filters: rig.model(rig.random_weights(filters)).evaluate([game]),
        "server": server,
    }
    ways = {way: partial(timed, start) for way, start in starts.items()}
    yardstick = Yardstick(onnx_peer.NAME, partial(timed, peer))
    return Feature("start-up", "filters", FILTERS, yardstick, dict(ways), is_latency=True)


def one_evaluation(rig: Rig) -> Feature:
    def gtp(moves: int) -> float:
        with running(rig, "gtp", "policy") as engine:
            engine.gtp(f"loadsgf {rig.game_file(moves)}")
            return rig.rate(lambda: engine.gtp(f"komi {rig.new_komi()}", "reg_genmove b"))

    def analysis(moves: int) -> float:
        text = as_json(rig.game(moves))
        with running(rig, "analysis", "--player=lambda=0") as engine:
            return rig.rate(lambda: engine.analyse(text, rig.new_komi(), 1, [moves]))

    def c(moves: int) -> float:
        with in_c(rig, rig.game(moves).planes()[None]) as evaluate:
            return rig.rate(evaluate)

    def python(moves: int) -> float:
        return rig.rate(partial(rig.model().evaluate, [rig.game(moves)]))

    def server(moves: int) -> float:
        with serving(rig) as url, posting(url, rig.game(moves).planes()[None]) as post:
            return rig.rate(post)

    def client(moves: int) -> float:
        with serving(rig) as url:
            return rig.rate(partial(hayago.Model(backend=url).evaluate, [rig.game(moves)]))

    limit = Yardstick("`bench net` at batch 1", lambda _: rig.bench("net", "--batch=1", threads=1))
    ways = {"GTP": gtp, "JSON": analysis, "C": c, "Python": python}
    ways |= {"server": server, "server, from Python": client}
    sizes = rig.sizes(USUAL_MOVES)
    return Feature("one evaluation", "moves", sizes, limit, dict(ways), is_latency=True)


def batches(rig: Rig) -> Feature:
    def planes(size: int) -> np.typing.NDArray[np.uint64]:
        return np.array([position.planes() for position in rig.positions(size)])

    def c(size: int) -> float:
        with in_c(rig, planes(size)) as evaluate:
            return rig.rate(evaluate, size)

    def python(size: int) -> float:
        return rig.rate(partial(rig.model().evaluate, rig.positions(size)), size)

    def server(is_binary: bool, size: int) -> float:
        with serving(rig) as url, posting(url, planes(size), is_binary) as post:
            return rig.rate(post, size)

    def analysis(size: int) -> float:
        moves, turns = as_json(rig.game(size)), list(range(size))
        with running(rig, "analysis", "--player=lambda=0") as engine:
            return rig.rate(lambda: engine.analyse(moves, rig.new_komi(), 1, turns), size)

    ways: dict[str, Callable[[int], float]] = {
        "JSON": analysis,
        "C": c,
        "Python": python,
        "server": partial(server, True),
        "server, in JSON": partial(server, False),
    }
    return Feature("a batch", "positions", rig.sizes(128), rig.network_limit(), ways)


def accuracy(rig: Rig) -> Feature:
    def rate(size: int) -> float:
        return once(partial(rig.run, "accuracy", rig.collection(200), f"--limit={size}"), size)

    sizes = rig.sizes(1000)
    return Feature("`accuracy`", "positions", sizes, rig.network_limit(), {"command": rate})


def width(rig: Rig, filters: int, precision: str) -> Feature:
    def ours(batch: int) -> float:
        return rig.bench("net", "--filters", filters, "--precision", precision, "--batch", batch)

    def peer(batch: int) -> float:
        # It is no faster at a larger batch, which would take it seconds.
        model, batch = onnx_peer.model_file(rig.scratch, filters, precision), min(batch, PEER_BATCH)
        return rig.rate(onnx_peer.load(model, batch, rig.threads), batch)

    name, yardstick = f"{filters} filters, {precision}", Yardstick(onnx_peer.NAME, peer)
    return Feature(name, "positions", rig.sizes(PEER_BATCH), yardstick, {"`bench net`": ours})


def avx2(rig: Rig, precision: str) -> Feature:
    """Winograd leaves work out, so it can pass the core's rate for plain convolution."""
    kernel = ["--kernel=avx2", f"--precision={precision}"]

    def ours(filters: int) -> float:
        return rig.bench("net", *kernel, f"--filters={filters}", "--batch=16", threads=1)

    def limit(filters: int) -> float:
        brief = ["--batch=1", "--sweep=1", "--seconds=0"]
        found = rig.run("profile", *kernel, f"--filters={filters}", *brief, threads=1)
        return float(found["peak_operations"] / sum(span["operations"] for span in found["spans"]))

    yardstick = Yardstick("the core's AVX2 peak", limit)
    return Feature(f"AVX2, {precision}", "filters", FILTERS, yardstick, {"one thread": ours})


def features(rig: Rig) -> list[Feature]:
    kernels = rig.run("verify", "--positions=1", "--filters=64", "--layers=1")["results"]
    precisions = dict.fromkeys(kernel["precision"] for kernel in kernels)
    widths = WIDTHS if rig.shrink == 1 else WIDTHS[:1]
    return [
        *(feature(rig) for feature in (start_up, one_evaluation, batches, accuracy)),
        *(width(rig, filters, precision) for precision in precisions for filters in widths),
        *(avx2(rig, kernel["precision"]) for kernel in kernels if kernel["kernel"] == "avx2"),
    ]
