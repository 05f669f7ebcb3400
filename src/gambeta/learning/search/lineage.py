"""One line of descent: a machine, replaced whenever a child beats it."""

import os

import numpy as np

from gambeta.learning.search.knobs import Knobs
from gambeta.learning.search.mutate import Mutator, sums_in
from gambeta.learning.search.parts import Parts
from gambeta.learning.search.space import Candidate
from gambeta.learning.search.starts import is_readable, thinner, widened
from gambeta.learning.search.trials import Trials, lead
from gambeta.learning.search.tune import tuned
from gambeta.learning.search.visits import Visits

P = lambda k, d: float(os.environ.get(k, d))
BROOD = int(P("BROOD", 60))
HARD_EPISODES = int(P("HARD", 4))
FLAWLESS_EPISODES = 200
WARM_EPISODES = 15_000


class Lineage:
    """A machine that improves.

    Args:
        cap: The most conditions that it may grow to; None to tune its numbers only.
        warming: The share of the budget for which it first only tunes, boldly and unchecked.

    Attributes:
        depth: The episodes that a child must win over. It grows as gains become harder to see.
        flawless: Whether it has had the best return ever seen, in episode after episode.
    """

    def __init__(
        self, trials: Trials, parent: Candidate, cap: int | None, warming: float = 0.0
    ) -> None:
        self.trials, self.parent, self.cap = trials, parent, cap
        self.depth = 12.0
        self.flawless = False
        self._warming = warming
        self._gain = 0.0
        self._hard = np.zeros(0, np.int64)
        self._generation = 0
        self._next_tuning = self._tuning_gap = 2

    def continue_from(self, parent: Candidate, depth: float) -> None:
        """Go on from a better machine."""
        if parent is not self.parent:
            self.parent, self.depth, self._warming, self.flawless = parent, depth, 0.0, False

    def advance(self) -> None:
        """Improve until the allowance is spent."""
        trials = self.trials
        while not trials.allowance.exhausted and not self.flawless:
            self._generation += 1
            visits = trials.visits(self.parent, np.append(trials.seeds(4), self._hard[:2]))
            parts = Parts(trials.space, visits, trials.random)
            if trials.allowance.spent < self._warming and trials.allowance.episodes < WARM_EPISODES:
                self._warm(visits)
            elif not is_readable(self.parent):
                self._thin(parts)
            elif self.cap is None or self._generation >= self._next_tuning:
                before = self.parent
                self._tune(visits)
                self._tuning_gap = min(self._tuning_gap + 2, int(P("BACK", 4))) if self.parent is before else 2
                self._next_tuning = self._generation + self._tuning_gap
            else:
                brood = int(min(BROOD, max(4, trials.allowance.affordable / 100)))
                self._race(self._screened(Mutator(self.parent, parts, self.cap).children(brood)))

    def _knobs(self, visits: Visits, widening: float) -> Knobs:
        trials, candidate = self.trials, self.parent
        if self.cap is not None and trials.random.random() < widening:
            candidate = widened(candidate, Parts(trials.space, visits, trials.random))
        return Knobs(candidate, visits)

    def _warm(self, visits: Visits) -> None:
        trials, knobs = self.trials, Knobs(self.parent, visits)
        step = P("W0", 3.0) if self._gain == 0 else P("W1", 1.3)
        self.parent = tuned(
            trials, knobs, int(P("WE", 1)), int(P("WG", 30)), step, crowd=P("WC", 3)
        )
        if not knobs:
            self._warming = 0.0
        worth = trials.worth([self.parent], trials.seeds(3))[0]
        self._gain = max(float(np.median(worth)) - trials.yardstick.floor, 0.0)
        if is_readable(self.parent):
            self._check_flawless(worth)

    def _thin(self, parts: Parts) -> None:
        trials, index = self.trials, 0
        while index < len(sums_in(self.parent.main)):
            if options := thinner(self.parent, parts, index):
                worth = trials.worth(options, trials.seeds(int(P("THE", 8))), hasty=True)
                self.parent = options[int(worth.mean(axis=1).argmax())]
            index += 1
        self.parent = tuned(trials, Knobs(self.parent, parts.visits), 2, int(P("THG", 10)), P("THS", 0.5), crowd=2)

    def _tune(self, visits: Visits) -> None:
        episodes = max(2, int(self.depth / P("TDIV", 20)))
        step = self.trials.random.choice((0.15, 0.3, 0.6) if self.cap else (0.2, 0.5, 1.2))
        knobs = self._knobs(visits, P("WIDE", 0.4))
        if knobs:
            self._race([tuned(self.trials, knobs, episodes, int(P("GENS", 12)), step * P("TS", 1), P("TC", 1))])

    def _screened(self, children: list[Candidate]) -> list[Candidate]:
        """The children worth racing, after a hasty look at a few episodes.

        Some are the parent's worst, where a cure for a rare failure shows at once. Any change at
        all tends to help there, so none of this counts in the race.
        """
        trials = self.trials
        count = max(int(P("MINF", 1)), int(self.depth / P("FIRST", 48)))
        seeds = np.append(self._hard[:count], trials.seeds(count))
        worth = trials.worth([self.parent, *children], seeds, hasty=True)
        gain = (worth[1:] - worth[0]).mean(axis=1) - self._prices(children)
        inert = (worth[1:] == worth[0]).all(axis=1) & (gain <= 0)
        ranked = np.argsort(-gain, kind="stable")
        return [children[n] for n in ranked[~inert[ranked]][: max(2, int(len(children) / P("CUT0", 3)))]]

    def _prices(self, children: list[Candidate]) -> np.ndarray:
        """What each must gain, to pay for being larger than the parent."""
        sizes = np.array([c.conditions + 0.15 * len(c.assembly.numbers) for c in (self.parent, *children)])
        return (P("PRICE", 0.0005) * self._gain + 1e-9) * (sizes[1:] - sizes[0])

    def _race(self, children: list[Candidate]) -> None:
        """Thin the children out over more and more episodes, and adopt the last if it is better."""
        trials = self.trials
        runners, price = [self.parent, *children], np.append(0.0, self._prices(children))
        alive = np.arange(len(runners))
        seeds = trials.seeds(max(3, int(self.depth / P("SECOND", 12))))
        worth = trials.worth(runners, seeds)
        while True:
            gain, doubt = lead(worth, worth[0])
            gain -= price[alive]
            ranked = np.argsort(-gain[1:], kind="stable") + 1
            hopeful = ranked[(gain + 2 * doubt > 0)[ranked]]
            kept = np.append(0, hopeful[: max(1, int(len(ranked) / P("CUT", 2.5)))])
            alive, worth = alive[kept], worth[kept]
            gain, doubt = gain[kept[-1]], doubt[kept[-1]]
            settled = len(seeds) >= self.depth or (len(seeds) >= 16 and gain > 4 * doubt)
            settled = settled or (gain < P("GIVEUP", 0.0) * doubt and len(seeds) > self.depth / 3)
            if len(alive) == 1 or (len(alive) == 2 and settled):
                break
            more = trials.seeds(int(min(1.3 * len(seeds), self.depth)))
            seeds = np.append(seeds, more)
            worth = np.hstack([worth, trials.worth([runners[n] for n in alive], more)])

        wins = len(alive) > 1 and gain > P("Z", 0.7) * doubt
        enough = P("DELTA", 1.3) * self._gain / trials.allowance.affordable**0.5
        blurred = doubt * (len(seeds) / self.depth) ** 0.5 > enough
        self.depth *= P("GROW", 1.3) if blurred and not (wins and gain > 3 * doubt) else P("SHR", 0.9)
        self.depth = max(min(self.depth, trials.allowance.affordable / P("DEEP", 900)), P("MIND", 20))
        if wins:
            self.parent = runners[alive[-1]]
        own = worth[-1 if wins else 0]
        if wins or len(own) >= self.depth / 2:
            self._hard = seeds[np.argsort(own, kind="stable")[:HARD_EPISODES]]
            self._gain = max(float(np.median(own)) - trials.yardstick.floor, 0.0)
        self._check_flawless(own)

    def _check_flawless(self, worth: np.ndarray) -> None:
        trials, played = self.trials, 0
        while worth.min() >= trials.best_episode > trials.yardstick.worst:
            played += len(worth)
            if played >= FLAWLESS_EPISODES:
                self.flawless = True
                return
            seeds = trials.seeds(min(2 * played, 48))
            worth = trials.worth([self.parent], seeds)[0]
            if worth.min() < trials.best_episode:
                self._hard = np.append(seeds[worth.argmin()], self._hard)[:HARD_EPISODES]
