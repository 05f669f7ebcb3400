"""Random expressions, and what they mean in plain Python, written from the reference page."""

import math

from gambeta.language.check import Scope, check
from gambeta.language.parse import parse
from gambeta.quantity import Quantity

_QUANTITIES = (
    Quantity("x"),
    Quantity("y"),
    Quantity("seen", type="boolean"),
    Quantity("mode", type="enum", values=("walk", "run", "no #1")),
    Quantity("side", type="enum", values=("left", "right")),
)
SCOPE = Scope({q.name: q for q in _QUANTITIES}, {"ball_x": "is a fact."}).with_locals(
    Quantity("state_time")
)

FUNCTIONS = {
    **{name: getattr(math, name) for name in ("sqrt", "sin", "cos", "tan", "tanh", "atan2")},
    **{name: getattr(math, name) for name in ("exp", "log", "pow")},
    "abs": abs,
    "min": min,
    "max": max,
    "floor": lambda x: float(math.floor(x)),
    "clip": lambda x, low, high: low if x < low else min(x, high),
    "sign": lambda x: float((x > 0) - (x < 0)),
    "square": lambda x: x * x,
    "hypot": lambda x, y: math.sqrt(x * x + y * y),
    "mod": lambda a, b: a - b * math.floor(a / b),
    "wrap": lambda a: a - math.tau * math.floor((a + math.pi) / math.tau),
    "radians": math.radians,
    "degrees": math.degrees,
    "locked": lambda x: x,
}


def checked(source):
    return check(parse(source), SCOPE)


def random_expression(rng, depth):
    """Text that Python reads too. Parentheses come and go, so precedence decides the meaning."""
    if depth == 0:
        return rng.choice(["x", "y", "x", "y", "0.0", "2.0", "-1.0", "0.1", "3e-07", "pi"])
    a, b, c = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    unary = ["abs", "sqrt", "sin", "cos", "tan", "tanh", "exp", "log", "floor", "sign", "square"]
    return rng.choice(
        [
            f"{a} {rng.choice('+-*/')} {b} {rng.choice('+-*/')} {c}",
            f"({a} {rng.choice('+-*/')} {b})",
            f"-{a}",
            f"abs({a}) ** ({b} / 3.0)",
            f"{rng.choice([*unary, 'wrap', 'radians', 'degrees', 'locked'])}({a})",
            f"{rng.choice(['min', 'max', 'hypot', 'mod'])}({a}, {b})",
            f"atan2({a} + 0.5, {b} + 0.25)",
            f"clip({a}, {b}, {c})",
            f"({a} if {_condition(rng, depth - 1)} else {b})",
            f"({_condition(rng, depth - 1)})",
        ]
    )


def _condition(rng, depth):
    a, b = (random_expression(rng, rng.randint(0, depth)) for _ in range(2))
    simple = ["seen", f"{a} {rng.choice(['<', '<=', '>', '>=', '==', '!='])} {b}", f"0 < {a} < {b}"]
    if depth == 0 or rng.random() < 0.5:
        return rng.choice(simple)
    p, q, r = (_condition(rng, depth - 1) for _ in range(3))
    return rng.choice([f"not {p}", f"{p} or {q} and {r}", f"not ({p} and {q}) or {r}"])
