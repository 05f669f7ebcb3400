"""What the search moves through: variants of one behaviour's machines and numbers."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import is_

from gambeta.behaviour.assemble import Assembly
from gambeta.behaviour.model import (
    MAIN,
    STATE_TIME,
    Behaviour,
    Block,
    Branch,
    Call,
    Machine,
    State,
    action_expressions,
    call_arguments,
    guards,
    rewrite_machine,
)
from gambeta.behaviour.read import lock_name
from gambeta.behaviour.simplify import pruned
from gambeta.behaviour.size import Size, conditions_in, size_of
from gambeta.language.linear import linear_test
from gambeta.language.tree import Apply, Expression, Name, Number, apply, rewrite, walk
from gambeta.learning.search.opening import opened
from gambeta.quantity import Quantity
from gambeta.task.model import Task
from gambeta.task.pool import LINEAR, TUNED, groups_of
from gambeta.task.simulation import Simulation


@dataclass(frozen=True, eq=False)
class Candidate:
    """One variant. A `Number` that stands in two places is one number, and is tuned as one."""

    space: "Space"
    machines: tuple[Machine, ...]
    constants: tuple[Number, ...] = ()

    @property
    def main(self) -> Machine:
        return self.machines[0]

    @cached_property
    def assembly(self) -> Assembly:
        return self.space.simulation.layout.assemble(self.machines, self.constants)

    @cached_property
    def size(self) -> Size:
        return size_of(replace(self.space.library, machines={m.name: m for m in self.machines}))

    @cached_property
    def conditions(self) -> int:
        if self.space.conditions_only_in_guards:
            return sum(map(conditions_in, guards(self.main)))
        # Each state gets its own copy of an action that hides numbers, conditions and all.
        hiding = [c.name for s in self.main.states for c in s.calls if hidden_arguments(c)]
        copies = (Counter(hiding) - Counter(set(hiding))).elements()
        repeated = (e for n in copies for e in action_expressions(self.space.library.actions[n]))
        return self.size.conditions + sum(map(conditions_in, repeated))

    @cached_property
    def bulk(self) -> float:
        """How much there is to read, in conditions. A second sensor in one counts as another."""
        extra = sum(len(linear_test(guard).features) - 1 for guard in guards(self.main))
        return self.conditions + 0.7 * extra + 0.1 * len(self.assembly.numbers)

    def with_main(self, main: Machine) -> "Candidate":
        """This candidate with another main machine, pruned."""
        skippable = {state.name for state in main.states if self.space.may_be_forbidden(state)}
        main = pruned(main, skippable, self.space.locked_states)
        return Candidate(self.space, (main, *self.machines[1:]), self.constants)

    def with_numbers(self, new: Mapping[int, Number]) -> "Candidate":
        """This candidate with numbers replaced, each found by its `id`."""
        changed = partial(_with_numbers, new)
        machines = tuple(rewrite_machine(machine, changed) for machine in self.machines)
        return Candidate(self.space, machines, tuple(new.get(id(n), n) for n in self.constants))


class Space:
    """A task's pool, with any behaviour to start from, compiled once for all candidates.

    Attributes:
        library: Every sensor, action and machine that a candidate may use.
        groups: What a new state may call: one name from each.
        features: What a new condition may test, with the quantity behind each.
        start: The behaviour to start from, as a candidate.
    """

    def __init__(self, task: Task, start: Behaviour | None = None) -> None:
        self.task = task
        opening = opened(task, start)
        self.given = opening.given
        self.library = opening.library
        self.groups = [
            [opening.renamed.get(name, name) for name in names]
            for names in groups_of(task.pool).values()
        ]
        self.simulation = Simulation(task, self.library, constants=len(opening.constants))
        self.blank = Candidate(self, tuple(self.library.machines.values()), opening.constants)
        self.start = self.blank if start else None
        self.conditions_only_in_guards = not any(
            map(conditions_in, opening.expressions_beside_guards)
        )

        quantities = [self.library.quantities[opening.sensors.get(n, n)] for n in task.usable]
        self.features: dict[Expression, Quantity] = {}
        for quantity in quantities:
            self.features[Name(quantity.name, quantity.type == "boolean")] = quantity
        for quantity in quantities:
            if quantity.type == "number" and quantity.low < 0 < quantity.high:
                self.features[apply("abs", Name(quantity.name))] = quantity
        self.features[Name(STATE_TIME.name)] = STATE_TIME

        locked = {*self.library.locked}
        main = self.library.main
        self.locked_states = frozenset(s.name for s in main.states if s.name in locked)
        self.fixed = {id(number) for number in self._fixed_numbers(opening.own_machines)}
        self.may_restructure = MAIN not in locked
        self._locked_callees = {*self._with_locks(opening.own_machines)}
        self._locks = self._locked_parts(main)
        self._forbiddable = self.simulation.layout.plan.allowed

    def may_be_forbidden(self, state: State) -> bool:
        return any(call.name in self._forbiddable for call in state.calls)

    def keeps_locks(self, candidate: Candidate) -> bool:
        """Whether all that is locked is as it was, with nothing new tried ahead of it."""
        return not self._locks or self._locked_parts(candidate.main) == self._locks

    def _with_locks(self, own_machines: set[str]) -> Iterator[str]:
        """The actions and machines of the start that are locked, or hold or run what is."""
        library = self.library
        held = {*library.locked}
        held |= {
            n for n, a in library.actions.items() if any(map(_has_lock, action_expressions(a)))
        }
        for name in own_machines - {MAIN}:
            machine = library.machines[name]
            if any(map(_has_lock, guards(machine) + call_arguments(machine))) or any(
                lock_name(machine, state) in held for state in machine.states
            ):
                held.add(name)
        callees = {call.name for state in library.main.states for call in state.calls}
        return (name for name in callees if held.intersection((name, *library.reached(name))))

    def _locked_parts(self, machine: Machine) -> list[object]:
        parts: list[object] = [s for s in machine.states if s.name in self.locked_states]
        parts += [n for value in call_arguments(machine) for n in walk(value) if _is_locked(n)]
        calls = {state.name: [call.name for call in state.calls] for state in machine.states}
        parts += [item for item in calls.items() if self._locked_callees.intersection(item[1])]
        for owner, block in (("", machine.transitions), *((s[0], s[2]) for s in machine.states)):
            ahead: list[object] = []
            for item in _flattened(block):
                if isinstance(item, Branch) and _has_lock(item.guard):
                    led_to = [calls[n] for n in _flattened(item.then) if isinstance(n, str)]
                    parts.append((owner, list(ahead), _shape(item.guard), led_to))
                    parts += [item] if _is_locked(item.guard) else []
                ahead.append(item if isinstance(item, str) else _shape(item.guard))
        return parts

    def _fixed_numbers(self, tunable_machines: set[str]) -> Iterator[Expression]:
        locked = self.library.locked
        for machine in self.library.machines.values():
            states = machine.states
            if machine.name in tunable_machines and machine.name not in locked:
                states = tuple(s for s in states if lock_name(machine, s) in locked)
                blocks = [machine.transitions, *(state.transitions for state in machine.states)]
                held = tuple(
                    item
                    for block in blocks
                    for item in _flattened(block)
                    if isinstance(item, Branch) and _is_locked(item.guard)
                )
                machine = machine._replace(states=states, transitions=held)
            for expression in guards(machine) + call_arguments(machine):
                yield from walk(expression)
        for callee in map(self.library.callee, (*self.library.actions, *self.library.machines)):
            yield from (default for _, default in callee.arguments)


def hidden_arguments(call: Call) -> dict[str, Expression]:
    """The arguments that stand for numbers inside an action, and will be written back there."""
    return {name: value for name, value in call.arguments if name.startswith((TUNED, LINEAR))}


def _with_numbers(new: Mapping[int, Number], expression: Expression) -> Expression:
    """An expression with none of these numbers stays the same object, whose form is cached."""
    if type(expression) is not Apply:
        return new.get(id(expression), expression)
    operands = tuple([_with_numbers(new, operand) for operand in expression.operands])
    return (
        expression
        if all(map(is_, operands, expression.operands))
        else Apply(expression.op, operands)
    )


def _flattened(block: Block) -> Iterator[Branch | str]:
    for item in block:
        yield item
        if isinstance(item, Branch):
            yield from _flattened(item.then)


def _is_locked(expression: Expression) -> bool:
    return isinstance(expression, Apply) and expression.op == "locked"


def _has_lock(guard: Expression) -> bool:
    return any(map(_is_locked, walk(guard)))


def _shape(guard: Expression) -> Expression:
    return rewrite(guard, lambda node: Number(0.0) if isinstance(node, Number) else node)
