"""Weighted sums: the form that learners tune, and that machines run without compiling."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import NamedTuple

from gambeta.language.tree import COMPARISONS, Apply, Expression, Number, apply


class Coefficient(NamedTuple):
    """A value of `sign * number.value`. `number` is None if it is implied or locked."""

    value: float
    number: Number | None = None
    sign: float = 1.0


class Linear(NamedTuple):
    """`weights · features + constant`, or with an `op`, `weights · features <op> constant`.

    Summed from left to right, it gives exactly what the expression that it came from gives.
    """

    features: tuple[Expression, ...]
    weights: tuple[Coefficient, ...]
    constant: Coefficient
    op: str = ""


_ZERO = Coefficient(0.0)


def _remembered(form_of: Callable[[Expression], Linear]) -> Callable[[Expression], Linear]:
    """Cache by identity: a search asks again and again about parts that its candidates share,
    and two equal numbers are not the same number to tune."""
    known: dict[int, tuple[Expression, Linear]] = {}

    @wraps(form_of)
    def remembered(expression: Expression) -> Linear:
        entry = known.get(id(expression))
        if entry is None:
            if len(known) > 5_000:
                known.clear()
            entry = known[id(expression)] = (expression, form_of(expression))
        return entry[1]

    return remembered


@_remembered
def linear_value(expression: Expression) -> Linear:
    """Any expression as a weighted sum: at worst, of itself alone."""
    if constant := _coefficient(expression, 1.0):
        return Linear((), (), constant)
    if isinstance(expression, Apply) and expression.op in ("+", "-"):
        left, right = expression.operands
        if constant := _coefficient(right, 1.0 if expression.op == "+" else -1.0):
            return Linear(*_terms(left), constant)
    return Linear(*_terms(expression), _ZERO)


@_remembered
def linear_test(expression: Expression) -> Linear:
    """Any condition as a weighted sum against a threshold: at worst, itself against zero."""
    if isinstance(expression, Apply) and expression.op in COMPARISONS:
        left, right = expression.operands
        if threshold := _coefficient(right, 1.0):
            return Linear(*_terms(left), threshold, expression.op)
    return Linear((expression,), (Coefficient(1.0),), _ZERO, "!=")


def weighted_sum(features: Sequence[Expression], weights: Sequence[float]) -> Expression:
    """`weights · features`, with every weight written out so that it can be tuned."""
    total: Expression = apply("*", Number(weights[0]), features[0])
    for feature, weight in zip(features[1:], weights[1:], strict=True):
        total = apply("+", total, apply("*", Number(weight), feature))
    return total


def _coefficient(expression: Expression, sign: float) -> Coefficient | None:
    if isinstance(expression, Number):
        return Coefficient(sign * expression.value, expression, sign)
    if isinstance(expression, Apply) and expression.op == "locked":
        inner = expression.operands[0]
        if isinstance(inner, Number):
            return Coefficient(sign * inner.value)
    return None


def _terms(expression: Expression) -> tuple[tuple[Expression, ...], tuple[Coefficient, ...]]:
    terms = []
    while isinstance(expression, Apply) and expression.op in ("+", "-"):
        terms.append(_term(expression.operands[1], 1.0 if expression.op == "+" else -1.0))
        expression = expression.operands[0]
    terms.append(_term(expression, 1.0))
    features, weights = zip(*reversed(terms), strict=True)
    return features, weights


def _term(expression: Expression, sign: float) -> tuple[Expression, Coefficient]:
    if isinstance(expression, Apply):
        if expression.op == "neg":
            return expression.operands[0], Coefficient(-sign)
        if expression.op == "*":
            left, right = expression.operands
            if weight := _coefficient(left, sign):
                return right, weight
            if weight := _coefficient(right, sign):
                return left, weight
    return expression, Coefficient(sign)
