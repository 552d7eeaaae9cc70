"""Reading games, and feeding them to training."""

import bz2
from functools import partial
from itertools import cycle, islice

import numpy as np
from hayago._native import Corpus
from hayago.training.feed import Labelled, draw_at_random, draw_with_ownership
from hayago.training.labels import Labels
from sgfmill import sgf_grammar

from .case import Feature, Yardstick
from .rig import Rig

USUAL_GAMES = 2000
BATCH = 1024


def sgf(rig: Rig, suffix: str) -> Feature:
    def command(games: int) -> float:
        words = ["accuracy", rig.collection(games, suffix), "--limit=1"]
        return rig.rate(partial(rig.run, *words), games)

    def python(games: int) -> float:
        return rig.rate(partial(Corpus, [rig.collection(games, suffix)]), games)

    def parse(_: int) -> float:
        text = rig.collection(100).read_bytes()
        return rig.rate(partial(sgf_grammar.parse_sgf_collection, text), 100)

    def decompress(games: int) -> float:
        return rig.rate(partial(bz2.decompress, rig.collection(games, suffix).read_bytes()), games)

    yardstick = Yardstick("sgfmill", parse) if suffix == ".sgf" else Yardstick("bzip2", decompress)
    ways = {"`accuracy`": command, "Python": python}
    return Feature(f"reading `{suffix}`", "games", rig.sizes(USUAL_GAMES), yardstick, dict(ways))


def feed(rig: Rig) -> Feature:
    random, batch = np.random.default_rng(0), max(1, BATCH // rig.shrink)

    def moves(games: int) -> float:
        corpus = Corpus([rig.collection(games)])
        return rig.rate(partial(draw_at_random, corpus, batch, random), batch)

    def ownership(games: int) -> float:
        corpus = Corpus([rig.collection(games)])
        # A run soon has met every game, and that is the rate to time.
        corpus.later_ownership([end - 1 for end in corpus.game_ends()], [0] * games)
        return rig.rate(partial(draw_with_ownership, corpus, batch, random), batch)

    def labels(games: int) -> float:
        corpus = Corpus([rig.collection(games)])
        text = "".join(
            corpus.sgf(index, 7.5) for index in islice(cycle(corpus.spread(games)), games)
        )
        blank = np.zeros(games, np.float32), np.zeros((games, 361), np.int8), np.ones(games, bool)
        return rig.rate(partial(Labelled(Labels(text, *blank)).draw, batch, random), batch)

    def encode(_: int) -> float:
        return rig.threads * rig.bench("features", rig.collection(200))

    ways = {"moves": moves, "with ownership": ownership, "labels": labels}
    limit = Yardstick("`bench features` on every core", encode)
    return Feature("training's feed", "games", rig.sizes(USUAL_GAMES), limit, dict(ways))


def features(rig: Rig) -> list[Feature]:
    return [sgf(rig, ".sgf"), sgf(rig, ".sgf.bz2"), feed(rig)]
