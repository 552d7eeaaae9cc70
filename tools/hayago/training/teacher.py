"""Has an engine that speaks KataGo's analysis protocol label positions from recorded games."""

import json
import subprocess
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from hayago._native import Corpus
from hayago.training.labels import OWNERSHIP_SCALE, Labels, varied_komi

QUERIES_IN_FLIGHT = 16


def _queries(games: Corpus, seed: int) -> Iterator[tuple[str, dict[str, Any]]]:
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


def label(
    games: Corpus, command: Sequence[str], minutes: float, seed: int
) -> tuple[Labels, BaseException | None]:
    """Labels positions until the time is up. Also returns what stopped it sooner, if anything."""
    texts, values, ownerships = [], [], []
    failure: BaseException | None = None
    deadline = time.monotonic() + 60 * minutes
    teacher = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    try:
        for sgf, reply in tqdm(_replies(teacher, _queries(games, seed)), unit=" labels"):
            ownership = np.round(np.array(reply["ownership"]) * OWNERSHIP_SCALE).astype(np.int8)
            values.append(2 * reply["rootInfo"]["winrate"] - 1)
            ownerships.append(ownership)
            texts.append(sgf)
            if time.monotonic() > deadline:
                break
    except (KeyboardInterrupt, OSError, ValueError) as error:
        failure = error
    finally:
        teacher.kill()
        teacher.wait()
    whole = len(texts)
    labels = Labels(
        "".join(texts),
        np.array(values[:whole], np.float32),
        np.array(ownerships[:whole], np.int8),
        np.ones(whole, bool),
    )
    return labels, failure
