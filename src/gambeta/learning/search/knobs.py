"""A candidate's numbers as a vector, scaled so that a unit step is a firm change in any of them."""

import math

import numpy as np

from gambeta.behaviour.assemble import atoms
from gambeta.behaviour.model import MAIN, guards
from gambeta.language.linear import Linear, linear_test, linear_value
from gambeta.language.tree import Number
from gambeta.learning.rollout import Players
from gambeta.learning.search.space import Candidate
from gambeta.learning.search.visits import Visits
from gambeta.task.pool import LINEAR

TURN = 0.35
"""A unit step in one weight, as a share of the size of the whole sum."""


class Knobs:
    """The tunable numbers of a candidate.

    Turning a weight also moves its sum's constant, so that the sum pivots about the sensors'
    mean. Sensors far from zero are then no harder than centred ones. If `symmetric`, the
    thresholds of conditions stay as they are.
    """

    def __init__(self, candidate: Candidate, visits: Visits, symmetric: bool = False) -> None:
        self.candidate, self._symmetric = candidate, symmetric
        self._visits = visits
        self._index: dict[int, int] = {}
        self.numbers: list[Number] = []
        self.scales: list[float] = []
        self._pivots: list[tuple[int, int, float]] = []
        for number in candidate.constants:
            self._add(number, _own_scale(number))
        library = candidate.space.library
        others = {MAIN, *library.roles} - {candidate.main.name}
        for machine in (machine for machine in candidate.machines if machine.name not in others):
            for guard in guards(machine):
                for form in map(linear_test, atoms(guard)):
                    if form.op not in ("==", "!="):
                        self._add_sum(form, None)
            for call in (call for state in machine.states for call in state.calls):
                for name, value in call.arguments:
                    default = dict(library.callee(call.name).arguments)[name]
                    span = default.span if isinstance(default, Number) else None
                    reach = (span[1] - span[0]) / 2 if span and name.startswith(LINEAR) else None
                    self._add_sum(linear_value(value), reach)

    def __len__(self) -> int:
        return len(self.numbers)

    def values(self, steps: np.ndarray) -> np.ndarray:
        """The numbers after each row of `steps`, of shape (rows, knobs)."""
        moves = steps * self.scales
        for constant, weight, lever in self._pivots:
            moves[:, constant] += moves[:, weight] * lever
        spans = np.array([number.span or (-math.inf, math.inf) for number in self.numbers])
        return np.clip(moves + [number.value for number in self.numbers], *spans.T)

    def players(self, steps: np.ndarray) -> Players:
        """One player per row of `steps`. They share their code, so this costs no assembling."""
        code, numbers, coefficients = self.candidate.assembly
        tuned = [
            (position, self._index[id(coefficient.number)], coefficient.sign)
            for position, coefficient in enumerate(coefficients)
            if id(coefficient.number) in self._index
        ]
        positions, knobs, signs = map(list, zip(*tuned, strict=True))
        rows = np.tile(numbers, (len(steps), 1))
        rows[:, positions] = self.values(steps)[:, knobs] * signs
        starts = np.zeros((len(steps), 2), np.int64)
        starts[:, 1] = np.arange(len(steps)) * len(numbers)
        return Players(code, rows.ravel(), starts)

    def turned(self, step: np.ndarray) -> Candidate:
        """The candidate after one step."""
        return self._with(self.values(step[None])[0].tolist())

    def rounded(self, coarseness: float) -> Candidate:
        """The candidate with each number cut to the digits worth `coarseness` of a step."""
        exact = [number.value for number in self.numbers]
        digits = [-math.floor(math.log10(scale * coarseness)) for scale in self.scales]
        for constant, weight, lever in self._pivots:
            exact[constant] += (round(exact[weight], digits[weight]) - exact[weight]) * lever
        spans = [number.span or (-math.inf, math.inf) for number in self.numbers]
        cut = zip(map(round, exact, digits), spans, strict=True)
        return self._with([min(max(value + 0.0, low), high) for value, (low, high) in cut])

    def _with(self, values: list[float]) -> Candidate:
        pairs = zip(self.numbers, values, strict=True)
        return self.candidate.with_numbers(
            {id(old): Number(value, old.span) for old, value in pairs if value != old.value}
        )

    def _add(self, number: Number | None, scale: float) -> int | None:
        if number is None or number.boolean or id(number) in self.candidate.space.fixed:
            return None
        if id(number) not in self._index:
            self._index[id(number)] = len(self.numbers)
            self.numbers.append(number)
            self.scales.append(min(max(scale, 1e-12), 1e12))
        return self._index[id(number)]

    def _add_sum(self, form: Linear, reach: float | None) -> None:
        """`reach` is half the range of the control that the sum sets, if it sets one."""
        moments = [self._visits.moments(feature) for feature in form.features]
        if not all(moments) or not (moments or reach):
            for _, number, _ in (*form.weights, form.constant):
                self._add(number, _own_scale(number))
            return
        terms = [(w, *moment) for w, moment in zip(form.weights, moments, strict=True) if moment]
        size = math.hypot(*(weight.value * spread for weight, _, spread in terms))
        size = max(size, reach or 0.0) or 1.0
        scale = TURN * size * (0.5 if form.op else 1.0)
        if form.op and len(terms) == 1 and (weight := form.weights[0].value):
            spacing = self._visits.spacing(form.features[0], form.constant.value / weight)
            scale = abs(weight) * spacing if spacing else scale
            if self.candidate.space.given:
                scale = max(scale, 0.15 * abs(form.constant.value))
        focused = [self._visits.in_focus(feature) for feature in form.features]
        if len(terms) > 1:
            near = math.hypot(
                *(w.value * s for w, (_, s) in zip(form.weights, focused, strict=True))
            )
            scale *= min(max(near, reach or 0.0) / size + 0.02, 1.0)
        constant = None if self._symmetric and form.op else self._add(form.constant.number, scale)
        for (coefficient, _, spread), (mean, _) in zip(terms, focused, strict=True):
            index = self._add(coefficient.number, TURN * size / spread)
            if index is not None and constant is not None:
                lever = mean * coefficient.sign * form.constant.sign
                self._pivots.append((constant, index, lever if form.op else -lever))


def _own_scale(number: Number | None) -> float:
    if number is not None and number.span:
        return (number.span[1] - number.span[0]) / 4
    return 0.3 * abs(number.value) or 0.1 if number is not None else 1.0
