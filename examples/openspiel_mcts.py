"""OpenSpiel's own MCTS, with hayago's network for its priors and values.

pip install . open_spiel
python examples/openspiel_mcts.py [MOVES]
"""

import sys
from functools import lru_cache
from typing import Any

import hayago
import numpy as np
import pyspiel
from numpy.typing import NDArray
from open_spiel.python.algorithms import mcts

SIMULATIONS = 64
PASS_PRIOR = 0.001


def to_hayago(action: int) -> int:
    """OpenSpiel counts rows from the bottom."""
    return hayago.PASS if action == hayago.PASS else 19 * (18 - action // 19) + action % 19


def replay(history: tuple[int, ...]) -> hayago.Position:
    position = hayago.Position(ko="simple")
    for action in history:
        position.play(to_hayago(action))
    return position


class Evaluator(mcts.Evaluator):  # type: ignore[misc]
    def __init__(self, model: hayago.Model) -> None:
        # OpenSpiel asks for a position's value and its priors at different times.
        self.ask = lru_cache(4096)(lambda history: model.evaluate([replay(history)]))

    def evaluate(self, state: Any) -> NDArray[np.float32]:
        value = self.ask(tuple(state.history()))[1][0]
        return np.array([value, -value] if state.current_player() == 0 else [-value, value])

    def prior(self, state: Any) -> list[tuple[int, float]]:
        policy = np.append(self.ask(tuple(state.history()))[0][0], PASS_PRIOR)
        return [(action, policy[to_hayago(action)]) for action in state.legal_actions()]


def main() -> None:
    game = pyspiel.load_game("go", {"board_size": 19, "komi": 7.5})
    bot = mcts.MCTSBot(
        game,
        uct_c=1.5,
        max_simulations=SIMULATIONS,
        evaluator=Evaluator(hayago.Model()),
        child_selection_fn=mcts.SearchNode.puct_value,
        solve=False,
    )
    state = game.new_initial_state()
    for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 20):
        state.apply_action(bot.step(state))
    print(replay(tuple(state.history())).sgf(), end="")


if __name__ == "__main__":
    main()
