"""The functions of the language.

All but a few primitives are defined in the language itself, so that the runtime and every export
compute them from one formula, to the last bit.
"""

from typing import NamedTuple

PRIMITIVES = {
    "abs": 1,
    "sqrt": 1,
    "sin": 1,
    "cos": 1,
    "tan": 1,
    "tanh": 1,
    "atan2": 2,
    "exp": 1,
    "log": 1,
    "floor": 1,
    "pow": 2,
}
"""The C library's functions, by number of arguments."""


class Formula(NamedTuple):
    """A function of its parameters alone."""

    parameters: tuple[str, ...]
    body: str


FORMULAS = {
    "min": Formula(("a", "b"), "b if b < a else a"),
    "max": Formula(("a", "b"), "b if b > a else a"),
    "clip": Formula(("x", "low", "high"), "low if x < low else high if x > high else x"),
    "sign": Formula(("x",), "1 if x > 0 else -1 if x < 0 else 0"),
    "square": Formula(("x",), "x * x"),
    "hypot": Formula(("x", "y"), "sqrt(x * x + y * y)"),
    "mod": Formula(("a", "b"), "a - b * floor(a / b)"),
    "wrap": Formula(("angle",), "angle - 2 * pi * floor((angle + pi) / (2 * pi))"),
    "radians": Formula(("angle",), "angle * (pi / 180)"),
    "degrees": Formula(("angle",), "angle * (180 / pi)"),
    # Whole nanoseconds, so that three ticks of 0.1 s make exactly 0.3 s.
    "later": Formula(("time", "elapsed"), "floor((time + elapsed) * 1e9 + 0.5) / 1e9"),
}


class Recurrence(NamedTuple):
    """A function that remembers: assignments made once a tick, of which `value` is the result.

    Its variables start at zero. `started` is false on an episode's first tick; `steady` is also
    false, for rules, just after something was repositioned. `elapsed` is the tick's length.
    """

    parameters: tuple[str, ...]
    updates: dict[str, str]
    counter: str | None = None


RECURRENCES = {
    "previous": Recurrence(("x",), {"value": "last if started else x", "last": "x"}),
    "change": Recurrence(("x",), {"value": "x - last if steady else 0", "last": "x"}),
    "rate": Recurrence(
        ("x",), {"value": "(x - last) / elapsed if steady and elapsed > 0 else 0", "last": "x"}
    ),
    "smooth": Recurrence(
        ("x", "weight"), {"value": "value + weight * (x - value) if started else x"}
    ),
    "last_when": Recurrence(("x", "condition"), {"value": "x if condition else value"}),
    "since": Recurrence(
        ("condition",), {"value": "0 if condition or not started else later(value, elapsed)"}
    ),
    "held": Recurrence(
        ("condition", "steps"),
        {"count": "count + 1 if condition else 0", "value": "count >= steps"},
        counter="count",
    ),
    "total": Recurrence(("x",), {"value": "value + x"}, counter="value"),
}

ARITIES = {
    **PRIMITIVES,
    **{name: len(formula.parameters) for name, formula in FORMULAS.items()},
    **{name: len(recurrence.parameters) for name, recurrence in RECURRENCES.items()},
    "locked": 1,
}
