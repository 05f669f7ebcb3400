"""Comparing candidates on common episodes, spending little on the bad ones."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from gambeta.behaviour.model import STATE_TIME
from gambeta.behaviour.plan import local, mask
from gambeta.language.tree import Name
from gambeta.learning.arena import Arena, learning_seeds, lined_up
from gambeta.learning.budget import Allowance
from gambeta.learning.rollout import Players
from gambeta.learning.search.space import Candidate, Space
from gambeta.learning.search.visits import LAST_TICKS, MAX_TICKS, Visits
from gambeta.learning.search.yardstick import Yardstick

RARE = 50
"""A violation is rare if its machine kept the rules in this many episodes for each."""
MAX_RISKY = 128


class Trials:
    """One thread's means of playing candidates.

    Attributes:
        allowance: What episodes are charged to.
        shared: Whether other cores are free to help.
        risky: The episodes of the rarest violations met, each with its rarity.
    """

    def __init__(
        self,
        arena: Arena,
        space: Space,
        yardstick: Yardstick,
        seed: Sequence[int],
        allowance: Allowance,
    ) -> None:
        self.arena, self.space, self.yardstick = arena, space, yardstick
        self.generator = np.random.default_rng(seed)
        self.random = Random(int(self.generator.integers(2**62)))
        self.allowance = allowance
        self._best_episode = -math.inf
        self.shared = True
        self.risky: dict[int, float] = {}
        self._patience: int | None = None
        flags = (mask(index).name for index in range(space.task.world.choices))
        self._names = [*space.library.quantities, *flags]

    @property
    def plentiful(self) -> bool:
        """Whether episodes are so cheap that making candidates, and luck, are what to save on."""
        return self.arena.compiled and self.yardstick.affordable > 100_000

    @property
    def least_episodes(self) -> int:
        """How few are worth a candidate's making, which takes as long as 700 compiled steps."""
        length = self.allowance.steps / max(self.allowance.episodes, 1)
        most = self.yardstick.affordable / 20_000
        return int(min(700 / max(length, 1.0), most)) + 1 if self.plentiful else 1

    def seeds(self, count: int) -> np.ndarray:
        """Fresh episodes, with a few risky ones: chance alone would seldom test a hard limit."""
        seeds = learning_seeds(self.generator, count)
        if again := min(count // 8, len(self.risky)):
            seeds[-again:] = self.random.sample(list(self.risky), again)
        return seeds

    def remember(self, risky: dict[int, float]) -> None:
        """Add to the risky episodes."""
        ranked = sorted((risky | self.risky).items(), key=lambda item: -item[1])
        self.risky = dict(ranked[:MAX_RISKY])

    def worth(
        self, candidates: Sequence[Candidate] | Players, seeds: np.ndarray, hasty: bool = False
    ) -> np.ndarray:
        """Each episode's return, less the penalty for a violation. Shape (candidates, seeds).

        A `hasty` trial gives up on episodes far longer than any of the last visits. It is only for
        screening: a candidate that is stuck would otherwise cost many times what a good one does.
        """
        if not isinstance(candidates, Players):
            candidates = lined_up([candidate.assembly for candidate in candidates])
        limit = self._patience if hasty else None
        played = self.arena.play(
            self.space.simulation, candidates, seeds, limit=limit, shared=self.shared
        )
        if len(seeds) >= RARE and (violated := played.episodes["violated"] > 0).any():
            rarity = len(seeds) / np.maximum(violated.sum(axis=1), 1)
            found = zip(*np.nonzero(violated & (rarity >= RARE)[:, None]), strict=True)
            self.remember({int(seeds[seed]): float(rarity[row]) for row, seed in found})
        return self._charged(played.episodes)

    def visits(self, candidate: Candidate, seeds: np.ndarray) -> Visits:
        """A sample of what a candidate senses in these episodes."""
        space, players = candidate.space, lined_up([candidate.assembly])
        own = (local(candidate.main.name, part) for part in (STATE_TIME.name, "@state"))
        seat = self.random.choice(space.seats) if len(space.seats) > 1 else space.seats[0]
        columns = space.simulation.watching([*map(Name, self._names), *own], [seat])
        episodes, ticks = self.arena.play(space.simulation, players, seeds, None, columns)
        deciding, ticks = ticks[:, -1] == 0, ticks[:, :-1]
        worth = self._charged(episodes)[0]
        steps = episodes[0]["steps"].astype(int)
        # Where lasting longer is what pays, nothing may be cut short.
        lasting_pays = np.dot(steps - steps.mean(), worth - worth.mean()) >= 0
        self._patience = None if lasting_pays else int(2 * np.quantile(steps, 0.7)) + 10
        ends = np.cumsum(steps + 1) - 1
        left = np.repeat(ends, steps + 1) - np.arange(len(ticks))
        poor = np.repeat(worth <= np.median(worth), steps + 1)
        # Every episode gets a like share of the sample, however long it lasted.
        chance = np.repeat(MAX_TICKS / len(seeds) / np.maximum(steps, 1), steps + 1)
        drawn = self.generator.random(len(ticks)) * deciding.mean() < chance
        kept = (left > 0) & deciding & drawn
        kept[deciding.argmax()] = True
        ticks = ticks[kept]
        readings = dict(zip([*self._names, STATE_TIME.name], ticks.T, strict=False))
        names = [state.name for state in candidate.main.states]
        visits = Visits(list(space.features), readings, [names[int(n)] for n in ticks[:, -1]])
        visits.ending = np.flatnonzero((poor & (left <= LAST_TICKS))[kept]).tolist()
        # A boundary may matter most where episodes begin or end, and be far finer there.
        share = np.repeat(steps, steps + 1)[kept]
        early, late = left[kept] >= 0.95 * share, left[kept] <= 0.15 * share
        focus = self.random.choice((early, late, None, None))
        if focus is not None and focus.sum() > 2:
            visits.focus = np.flatnonzero(focus)
        return visits

    def mean_return(self, worth: np.ndarray) -> float:
        """The mean of one candidate's `worth`, without the penalties."""
        penalty = self.yardstick.penalty
        return float(np.where(worth < -penalty / 2, worth + penalty, worth).mean())

    def gain(self, worth: np.ndarray) -> float:
        """How far one candidate's typical episode is above random play."""
        return max(float(np.median(worth)) - self.yardstick.floor, 0.0)

    def at_ceiling(self, worth: np.ndarray) -> bool:
        """Whether every episode had the task's highest return, and none has ever had more."""
        ceiling = self.yardstick.ceiling
        if ceiling is None:
            return False
        return worth.min() >= ceiling * (1 - 1e-9) and self._best_episode <= ceiling * (1 + 1e-9)

    def _charged(self, episodes: np.ndarray) -> np.ndarray:
        self.allowance.charge(episodes)
        self._best_episode = max(self._best_episode, float(episodes["total"].max()))
        return episodes["total"] - self.yardstick.penalty * episodes["violated"]


def lead(worth: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean paired difference along the last axis, and its standard error."""
    difference = worth - other
    return difference.mean(-1), difference.std(-1) / math.sqrt(max(difference.shape[-1] - 1, 1))
