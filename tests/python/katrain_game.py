"""Plays a game and analyses it with KaTrain's own engine, game and AI classes."""

import json
import shlex
import sys
import threading
import time

binary, size = sys.argv[1], int(sys.argv[2])
del sys.argv[1:]

from katrain.core.ai import generate_ai_move  # noqa: E402
from katrain.core.base_katrain import KaTrainBase  # noqa: E402
from katrain.core.constants import AI_DEFAULT, OUTPUT_ERROR  # noqa: E402
from katrain.core.engine import KataGoEngine  # noqa: E402
from katrain.core.game import Game  # noqa: E402

errors = []


class Quiet(KaTrainBase):
    def log(self, message, level=0):
        if level == OUTPUT_ERROR:
            errors.append(message)

    def update_state(self, *arguments, **keywords):
        pass


katrain = Quiet(force_package_config=True, debug_level=0)
settings = {
    "backend": "custom",
    "altcommand": f"exec {shlex.quote(binary)} analysis",
    "allow_recovery": False,
}
engine = KataGoEngine(
    katrain, katrain.config("engine") | settings | {"max_visits": 24, "fast_visits": 4}
)
game = katrain.game = Game(
    katrain, engine, game_properties={"SZ": size, "RU": "japanese", "KM": 6.5}
)

reports, pondered = [], threading.Event()


def report(analysis, is_partial):
    reports.append(is_partial)
    engine.stop_pondering() if is_partial else pondered.set()


engine.request_analysis(game.root, report, ponder=True, time_limit=False)
pondered.wait()

while not game.end_result and game.current_node.depth < 3 * size * size:
    generate_ai_move(game, AI_DEFAULT, {})
while not engine.is_idle():
    time.sleep(0.01)
nodes = game.current_node.nodes_from_root
middle = nodes[len(nodes) // 2]
found = {
    "errors": list(errors),
    "reports": reports,
    "moves": len(nodes) - 1,
    "result": game.end_result,
    "analysed": all(node.analysis_complete for node in nodes),
    "points_lost": middle.points_lost,
    "candidates": len(middle.candidate_moves),
    "boards": [len(middle.ownership), len(middle.policy)],
}
print(json.dumps(found))
engine.shutdown()
