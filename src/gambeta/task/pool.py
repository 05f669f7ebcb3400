"""The `[actions]` table: what a learned state may run.

Each `tune(...)` and each `"linear"` control becomes a hidden argument of its action. States can
then differ in those numbers while the action is compiled once.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from gambeta.behaviour.model import MAIN, Action, Behaviour, Call, Machine, State, rewrite_action
from gambeta.behaviour.parts import check_count, read_action
from gambeta.behaviour.read import callers_first, controls_driven
from gambeta.errors import GambetaError, located
from gambeta.files import validated
from gambeta.language.check import Scope
from gambeta.language.tree import Expression, Name, Number, rewrite
from gambeta.quantity import Quantity
from gambeta.task.nesting import NestedTable, with_nested
from gambeta.task.nesting import merged_derived as merged_derived

TUNED = "@tuned."
LINEAR = "@linear."
MAX_CHOICES = 1_000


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
    if MAIN in table:
        raise GambetaError(f"actions.{MAIN}: this name is taken. Choose another.")
    nested = {
        name: validated(NestedTable, entry, f"actions.{name}")
        for name, entry in table.items()
        if isinstance(entry, Mapping) and "behaviour" in map(str.lower, entry)
    }
    plain = (name for name in table if name not in nested)
    actions = {name: _tunable_action(name, table[name], pool.controls, scope) for name in plain}
    pool = replace(pool, actions=actions)
    for name, entry in nested.items():
        with located(f"actions.{name}"):
            pool = with_nested(pool, name, entry, load(name, entry.behaviour), scope, table.keys())
    main = Machine(MAIN, tuple(State(name, (Call(name),)) for name in table), next(iter(table)))
    pool = replace(pool, machines=callers_first({MAIN: main, **pool.machines}))
    drivers: dict[str, str] = {}
    for name in table:
        for control in sorted(controls_driven(pool, name)):
            first = drivers.setdefault(control, name)
            if pool.callee(first).group != pool.callee(name).group:
                raise GambetaError(
                    f"actions.{name}: it and '{first}' both drive '{control}', but are in "
                    "different groups. Groups run at once, so give each its own controls."
                )
    return pool


def with_only(pool: Behaviour, actions: Sequence[str]) -> Behaviour:
    """The pool of a role that may run only these actions."""
    states = tuple(state for state in pool.main.states if state.name in actions)
    return replace(pool, machines={**pool.machines, MAIN: Machine(MAIN, states, states[0].name)})


def groups_of(pool: Behaviour) -> dict[str, list[str]]:
    """The names that a learned state may call, by control group. It calls one of each."""
    groups: dict[str, list[str]] = {}
    for state in pool.main.states:
        groups.setdefault(pool.callee(state.name).group, []).append(state.name)
    return groups


def _tunable_action(name: str, entry: Any, controls: tuple[Quantity, ...], scope: Scope) -> Action:
    by_name = {control.name: control for control in controls}
    linear: list[str] = []

    def spelled_out(table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        written = {k: spelled_out(v) if k == "controls" else v for k, v in table.items()}
        for key in by_name:
            if written.get(key) == "linear" and "linear" not in by_name[key].values:
                if by_name[key].type == "boolean":
                    raise GambetaError(
                        f"actions.{name}.{key}: a boolean cannot be linear. Write true or false."
                    )
                linear.append(key)
                written[key] = "tune({}, {})".format(*_working_range(by_name[key]))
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
