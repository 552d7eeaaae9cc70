"""Searches, reviews and matches. Where they have no rollouts, the network alone is their limit."""

import os
from functools import partial
from pathlib import Path

from hayago._native import Corpus, self_play

from .case import Feature, Yardstick
from .clients import as_json, running
from .rig import USUAL_MOVES, Rig, once

EMBEDDED = Path(__file__).parents[2] / "weights/small.safetensors"
MIDDLE_GAME = 80


def search(rig: Rig) -> Feature:
    game = rig.game(MIDDLE_GAME)

    def gtp(visits: int) -> float:
        with running(rig, "gtp", f"lambda=0,visits={visits}") as engine:
            engine.gtp(f"loadsgf {rig.game_file(MIDDLE_GAME)}")
            return once(partial(engine.gtp, "genmove b"), visits)

    def analysis(visits: int) -> float:
        with running(rig, "analysis", "--player=lambda=0") as engine:
            engine.analyse("[]", 7.5, 1, [0])
            return once(partial(engine.analyse, as_json(game), 7.5, visits, [MIDDLE_GAME]), visits)

    def python(visits: int) -> float:
        return once(partial(rig.model().searcher(f"lambda=0,visits={visits}").search, game), visits)

    ways = {"GTP": gtp, "JSON": analysis, "Python": python}
    return Feature("a search", "visits", rig.sizes(1600), rig.network_limit(), dict(ways))


def tree(rig: Rig) -> Feature:
    def rate(visits: int) -> float:
        return float(rig.run("bench", "search", f"--visits={visits}", threads=1)["per_second"])

    limit = Yardstick("`bench features`", lambda _: rig.bench("features", rig.collection(200)))
    return Feature("`bench search`", "visits", rig.sizes(100_000), limit, {"one thread": rate})


def review(rig: Rig) -> Feature:
    visits = max(1, 16 // rig.shrink)

    def rate(moves: int) -> float:
        words = ["review", rig.game_file(moves), "--player=lambda=0", f"--visits={visits}"]
        return once(partial(rig.run, *words, "-o", rig.new_path()), visits * (moves + 1))

    return Feature(
        "`review`, visits", "moves", rig.sizes(200), rig.network_limit(), {"command": rate}
    )


def undo(rig: Rig) -> Feature:
    """A move taken back and played again, as another engine's search does."""

    def rate(is_last: bool, moves: int) -> float:
        game = rig.game(moves if is_last else 1)
        last = game.moves[-1]

        def again() -> None:
            game.undo()
            game.play(last)

        return rig.rate(again)

    limit, ways = Yardstick("the same at move 1", partial(rate, False)), partial(rate, True)
    return Feature("undo", "moves", rig.sizes(USUAL_MOVES), limit, {"Python": ways}, True)


def policy_games(rig: Rig) -> Feature:
    def python(games: int) -> float:
        played: list[tuple[str, int]] = []
        play = partial(self_play, temperature=0.67, opener=None, precision="auto", seed=0)
        runs = once(lambda: played.extend(play((EMBEDDED,) * 2, games=games, threads=rig.threads)))
        return runs * len(Corpus.from_sgf("".join(sgf for sgf, _ in played)))

    def command(games: int) -> float:
        found = rig.run("match", "policy", "policy,temperature=0.67", f"--games={games}")
        return float(found["moves"] / found["seconds"])

    ways = {"`match`": command, "Python": python}
    return Feature("self-play, moves", "games", rig.sizes(4), rig.network_limit(), dict(ways))


def match(rig: Rig) -> Feature:
    def rate(games: int) -> float:
        terms = [*["visits=4,lambda=0"] * 2, "--rules=tromp-taylor", "--max-moves=24"]
        found = rig.run("match", *terms, "--games", games, "--out", rig.new_path())
        return float(found["evaluations_per_second"])

    sizes = rig.sizes(50)
    return Feature("`match`, evaluations", "games", sizes, rig.network_limit(), {"command": rate})


def saving(rig: Rig) -> Feature:
    """Games so quick that only the referee and the folder take time."""

    def rate(games: int) -> float:
        terms = ["--size=7", "--rules=tromp-taylor", "--opening-moves=0", f"--games={games}"]
        words = ["match", "random", "random", *terms, "--out", rig.new_path()]
        return once(partial(rig.run, *words), games)

    def write_file() -> None:
        with rig.new_path().open("wb", buffering=0) as file:
            file.write(bytes(1000))
            os.fsync(file.fileno())

    limit = Yardstick("a file written and synced", lambda _: rig.rate(write_file))
    return Feature("`match`, games saved", "games", rig.sizes(500), limit, {"command": rate})


def features(rig: Rig) -> list[Feature]:
    return [feature(rig) for feature in (search, tree, review, undo, policy_games, match, saving)]
