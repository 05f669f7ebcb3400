"""Simplifying on evidence: dropping the conditions, terms, states and digits that do not pay."""

from collections.abc import Iterator

import numpy as np

from gambeta.behaviour.model import Machine, retarget
from gambeta.behaviour.simplify import merged
from gambeta.language.tree import Apply
from gambeta.learning.search.edit import branch_places, spliced, with_guard
from gambeta.learning.search.knobs import Knobs
from gambeta.learning.search.lineage import FLAWLESS_EPISODES, Lineage
from gambeta.learning.search.mutate import can_lose_term, sums_in
from gambeta.learning.search.parts import Parts
from gambeta.learning.search.space import Candidate
from gambeta.learning.search.tidy import normalised
from gambeta.learning.search.trials import Trials, lead

ROUNDINGS = ((0.6, 1.0), (0.2, 0.0), (0.06, -1.5), (0.02, -2.0), (0.002, -2.0))
"""Coarseness and caution: bold rounding must be shown harmless, and slight rounding harmful."""


class Shrinker:
    """Finds the best machine of each size from a champion down.

    Args:
        share: Of the budget.
        repair: Whether a machine that lost a condition may be searched on from there.
        flawless: Whether the champion never fell short. Nothing that does may then replace it.
    """

    def __init__(self, trials: Trials, share: float, repair: bool, flawless: bool) -> None:
        self._trials, self._share, self._repair, self._flawless = trials, share, repair, flawless
        self._episodes = 4
        self._gain = 0.0

    def shrink(
        self, champion: Candidate, others: list[Candidate], restructure: bool
    ) -> tuple[Candidate, list[Candidate]]:
        """The smallest machine that is about as good as any, and the best of each size."""
        trials = self._trials
        trials.allowance.extend(0.0)
        sample = trials.worth([champion], trials.seeds(6))[0]
        self._gain = max(trials.mean_return(sample) - trials.yardstick.floor, 0.0)
        self._episodes = int(np.clip(self._share * trials.allowance.affordable / 30, 4, 20_000))
        if self._flawless:
            self._episodes = min(self._episodes, FLAWLESS_EPISODES // 2)
        found = [champion]
        if restructure:
            found += self._descend(champion)
            smaller = [other for other in others if other.conditions < champion.conditions]
            found += list({other.conditions: other for other in smaller}.values())
        front = self._front(found) if len(found) > 1 else [(champion, 0.0)]
        chosen = next(c for c, loss in front if loss <= self._tolerance)
        polished = self._rounded(self._without_spare_terms(chosen) if restructure else chosen)
        rest = (self._roughly_rounded(c) for c, _ in front if c is not chosen)
        return polished, sorted([polished, *rest], key=lambda candidate: candidate.conditions)

    @property
    def _tolerance(self) -> float:
        return 0.0 if self._flawless else self._trials.space.task.learning.tolerance * self._gain

    @property
    def _overspent(self) -> bool:
        """On a budget of a few episodes, even the fewest that can be compared are too many."""
        return self._trials.allowance.spent > 1 and self._trials.allowance.steps > 20_000

    def _descend(self, champion: Candidate) -> Iterator[Candidate]:
        trials, current, depth = self._trials, champion, self._episodes / 8
        while smaller := self._valid(current, _with_fewer_conditions(current.main)):
            smaller = [child for child in smaller if child.conditions < current.conditions]
            if not smaller or self._overspent:
                return
            current, loss = self._least_loss(champion, smaller, self._episodes // 2)
            left = 0.6 * self._share - trials.allowance.spent
            if self._repair and left > 0 and self._tolerance < loss < 0.3 * self._gain:
                lineage = Lineage(trials, current, current.conditions, depth, rotating=False)
                trials.allowance.extend(trials.allowance.spent - trials.allowance.share)
                trials.allowance.extend(min(left, 0.15 * self._share))
                lineage.advance()
                current = lineage.parent
            yield current

    def _front(self, found: list[Candidate]) -> list[tuple[Candidate, float]]:
        """Those that beat all smaller ones, smallest first, each with its loss against the best."""
        trials = self._trials
        found = sorted(found, key=lambda candidate: candidate.size)
        worth = trials.worth(found, trials.seeds(max(4, self._episodes // 8)))
        gain, doubt = lead(worth, worth[worth.mean(1).argmax()])
        close = np.flatnonzero(gain + 3 * doubt >= -self._tolerance)
        if len(close) > 1:
            worth = trials.worth([found[n] for n in close], trials.seeds(2 * self._episodes))
            gain[close] = worth.mean(1) - worth.mean(1).max()
        front: dict[int, tuple[Candidate, float]] = {}
        for candidate, loss in zip(found, (-gain).tolist(), strict=True):
            if all(loss < smaller_loss for _, smaller_loss in front.values()):
                front[candidate.conditions] = (candidate, loss)
        return list(front.values())

    def _least_loss(
        self, base: Candidate, others: list[Candidate], episodes: int, caution: float = 0.5
    ) -> tuple[Candidate, float]:
        """The one that loses least against `base`, by successive halving, and what it may lose.

        `caution` standard errors count against it, so that noise does not wear a good machine down.
        """
        trials = self._trials
        worth = trials.worth([base, *others], trials.seeds(max(3, episodes // 32)))
        while True:
            gain, doubt = lead(worth[1:], worth[0])
            # A change that makes no difference at all must beat one that only looks lucky.
            ranked = np.argsort(doubt - gain, kind="stable")
            hopeless = gain[ranked[0]] + 3 * doubt[ranked[0]] < -self._tolerance
            if worth.shape[1] >= episodes or (hopeless and len(others) == 1):
                return others[ranked[0]], float((caution * doubt - gain)[ranked[0]])
            kept = ranked[: (len(others) + 2) // 3]
            others, worth = [others[n] for n in kept], worth[np.append(0, kept + 1)]
            seeds = trials.seeds(min(2 * worth.shape[1], episodes - worth.shape[1]))
            worth = np.hstack([worth, trials.worth([base, *others], seeds)])

    def _without_spare_terms(self, chosen: Candidate) -> Candidate:
        trials, current = self._trials, chosen
        parts = Parts(chosen.space, trials.visits(chosen, trials.seeds(4)), trials.random)
        while simpler := self._valid(current, _with_fewer_parts(current.main, parts)):
            child, loss = self._least_loss(chosen, simpler, self._episodes)
            if loss > self._tolerance:
                break
            current = child
            if trials.allowance.spent > 0.9 * self._share:
                break
        return current

    def _rounded(self, candidate: Candidate) -> Candidate:
        knobs = self._knobs(candidate)
        for coarseness, caution in ROUNDINGS if knobs else ():
            if self._overspent:
                break
            rounded = knobs.rounded(coarseness)
            _, loss = self._least_loss(candidate, [rounded], self._episodes, caution)
            if loss <= self._tolerance / 2:
                return rounded
        return knobs.rounded(1e-4)

    def _roughly_rounded(self, candidate: Candidate) -> Candidate:
        return self._knobs(candidate).rounded(0.06)

    def _knobs(self, candidate: Candidate) -> Knobs:
        visits = self._trials.visits(candidate, self._trials.seeds(3))
        return Knobs(normalised(candidate, visits), visits)

    def _valid(self, parent: Candidate, machines: Iterator[Machine]) -> list[Candidate]:
        children = (parent.with_main(machine) for machine in machines)
        return [c for c in children if c.main != parent.main and parent.space.keeps_locks(c)]


def _with_fewer_conditions(machine: Machine) -> Iterator[Machine]:
    for place, branch in branch_places(machine):
        yield spliced(machine, place, ())
        yield spliced(machine, place, branch.then)
        if isinstance(branch.guard, Apply) and branch.guard.op in ("and", "or"):
            for operand in branch.guard.operands:
                yield with_guard(machine, place, operand)


def _with_fewer_parts(machine: Machine, parts: Parts) -> Iterator[Machine]:
    yield merged(machine, parts.space.locked_states)
    for form, _, put in sums_in(machine):
        for index in range(len(form.features)) if can_lose_term(form) else ():
            yield put(parts.without_term(form, index))
    for state in machine.states:
        for other in machine.states:
            if state != other and [c.name for c in state.calls] == [c.name for c in other.calls]:
                kept = tuple(s for s in machine.states if s is not state)
                yield retarget(machine._replace(states=kept), {state.name: other.name})
