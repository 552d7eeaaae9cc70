"""Has an engine that speaks KataGo's analysis protocol label positions from recorded games."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from hayago._native import Corpus
from hayago.training.labels import OWNERSHIP_SCALE, Labels, varied_komi

QUERIES_IN_FLIGHT = 16
# Each save writes all the labels, so they grow further apart. A kill loses a fifth at most.
FIRST_SAVE_SECONDS = 60.0
SAVE_GROWTH = 1.25


def _queries(games: Corpus, seed: Sequence[int]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Endless pairs of a position's SGF and its query."""
    random = np.random.default_rng(seed)
    while True:
        index = int(random.integers(len(games)))
        stones, moves = games.history(index)
        # The protocol has the players alternate, so it cannot ask about a second move in a row.
        if len(moves) > 1 and moves[-1][0] == moves[-2][0]:
            continue
        komi = varied_komi(games.white_bonus(index), random)
        query = {
            "initialStones": stones,
            "initialPlayer": moves[0][0],
            "moves": moves[:-1],
            "rules": "chinese",
            "whiteHandicapBonus": "0",
            "komi": komi,
            "boardXSize": 19,
            "boardYSize": 19,
            "maxVisits": 1,
            "includeOwnership": True,
            "overrideSettings": {"reportAnalysisWinratesAs": "SIDETOMOVE"},
        }
        yield games.sgf(index, komi), query


def _replies(
    teacher: subprocess.Popen[str], queries: Iterator[tuple[str, dict[str, Any]]]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Pairs of a position's SGF and the teacher's answer, in the order that they come."""
    assert teacher.stdin and teacher.stdout
    waiting: dict[str, str] = {}
    for number, (sgf, query) in enumerate(queries):
        waiting[str(number)] = sgf
        print(json.dumps({"id": str(number), **query}), file=teacher.stdin, flush=True)
        while len(waiting) >= QUERIES_IN_FLIGHT:
            line = teacher.stdout.readline()
            if not line:
                raise ValueError("the teacher has exited")
            reply = json.loads(line)
            if "error" in reply:
                raise ValueError(f"the teacher refused a position: {reply['error']}")
            if "warning" not in reply:
                yield waiting.pop(reply["id"]), reply


def label(games: Corpus, command: Sequence[str], minutes: float, seed: int, path: Path) -> int:
    """Labels positions until the time is up, and returns how many. Whatever stops it sooner, those
    so far are in `path`, and it goes on from there."""
    earlier = [Labels.load([path])] if path.exists() else []
    had, before = sum(len(part.value) for part in earlier), sum(part.seconds for part in earlier)
    if before >= 60 * minutes:
        return had
    rows: list[tuple[str, float, NDArray[np.int8]]] = []
    started, due = time.monotonic(), FIRST_SAVE_SECONDS

    def save() -> None:
        texts, values, ownerships = zip(*rows, strict=True)
        arrays = np.array(values, np.float32), np.array(ownerships), np.ones(len(rows), bool)
        new = Labels("".join(texts), *arrays, time.monotonic() - started)
        Labels.joined([*earlier, new]).save(path)

    teacher = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    try:
        replies = _replies(teacher, _queries(games, [seed, had]))
        for sgf, reply in tqdm(replies, unit=" labels", initial=had):
            ownership = np.round(np.array(reply["ownership"]) * OWNERSHIP_SCALE).astype(np.int8)
            rows.append((sgf, 2 * reply["rootInfo"]["winrate"] - 1, ownership))
            if before + (spent := time.monotonic() - started) > 60 * minutes:
                break
            if spent > due:
                save()
                due = spent * SAVE_GROWTH
    finally:
        teacher.kill()
        teacher.wait()
        if rows:
            save()
            print(f"wrote {had + len(rows)} labels to {path}", file=sys.stderr)
    return had + len(rows)
