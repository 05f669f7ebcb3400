"""The whole search: many lineages at first, fewer and better ones later, and a champion kept."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import chain, repeat
from typing import Any

import numpy as np

from gambeta.learning.search.lineage import MIN_DEPTH, Lineage
from gambeta.learning.search.race import PRICE
from gambeta.learning.search.space import Candidate
from gambeta.learning.search.starts import drawn_start, is_readable
from gambeta.learning.search.trials import Trials, lead

ROUNDS = ((10, 0.04), (10, 0.24), (4, 0.2), (3, 0.12), (2, 0.08))
"""Lineages, and their share of the budget."""
FINAL_ROUND = (2, 0.08)
"""Both go on from the champion, round after round."""
PATIENCE = 0.35
"""The search ends once this share of the budget has plainly brought nothing."""
JUDGING = 0.1
"""The share of each round that compares its lineages."""
SHORTEST_LEG = 0.01
KINDS = ("plain", "dense", "free", "dense", "free", "dense", "plain")
"""How lineages begin. A small budget affords only the first few, and a large one three more."""
SYMMETRIC = (1, 4, 5)
"""The lineages that begin as the best of some symmetric machines instead, if the task has any."""


class Contest:
    """Runs lineages side by side. They meet only between rounds, so timing changes nothing.

    Args:
        new_trials: Makes trials with a random stream and an allowance of their own.
        spent: The share of the budget that has gone, in all stages.
        cap: The most conditions; None to tune numbers only.

    Attributes:
        champion: The best readable machine yet, by episodes on which none was trained.
        finalists: Every machine that has been champion.
        flawless: Whether the champion is at the task's ceiling.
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
        self._depth = MIN_DEPTH
        self.champion, self.finalists = first, [first]
        self.flawless = False
        self.curve: list[tuple[int, float]] = []

    @property
    def steps(self) -> int:
        return sum(trials.allowance.steps for trials in self._all_trials)

    @property
    def risky(self) -> dict[int, float]:
        return self._judge.risky

    def run(
        self,
        until: float,
        told: Callable[[], None],
        alongside: Callable[[], Sequence[Candidate]] = tuple,
    ) -> None:
        """Search until that share of the budget is spent, or progress stops.

        `alongside` runs beside the first round, and gives more machines to go on from.
        """
        lineages, stalled = self._first_lineages(), 0.0
        donors: list[Candidate] = []
        simulation = self.champion.space.simulation
        for number, (count, share) in enumerate(chain(ROUNDS, repeat(FINAL_ROUND))):
            simulation.remember(self.champion.assembly)
            donors = [n.parent for n in lineages if number > 1 and is_readable(n.parent)] or donors
            lineages, share = lineages[:count], min(share, until - self._spent())
            for lineage in lineages:
                lineage.donors = [donor for donor in donors if donor is not lineage.parent]
                lineage.plain &= number < 2
            carried = any(donor.machines is self.champion.machines for donor in donors)
            # Luck can lead a lineage downhill, so the champion itself is always carried on.
            if number >= len(ROUNDS) or (number > 1 and not carried):
                for lineage in lineages[0 if number >= len(ROUNDS) else -1 :]:
                    lineage.continue_from(self.champion, self._depth)
            given, share = self._round(lineages, share, told, alongside if number == 0 else tuple)
            taught = [Lineage(self._trials(), n, self._cap, lineages[0].depth) for n in given]
            lineages, stuck = self._ranked(lineages + taught, share)
            # A distilled machine often has the right parts and the wrong numbers.
            lineages.sort(key=taught.__contains__, reverse=True)
            stalled = stalled + share if stuck else 0.0
            if self.flawless or stalled >= PATIENCE or until - self._spent() < 0.02:
                return

    def _trials(self) -> Trials:
        self._all_trials.append(self._new_trials())
        return self._all_trials[-1]

    def _first_lineages(self) -> list[Lineage]:
        judge, cap, first = self._judge, self._cap, self.champion
        affordable = judge.yardstick.affordable
        count = int(np.clip(round(2.3 * math.log10(affordable) - 3.6), 2, len(KINDS) + 3))
        depth = float(np.clip(affordable / 10_000, MIN_DEPTH, 100))
        if first.space.start:
            return [Lineage(self._trials(), first, cap, depth) for _ in range(min(count, 4))]
        lineages = []
        # Growing a condition at a time takes many races, which only cheap episodes afford.
        kinds = (*KINDS, *["plain" if judge.plentiful else "dense"] * 3)
        for index, kind in enumerate(kinds[:count]):
            trials = self._trials()
            start, kind = drawn_start(
                trials, first, cap or 0, kinds[:index].count(kind) % 3, kind, index in SYMMETRIC
            )
            lineage = Lineage(trials, start, cap, depth)
            lineage.cold, lineage.plain = kind in ("dense", "symmetric"), kind == "plain"
            lineage.symmetric = kind == "symmetric"
            lineages.append(lineage)
        return lineages

    def _round(
        self,
        lineages: list[Lineage],
        share: float,
        told: Callable[[], None],
        alongside: Callable[[], Sequence[Candidate]],
    ) -> tuple[Sequence[Candidate], float]:
        """What `alongside` gave, and the share that was used.

        If the task has a ceiling, the round runs in short legs, and ends once one reaches it.
        """
        given: list[Candidate] = []
        used = 0.0
        while used < share and not any(lineage.flawless for lineage in lineages):
            leg = share - used
            if self._judge.yardstick.ceiling is not None:
                leg = min(leg, max(SHORTEST_LEG, 0.15 * self._spent()))
            given += self._leg(lineages, leg, told, tuple if used else alongside)
            used += leg
        return given, used

    def _leg(
        self,
        lineages: list[Lineage],
        share: float,
        told: Callable[[], None],
        alongside: Callable[[], Sequence[Candidate]],
    ) -> Sequence[Candidate]:
        arena = self._judge.arena
        # Threads of a Python world only wait for its workers; those of a compiled one do the work.
        together = min(len(lineages), arena.workers.jobs) if arena.compiled else len(lineages)

        def advance(lineage: Lineage) -> None:
            lineage.trials.allowance.extend((1 - JUDGING) * share / len(lineages), together)
            lineage.trials.shared = 2 * together <= arena.workers.jobs
            lineage.advance()

        threads = ThreadPoolExecutor(together + (not arena.compiled))
        try:
            extra = threads.submit(alongside)
            running: list[Future[Any]] = [extra, *(threads.submit(advance, n) for n in lineages)]
            while True:
                done, pending = wait(running, 0.1)
                for future in running:
                    if future in done:
                        future.result()
                told()
                if not pending:
                    return extra.result()
        except BaseException:
            arena.workers.stop()
            raise
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _ranked(self, lineages: list[Lineage], share: float) -> tuple[list[Lineage], bool]:
        """The lineages, best first, and whether none of them can have gained on the champion."""
        judge = self._judge
        for lineage in lineages:
            judge.remember(lineage.trials.risky)
        runners = [self.champion, *(lineage.parent for lineage in lineages)]
        known = [n.trials.allowance.affordable for n in lineages if n.trials.allowance.episodes]
        affordable = min(known, default=judge.yardstick.affordable)
        episodes = int(np.clip(JUDGING * share * affordable / len(runners), 4, 20_000))
        worth = judge.worth(runners, judge.seeds(episodes))
        gain = max(max(map(judge.mean_return, worth)) - judge.yardstick.floor, 1e-9)
        price = PRICE * gain
        if judge.plentiful:
            price += 0.2 * float(worth.std(axis=1).min()) / math.sqrt(episodes)
        merit = worth.mean(axis=1) - price * np.array([runner.bulk for runner in runners])
        flawless = [False, *(lineage.flawless for lineage in lineages)]
        proven = [once and judge.at_ceiling(row) for once, row in zip(flawless, worth, strict=True)]
        order = sorted(range(len(runners)), key=lambda n: (not proven[n], -merit[n]))
        best = next(n for n in order if n == 0 or is_readable(runners[n]))
        self.flawless = proven[best]
        if best:
            self.champion, self._depth = runners[best], lineages[best - 1].depth
            self.finalists.append(self.champion)
        for lineage in lineages:
            lineage.flawless = False
            lineage.trials.remember(judge.risky)
        self.curve.append((self.steps, judge.mean_return(worth[best])))
        margins, doubts = lead(worth[1:], worth[0])
        stuck = (
            gain > 1e-9 and (margins + doubts).max() <= judge.space.task.learning.tolerance * gain
        )
        return [lineages[n - 1] for n in order if n], bool(stuck)
