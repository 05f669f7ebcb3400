"""Reducing checked expressions to plain assignments, which every target can run.

What is left: arithmetic (`+ - * /`), comparisons, logic, conditionals, primitives and formulas.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from gambeta.language.functions import FORMULAS, RECURRENCES
from gambeta.language.parse import parse
from gambeta.language.tree import (
    Apply,
    Expression,
    Name,
    Number,
    apply,
    is_boolean,
    names,
    rewrite,
    substitute,
    walk,
)

# Generated variables hold a character that no user's name can, so the two never meet.
ELAPSED = Name("@elapsed")
STARTED = Name("@started", boolean=True)


class Assign(NamedTuple):
    """One statement. `origin` names what the user wrote, for the message if it fails."""

    target: Name
    value: Expression
    origin: str = ""


Program = list[Assign]


@cache
def formula_body(function: str) -> Expression:
    """The definition of one of `FORMULAS`, over the names of its parameters."""
    return parse(FORMULAS[function].body)


def formulas_in(expressions: Iterable[Expression]) -> list[str]:
    """The formulas that lowered expressions call. None calls another."""
    called = {node.op for tree in expressions for node in walk(tree) if isinstance(node, Apply)}
    return [function for function in FORMULAS if function in called]


class Lowering:
    """Collects the assignments that must run once a tick, in order.

    Attributes:
        counters: The variables that count ticks, which the rules' first look leaves at zero.

    Where two lowerings share variables, each needs its own `constant`: the name under which it
    remembers what mentions no variable, such as `total(1)`.
    """

    def __init__(self, steady: Name = STARTED, constant: str = "constant") -> None:
        self.program: Program = []
        self.counters: list[Name] = []
        self._context = {"started": STARTED, "steady": steady, "elapsed": ELAPSED}
        self._constant = constant
        self._remembered: dict[Expression, Name] = {}
        self._stems: set[str] = set()

    def assign(self, target: Name, value: Expression, origin: str) -> None:
        """Add `target = value` to the program."""
        lowered = self.lower(value, origin)
        self.program.append(Assign(target, lowered, origin))

    def lower(self, expression: Expression, origin: str) -> Expression:
        """`expression` with each function that remembers replaced by a variable of the program."""
        return rewrite(expression, lambda node: self._lower_node(node, origin))

    def _lower_node(self, node: Expression, origin: str) -> Expression:
        match node:
            case Apply("locked", (operand,)):
                return operand
            case Apply("**" | "pow", (base, Number(2.0))):
                return apply("square", base)
            case Apply("**", operands):
                return Apply("pow", operands)
            case Apply("%", operands):
                return Apply("mod", operands)
            case Apply(function) if function in RECURRENCES:
                if node not in self._remembered:
                    self._remembered[node] = self._remember(node, origin)
                return self._remembered[node]
        return node

    def _remember(self, call: Apply, origin: str) -> Name:
        recurrence = RECURRENCES[call.op]
        subject = next(iter(names(call)), self._constant)
        stem = f"{subject}.{call.op}"
        if stem in self._stems:
            stem += f"_{len(self._stems)}"
        self._stems.add(stem)
        variables = {
            name: Name(stem if name == "value" else f"{stem}.{name}", name != "count" and boolean)
            for boolean in [is_boolean(call)]
            for name in recurrence.updates
        }
        arguments = dict(zip(recurrence.parameters, call.operands, strict=True))
        known = {**self._context, **variables, **arguments}
        for name, update in recurrence.updates.items():
            self.program.append(Assign(variables[name], substitute(parse(update), known), origin))
        if recurrence.counter:
            self.counters.append(variables[recurrence.counter])
        return variables["value"]
