"""The `[actions]` table: what a learned state may run.

Each `tune(...)` and each `"linear"` control becomes a hidden argument of its action. States can
then differ in those numbers while the action is compiled once.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

from gambeta.behaviour.model import (
    MAIN,
    Action,
    Behaviour,
    Call,
    Derived,
    Machine,
    State,
    rewrite_action,
)
from gambeta.behaviour.parts import Source, check_count, check_label, read_action, read_arguments
from gambeta.behaviour.plan import fitted_to
from gambeta.behaviour.read import callers_first, controls_driven
from gambeta.behaviour.simplify import without_unused
from gambeta.behaviour.size import sensors_read
from gambeta.errors import GambetaError, located, unknown
from gambeta.files import Settings, validated
from gambeta.language.check import Scope
from gambeta.language.tree import Expression, Name, Number, rename, rewrite
from gambeta.quantity import Quantity

TUNED = "@tuned."
LINEAR = "@linear."
MAX_CHOICES = 1_000


class NestedTable(Settings):
    """An action that runs a whole behaviour."""

    behaviour: str
    arguments: dict[str, Source] = {}
    group: str = ""


def default_actions(controls: tuple[Quantity, ...]) -> dict[str, Any]:
    """One action per value of each discrete control, and one that learns all the others."""
    actions: dict[str, Any] = {}
    for control in controls:
        low, high = control.bounds
        if control.type == "number" or high - low > MAX_CHOICES:
            actions.setdefault("act", {"controls": {}})["controls"][control.name] = "linear"
            continue
        for position, value in enumerate(range(int(low), int(high) + 1)):
            label = control.values[position] if control.values else None
            name = f"{control.name}_{label or value}".replace("-", "minus_")
            actions[label if label and len(controls) == 1 else name] = {
                "controls": {control.name: label or value},
                "group": control.name if len(controls) > 1 else "",
            }
    return actions


def with_actions(
    pool: Behaviour, table: Mapping[str, Any], scope: Scope, load: Callable[[str, str], Behaviour]
) -> Behaviour:
    """`pool` with a task's actions. `load` reads the behaviour that an action names."""
    check_count("actions", len(table))
    scope = replace(scope, tunable=True)
    for name, entry in table.items():
        if name == MAIN:
            raise GambetaError(f"actions.{MAIN}: this name is taken. Choose another.")
        if isinstance(entry, Mapping) and "behaviour" in entry:
            nested = validated(NestedTable, entry, f"actions.{name}")
            with located(f"actions.{name}"):
                check_label(name)
                pool = _with_nested(pool, name, nested, load(name, nested.behaviour), scope)
        else:
            action = _tunable_action(name, entry, pool.controls, scope)
            pool = replace(pool, actions={**pool.actions, name: action})
    main = Machine(MAIN, tuple(State(name, (Call(name),)) for name in table), next(iter(table)))
    pool = replace(pool, machines=callers_first({MAIN: main, **pool.machines}))
    driven = {name: controls_driven(pool, name) for name in table}
    for first, second in combinations(table, 2) if len(groups_of(pool)) > 1 else ():
        shared = driven[first] & driven[second]
        if shared and pool.callee(first).group != pool.callee(second).group:
            raise GambetaError(
                f"actions.{second}: it and '{first}' both drive '{min(shared)}', but are in "
                "different groups. Groups run at once, so give each its own controls."
            )
    return pool


def groups_of(pool: Behaviour) -> dict[str, list[str]]:
    """The names that a learned state may call, by control group. It calls one of each."""
    groups: dict[str, list[str]] = {}
    for state in pool.main.states:
        groups.setdefault(pool.callee(state.name).group, []).append(state.name)
    return groups


def merged_derived(
    host: Behaviour, added: Mapping[str, Derived]
) -> tuple[dict[str, Derived], dict[str, str]]:
    """A behaviour's derived sensors with more, and the name that each of those ended up with."""
    inputs = {sensor.name for sensor in host.sensors}
    derived = dict(host.derived)
    new_names: dict[str, str] = {}
    for name, (quantity, value) in added.items():
        value = rename(value, lambda read: new_names.get(read, read))
        new = name
        while new in inputs or (new in derived and derived[new].value != value):
            new += "_2"
        new_names[name] = new
        derived.setdefault(new, Derived(replace(quantity, name=new), value))
    return derived, new_names


def _tunable_action(name: str, entry: Any, controls: tuple[Quantity, ...], scope: Scope) -> Action:
    by_name = {control.name: control for control in controls}
    linear: list[str] = []

    def spelled_out(table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        written = {k: spelled_out(v) if k == "controls" else v for k, v in table.items()}
        for key in by_name:
            if written.get(key) == "linear" and "linear" not in by_name[key].values:
                linear.append(key)
                written[key] = "tune({!r}, {!r})".format(*_working_range(by_name[key]))
        return written

    action = read_action(name, spelled_out(entry), controls, scope)
    arguments = dict(action.arguments)
    values = dict(action.controls)
    for key in linear:
        arguments[LINEAR + key], values[key] = values[key], Name(LINEAR + key)

    def hidden(node: Expression) -> Expression:
        if not (isinstance(node, Number) and node.span):
            return node
        argument = f"{TUNED}{len(arguments)}"
        arguments[argument] = node
        return Name(argument)

    action = action._replace(controls=tuple(values.items()))
    action = rewrite_action(action, lambda expression: rewrite(expression, hidden))
    return action._replace(arguments=tuple(arguments.items()))


def _working_range(control: Quantity) -> tuple[float, float]:
    low, high = control.bounds
    if not high - low < 1e9:
        middle = min(max(0.0, low + 1), high - 1) if math.isfinite(min(-low, high)) else 0.0
        return middle - 1, middle + 1
    return (low, high) if low < high else (low, low + 1)


def _with_nested(
    pool: Behaviour, name: str, table: NestedTable, nested: Behaviour, scope: Scope
) -> Behaviour:
    """`pool` with another behaviour's parts, under names that start with `name`."""
    nested = without_unused(nested)
    controls = {control.name: control for control in pool.controls}
    own_controls = {control.name: control for control in nested.controls}
    inputs = {sensor.name for sensor in pool.sensors}
    for sensor in sensors_read(nested):
        if sensor not in inputs and sensor not in pool.derived:
            raise GambetaError(f"it reads an {unknown('sensor', sensor, inputs)}")
    for control in controls_driven(nested, MAIN) - {*controls}:
        raise GambetaError(f"it drives an {unknown('control', control, controls)}")

    derived, sensor_names = merged_derived(pool, nested.derived)
    nested = nested.rewritten(lambda e: rename(e, lambda read: sensor_names.get(read, read)))

    def inside(part: str) -> str:
        return name if part == MAIN else f"{name}.{part}"

    actions = dict(pool.actions)
    for action in nested.actions.values():
        values = tuple(
            (
                c,
                v
                if own_controls[c].bounds == controls[c].bounds
                else fitted_to(v, own_controls[c]),
            )
            for c, v in action.controls
        )
        actions[inside(action.name)] = action._replace(
            name=inside(action.name), controls=values, group=f"{name}.{action.group}"
        )
    machines = dict(pool.machines)
    for machine in nested.machines.values():
        states = tuple(
            state._replace(calls=tuple(Call(inside(n), given) for n, given in state.calls))
            for state in machine.states
        )
        machines[inside(machine.name)] = machine._replace(name=inside(machine.name), states=states)

    arguments = dict(nested.main.arguments)
    for argument, default in read_arguments(table.arguments, scope):
        if argument not in arguments:
            raise unknown(f"argument of {name}", argument, arguments)
        arguments[argument] = default
    machines[name] = machines[name]._replace(arguments=tuple(arguments.items()), group=table.group)
    return replace(pool, derived=derived, actions=actions, machines=machines)
