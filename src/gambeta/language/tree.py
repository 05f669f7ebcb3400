"""Expressions as trees."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
ARITHMETIC = ("+", "-", "*", "/", "%", "**")


class Number(NamedTuple):
    """A literal. One written as `tune(low, high)` starts in the middle of that `span`."""

    value: float
    span: tuple[float, float] | None = None
    boolean: bool = False


class Name(NamedTuple):
    """A variable. Checking sets `boolean`, so that printers need no table of types."""

    name: str
    boolean: bool = False


class Label(NamedTuple):
    """One value of an enum. Checking finds the enum and the value's position in it."""

    text: str
    enum: str = ""
    position: int = -1


class Apply(NamedTuple):
    """An operator or a function on its operands.

    Besides arithmetic, comparisons and function names, `op` is "neg", "not", "and" or "or"
    (two operands), or "if" (condition, then, else).
    """

    op: str
    operands: tuple["Expression", ...]


Expression = Number | Name | Label | Apply

TRUE = Number(1.0, boolean=True)
FALSE = Number(0.0, boolean=True)


def apply(op: str, *operands: Expression) -> Apply:
    """`op` on `operands`."""
    return Apply(op, operands)


def walk(expression: Expression) -> Iterator[Expression]:
    """Every node, each before its operands."""
    yield expression
    if isinstance(expression, Apply):
        for operand in expression.operands:
            yield from walk(operand)


def names(expression: Expression) -> list[str]:
    """Every mention of a variable, in order."""
    return [node.name for node in walk(expression) if isinstance(node, Name)]


def rewrite(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """The tree with `change` applied to every node, operands first."""
    if isinstance(expression, Apply):
        operands = tuple(rewrite(operand, change) for operand in expression.operands)
        expression = Apply(expression.op, operands)
    return change(expression)


def substitute(expression: Expression, values: Mapping[str, Expression]) -> Expression:
    """The tree with the named variables replaced."""
    return rewrite(
        expression, lambda node: values.get(node.name, node) if isinstance(node, Name) else node
    )


def rename(expression: Expression, new_name: Callable[[str], str]) -> Expression:
    """The tree with every variable renamed."""
    return rewrite(
        expression,
        lambda node: Name(new_name(node.name), node.boolean) if isinstance(node, Name) else node,
    )


def is_boolean(expression: Expression) -> bool:
    """Whether a checked expression is true or false, rather than a number."""
    if isinstance(expression, Label):
        return False
    if not isinstance(expression, Apply):
        return expression.boolean
    if expression.op == "if":
        return all(is_boolean(branch) for branch in expression.operands[1:])
    if expression.op in ("locked", "previous", "last_when"):
        return is_boolean(expression.operands[0])
    return expression.op in (*COMPARISONS, "and", "or", "not", "held")
