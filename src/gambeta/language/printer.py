"""Trees to text. Each target language overrides the few methods where it differs."""

import math
from collections.abc import Mapping
from typing import ClassVar

from gambeta.language.tree import COMPARISONS, Apply, Expression, Label, Name, Number, is_boolean

CONDITIONAL, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(10)

_BINDING = {
    "or": OR,
    "and": AND,
    **dict.fromkeys(COMPARISONS, COMPARISON),
    **dict.fromkeys(("+", "-"), SUM),
    **dict.fromkeys(("*", "/", "%"), PRODUCT),
    "**": POWER,
}

Printed = tuple[str, int]
"""Text, and how tightly it binds."""


class Printer:
    """Prints the language itself, with no more parentheses than keep the order of operations."""

    spelling: ClassVar[Mapping[str, str]] = {}
    """Operators and functions that the target spells otherwise."""

    def __call__(self, expression: Expression, at_least: int = CONDITIONAL) -> str:
        """The text, in parentheses if it binds less tightly than `at_least`."""
        return _enclosed(self.printed(expression), at_least)

    def printed(self, expression: Expression) -> Printed:
        if isinstance(expression, Number):
            return self.number(expression)
        if isinstance(expression, Name):
            return self.name(expression), ATOM
        if isinstance(expression, Label):
            return self.label(expression), ATOM
        op, operands = expression
        if op in _BINDING:
            return self.binary(op, *operands)
        if op == "if":
            return self.conditional(*operands)
        if op == "not":
            return self.negation(*operands)
        if op == "neg":
            return self.minus(*operands)
        return self.call(expression)

    def numeric(self, expression: Expression, at_least: int = CONDITIONAL) -> str:
        """As calling the printer, where a number is needed and a boolean counts as 0 or 1."""
        if is_boolean(expression):
            return _enclosed(self.boolean_as_number(expression), at_least)
        return self(expression, at_least)

    def boolean_as_number(self, expression: Expression) -> Printed:
        return self.printed(expression)

    def number(self, number: Number) -> Printed:
        if number.boolean:
            return ("true" if number.value else "false"), ATOM
        digits = "pi" if abs(number.value) == math.pi else repr(abs(number.value))
        digits = digits.removesuffix(".0")
        return (f"-{digits}", SIGN) if number.value < 0 else (digits, ATOM)

    def name(self, name: Name) -> str:
        return name.name

    def label(self, label: Label) -> str:
        return repr(label.text)

    def binary(self, op: str, left: Expression, right: Expression) -> Printed:
        binding = _BINDING[op]
        side = self if op in ("and", "or") else self.numeric
        first = side(left, binding + (binding in (COMPARISON, POWER)))
        return f"{first} {self.spelling.get(op, op)} {side(right, binding + 1)}", binding

    def conditional(self, test: Expression, then: Expression, otherwise: Expression) -> Printed:
        side = self if is_boolean(then) and is_boolean(otherwise) else self.numeric
        return f"{side(then, OR)} if {self(test, OR)} else {side(otherwise)}", CONDITIONAL

    def negation(self, operand: Expression) -> Printed:
        return f"not {self(operand, SUM)}", NOT

    def minus(self, operand: Expression) -> Printed:
        return f"-{self.numeric(operand, POWER)}", SIGN

    def call(self, call: Apply) -> Printed:
        arguments = ", ".join(self.numeric(operand) for operand in call.operands)
        return f"{self.spelling.get(call.op, call.op)}({arguments})", ATOM


def _enclosed(printed: Printed, at_least: int) -> str:
    return printed[0] if printed[1] >= at_least else f"({printed[0]})"


text = Printer()
"""An expression as a task or behaviour file writes it."""
