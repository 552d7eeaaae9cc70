"""Value data from the paper's three-phase games.

A folder holds `selfplay.json` and one labels file for each round of games. A round depends only on
the settings and its number, so shards and resumed runs just make different rounds.
"""

import json
import time
import zlib
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from hayago._native import Corpus, self_play
from hayago.training import progress
from hayago.training.files import replacing
from hayago.training.labels import OWNERSHIP_SCALE, Labels, varied_komi

FORMAT_VERSION = 1
KOMI = 7.5


@dataclass(frozen=True)
class Terms:
    """All that decides a round's labels."""

    supervised: Path
    reinforced: Path
    games: int
    positions: int
    temperature: float
    seed: int

    def stored(self) -> dict[str, object]:
        files = {name: getattr(self, name) for name in ("supervised", "reinforced")}
        checksums = {name: f"{zlib.crc32(path.read_bytes()):08x}" for name, path in files.items()}
        return {"format_version": FORMAT_VERSION} | vars(self) | checksums


def label_games(
    played: list[tuple[str, int]], positions: int, random: np.random.Generator
) -> Labels:
    """The position after each game's opening, and up to `positions - 1` of the later ones."""
    games = Corpus.from_sgf("".join(sgf for sgf, _ in played))
    ends, texts, values, ownerships = games.game_ends(), [], [], []
    for (_, opening), start, end, owners in zip(
        played, [0, *ends], ends, games.final_owners(), strict=False
    ):
        # An opening has no pass. One that left no stone to play gives its last position.
        first = min(start + opening, end - 1)
        later = random.permutation(np.arange(first + 1, end))[: positions - 1]
        for index in (first, *map(int, later)):
            komi, side = (
                varied_komi(KOMI, random),
                1 if games.history(index)[1][-1][0] == "B" else -1,
            )
            texts.append(games.sgf(index, komi))
            values.append(side * np.sign(owners.sum() - komi))
            ownerships.append(side * OWNERSHIP_SCALE * owners)
    is_human = np.zeros(len(texts), bool)
    return Labels(
        "".join(texts), np.array(values, np.float32), np.array(ownerships, np.int8), is_human
    )


def _claim(folder: Path, terms: Terms) -> None:
    manifest = folder / "selfplay.json"
    if not manifest.exists():
        with replacing(manifest) as temporary:
            temporary.write_text(json.dumps(terms.stored()))
    if json.loads(manifest.read_text()) != terms.stored():
        raise ValueError(f"{folder} belongs to a different run: {manifest.read_text()}")


def generate(
    terms: Terms, folder: Path, minutes: float, shard: tuple[int, int], precision: str, threads: int
) -> dict[str, int]:
    """Plays shard (I, N)'s rounds until they have taken `minutes`, earlier runs included."""
    _claim(folder, terms)
    seconds, labels, games = 0.0, 0, 0
    with progress.time_bar(60 * minutes, 0) as bar:
        for number in count(shard[0] - 1, shard[1]):
            path = folder / f"round-{number:06}.npz"
            if not path.exists():
                if seconds >= 60 * minutes:
                    break
                started, random = time.monotonic(), np.random.default_rng([terms.seed, number])
                played = self_play(
                    (terms.reinforced, terms.reinforced),
                    games=terms.games,
                    seed=int(random.integers(2**63)),
                    temperature=terms.temperature,
                    opener=terms.supervised,
                    precision=precision,
                    threads=threads,
                )
                made = label_games(played, terms.positions, random)
                replace(made, seconds=time.monotonic() - started).save(path)
            with np.load(path) as file:
                seconds, labels = seconds + float(file["seconds"]), labels + len(file["value"])
            games += terms.games
            progress.advance(bar, seconds, {"games": games, "labels": labels})
    return {"games": games, "labels": labels}
