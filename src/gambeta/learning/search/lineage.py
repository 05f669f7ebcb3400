"""One line of descent: a machine, replaced whenever a child beats it."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from gambeta.learning.search.knobs import Knobs
from gambeta.learning.search.mutate import Mutator, sums_in
from gambeta.learning.search.parts import Parts
from gambeta.learning.search.race import race, screened
from gambeta.learning.search.space import Candidate, Space
from gambeta.learning.search.starts import is_readable, thinner, widened
from gambeta.learning.search.trials import Trials
from gambeta.learning.search.tune import carried_on, tuned, tuning

BROOD = 48
HARD_EPISODES = 4
MIN_DEPTH = 16.0
TUNED_DEPTH = 60.0
"""For a machine that has been tuned at length, which a child's luck must not undo."""
FLAWLESS_EPISODES = 240
SECOND_CHANCES = 3
"""Races for the children of a better machine that broke a limit, since the first cure is crude."""
WARMING_SHARE, BALANCING_SHARE = 0.045, 0.07
WARMING_EPISODES, DEAR_WARMING_STEPS = 15_000, 900_000


class Lineage:
    """A machine that improves, by changes to its structure and to its numbers in turn.

    Args:
        cap: The most conditions that it may grow to; None to tune its numbers only.
        rotating: Whether a team's roles take turns to change.

    Attributes:
        depth: The episodes that a child must win over. It grows as gains become harder to see.
        cold: Whether its numbers are random, so that it first only tunes, boldly and unchecked.
        symmetric: Whether it then keeps its condition's boundary through zero.
        plain: Whether each new condition reads one sensor.
        donors: Other lineages' machines, to borrow from.
        flawless: Whether it has reached the task's ceiling in episode after episode.
    """

    def __init__(
        self,
        trials: Trials,
        parent: Candidate,
        cap: int | None,
        depth: float = MIN_DEPTH,
        rotating: bool = True,
    ) -> None:
        self._rotating = rotating
        self.trials, self.parent, self._cap = trials, parent, cap
        self.depth = self._least_depth = max(depth, 2.0)
        self.cold = self.symmetric = self.plain = self.flawless = False
        self.donors: list[Candidate] = []
        self._unsafe: list[Candidate] = []
        self._balancing: Iterator[Callable[[], Candidate]] | None = None
        self._gain = 0.0
        self._hard = np.zeros(0, np.int64)
        self._broods_before_tuning: dict[Space, int] = defaultdict(lambda: 1)

    def continue_from(self, parent: Candidate, depth: float) -> None:
        """Go on from a better machine."""
        if parent.machines is not self.parent.machines:
            self.parent, self.depth, self.cold, self._unsafe = parent, depth, False, []

    def advance(self) -> None:
        """Improve until the allowance is spent."""
        trials, allowance = self.trials, self.trials.allowance
        while not allowance.exhausted and not self.flawless:
            self.parent = self.parent.next_role() if self._rotating else self.parent
            source = self._unsafe[-1] if self._unsafe else self.parent
            visits = trials.visits(source, np.append(trials.seeds(4), self._hard[:2]))
            parts = Parts(source.space, visits, trials.random, self.plain)
            share = BALANCING_SHARE if self.symmetric else WARMING_SHARE
            self.cold &= allowance.spent < share and allowance.episodes < WARMING_EPISODES
            self.cold &= trials.plentiful or allowance.steps < DEAR_WARMING_STEPS
            if self.cold:
                self._warm(parts)
            elif not is_readable(self.parent):
                self._thin(parts)
            elif self._unsafe:
                self._cure(source, parts)
            elif self._cap is not None and self._broods_before_tuning[source.space]:
                self._breed(parts, self._cap)
            else:
                self._tune(parts)

    def _warm(self, parts: Parts) -> None:
        """Many numbers do best in short runs, each rescaled to the latest visits; few, in one."""
        trials, knobs = self.trials, Knobs(self.parent, parts.visits, self.symmetric)
        if self.symmetric:
            episodes = max(3, trials.least_episodes)
            self._balancing = self._balancing or tuning(trials, knobs, episodes, 1.4, crowd=2.5)
            balanced = carried_on(trials, self._balancing, 10)
            self.parent, self.cold = balanced or self.parent, balanced is not None
        else:
            step = 1.3 if self._gain else 3.0
            self.parent = tuned(trials, knobs, trials.least_episodes, 30, step, crowd=3)
            self.cold = bool(knobs)
        worth = trials.worth([self.parent], trials.seeds(3))[0]
        self._gain = trials.gain(worth)
        if is_readable(self.parent):
            self._check_flawless(worth)

    def _thin(self, parts: Parts) -> None:
        trials, index = self.trials, 0
        while index < len(sums_in(self.parent.main)):
            if options := thinner(self.parent, parts, index):
                worth = trials.worth(options, trials.seeds(12), hasty=True).sum(axis=1)
                kept = np.argsort(-worth, kind="stable")[:2]
                more = trials.worth([options[n] for n in kept], trials.seeds(24), hasty=True)
                self.parent = options[kept[(worth[kept] + more.sum(axis=1)).argmax()]]
            index += 1
        self.parent = tuned(trials, Knobs(self.parent, parts.visits), 2, 10, 0.5, crowd=2)
        self.depth = self._least_depth = max(self.depth, TUNED_DEPTH)

    def _breed(self, parts: Parts, cap: int) -> None:
        trials = self.trials
        self._broods_before_tuning[parts.space] -= 1
        brood = int(np.clip(trials.allowance.affordable / 100, 4, BROOD))
        children = Mutator(self.parent, parts, cap, self.donors).children(brood)
        # A cure for a rare failure shows at once on the parent's worst episodes. Any change at
        # all tends to help there, though, so they only screen and never count in the race.
        count = max(trials.least_episodes, int(self.depth**0.5 / 3))
        seeds = np.append(self._hard[:count], trials.seeds(count))
        self._race(screened(trials, self.parent, children, seeds, self._gain))

    def _cure(self, unsafe: Candidate, parts: Parts) -> None:
        """Race slight changes to the numbers of a machine that was dropped for a violation."""
        trials, knobs = self.trials, Knobs(unsafe, parts.visits)
        steps = trials.generator.normal(size=(BROOD, len(knobs)))
        steps *= trials.generator.random(steps.shape) < 3 / max(len(knobs), 1)
        children = [knobs.turned(step) for step in steps] if knobs else [unsafe]
        seeds = np.append(np.array([*trials.risky], np.int64), trials.seeds(4))
        self._race(screened(trials, unsafe, children, seeds, self._gain) or [unsafe])
        self._unsafe.pop()

    def _tune(self, parts: Parts) -> None:
        trials, before = self.trials, self.parent
        growing = self._cap is not None
        widen = growing and not self.plain and trials.random.random() < 0.4
        knobs = Knobs(widened(before, parts) if widen else before, parts.visits)
        step = trials.random.choice((0.15, 0.3, 0.6) if growing else (0.2, 0.5, 1.2))
        episodes = max(2, trials.least_episodes, int(self.depth / 20))
        if knobs:
            self._race([tuned(trials, knobs, episodes, 12, step)])
        self._broods_before_tuning[parts.space] = 3 if self.parent is before else 1

    def _race(self, children: list[Candidate]) -> None:
        trials = self.trials
        finish = race(trials, self.parent, children, self.depth, self._gain)
        winner, clear, seeds, worth, cost = finish
        if cost > 0.005 * self._gain and not self._unsafe:
            self._unsafe = [self.parent] * SECOND_CHANCES
        if winner is not self.parent or len(seeds) >= self.depth / 2:
            self._hard = seeds[np.argsort(worth, kind="stable")[:HARD_EPISODES]]
            self._gain = trials.gain(worth)
        self.parent = winner
        depth = min(self.depth * (0.85 if clear else 1.2), trials.allowance.episodes / 160)
        self.depth = max(depth, self._least_depth)
        self._check_flawless(worth)

    def _check_flawless(self, worth: np.ndarray) -> None:
        trials, played = self.trials, 0
        while trials.at_ceiling(worth) and trials.allowance.spent < 1:
            played += len(worth)
            if played >= FLAWLESS_EPISODES:
                self.flawless = True
                return
            seeds = trials.seeds(min(2 * played, 32))
            before = trials.allowance.spent
            worth = trials.worth([self.parent], seeds)[0]
            # A lineage that is nearly there must not fall behind for having been checked.
            trials.allowance.share += trials.allowance.spent - before
            if not trials.at_ceiling(worth):
                self._hard = np.append(seeds[worth.argmin()], self._hard)[:HARD_EPISODES]
