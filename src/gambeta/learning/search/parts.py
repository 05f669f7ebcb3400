"""Random parts for machines: conditions that fit what is sensed, and states from the pool."""

import math
from random import Random

from gambeta.behaviour.model import ACTION_DONE, MAIN, STATE_TIME, Call
from gambeta.language.linear import Linear, weighted_sum
from gambeta.language.tree import Expression, Label, Name, Number, apply, names
from gambeta.learning.search.space import Space
from gambeta.learning.search.visits import Visits
from gambeta.task.pool import LINEAR

CLOCK = Name(STATE_TIME.name)


def sum_of(
    features: list[Expression], weights: list[float], constant: float, op: str
) -> Expression:
    """A weighted sum plus `constant` or, with an `op`, compared with it."""
    if not features:
        return Number(constant)
    if op and len(features) == 1 and weights[0]:
        flipped = op.translate(str.maketrans("<>", "><")) if weights[0] < 0 else op
        return apply(flipped, features[0], Number(constant / weights[0]))
    return apply(op or "+", weighted_sum(features, weights), Number(constant))


class Parts:
    """Draws parts for one space, from one sample of visits. `plain` conditions read one sensor."""

    def __init__(self, space: Space, visits: Visits, random: Random, plain: bool = False) -> None:
        self.plain = plain
        self.space, self.visits, self.random = space, visits, random
        self.varying = [f for f in space.features if f != CLOCK and visits.tells_something(f)]
        self.numeric = [f for f in self.varying if space.features[f].type in ("number", "integer")]
        self._timed = bool(space.simulation.layout.plan.done.keys() - {MAIN, *space.library.roles})

    def tick(self) -> int:
        """A tick that was visited, often one shortly before a poor ending."""
        if self.visits.ending and self.random.random() < 0.3:
            return self.random.choice(self.visits.ending)
        return self.random.randrange(len(self.visits.states))

    def guard(self, tick: int) -> Expression:
        """A condition whose boundary passes near the readings of `tick`."""
        random, space = self.random, self.space
        if self._timed and random.random() < 0.03:
            return Name(ACTION_DONE.name, boolean=True)
        if not self.varying:
            return self.timer()
        most = min(space.task.learning.max_terms, len(self.numeric))
        if most > 1 and not self.plain and random.random() < 0.15:
            return self.linear(self.distinct(self.numeric, random.randint(2, min(most, 3))), tick)
        feature = random.choice(self.varying)
        quantity, reading = space.features[feature], float(self.visits.columns[feature][tick])
        if quantity.type == "boolean":
            return feature if random.random() < 0.5 else apply("not", feature)
        if quantity.type == "enum" and 0 <= reading < len(quantity.values):
            label = Label(quantity.values[int(reading)], quantity.name, int(reading))
            return apply(random.choice(("==", "!=")), feature, label)
        if quantity.type == "integer":
            return apply(random.choice(("<=", ">=", "<", ">", "==")), feature, Number(reading))
        if quantity.low < 0 < quantity.high and type(feature) is Name and random.random() < 0.2:
            reading = 0.0
        else:
            reading += 0.3 * random.gauss() * (self.visits.spacing(feature, reading) or 0.0)
        return apply(random.choice("<>"), feature, Number(reading))

    def timer(self) -> Expression:
        """A condition that holds early in a state."""
        longest = max(2.0, min(self.space.task.steps or 100, 400) / 4)
        ticks = math.exp(self.random.uniform(0, math.log(longest))) + 0.5
        return apply("<", CLOCK, Number(ticks * (self.space.library.tick or 1.0)))

    def linear(self, features: list[Expression], tick: int | None = None) -> Expression:
        """A condition on a random weighted sum, through the readings of `tick` or through zero."""
        weights = [self.random.gauss() / self._spread(feature) for feature in features]
        readings = [0.0 if tick is None else float(self.visits.columns[f][tick]) for f in features]
        return sum_of(features, weights, _dot(weights, readings), "<")

    def calls(self) -> tuple[Call, ...]:
        """What a new state does."""
        return tuple(self.call(group) for group in self.space.groups)

    def call(self, group: list[str], features: list[Expression] | None = None) -> Call:
        """One of these actions, with random numbers. Linear controls read `features`, if given."""
        name = self.random.choice(group)
        arguments = []
        for argument, default in self.space.library.callee(name).arguments:
            if isinstance(default, Number) and default.span:
                linear = argument.startswith(LINEAR)
                value = self._control(default.span, features) if linear else self._within(default)
                arguments.append((argument, value))
        return Call(name, tuple(arguments))

    def distinct(self, features: list[Expression], count: int) -> list[Expression]:
        """Up to `count` of these at random, each of a different sensor."""
        shuffled = self.random.sample(features, min(len(features), 3 * count))
        return list({names(feature)[0]: feature for feature in shuffled}.values())[:count]

    def unused(self, form: Linear) -> list[Expression]:
        """What a sum could gain. A sensor beside its own absolute value would be hard to read."""
        read = {name for feature in form.features for name in names(feature)}
        return [feature for feature in self.numeric if names(feature)[0] not in read]

    def with_terms(self, form: Linear, reach: float) -> Expression | None:
        """The sum with more sensors, pivoting about the ticks in focus or about any one tick."""
        random = self.random
        room = self.space.task.learning.max_terms - len(form.features)
        added = self.distinct(self.unused(form), max(0, min(room, random.choice((1, 1, 2, 3)))))
        if not added or (form.op and self.plain):
            return None
        size = max(math.hypot(*self.influence(form)), reach) * random.choice((0.15, 0.3, 0.7))
        weights = [random.gauss() * size / self._spread(feature) for feature in added]
        pivot = [self.visits.in_focus(feature)[0] for feature in added]
        if random.random() < 0.25:
            tick = self.tick()
            pivot = [float(self.visits.columns[feature][tick]) for feature in added]
        constant = form.constant.value + (1 if form.op else -1) * _dot(weights, pivot)
        weights = [weight.value for weight in form.weights] + weights
        return sum_of([*form.features, *added], weights, constant, form.op)

    def without_term(self, form: Linear, index: int) -> Expression:
        """The sum with one sensor replaced by its mean."""
        features, weights = list(form.features), [weight.value for weight in form.weights]
        mean, _ = self.visits.moments(features.pop(index)) or (0.0, 1.0)
        lost = weights.pop(index) * mean
        return sum_of(
            features, weights, form.constant.value + (-lost if form.op else lost), form.op
        )

    def influence(self, form: Linear) -> list[float]:
        """How much each term moves its sum."""
        return [abs(w.value) * self._spread(f) for f, w in zip(*form[:2], strict=True)]

    def _spread(self, feature: Expression) -> float:
        return (self.visits.moments(feature) or (0.0, 1.0))[1]

    def _within(self, default: Number) -> Number:
        assert default.span
        low, high = default.span
        # The best value is often at an end of its range.
        drawn = self.random.uniform(low - 0.15 * (high - low), high + 0.15 * (high - low))
        return Number(min(max(drawn, low), high), default.span)

    def _control(self, span: tuple[float, float], features: list[Expression] | None) -> Expression:
        random, (low, high) = self.random, span
        if features is None:
            features = self.distinct(self.numeric, random.randint(0, 2))
        if not features:
            return Number(self._within(Number(low, span)).value)
        gain = (high - low) * random.choice((0.2, 1.0)) / len(features) ** 0.5
        weights = [random.gauss() * gain / self._spread(feature) for feature in features]
        means = [(self.visits.moments(feature) or (0.0, 1.0))[0] for feature in features]
        return sum_of(features, weights, (low + high) / 2 - _dot(weights, means), "")


def _dot(weights: list[float], values: list[float]) -> float:
    return sum(weight * value for weight, value in zip(weights, values, strict=True))
