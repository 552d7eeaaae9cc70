"""REINFORCE against a pool of earlier versions, on games that the match runner plays."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from hayago._native import Corpus, Model, self_play
from hayago.training import weights
from hayago.training.feed import draw_positions
from hayago.training.run import Figures, Forward, Run, Stage

BLACK_TO_MOVE = 1 << 48
# The paper adds 20 versions in a run.
POOL_ADDITIONS = 20
# The policy changes slowly, and so do the ranges of its activations.
ITERATIONS_PER_CALIBRATION = 50


@dataclass(frozen=True)
class Play:
    """How the games are played and judged."""

    games: int
    temperature: float
    # The weights whose value head is the baseline, which is otherwise zero.
    critic: str | None
    # With a critic: each later move's outcome counts this much less than the one before.
    trace: float
    steps: int


def advantages(values: NDArray[np.float32], result: float, trace: float) -> NDArray[np.float32]:
    """For one side's positions in a game: the lambda-return, less the value.

    At a `trace` of 1 that is the result less the value, as in the paper.
    """
    surprises = np.diff(values, append=np.float32(result))
    for index in range(len(values) - 2, -1, -1):
        surprises[index] += trace * surprises[index + 1]
    return surprises


class Reinforce(Stage):
    """An iteration plays its games, and then takes `play.steps` steps on the learner's moves."""

    def __init__(self, play: Play, scratch: Path, precision: str, threads: int) -> None:
        super().__init__()
        self.play, self.scratch, self.precision, self.threads = play, scratch, precision, threads
        self.critic = Model(play.critic, threads=threads) if play.critic else None
        if self.critic and not self.critic.has_value:
            raise ValueError(f"{play.critic} has no value head to be the baseline")
        self.kept = {"pool": []}
        self.steps_left, self.iterations = 0, 0
        self.scales: list[Tensor] = []

    def _play(self, run: Run, random: np.random.Generator) -> Corpus:
        if run.scales or self.iterations % ITERATIONS_PER_CALIBRATION == 0:
            self.scales = run.calibrate()
        self.iterations += 1
        learner, opponent = self.scratch / "learner", self.scratch / "opponent"
        weights.write(learner, run.network, self.scales, {})
        pool: list[bytes] = self.kept["pool"]
        if len(pool) <= POOL_ADDITIONS * run.seconds / (60 * run.recipe.minutes):
            pool.append(learner.read_bytes())
        opponent.write_bytes(pool[random.integers(len(pool))])
        played = self_play(
            (learner, opponent),
            games=self.play.games,
            seed=int(random.integers(2**63)),
            temperature=self.play.temperature,
            opener=None,
            precision=self.precision,
            threads=self.threads,
        )
        return Corpus.from_sgf("".join(sgf for sgf, _ in played))

    def _iterate(self, run: Run, random: np.random.Generator) -> None:
        self.games = self._play(run, random)
        everything, ends = np.arange(len(self.games)), np.array(self.games.game_ends())
        planes, komi, _, results = self.games.batch(
            everything, random.integers(8, size=len(everything))
        )
        numbers = np.searchsorted(ends, everything, side="right")
        is_black = planes[:, 0] & np.uint64(BLACK_TO_MOVE) != 0
        self.moves = own = everything[is_black == (numbers % 2 == 0)]
        starts = np.flatnonzero(np.diff(numbers[own], prepend=-1))
        self.advantages, outcomes = results[own], results[own[starts]]
        if self.critic:
            white_bonus = np.where(is_black, -komi, komi)
            values = np.split(self.critic.evaluate(planes[own], white_bonus[own])[1], starts[1:])
            by_game = zip(values, outcomes, strict=True)
            self.advantages = np.concatenate([advantages(*at, self.play.trace) for at in by_game])
        self.won = torch.tensor((outcomes > 0).mean())

    def loss(self, run: Run, forward: Forward) -> tuple[Tensor, Figures]:
        random = run.recipe.random(run.steps)
        if not self.steps_left:
            self._iterate(run, random)
            self.steps_left = self.play.steps
        self.steps_left -= 1
        # Drawing a move by the size of its advantage, and keeping only the sign, gives the same
        # mean gradient as weighting every move, for far fewer of them.
        sizes = np.abs(self.advantages).astype(np.float64) + 1e-9
        rows = random.choice(len(sizes), run.recipe.batch, p=sizes / sizes.sum())
        batch = draw_positions(self.games, self.moves[rows], random.integers(8, size=len(rows)))
        batch, signs = batch.to(run.device), torch.from_numpy(np.sign(self.advantages[rows]))
        logits = forward(batch.planes, batch.komi).policy
        assert logits is not None
        surprise = F.cross_entropy(logits / self.play.temperature, batch.moves, reduction="none")
        entropy = torch.special.entr(logits.detach().softmax(1)).sum(1).mean()
        return (signs.to(run.device) * surprise).mean(), {"won": self.won, "entropy": entropy}
