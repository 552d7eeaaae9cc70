"""REINFORCE against a pool of earlier versions, on games that the match runner plays."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hayago._native import Corpus, Model, self_play
from hayago.training import weights
from hayago.training.feed import draw_positions
from hayago.training.run import Figures, Forward, Run, Stage

BLACK_TO_MOVE = 1 << 48
# The logarithm of a masked move's probability is far below this.
ILLEGAL_BELOW = -1e6
# The paper adds 20 versions in a run.
POOL_ADDITIONS = 20
# The policy changes slowly, and so do the ranges of its activations.
ROUNDS_PER_CALIBRATION = 50
FREELY_DRAWN_MOVES = 220
# Beyond this, a move is judged more by the luck of later ones than by itself.
QUIET_TRACE = 0.5

# Positions, and their symmetries.
Drawn = tuple[NDArray[np.int64], NDArray[np.int64]]


@dataclass(frozen=True)
class Play:
    """How the games are played and judged."""

    games: int
    temperature: float
    # The weights whose value head is the baseline, which is otherwise zero.
    critic: str | None
    # With a critic: each later move's outcome counts this much less than the one before.
    trace: float
    # With a critic: the likeliest moves whose first outcome is weighed exactly, and not sampled.
    alternatives: int
    # The weight of the divergence from the start's policy.
    anchor: float
    steps: int


def advantages(values: NDArray[np.float32], result: float, trace: float) -> NDArray[np.float32]:
    """For each position of a game, from one side: the lambda-return, less the value.

    At a `trace` of 1 that is the result less the value, as in the paper.
    """
    surprises = np.diff(values, append=np.float32(result))
    for index in range(len(values) - 2, -1, -1):
        surprises[index] += trace * surprises[index + 1]
    return surprises


def _white_bonus(planes: NDArray[np.uint64], komi: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.where(planes[:, 0] & np.uint64(BLACK_TO_MOVE), -komi, komi)


class Reinforce(Stage):
    """A round plays its games, and then takes `play.steps` steps on the learner's moves."""

    def __init__(self, play: Play, start: str, scratch: Path, precision: str, threads: int) -> None:
        super().__init__()
        self.play, self.scratch, self.precision, self.threads = play, scratch, precision, threads
        self.start = Model(start, threads=threads)
        self.critic = Model(play.critic, threads=threads) if play.critic else None
        if self.critic and not self.critic.has_value:
            raise ValueError(f"{play.critic} has no value head to be the baseline")
        self.trace = play.trace if self.critic else 1
        self.kept, self.is_noisy = {"pool": []}, self.trace > QUIET_TRACE
        self.steps_left, self.rounds = 0, 0
        self.scales: list[Tensor] = []

    def _play(self, run: Run, random: np.random.Generator) -> Corpus:
        if run.scales or self.rounds % ROUNDS_PER_CALIBRATION == 0:
            self.scales = run.calibrate()
        self.rounds += 1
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

    def _play_round(self, run: Run, random: np.random.Generator) -> None:
        self.games = self._play(run, random)
        everything, ends = np.arange(len(self.games)), np.array(self.games.game_ends())
        planes, komi, _, results = self.games.batch(everything, random.integers(8, size=ends[-1]))
        is_black = planes[:, 0] & np.uint64(BLACK_TO_MOVE) != 0
        is_own = is_black == (np.searchsorted(ends, everything, side="right") % 2 == 0)
        side, values = np.where(is_own, 1, -1).astype(np.float32), np.zeros_like(komi)
        if self.critic:
            values = side * self.critic.evaluate(planes, _white_bonus(planes, komi))[1]
        outcomes, trace = (side * results)[ends - 1], self.trace
        by_game = zip(np.split(values, ends[:-1]), outcomes, strict=True)
        self.advantages = np.concatenate([advantages(*game, trace) for game in by_game])
        if self.critic and self.play.alternatives:
            # The first move's share of each advantage comes from `_expected_gain`.
            self.advantages = trace * np.append(self.advantages[1:], np.float32(0))
            self.advantages[ends - 1] = 0
        # A decided game has little left to teach.
        interest = is_own * (1.01 - values.astype(np.float64) ** 2)
        if self.is_noisy:
            # The moves are not quite draws from the policy in training: they had another symmetry,
            # and near the end the engine steers them. Unless the late ones are left out and the
            # mean is taken off, a learner that is behind shuns whatever it played, and collapses.
            starts = np.repeat([0, *ends[:-1]], np.diff(ends, prepend=0))
            interest *= everything - starts < FREELY_DRAWN_MOVES
            self.advantages -= np.average(self.advantages, weights=interest)
        self.shares, self.won = interest / interest.sum(), torch.tensor((outcomes > 0).mean())

    def _expected_gain(
        self, critic: Model, drawn: Drawn, logs: Tensor, bonus: NDArray[np.float32]
    ) -> Tensor:
        """What REINFORCE would find on average over the likeliest moves, by the critic's values."""
        top, moves = logs.topk(self.play.alternatives)
        # There may be fewer legal ones, and the others have no probability.
        moves = moves.where(top > ILLEGAL_BELOW, moves[:, :1])
        planes = self.games.successors(drawn[0].tolist(), drawn[1].tolist(), moves.tolist())
        replies = critic.evaluate(planes, bonus.repeat(self.play.alternatives))[1]
        return (top.softmax(1) * -torch.from_numpy(replies).to(top).view_as(top)).sum(1)

    def loss(self, run: Run, forward: Forward) -> tuple[Tensor, Figures]:
        random, size, play = run.recipe.random(run.steps), run.recipe.batch, self.play
        if not self.steps_left:
            self._play_round(run, random)
            self.steps_left = play.steps
        self.steps_left -= 1
        drawn = random.choice(len(self.shares), size, p=self.shares), random.integers(8, size=size)
        batch = draw_positions(self.games, *drawn)
        planes = batch.planes.numpy().view(np.uint64)
        bonus, batch = _white_bonus(planes, batch.komi.numpy()), batch.to(run.device)
        logits = forward(batch.planes, batch.komi).policy
        assert logits is not None
        logs = (logits / play.temperature).log_softmax(1)
        advantage = torch.from_numpy(self.advantages[drawn[0]]).to(logs)
        gain = advantage * logs.gather(1, batch.moves[:, None]).squeeze(1)
        if self.critic and play.alternatives:
            gain = gain + self._expected_gain(self.critic, drawn, logs, bonus)
        figures = {"won": self.won, "entropy": -(logs.exp() * logs).sum(1).mean()}
        if play.anchor:
            first = torch.from_numpy(self.start.evaluate(planes, bonus)[0]).to(logs)
            first = (first.clamp(min=1e-30).log() / play.temperature).log_softmax(1)
            figures["divergence"] = (logs.exp() * (logs - first)).sum(1).mean()
            gain = gain - play.anchor * figures["divergence"]
        return -gain.mean(), figures
