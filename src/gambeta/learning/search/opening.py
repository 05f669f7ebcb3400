"""Opening a given behaviour up to the search, beside the task's own pool."""

import math
from dataclasses import replace
from typing import NamedTuple

from gambeta.behaviour.assemble import constant_name
from gambeta.behaviour.model import (
    MAIN,
    Behaviour,
    Call,
    Derived,
    action_expressions,
    call_arguments,
    guards,
    rewrite_machine,
)
from gambeta.behaviour.read import lock_name
from gambeta.behaviour.roles import for_roles
from gambeta.language.linear import linear_test, linear_value
from gambeta.language.tree import COMPARISONS, Apply, Expression, Number, rename
from gambeta.task.model import Task
from gambeta.task.pool import merged_derived
from gambeta.task.wiring import paired


class Opening(NamedTuple):
    """Everything that candidates share.

    Attributes:
        given: The behaviour to start from, under the task's names for sensors and controls.
        constants: Numbers lifted out of compiled expressions, so that they too can be tuned.
        renamed, sensors: The pool's actions and derived sensors whose names were taken.
        own_machines: The machines whose numbers may be tuned.
    """

    library: Behaviour
    given: Behaviour | None
    constants: tuple[Number, ...]
    renamed: dict[str, str]
    sensors: dict[str, str]
    own_machines: set[str]

    @property
    def expressions_beside_guards(self) -> list[Expression]:
        """All but the guards of the machines that may change."""
        library = self.library
        found = [derived.value for derived in library.derived.values()]
        found += [e for action in library.actions.values() for e in action_expressions(action)]
        for name, machine in library.machines.items():
            found += call_arguments(machine) + (
                [] if name in (MAIN, *library.roles) else guards(machine)
            )
        return found


def opened(task: Task, start: Behaviour | None) -> Opening:
    """The task's pool, joined with `start` if there is one."""
    pool, roles = task.pool, [role.name for role in task.learning_roles]
    if start is None:
        library = for_roles(pool, roles)
        return Opening(library, None, (), {}, {}, {MAIN, *library.roles})
    given = _under_pool_names(for_roles(start, roles), pool)
    lifter = _Lifter()
    start = lifter.lift(given)
    derived, sensors = merged_derived(start, pool.derived)
    pool = pool.rewritten(lambda expression: rename(expression, lambda n: sensors.get(n, n)))
    taken = {*start.actions, *start.machines}
    renamed = {}
    for name in (*pool.actions, *pool.machines):
        renamed[name] = name
        while renamed[name] in taken:
            renamed[name] += "'"
        taken.add(renamed[name])
    actions = {renamed[n]: action._replace(name=renamed[n]) for n, action in pool.actions.items()}
    machines = {
        renamed[name]: machine._replace(
            name=renamed[name],
            states=tuple(
                state._replace(calls=tuple(Call(renamed[n], passed) for n, passed in state.calls))
                for state in machine.states
            ),
        )
        for name, machine in pool.machines.items()
        if name != MAIN
    }
    known = {*start.quantities}
    driven = {control.name for control in start.controls}
    library = replace(
        start,
        sensors=(*start.sensors, *(s for s in pool.sensors if s.name not in known)),
        controls=(*start.controls, *(c for c in pool.controls if c.name not in driven)),
        derived=derived,
        actions={**start.actions, **actions},
        machines={**start.machines, **machines},
        tick=pool.tick,
        masked=pool.masked,
        mask_at=pool.mask_at,
    )
    return Opening(library, given, tuple(lifter.constants), renamed, sensors, {*start.machines})


def _under_pool_names(start: Behaviour, pool: Behaviour) -> Behaviour:
    """Two tasks over one Gymnasium environment may name its parts differently."""
    sensors = {own.name: q.name for own, q in paired(start.sensors, pool.sensors) if q}
    controls = {own.name: q.name for own, q in paired(start.controls, pool.controls) if q}
    start = start.rewritten(lambda expression: rename(expression, lambda n: sensors.get(n, n)))
    return replace(
        start,
        sensors=tuple(replace(s, name=sensors.get(s.name, s.name)) for s in start.sensors),
        controls=tuple(replace(c, name=controls.get(c.name, c.name)) for c in start.controls),
        actions={
            name: action._replace(controls=tuple((controls.get(c, c), v) for c, v in action[1]))
            for name, action in start.actions.items()
        },
    )


class _Lifter:
    """Lifts what is a choice: thresholds and what actions ask of their controls.

    An action's `when`, `lasts` and `until`, an external skill's stand-in, and the arithmetic of a
    derived sensor describe the robot, so they stay.
    """

    def __init__(self) -> None:
        self.constants: list[Number] = []

    def lift(self, behaviour: Behaviour) -> Behaviour:
        locked = [*behaviour.locked]
        for machine in behaviour.machines.values():
            held = (s for s in machine.states if lock_name(machine, s) in behaviour.locked)
            locked += [call.name for state in held for call in state.calls]
        whole = {*behaviour.reached(*(name for name in locked if name != MAIN)), *locked}
        numeric = {c.name: c.bounds for c in behaviour.controls if c.type == "number"}
        actions = {
            name: action
            if name in whole or action.external
            else action._replace(
                controls=tuple(
                    (c, self._control(v, numeric[c]) if c in numeric else v)
                    for c, v in action.controls
                )
            )
            for name, action in behaviour.actions.items()
        }
        derived = {
            name: Derived(quantity, value if name in behaviour.locked else self._thresholds(value))
            for name, (quantity, value) in behaviour.derived.items()
        }
        machines = dict(behaviour.machines)
        for name, machine in behaviour.machines.items():
            if name not in whole:
                lifted = rewrite_machine(machine, self._inside_features)
                states = zip(machine.states, lifted.states, strict=True)
                machines[name] = lifted._replace(
                    states=tuple(
                        old if lock_name(machine, old) in behaviour.locked else new
                        for old, new in states
                    )
                )
        nested = [name for name in behaviour.machines if name in whole]
        locks = tuple(dict.fromkeys((*behaviour.locked, *nested)))
        return replace(behaviour, actions=actions, derived=derived, machines=machines, locked=locks)

    def _control(self, value: Expression, bounds: tuple[float, float]) -> Expression:
        """A constant stays within its control's bounds, where what is written is what happens."""
        low, high = bounds
        if isinstance(value, Number) and low <= value.value <= high and 0 < high - low < 1e9:
            value = value._replace(span=bounds)
        return self._all(value)

    def _all(self, expression: Expression) -> Expression:
        match expression:
            case Number(value, boolean=False) if value and abs(value) != math.pi:
                self.constants.append(expression)
                return constant_name(len(self.constants) - 1)
            case Apply("**" | "pow" | "%" | "mod" | "smooth" as op, (first, second)):
                return Apply(op, (self._all(first), second))
            case Apply(op, operands) if op not in ("locked", "==", "!="):
                return Apply(op, tuple(map(self._all, operands)))
        return expression

    def _thresholds(self, expression: Expression) -> Expression:
        if not isinstance(expression, Apply) or expression.op == "locked":
            return expression
        if expression.op in COMPARISONS:
            return self._all(expression)
        return Apply(expression.op, tuple(map(self._thresholds, expression.operands)))

    def _inside_features(self, expression: Expression) -> Expression:
        """The machine's own arrays hold the numbers of weighted sums already."""
        if isinstance(expression, Apply) and expression.op in ("and", "or", "not"):
            return Apply(expression.op, tuple(map(self._inside_features, expression.operands)))
        is_test = isinstance(expression, Apply) and expression.op in COMPARISONS
        features = (linear_test if is_test else linear_value)(expression).features

        def lifted(node: Expression) -> Expression:
            if any(node is feature for feature in features):
                return self._all(node)
            return (
                Apply(node.op, tuple(map(lifted, node.operands))) if type(node) is Apply else node
            )

        return lifted(expression)
