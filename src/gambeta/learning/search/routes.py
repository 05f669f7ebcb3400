"""Routes through a machine's common transitions, to copy into another machine or to mirror."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from gambeta.behaviour.model import Block, Branch, Call, Machine
from gambeta.language.linear import linear_test
from gambeta.language.tree import Apply, Expression, Number, apply
from gambeta.learning.search.edit import copied
from gambeta.learning.search.parts import Parts, sum_of

_OPPOSITE = {"<": ">=", ">": "<=", "<=": ">", ">=": "<", "==": "!=", "!=": "=="}


class Route(NamedTuple):
    """What is done when all of some conditions hold."""

    guards: list[Expression]
    calls: tuple[Call, ...]

    def as_branch(self, target: str) -> Branch:
        branch = Branch(self.guards[-1], (target,))
        for guard in reversed(self.guards[:-1]):
            branch = Branch(guard, (branch,))
        return branch


def some_route(machine: Machine, random: Random) -> Route | None:
    """A way to one state. Of the tests that must fail on the way, only some are kept."""
    last = (machine.otherwise,) if machine.otherwise else ()
    routes = list(_routes((*machine.transitions, *last), (), ()))
    if not routes:
        return None
    passed, failed, target = random.choice(routes)
    guards = [*(_negated(guard) for guard in failed if random.random() < 0.6), *passed]
    state = next(state for state in machine.states if state.name == target)
    calls = (Call(c.name, tuple((n, copied(v)) for n, v in c.arguments)) for c in state.calls)
    return Route([*map(copied, guards)], tuple(calls)) if guards else None


def mirrored(route: Route, parts: Parts) -> Route:
    """The route with left and right swapped, as far as that can be guessed.

    Most bodies are symmetric, and a rule for one side seldom turns up for the other by chance.
    """
    random = parts.random
    flipped = {feature for feature in parts.numeric if parts.visits.is_sided(feature)}
    flipped ^= {feature for feature in parts.numeric if random.random() < 0.08}
    guards = []
    for guard in route.guards:
        features, weights, constant, op = linear_test(guard)
        if op[0] in "<>" and flipped.intersection(features):
            pairs = zip(features, weights, strict=True)
            signed = [-w.value if feature in flipped else w.value for feature, w in pairs]
            guard = sum_of(list(features), signed, constant.value, op)
        guards.append(guard)
    calls, index = list(route.calls), random.randrange(len(route.calls))
    name, arguments = calls[index]
    if arguments and random.random() < 0.7:
        calls[index] = Call(name, tuple((n, _opposite(value)) for n, value in arguments))
    else:
        group = next((group for group in parts.space.groups if name in group), [name])
        calls[index] = parts.call([other for other in group if other != name] or group)
    return Route(guards, tuple(calls))


def _routes(
    block: Block, passed: tuple[Expression, ...], failed: tuple[Expression, ...]
) -> Iterator[tuple[tuple[Expression, ...], tuple[Expression, ...], str]]:
    for item in block:
        if isinstance(item, str):
            yield passed, failed, item
            return
        yield from _routes(item.then, (*passed, item.guard), failed)
        failed = (*failed, item.guard)


def _negated(guard: Expression) -> Expression:
    if isinstance(guard, Apply) and guard.op in _OPPOSITE:
        return Apply(_OPPOSITE[guard.op], guard.operands)
    if isinstance(guard, Apply) and guard.op == "not":
        return guard.operands[0]
    return apply("not", guard)


def _opposite(value: Expression) -> Expression:
    """A number of the other sign, if its range allows; a sum with the other constant."""
    if isinstance(value, Number):
        low, high = value.span or (-abs(value.value), abs(value.value))
        return Number(-value.value, value.span) if low <= -value.value <= high else value
    if isinstance(value, Apply) and value.op == "+" and isinstance(value.operands[1], Number):
        return apply("+", value.operands[0], Number(-value.operands[1].value))
    return value
