"""The whole search: many lineages at first, fewer and better ones later, and a champion kept."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from gambeta.learning.search.lineage import Lineage
from gambeta.learning.search.parts import CLOCK, Parts
from gambeta.learning.search.space import Candidate
from gambeta.learning.search.starts import dense, is_readable, one_state
from gambeta.learning.search.trials import Trials, lead
from gambeta.learning.search.visits import Visits

ROUNDS = eval(os.environ.get("ROUNDS", "((6, 0.015), (6, 0.3), (4, 0.26), (3, 0.15))"))
"""Lineages, and their share of the budget. The first is short, since some tasks are easy."""
FINAL_ROUND = (int(os.environ.get("FC", 2)), float(os.environ.get("FR", 0.09)))
"""Both go on from the champion, round after round, until progress or the budget ends."""
PATIENCE = 3
JUDGING = 0.1
"""The share of each round that compares its lineages."""
WARMING = float(os.environ.get("WARM", 0.045))
DENSE = eval(os.environ.get("DENSE", "(1, 3, 5)"))


class Contest:
    """Runs lineages side by side. They meet only between rounds, so timing changes nothing.

    Args:
        new_trials: Makes trials with a random stream and an allowance of their own.
        spent: The share of the budget that has gone, in all stages.
        cap: The most conditions; None to tune numbers only.

    Attributes:
        champion: The best readable machine yet, by episodes on which none was trained.
        finalists: Every machine that has been champion.
        curve: The search's steps so far, and the champion's mean return.
    """

    def __init__(
        self,
        new_trials: Callable[[], Trials],
        spent: Callable[[], float],
        first: Candidate,
        cap: int | None,
    ) -> None:
        self._new_trials, self._spent, self._cap = new_trials, spent, cap
        self._judge = new_trials()
        self._all_trials = [self._judge]
        self.champion, self.finalists = first, [first]
        self.depth = 12.0
        self.flawless = False
        self.curve: list[tuple[int, float]] = []

    @property
    def steps(self) -> int:
        return sum(trials.allowance.steps for trials in self._all_trials)

    def run(
        self,
        until: float,
        told: Callable[[], None],
        alongside: Callable[[], Sequence[Candidate]] = tuple,
    ) -> None:
        """Search until that share of the budget is spent.

        `alongside` runs beside the first round, and gives more machines to go on from.
        """
        lineages = self._first_lineages()
        for number, (count, share) in enumerate(ROUNDS):
            lineages = lineages[: max(count, 2) + (number == 1)]
            share = min(share, until - self._spent())
            given = self._round(lineages, share, told, alongside if number == 0 else tuple)
            lineages += [Lineage(self._trials(), candidate, self._cap) for candidate in given]
            lineages, _ = self._ranked(lineages, share)
            if self.flawless or self._spent() >= until:
                return
        stalled = 0
        while stalled < PATIENCE and not self.flawless and until - self._spent() > 0.01:
            count, share = FINAL_ROUND
            share = min(share, until - self._spent())
            for lineage in lineages[:count]:
                lineage.continue_from(self.champion, self.depth)
            self._round(lineages[:count], share, told, tuple)
            lineages, improved = self._ranked(lineages[:count], share)
            stalled = 0 if improved else stalled + 1

    def _trials(self) -> Trials:
        self._all_trials.append(self._new_trials())
        return self._all_trials[-1]

    def _first_lineages(self) -> list[Lineage]:
        judge, cap, first = self._judge, self._cap, self.champion
        judge.worth([first], judge.seeds(2))
        count = int(np.clip(judge.allowance.affordable / 1_000, 2, ROUNDS[0][0]))
        if first.space.start:
            return [Lineage(self._trials(), first, cap) for _ in range(min(count, 4))]
        seen = judge.yardstick.seen
        features = [feature for feature in first.space.features if feature != CLOCK]
        visits = Visits(features, seen, [""] * len(next(iter(seen.values()))))
        lineages = []
        for index in range(count):
            trials = self._trials()
            parts = Parts(first.space, visits, trials.random)
            start, warming = one_state(first.space, parts.calls()), 0.0
            if index in DENSE:
                start, warming = dense(parts, cap or 0, DENSE.index(index)), WARMING
            if start.conditions > (cap or 0):
                start, warming = first, 0.0
            lineages.append(Lineage(trials, start, cap, warming))
        return lineages

    def _round(
        self,
        lineages: list[Lineage],
        share: float,
        told: Callable[[], None],
        alongside: Callable[[], Sequence[Candidate]],
    ) -> Sequence[Candidate]:
        for lineage in lineages:
            lineage.trials.allowance.extend((1 - JUDGING) * share / len(lineages), len(lineages))
        threads = ThreadPoolExecutor(len(lineages) + 1)
        try:
            extra = threads.submit(alongside)
            work = [lineage.advance for lineage in lineages]
            running: list[Future[Any]] = [extra, *map(threads.submit, work)]
            while True:
                done, pending = wait(running, 0.1)
                for future in running:
                    if future in done:
                        future.result()
                told()
                if not pending:
                    return extra.result()
        except BaseException:
            self._judge.arena.workers.stop()
            raise
        finally:
            threads.shutdown(wait=False)

    def _ranked(self, lineages: list[Lineage], share: float) -> tuple[list[Lineage], bool]:
        """The lineages, best first, and whether the champion was clearly beaten."""
        judge = self._judge
        runners = [self.champion, *(lineage.parent for lineage in lineages)]
        affordable = min(n.trials.allowance.affordable or np.inf for n in lineages[:-1] or lineages)
        episodes = int(np.clip(JUDGING * share * affordable / len(runners), 4, 20_000))
        judge.allowance.extend(0.0)
        worth = judge.worth(runners, judge.seeds(episodes))
        proven = [False, *(lineage.flawless for lineage in lineages)]
        proven = [p and row.min() >= worth.max() for p, row in zip(proven, worth, strict=True)]
        order = sorted(
            range(len(runners)), key=lambda n: (not proven[n], -worth[n].mean(), runners[n].size)
        )
        best = next(n for n in order if n == 0 or is_readable(runners[n]))
        margin, error = lead(worth[best], worth[0])
        self.flawless = proven[best]
        if best:
            self.champion, self.depth = runners[best], lineages[best - 1].depth
            self.finalists.append(self.champion)
        for lineage in lineages:
            lineage.flawless = False
            lineage.trials.best_episode = max(lineage.trials.best_episode, judge.best_episode)
        self.curve.append((self.steps, judge.mean_return(worth[best])))
        if os.environ.get("V"):
            print(
                f"{self._spent():.2f} n={episodes}",
                " ".join(f"{w.mean():.3f}/{r.conditions}" for w, r in zip(worth, runners)),
                [(int(n.depth), n._generation) for n in lineages],
            )
        return [lineages[n - 1] for n in order if n], bool(margin > error)
