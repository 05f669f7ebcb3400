"""What `evaluate --require` asks of a score."""

import operator
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from gambeta.behaviour.size import Size
from gambeta.errors import GambetaError, located, unknown

_TESTS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_VIOLATIONS = ("violations", "violation_bound")
_FORM = re.compile(
    r"(?:(?P<figure>\w+)\s*(?P<test>[<>]=?|=)\s*)?"
    r"(?P<bound>[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*(?P<percent>%?)"
)


class Requirement(NamedTuple):
    """A bound on one of an evaluation's figures."""

    figure: str
    test: str
    bound: float


def read_requirement(text: str) -> Requirement:
    """A least mean return, a least success rate such as `95%`, or a test of any figure."""
    form = _FORM.fullmatch(text.strip().lower())
    if form is None:
        raise GambetaError(
            f"--require {text}: write a return, or a test such as 'success_rate>=0.95'."
        )
    figure = form["figure"] or ("success_rate" if form["percent"] else "mean_return")
    no_worse = "<=" if figure in (*_VIOLATIONS, *Size._fields) else ">="
    test = form["test"] if form["test"] in _TESTS else no_worse
    # Dividing by 100 would round twice, and 99.9% would then be above 0.999.
    bound = float(Decimal(form["bound"]) / 100) if form["percent"] else float(form["bound"])
    return Requirement(figure, test, bound)


def unmet(summary: Mapping[str, Any], requirements: Sequence[Requirement]) -> list[str]:
    """Why each requirement fails, if it does. So does any violation, unless one allows some."""
    figures = {key: value for key, value in summary.items() if isinstance(value, int | float)}
    if "violations" in figures and not any(r.figure in _VIOLATIONS for r in requirements):
        requirements = [*requirements, Requirement("violations", "<=", 0)]
    failures = []
    for figure, test, bound in requirements:
        if figure not in figures:
            with located("--require"):
                raise unknown("figure", figure, figures)
        if not _TESTS[test](figures[figure], bound):
            failures.append(f"{figure} is {figures[figure]:.6g}, and must be {test} {bound:g}")
    return failures
