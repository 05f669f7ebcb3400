"""How much of a behaviour a reader must take in."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gambeta.behaviour.model import (
    MAIN,
    Action,
    Behaviour,
    Derived,
    action_expressions,
    call_arguments,
    guards,
)
from gambeta.language.tree import COMPARISONS, Apply, Expression, Name, names


class Size(NamedTuple):
    """Sizes compare by conditions first.

    Attributes:
        conditions: Comparisons, `sign` and mentions of a boolean, wherever they are written.
        terms: Mentions of a sensor in guards, calls and actions.
    """

    conditions: int
    terms: int
    states: int


def size_of(behaviour: Behaviour, caller: str = MAIN) -> Size:
    """The size of all that a machine can run or read. A team's is that of its largest role."""
    if caller == MAIN and behaviour.roles:
        return max(size_of(behaviour, role) for role in behaviour.roles)
    decisive = expressions_run(behaviour, caller)
    read = derived_read(behaviour.derived, decisive)
    definitions = [behaviour.derived[name].value for name in read]
    sensors = {*behaviour.quantities, "state_time", "action_done", "action_time"}
    machines = [behaviour.machines[n] for n in behaviour.reached(caller) if n in behaviour.machines]
    return Size(
        conditions=sum(map(conditions_in, decisive + definitions)),
        terms=sum(name in sensors for expression in decisive for name in names(expression)),
        states=sum(len(machine.states) for machine in machines),
    )


def conditions_in(expression: Expression) -> int:
    """The comparisons and boolean tests written in one expression."""
    if isinstance(expression, Name):
        return int(expression.boolean)
    if not isinstance(expression, Apply):
        return 0
    if expression.op in COMPARISONS:
        return 1 + sum(conditions_in(side) for side in expression.operands if type(side) is Apply)
    # The sign of a reading is a comparison with zero under another name.
    return (expression.op == "sign") + sum(map(conditions_in, expression.operands))


def callees_run(behaviour: Behaviour, caller: str = MAIN) -> list[str]:
    """The machines and actions that can run, those that stand in for a forbidden one included."""
    reached = behaviour.reached(caller)
    groups = {
        action.group
        for name in reached
        if (action := behaviour.actions.get(name)) and (behaviour.masked or action.when is not None)
    }
    for action in behaviour.actions.values():
        if action.group in groups and can_stand_in(action):
            if action.name not in reached:
                reached.append(action.name)
            if action.when is None and not behaviour.masked:
                groups.remove(action.group)
    return reached


def can_stand_in(action: Action) -> bool:
    """Whether an action may run in place of one that is not allowed."""
    return action.interruptible


def expressions_run(behaviour: Behaviour, caller: str = MAIN) -> list[Expression]:
    """Every expression in the machines and actions that can run."""
    found = []
    for callee in map(behaviour.callee, callees_run(behaviour, caller)):
        if isinstance(callee, Action):
            found += action_expressions(callee)
        else:
            found += guards(callee) + call_arguments(callee)
    return found


def derived_read(derived: Mapping[str, Derived], expressions: Iterable[Expression]) -> list[str]:
    """The derived sensors that these expressions read, directly or not, in their own order."""
    read = {name for expression in expressions for name in names(expression)}
    for name in reversed(list(derived)):
        if name in read:
            read.update(names(derived[name].value))
    return [name for name in derived if name in read]


def sensors_read(behaviour: Behaviour) -> list[str]:
    """The input sensors that a behaviour reads, in their own order."""
    run = expressions_run(behaviour)
    run += [behaviour.derived[name].value for name in derived_read(behaviour.derived, run)]
    read = {name for expression in run for name in names(expression)}
    return [sensor.name for sensor in behaviour.sensors if sensor.name in read]
