"""One line of descent: a machine, replaced whenever a child beats it."""

import os

import numpy as np

from gambeta.learning.search.knobs import Knobs
from gambeta.learning.search.mutate import Mutator
from gambeta.learning.search.parts import Parts
from gambeta.learning.search.space import Candidate
from gambeta.learning.search.trials import Trials, lead
from gambeta.learning.search.tune import tuned
from gambeta.learning.search.visits import Visits

P = lambda k, d: float(os.environ.get(k, d))
BROOD = int(P("BROOD", 48))
FLAWLESS_EPISODES = 200


class Lineage:
    """A machine that improves.

    Attributes:
        level: Its mean return when last measured.
        depth: The episodes that a child must win over. It grows as gains become harder to see.
        flawless: Whether it has had the best return ever seen, in episode after episode.
    """

    def __init__(self, trials: Trials, parent: Candidate, restructure: bool) -> None:
        self.trials, self.parent = trials, parent
        self._restructure = restructure
        self.level = trials.yardstick.floor
        self.depth = 16.0
        self.flawless = False
        self._hard = np.zeros(0, np.int64)
        self._generation = 0
        self._step = 0.6

    def continue_from(self, other: "Lineage") -> None:
        """Take over a better lineage's machine, and go on from it differently."""
        self.parent, self.level, self.depth = other.parent, other.level, other.depth
        self._hard = other._hard

    def advance(self) -> None:
        """Improve until the allowance is spent."""
        trials = self.trials
        cap = max(trials.space.task.learning.max_conditions, self.parent.conditions)
        while not trials.allowance.exhausted and not self.flawless:
            self._generation += 1
            visits = self.visits()
            if not self._restructure or self._generation % int(P("EVERY", 4)) == 0:
                self.tune(visits)
            else:
                parts = Parts(trials.space, visits, trials.random)
                self.race(Mutator(self.parent, parts, cap).children(BROOD))

    def visits(self) -> Visits:
        """What the machine senses, in ordinary episodes and in hard ones."""
        return self.trials.visits(self.parent, np.append(self.trials.seeds(4), self._hard[:2]))

    def tune(self, visits: Visits) -> None:
        """Try to improve the numbers."""
        episodes = max(2, int(self.depth / P("TDIV", 12)))
        step = self.trials.random.choice((0.15, 0.3, 0.6))
        knobs = Knobs(self.parent, visits)
        self.race([tuned(self.trials, knobs, episodes, int(P("GENS", 12)), step)])

    def race(self, children: list[Candidate]) -> bool:
        """Halve the children on more and more episodes, and adopt the last if it is better."""
        trials = self.trials
        runners = [self.parent, *children]
        price = self._prices(runners)
        count = max(2, int(self.depth / P("FIRST", 48)))
        hard = self._hard[: min(count, int(P("HARD", 4)))] if len(children) > 2 else self._hard[:0]
        seeds = np.append(hard, trials.seeds(count))
        worth = trials.worth(runners, seeds)
        alive = np.arange(len(runners))
        while True:
            gain, doubt = lead(worth, worth[0])
            gain = gain - price[alive]
            order = np.argsort(-gain[1:], kind="stable") + 1
            same = (doubt == 0) & (gain <= 0) & (worth[0].min() < trials.best_episode)
            hopeful = order[(gain + 2 * doubt >= 0)[order] & ~same[order]]
            kept = np.append(0, hopeful[: max(1, int(len(order) / P("CUT", 2.5)))])
            fair = worth.shape[1] - len(hard)
            alive, worth = alive[kept], worth[kept]
            if len(hard) and fair > count:
                worth, seeds, hard = worth[:, len(hard) :], seeds[len(hard) :], hard[:0]
            if len(alive) == 1 or (
                len(alive) == 2
                and not len(hard)
                and (fair >= self.depth or (fair >= 16 and gain[kept[1]] > 4 * doubt[kept[1]] > 0))
            ):
                break
            more = trials.seeds(max(2, min(int(1.3 * fair), int(self.depth))))
            seeds = np.append(seeds, more)
            worth = np.hstack([worth, trials.worth([runners[n] for n in alive], more)])

        gain, doubt = lead(worth[-1], worth[0])
        wins = len(alive) > 1 and gain - price[alive[-1]] > P("Z", 0.7) * doubt
        clear = wins and gain > 3 * doubt
        self.depth = min(max(self.depth * (0.85 if clear else P("GROW", 1.12)), 8), self._deepest())
        if wins:
            self.parent = runners[alive[-1]]
        own = worth[-1 if wins else 0, len(hard) :]
        if len(own) >= self.depth / 2 or wins:
            self._hard = seeds[len(hard) :][np.argsort(own, kind="stable")[:4]]
            self.level = float(
                np.median(own) if own.min() < -0.1 * trials.yardstick.penalty else own.mean()
            )
        self._check_flawless(own)
        return bool(wins)

    def _deepest(self) -> float:
        """Leave room in the budget for many races."""
        allowance = self.trials.allowance
        return max(8.0, allowance.episodes / max(allowance.spent, 1e-9) / P("DEEP", 1500))

    def _prices(self, runners: list[Candidate]) -> np.ndarray:
        """What each must gain over the first, to pay for being larger."""
        unit = P("PRICE", 0.0005) * abs(self.level - self.trials.yardstick.floor) + 1e-9
        sizes = np.array([r.conditions + 0.15 * len(r.assembly.numbers) for r in runners])
        return unit * (sizes - sizes[0])

    def _check_flawless(self, worth: np.ndarray) -> None:
        trials, played = self.trials, 0
        while worth.min() >= trials.best_episode > trials.yardstick.floor:
            played += len(worth)
            if played >= FLAWLESS_EPISODES:
                self.flawless = True
                return
            worth = trials.worth([self.parent], trials.seeds(min(2 * played, 64)))[0]
