"""The tables that task and behaviour files share: sensors and actions."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict

from gambeta.behaviour.model import (
    ACTION_DONE,
    ACTION_TIME,
    STATE_TIME,
    Action,
    Arguments,
    Derived,
)
from gambeta.errors import GambetaError, located, unknown
from gambeta.files import Settings, validated
from gambeta.language.check import Scope, check, check_condition, enum_of
from gambeta.language.parse import check_name, parse
from gambeta.language.tree import Expression, Number, is_boolean, names
from gambeta.quantity import Quantity, Type

RESERVED = (STATE_TIME.name, ACTION_DONE.name, ACTION_TIME.name)
MAX_ENTRIES = 2_000
MAX_ARGUMENTS = 100
MAX_NAME_LENGTH = 200


def _source(value: Any) -> Any:
    if not isinstance(value, str | float | int):
        raise ValueError(f"found {value!r:.80}. Write a number, or an expression in quotes.")
    return value


Source = Annotated[Any, AfterValidator(_source)]
"""An expression as a file holds it: text, a number or a boolean."""


class QuantityTable(Settings):
    """A sensor or control. One with a `value` is derived."""

    value: Source = None
    type: Type | None = None
    unit: str = ""
    min: float | None = None
    max: float | None = None
    values: tuple[str, ...] = ()
    about: str = ""
    at: tuple[str | int, ...] | None = None
    dtype: str = ""

    def quantity(self, name: str) -> Quantity:
        """What the table describes."""
        kind = self.type or ("enum" if self.values else "number")
        low = -math.inf if self.min is None else self.min
        high = math.inf if self.max is None else self.max
        if low > high:
            raise GambetaError(f"min = {low:g} is above max = {high:g}. Swap them.")
        if (kind == "enum" and not self.values) or len(set(self.values)) < len(self.values):
            raise GambetaError('an enum lists each of its values once: values = ["a", "b"].')
        if self.values and kind not in ("enum", "integer"):
            raise GambetaError(f"a {kind} has no named values. Remove its type or its values.")
        if kind == "integer" and self.values and self.min is None:
            raise GambetaError("an integer with named values needs a min to count them from.")
        if kind == "integer" and any((bound or 0) % 1 for bound in (self.min, self.max)):
            raise GambetaError(f"it runs from {low:g} to {high:g}. Give an integer whole bounds.")
        check_count("values", len(self.values))
        for value in self.values:
            check_label(value)
        return Quantity(
            name, self.unit, kind, low, high, self.values, self.about, self.at, self.dtype
        )


class ActionTable(Settings):
    """An action. Every other key is a control."""

    model_config = ConfigDict(extra="allow")

    arguments: dict[str, Source] = {}
    when: Source = None
    lasts: Source = None
    until: Source = None
    interruptible: bool = True
    external: Source = False
    group: str = ""
    controls: dict[str, Source] = {}
    """For a control whose name is one of the keys above."""


def check_label(name: str) -> None:
    """Refuse the name of a state, action, machine or rule that could not be shown."""
    # A no-break space and the joiners occur in ordinary text, though Python calls them unprintable.
    shown = name.translate(dict.fromkeys(map(ord, "\xa0\u200c\u200d")))
    if not shown.strip() or not shown.isprintable() or len(name) > MAX_NAME_LENGTH:
        raise GambetaError(
            f"{name!r:.60} cannot be a name. Use 1 to {MAX_NAME_LENGTH} printable characters."
        )


def check_count(kind: str, count: int, limit: int = MAX_ENTRIES) -> None:
    """Refuse a table with more entries than any real use needs."""
    if count > limit:
        raise GambetaError(f"there are {count:,} {kind}, and the limit is {limit:,}.")


def check_alike(own: Quantity, offered: Quantity) -> None:
    """Refuse a behaviour's sensor or control that means something else where it is to run."""
    if own.type == "enum" and offered.values and own.values != offered.values:
        raise GambetaError(
            f"'{own.name}' has the values {list(offered.values)} in this world, but "
            f"{list(own.values)} in the behaviour. List them alike."
        )
    if own.name == offered.name and own.unit and offered.unit and own.unit != offered.unit:
        raise GambetaError(
            f"'{own.name}' is in {offered.unit} in this world, but in {own.unit} in the behaviour. "
            "Units are not converted, so use the world's."
        )


def read_quantities(table: Mapping[str, Any], place: str) -> dict[str, QuantityTable]:
    """Each entry of a table of sensors, where a bare expression is short for its `value`."""
    check_count(place, len(table))
    read = {}
    for name, entry in table.items():
        with located(f"{place}.{name}"):
            check_name(name, RESERVED)
        full = entry if isinstance(entry, Mapping) else {"value": entry}
        read[name] = validated(QuantityTable, full, f"{place}.{name}")
    return read


def in_order(needs: Mapping[str, Iterable[str]], kind: str) -> list[str]:
    """The keys of `needs`, each after those that it needs and otherwise in the order given."""
    graph = {name: [n for n in needed if n in needs] for name, needed in needs.items()}
    depth: dict[str, int] = {}
    try:
        for name in TopologicalSorter(graph).static_order():
            depth[name] = max((depth[needed] + 1 for needed in graph[name]), default=0)
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise GambetaError(f"these {kind} use each other in a circle: {cycle}.") from None
    return sorted(needs, key=depth.__getitem__)


def read_derived(
    tables: Mapping[str, QuantityTable], scope: Scope, place: str
) -> dict[str, Derived]:
    """Checked definitions, each after those that it reads."""
    parsed = {}
    for name, table in tables.items():
        with located(f"{place}.{name}"):
            if name in scope.quantities or name in scope.barred:
                raise GambetaError(f"'{name}' is taken already. Choose another name.")
            if table.value is None:
                raise GambetaError('give its expression, as value = "...".')
            parsed[name] = parse(table.value)
    known = dict(scope.quantities)
    scope = replace(scope, quantities=known)
    derived = {}
    for name in in_order({name: names(value) for name, value in parsed.items()}, place):
        with located(f"{place}.{name}"):
            quantity = tables[name].quantity(name)
            value = check(parsed[name], scope, quantity)
            if quantity.type == "boolean":
                value = check_condition(value, scope)
            elif tables[name].type is None and is_boolean(value):
                quantity = replace(quantity, type="boolean")
            elif tables[name].type is None and not quantity.values:
                like = enum_of(value, scope) or quantity
                quantity = replace(like, name=name, about=quantity.about, at=None)
        known[name] = quantity
        derived[name] = Derived(quantity, value)
    return derived


def read_arguments(table: Mapping[str, Any], scope: Scope) -> Arguments:
    """An action's or machine's arguments, each with its default."""
    check_count("arguments", len(table), MAX_ARGUMENTS)
    arguments = []
    for name, source in table.items():
        with located(f"argument {name}"):
            check_name(name, RESERVED)
            if name in scope.quantities:
                raise GambetaError(f"'{name}' is a sensor already. Choose another name.")
            default = parse(source)
            if not isinstance(default, Number):
                raise GambetaError(f"found '{source}'. A default is a number, or tune(low, high).")
            arguments.append((name, check(default, scope)))
    return tuple(arguments)


def read_action(name: str, entry: Any, controls: Iterable[Quantity], scope: Scope) -> Action:
    """One checked entry of `[actions]`."""
    place = f"actions.{name}"
    table = validated(ActionTable, entry, place)
    by_name = {control.name: control for control in controls}
    with located(place):
        check_label(name)
        arguments = read_arguments(table.arguments, scope)
    inside = scope.with_locals(ACTION_TIME, *(Quantity(argument) for argument, _ in arguments))

    def read(key: str, source: Any, scope: Scope, into: Quantity | None = None) -> Expression:
        with located(f"{place}.{key}"):
            if into is not None and source in into.values:
                source = repr(source)
            return check(parse(source), scope, into)

    def condition(key: str, source: Any, scope: Scope) -> Expression | None:
        with located(f"{place}.{key}"):
            return None if source is None else check_condition(parse(source), scope)

    if twice := table.controls.keys() & (table.model_extra or {}):
        raise GambetaError(f"{place}: '{min(twice)}' is given twice. Remove one.")
    values = []
    for key, source in {**(table.model_extra or {}), **table.controls}.items():
        with located(place):
            if key not in by_name:
                raise unknown("control", key, [*by_name, *ActionTable.model_fields])
            if not isinstance(source, str | float | int):
                raise GambetaError(f"{key} = {source!r:.60}. Write a number or an expression.")
        values.append((key, read(key, source, inside, by_name[key])))
    if not table.interruptible and table.lasts is None and table.until is None:
        raise GambetaError(f"{place}: it cannot be interrupted, so give it 'lasts' or 'until'.")
    external = name if table.external is True else table.external or ""
    with located(f"{place}.external"):
        if not isinstance(external, str):
            raise GambetaError(f"found {external}. Write true, or the skill's name.")
        check_label(external or name)
    return Action(
        name,
        tuple(values),
        arguments,
        when=condition("when", table.when, replace(scope, tunable=False)),
        lasts=None if table.lasts is None else read("lasts", table.lasts, inside),
        until=condition("until", table.until, inside),
        interruptible=table.interruptible,
        external=external,
        group=table.group,
    )
