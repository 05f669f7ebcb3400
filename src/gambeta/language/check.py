"""Checking an expression's names and types against what it may read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gambeta.errors import GambetaError, unknown
from gambeta.language.functions import ARITIES, RECURRENCES
from gambeta.language.printer import text
from gambeta.language.tree import (
    ARITHMETIC,
    COMPARISONS,
    Apply,
    Expression,
    Label,
    Name,
    Number,
    is_boolean,
    names,
)
from gambeta.quantity import Quantity


@dataclass(frozen=True)
class Scope:
    """What an expression may read.

    Attributes:
        barred: Names that exist but may not be read here, each with the reason.
        local: Names that have a value only inside a state, so nothing can remember them.
        tunable: Whether `tune(...)` may appear.
    """

    quantities: Mapping[str, Quantity]
    barred: Mapping[str, str] = field(default_factory=dict)
    local: frozenset[str] = frozenset()
    tunable: bool = False

    def with_locals(self, *quantities: Quantity) -> "Scope":
        """This scope inside a state or an action."""
        added = {quantity.name: quantity for quantity in quantities}
        return replace(self, quantities={**self.quantities, **added}, local=self.local | {*added})


def check(expression: Expression, scope: Scope, into: Quantity | None = None) -> Expression:
    """The expression with its names and enum values resolved, fit to be stored in `into`."""
    if into is not None and into.type == "boolean" and not isinstance(expression, Number):
        return check_condition(expression, scope)
    return _check(expression, scope, into if into is not None and into.values else None)


def check_condition(expression: Expression, scope: Scope) -> Expression:
    """As `check`, for an expression that must be true or false."""
    checked = _check(expression, scope, None)
    if not is_boolean(checked):
        shown = text(checked)
        raise GambetaError(f"'{shown}' is not true or false. Compare it, as in '{shown} > 0'.")
    return checked


def enum_of(expression: Expression, scope: Scope) -> Quantity | None:
    """The enum whose values an expression takes, if any."""
    match expression:
        case Name(name) if name in scope.quantities and scope.quantities[name].values:
            return scope.quantities[name]
        case Apply("previous" | "last_when" | "locked", (first, *_)):
            return enum_of(first, scope)
        case Apply("if", (_, then, otherwise)):
            return enum_of(then, scope) or enum_of(otherwise, scope)
    return None


def _check(expression: Expression, scope: Scope, enum: Quantity | None) -> Expression:
    if isinstance(expression, Number):
        if expression.span and not scope.tunable:
            raise GambetaError("tune(...) belongs in a task's actions. Write a number here.")
        return expression
    if isinstance(expression, Label):
        return _label(expression.text, enum)
    if isinstance(expression, Name):
        return _name(expression.name, scope, enum)

    op, operands = expression
    if op in ("and", "or", "not"):
        return Apply(op, tuple(check_condition(operand, scope) for operand in operands))
    if op == "if":
        branches = (_check(branch, scope, enum) for branch in operands[1:])
        return Apply(op, (check_condition(operands[0], scope), *branches))
    if op in ("==", "!="):
        compared = enum_of(operands[0], scope) or enum_of(operands[1], scope)
        for operand in operands:
            if isinstance(operand, Name):
                _name(operand.name, scope, compared)
        if compared is not None and compared.type == "enum":
            operands = tuple(_by_name(operand, compared) for operand in operands)
        return Apply(op, tuple(_check(operand, scope, compared) for operand in operands))
    if op in (*COMPARISONS, *ARITHMETIC, "neg"):
        return Apply(op, tuple(_check(operand, scope, None) for operand in operands))
    return _call(expression, scope, enum)


def _call(call: Apply, scope: Scope, enum: Quantity | None) -> Expression:
    function, operands = call
    if function not in ARITIES:
        raise unknown("function", function, ARITIES)
    if len(operands) != ARITIES[function]:
        raise GambetaError(
            f"{function} takes {ARITIES[function]} argument(s), but '{text(call)}' has "
            f"{len(operands)}."
        )
    if function not in RECURRENCES:
        passed = enum if function == "locked" else None
        return Apply(function, tuple(_check(operand, scope, passed) for operand in operands))
    if local := [name for name in names(call) if name in scope.local]:
        raise GambetaError(
            f"{function}(...) runs on every tick, so it cannot read '{local[0]}'. Use sensors only."
        )
    scope = replace(scope, tunable=False)
    return Apply(
        function,
        tuple(
            check_condition(operand, scope) if role == "condition" else _check(operand, scope, None)
            for role, operand in zip(RECURRENCES[function].parameters, operands, strict=True)
        ),
    )


def _name(name: str, scope: Scope, enum: Quantity | None) -> Name:
    if quantity := scope.quantities.get(name):
        if enum is not None and quantity.values not in ((), enum.values):
            raise GambetaError(
                f"'{name}' and '{enum.name}' have different values. Test each against its own."
            )
        return Name(name, quantity.type == "boolean")
    if name in scope.barred:
        raise GambetaError(f"'{name}' {scope.barred[name]}")
    if enum is None:
        raise unknown("sensor", name, scope.quantities)
    if name in enum.values:
        raise GambetaError(f"{name} is a value of {enum.name}. Put it in quotes: '{name}'.")
    raise unknown(f"sensor or value of {enum.name}", name, [*enum.values, *scope.quantities])


def _by_name(number: Expression, enum: Quantity) -> Expression:
    """A number that is compared with an enum stands for the value in that position."""
    if not isinstance(number, Number):
        return number
    if number.span or not (number.value.is_integer() and 0 <= number.value < len(enum.values)):
        raise GambetaError(
            f"{enum.name} has no value {text(number)}. Name one, such as '{enum.values[0]}'."
        )
    return Label(enum.values[int(number.value)])


def _label(value: str, enum: Quantity | None) -> Label:
    if enum is None:
        raise GambetaError(f"the text '{value}' belongs to no enum here. Write a name or a number.")
    if value not in enum.values:
        raise unknown(f"value of {enum.name}", value, enum.values)
    # The named choices of an integer count from its lowest value.
    first = int(enum.low) if enum.type == "integer" else 0
    return Label(value, enum.name, first + enum.values.index(value))
