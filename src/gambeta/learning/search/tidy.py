"""Writing learned sums as a person would."""

import math

from gambeta.behaviour.model import guards
from gambeta.language.linear import linear_test, weighted_sum
from gambeta.language.tree import Apply, Expression, Name, Number, apply, rewrite, walk
from gambeta.learning.search.edit import branch_places, with_guard
from gambeta.learning.search.space import Candidate
from gambeta.learning.search.visits import Visits

MIRRORED = str.maketrans("<>", "><")


def normalised(candidate: Candidate, visits: Visits) -> Candidate:
    """The candidate with each learned sum led by its strongest sensor, at a weight of one."""
    machine, space = candidate.main, candidate.space
    given = {linear_test(guard).features for guard in guards(space.blank.main)}
    for index in range(len(branch_places(machine))):
        place, branch = branch_places(machine)[index]
        features, weights, constant, op = linear_test(branch.guard)
        parts = list(walk(branch.guard))
        locked = any(id(p) in space.fixed or (type(p) is Apply and p.op == "locked") for p in parts)
        if op[0] not in "<>" or locked or features in given:
            continue
        terms = sorted(
            ((feature, weight.value) for feature, weight in zip(features, weights, strict=True)),
            key=lambda term: -abs(term[1]) * (visits.moments(term[0]) or (0, 0))[1],
        )
        total, unit = terms[0]
        if not unit:
            continue
        for feature, weight in terms[1:]:
            total = apply("+", total, weighted_sum([feature], [weight / unit]))
        op = op.translate(MIRRORED) if unit < 0 else op
        machine = with_guard(machine, place, apply(op, total, Number(constant.value / unit)))
    return candidate.with_main(machine, prune=False)


def tidied(expression: Expression, integers: set[str]) -> Expression:
    """The same value, without zero terms, unit weights, doubled signs or needless fractions."""

    def tidy(node: Expression) -> Expression:
        match node:
            case Number(value, span) if span:
                return Number(value)
            case Apply("*", (Number(0.0), Name() | Apply("abs", (Name(),)))):
                return Number(0.0)
            case Apply("*", (Number(1.0), Name() | Apply("abs") as other)):
                return other
            case Apply("*", (Number(-1.0), Name() | Apply("abs") as other)):
                return apply("neg", other)
            case Apply("+" | "-", (other, Number(0.0))) | Apply("+", (Number(0.0), other)):
                return other
            case Apply("-", (Number(0.0), Apply("*", (Number(value), other)))):
                return apply("*", Number(-value), other)
            case Apply("+" | "-" as op, (left, right)) if opposite := _unsigned(right):
                return apply("-" if op == "+" else "+", left, opposite)
            case Apply("<" | "<=" | ">" | ">=" as op, (Name(name) as sensor, Number(value))) if (
                name in integers and not value.is_integer()
            ):
                below = op[0] == "<"
                whole = math.floor(value) if below else math.ceil(value)
                return apply("<=" if below else ">=", sensor, Number(float(whole)))
        return node

    return rewrite(expression, tidy)


def _unsigned(term: Expression) -> Expression | None:
    """What `term` is the negative of, if it is written with a minus."""
    match term:
        case Number(value) if value < 0:
            return Number(-value)
        case Apply("neg", (operand,)):
            return operand
        case Apply("*", (Number(value), other)) if value < 0:
            return apply("*", Number(-value), other)
    return None
