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
from gambeta.learning.search.opening import Opening, opened
from gambeta.quantity import Quantity
from gambeta.task.model import Role, Task
from gambeta.task.pool import LINEAR, TUNED, groups_of, with_only
from gambeta.task.simulation import Simulation


@dataclass(frozen=True, eq=False)
class Candidate:
    """One variant. A `Number` that stands in two places is one number, and is tuned as one.

    In a team it is a variant of all the roles, and `space` says which of them changes next.
    """

    space: "Space"
    machines: tuple[Machine, ...]
    constants: tuple[Number, ...] = ()

    @property
    def main(self) -> Machine:
        """The machine that may change."""
        return self.machines[self.space.index]

    @cached_property
    def assembly(self) -> Assembly:
        return self.space.simulation.layout.assemble(self.machines, self.constants)

    @cached_property
    def size(self) -> Size:
        machines = {machine.name: machine for machine in self.machines}
        return size_of(replace(self.space.library, machines=machines), self.main.name)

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
        roles = self.roles()
        extra = sum(len(linear_test(g).features) - 1 for one in roles for g in guards(one.main))
        return sum(one.conditions for one in roles) + 0.7 * extra + 0.1 * len(self.assembly.numbers)

    def in_space(self, space: "Space") -> "Candidate":
        """This candidate, with the role of that space as the one to change."""
        return self if space is self.space else Candidate(space, self.machines, self.constants)

    def roles(self) -> list["Candidate"]:
        """This candidate, once with each role as the one to change."""
        return [self.in_space(space) for space in self.space.team]

    def next_role(self) -> "Candidate":
        team = self.space.team
        return self.in_space(team[(team.index(self.space) + 1) % len(team)])

    def with_main(self, main: Machine, prune: bool = True) -> "Candidate":
        """This candidate with another machine in place of `main`."""
        space = self.space
        if prune:
            skippable = {state.name for state in main.states if space.may_be_forbidden(state)}
            main = pruned(main, skippable, space.locked_states)
        machines = list(self.machines)
        machines[space.index] = main._replace(name=self.main.name)
        return Candidate(space, tuple(machines), self.constants)

    def with_numbers(self, new: Mapping[int, Number]) -> "Candidate":
        """This candidate with numbers replaced, each found by its `id`."""
        changed = partial(_with_numbers, new)
        machines = tuple(rewrite_machine(machine, changed) for machine in self.machines)
        return Candidate(self.space, machines, tuple(new.get(id(n), n) for n in self.constants))


def space_of(task: Task, start: Behaviour | None = None) -> "Space":
    """A task's pool, with any behaviour to start from, compiled once for all candidates."""
    opening = opened(task, start)
    simulation = Simulation(task, opening.library, constants=len(opening.constants))
    spaces = [Space(task, opening, simulation, role) for role in task.learning_roles]
    team = [space for space in spaces if space.may_restructure] or spaces[:1]
    for space in spaces:
        space.team = team
    return team[0]


class Space:
    """What one role's machine may become.

    Attributes:
        library: Every sensor, action and machine that a candidate may use.
        index: Where this role's machine is among the library's.
        groups: What a new state may call: one name from each.
        features: What a new condition may test, with the quantity behind each.
        start: The behaviour to start from, as a candidate.
        team: The spaces of all the roles that may change.
    """

    def __init__(self, task: Task, opening: Opening, simulation: Simulation, role: Role) -> None:
        self.task, self.simulation, self.role = task, simulation, role
        self.given, self.library = opening.given, opening.library
        self.team = [self]
        main = self.library.machines[role.name if self.library.roles else MAIN]
        self.index = list(self.library.machines).index(main.name)
        self.seats = [seat for seat in simulation.learners if seat.role.name == role.name]
        self.groups = [
            [opening.renamed.get(name, name) for name in names]
            for names in groups_of(with_only(task.pool, role.actions)).values()
        ]
        self.blank = Candidate(self, tuple(self.library.machines.values()), opening.constants)
        self.start = self.blank if opening.given else None
        self.conditions_only_in_guards = not any(
            map(conditions_in, opening.expressions_beside_guards)
        )

        quantities = [self.library.quantities[opening.sensors.get(n, n)] for n in role.sensors]
        self.features: dict[Expression, Quantity] = {}
        for quantity in quantities:
            self.features[Name(quantity.name, quantity.type == "boolean")] = quantity
        for quantity in quantities:
            if quantity.type == "number" and quantity.low < 0 < quantity.high:
                self.features[apply("abs", Name(quantity.name))] = quantity
        self.features[Name(STATE_TIME.name)] = STATE_TIME

        locked = {*self.library.locked}
        self.locked_states = frozenset(s.name for s in main.states if lock_name(main, s) in locked)
        tunable = opening.own_machines - ({*self.library.roles} - {main.name})
        self.fixed = {id(number) for number in self._fixed_numbers(tunable)}
        self.may_restructure = main.name not in locked
        self._locked_callees = {*self._with_locks(main, opening.own_machines)}
        self._locks = self._locked_parts(main)
        self._forbiddable = self.simulation.layout.plan.allowed

    def may_be_forbidden(self, state: State) -> bool:
        return any(call.name in self._forbiddable for call in state.calls)

    def keeps_locks(self, candidate: Candidate) -> bool:
        """Whether all that is locked is as it was, with nothing new tried ahead of it."""
        return not self._locks or self._locked_parts(candidate.main) == self._locks

    def _with_locks(self, main: Machine, own_machines: set[str]) -> Iterator[str]:
        """The actions and machines of the start that are locked, or hold or run what is."""
        library = self.library
        held = {*library.locked}
        for name, action in library.actions.items():
            if any(map(_has_lock, action_expressions(action))):
                held.add(name)
        for name in own_machines - {MAIN, *library.roles}:
            machine = library.machines[name]
            if any(map(_has_lock, guards(machine) + call_arguments(machine))) or any(
                lock_name(machine, state) in held for state in machine.states
            ):
                held.add(name)
        callees = {call.name for state in main.states for call in state.calls}
        return (name for name in callees if held.intersection(library.reached(name)))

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
