"""Where values cross between the host and a behaviour, and how they are converted there."""

from collections.abc import Sequence
from typing import NamedTuple

from gambeta.behaviour.plan import control
from gambeta.export.bindings import Binding
from gambeta.language.lower import Assign, Program
from gambeta.language.tree import Expression, Label, Name, Number, apply
from gambeta.quantity import Quantity

HOST = "@host."
"""Starts the name of a variable that holds a value in the host's terms, and its labels' enum."""


class Port(NamedTuple):
    """A sensor or a control, as the host sees it.

    Attributes:
        variable: Holds the host's value.
        words: The host's names for its values, if they have names.
        conversion: From `variable` for a sensor, and to it for a control.
    """

    quantity: Quantity
    name: str
    unit: str
    bound: bool
    variable: Name
    words: tuple[str, ...]
    conversion: Program

    @property
    def first(self) -> int:
        """The number that the first of `words` stands for."""
        return _first(self.quantity)

    @property
    def whole(self) -> bool:
        """Whether the host's value is always a whole number."""
        scaled = any(step.value[0] in ("*", "/") for step in self.conversion)
        return self.quantity.type != "number" and not scaled

    @property
    def note(self) -> str:
        """The unit and the meaning, for a comment."""
        return f"{self.unit}: {self.quantity.about}".strip(": ")


def sensor_port(quantity: Quantity, binding: Binding | None, spelt: bool) -> Port:
    """`spelt` says that the host gives an enum's values as words, rather than by number."""
    own = Name(quantity.name, quantity.type == "boolean")
    port, scale, codes = _port(quantity, binding, own, spelt)
    host = port.variable
    value: Expression | None = None
    if codes and own.boolean:
        value = apply("==", host, codes[1])
    elif codes:
        value = _lookup(host, codes, _own_values(quantity))
    elif scale != 1:
        value = apply("/", host, Number(scale))
    return port if value is None else port._replace(conversion=[Assign(own, value)])


def control_port(quantity: Quantity, binding: Binding | None, spelt: bool) -> Port:
    """As `sensor_port`."""
    own = Name(control(quantity.name).name, quantity.type == "boolean")
    port, scale, codes = _port(quantity, binding, own, spelt)
    value: Expression | None = None
    if codes and own.boolean:
        value = apply("if", own, codes[1], codes[0])
    elif codes:
        value = _lookup(own, _own_values(quantity), codes)
    elif scale != 1:
        value = apply("*", own, Number(scale))
    return port if value is None else port._replace(conversion=[Assign(port.variable, value)])


def _port(
    quantity: Quantity, binding: Binding | None, own: Name, spelt: bool
) -> tuple[Port, float, Sequence[Expression]]:
    name, unit, scale, values = binding or Binding(quantity.name, quantity.unit)
    host = Name(HOST + own.name)
    # An integer can take values that have no name, so it stays a number unless it is bound.
    named = values or (quantity.values if quantity.type == "enum" or not spelt else ())
    words = tuple(value for value in named if isinstance(value, str))
    codes: list[Expression] = [Number(float(code)) for code in named if isinstance(code, int)]
    if spelt and words:
        codes = [Label(word, host.name, position) for position, word in enumerate(words)]
    variable = host if codes or scale != 1 else own
    return Port(quantity, name, unit, binding is not None, variable, words, []), scale, codes


def _first(quantity: Quantity) -> int:
    return int(quantity.low) if quantity.type == "integer" and quantity.values else 0


def _own_values(quantity: Quantity) -> list[Expression]:
    values = enumerate(quantity.values, _first(quantity))
    return [Label(value, quantity.name, position) for position, value in values]


def _lookup(key: Name, keys: Sequence[Expression], values: Sequence[Expression]) -> Expression:
    """The value for `key`, or the first if it is none of `keys`."""
    found = values[0]
    for candidate, value in zip(keys[:0:-1], values[:0:-1], strict=True):
        found = apply("if", apply("==", key, candidate), value, found)
    return found
