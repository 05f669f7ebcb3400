"""Laying a behaviour out as the flat arrays that `kernel` runs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gambeta.behaviour import kernel
from gambeta.behaviour.model import (
    ACTION_DONE,
    STATE_TIME,
    Behaviour,
    Block,
    Call,
    Machine,
    State,
    call_arguments,
    guards,
)
from gambeta.behaviour.plan import ENTERED, Plan, local, origin_of
from gambeta.language.linear import Coefficient, Linear, linear_test, linear_value
from gambeta.language.lower import Assign, Program
from gambeta.language.native import Slots
from gambeta.language.tree import Apply, Expression, Label, Name, Number

_RESULT = Name("@result")
_HOLDS_IF = {"<": "TFF", "<=": "TTF", ">": "FFT", ">=": "FTT", "==": "FTF", "!=": "TFT"}


class Assembly(NamedTuple):
    """Machines as arrays. `coefficients` tells which literal each of `numbers` came from."""

    code: np.ndarray
    numbers: np.ndarray
    coefficients: list[Coefficient]


def constant_name(index: int) -> Name:
    """The variable that stands for a number which a learner may change without recompiling."""
    return Name(f"@constant.{index}")


def probe(machine: str, index: int) -> Name:
    """The variable that shows whether a machine's guard holds, counted as `model.guards` does."""
    return local(machine, f"@holds.{index}", boolean=True)


def taken(machine: str, index: int) -> Name:
    """As `probe`, but true from the first tick on which the machine followed that guard."""
    return local(machine, f"@taken.{index}", boolean=True)


def atoms(guard: Expression) -> Iterable[Expression]:
    """The tests that `and`, `or` and `not` join in a guard."""
    if isinstance(guard, Apply) and guard.op in ("and", "or", "not"):
        for operand in guard.operands:
            yield from atoms(operand)
    else:
        yield guard


class Layout:
    """The slots and programs of a behaviour, shared by every variant of its machines.

    A variant may test weighted sums of any sensors, their absolute values, and whatever else the
    behaviour's own machines compute.
    """

    def __init__(
        self, behaviour: Behaviour, *, constants: int = 0, probes: bool = False, masks: bool = False
    ) -> None:
        self.behaviour = behaviour
        self.plan = Plan(behaviour, masks)
        self.probes = probes
        self.programs: list[Program] = [self.plan.sensing]
        self.slots = Slots()
        self._flags: dict[tuple[str, ...], list[list[int]]] = {}
        self._reserve("@one", _RESULT.name, ENTERED.name)
        self.first_constant = self._reserve(*(constant_name(n).name for n in range(constants)))
        own = ("@state", STATE_TIME.name, ACTION_DONE.name, "@finished", "@turn")
        self.machine_slots = {
            name: self._reserve(*(local(name, part).name for part in own))
            for name in behaviour.machines
        }
        self.performing = {name: self._add(p) for name, p in self.plan.performing.items()}
        self.stand_ins = {
            group: self._stand_ins(group)
            for group in dict.fromkeys(behaviour.actions[name].group for name in self.plan.allowed)
        }
        self.operands = {name: self._operands(m) for name, m in behaviour.machines.items()}
        self.parameters = {
            callee.name: [
                (n, v, self.slots[local(callee.name, n).name]) for n, v in callee.arguments
            ]
            for callee in map(behaviour.callee, (*behaviour.actions, *behaviour.machines))
        }
        self._reserve(*(f.name for f in (*self.plan.allowed.values(), *self.plan.done.values())))
        self._reserve(*(step.target.name for step in self.plan.sensing))
        if probes:
            for name, machine in behaviour.machines.items():
                for index in range(len(guards(machine))):
                    self._reserve(probe(name, index).name, taken(name, index).name)
        # The main machine has no caller to give it its arguments.
        defaults = [Assign(local(behaviour.main.name, n), v) for n, v in behaviour.main.arguments]
        self.programs[kernel.SENSING] = defaults + self.plan.sensing

    def assemble(
        self, machines: Sequence[Machine] | None = None, constants: Sequence[Number] = ()
    ) -> Assembly:
        """The arrays for the behaviour's machines, or for variants of them in the same order."""
        machines = list(self.behaviour.machines.values()) if machines is None else machines
        writer = _Writer(self, len(machines), constants)
        for index, machine in enumerate(machines):
            writer.code[kernel.FIRST_MACHINE + index] = writer.machine(machine)
        numbers = np.array([coefficient.value for coefficient in writer.coefficients] or [0.0])
        return Assembly(np.array(writer.code, np.int64), numbers, writer.coefficients)

    def flags(self, state: State) -> list[list[int]]:
        """The lists of a state's allowed, done and busy flags, each empty or led by its count."""
        names = tuple([call.name for call in state.calls])
        if names not in self._flags:
            plan = self.plan
            lists = [[table[n] for n in names if n in table] for table in (plan.allowed, plan.done)]
            self._flags[names] = [
                [len(flags), *(self.slots[flag.name] for flag in flags)] if flags else []
                for flags in (*lists, plan.busy(state))
            ]
        return self._flags[names]

    def _reserve(self, *names: str) -> int:
        first = len(self.slots)
        for name in names:
            self.slots.setdefault(name, len(self.slots))
        return first

    def _add(self, program: Program) -> int:
        self.programs.append(program)
        return len(self.programs) - 1

    def _stand_ins(self, group: str) -> list[int]:
        """Pairs of a flag that allows an action and a program that runs it as it stands."""
        pairs = []
        for action in self.plan.stand_ins(group):
            flag = self.plan.allowed.get(action.name)
            program = self.performing[action.name]
            if action.arguments:
                defaults = [Assign(local(action.name, n), value) for n, value in action.arguments]
                program = self._add(defaults + self.programs[program])
            pairs += [self.slots[flag.name] if flag else kernel.ONE, program]
        return pairs

    def _operands(self, machine: Machine) -> dict[Expression, int]:
        lower = self.plan.lowerer(machine)
        readable = [Name(n, q.type == "boolean") for n, q in self.behaviour.quantities.items()]
        readable += [Name(STATE_TIME.name), Name(ACTION_DONE.name, boolean=True)]
        forms = [linear_test(atom) for guard in guards(machine) for atom in atoms(guard)]
        forms += map(linear_value, call_arguments(machine))
        operands: dict[Expression, int] = {}
        for feature in (*readable, *(feature for form in forms for feature in form.features)):
            if feature in operands:
                continue
            lowered = lower(feature)
            if isinstance(lowered, Name):
                operands[feature] = self.slots[lowered.name] << 2
                operands[Apply("abs", (feature,))] = operands[feature] | kernel.ABSOLUTE
            else:
                program = self._add([Assign(_RESULT, lowered, origin_of(machine))])
                operands[feature] = program << 2 | kernel.COMPUTED
        return operands


class _Writer:
    """Appends each record after those that it refers to, so no position needs patching."""

    def __init__(self, layout: Layout, machines: int, constants: Sequence[Number]) -> None:
        self._layout = layout
        self._plan = layout.plan
        self._operands: dict[Expression, int] = {}
        self._states: dict[str, int] = {}
        self._taken: list[int] = []
        self._stand_ins: dict[str, int] = {}
        self.code = [machines, len(constants), layout.first_constant, *[0] * machines]
        self.coefficients = [Coefficient(number.value, number) for number in constants]

    def machine(self, machine: Machine) -> int:
        self._operands = self._layout.operands[machine.name]
        self._states = {state.name: index for index, state in enumerate(machine.states)}
        probes = stay = self._put(kernel.STAY)
        self._taken = self._taken_slots(machine) if self._layout.probes else []
        last = self._block((machine.otherwise,), stay) if machine.otherwise else stay
        states = [self._state(state, last) for state in reversed(machine.states)][::-1]
        has_own = any(state.transitions for state in machine.states)
        common = self._block(machine.transitions, self._put(kernel.TRY_OWN) if has_own else last)
        if self._layout.probes:
            for index, guard in enumerate(guards(machine)):
                slot = self._layout.slots[probe(machine.name, index).name]
                marks = [self._put(kernel.MARK, slot, truth, probes) for truth in (1, 0)]
                probes = self._guard(guard, *marks)
        return self._put(
            self._layout.machine_slots[machine.name],
            self._states[machine.start],
            common,
            0 if probes == stay else probes,
            len(states),
            *states,
        )

    def _taken_slots(self, machine: Machine) -> list[int]:
        count = len(guards(machine))
        return [self._layout.slots[taken(machine.name, index).name] for index in range(count)]

    def _put(self, *words: int) -> int:
        position = len(self.code)
        self.code += words
        return position

    def _state(self, state: State, otherwise: int) -> int:
        return self._put(
            self._block(state.transitions, otherwise),
            state.final,
            *[self._put(*flags) if flags else 0 for flags in self._layout.flags(state)],
            len(state.calls),
            *[self._call(call) for call in state.calls],
        )

    def _call(self, call: Call) -> int:
        layout = self._layout
        arguments: list[int] = []
        given = dict(call.arguments)
        for name, default, slot in layout.parameters[call.name]:
            arguments += (slot, self._put(*self._sum(linear_value(given.get(name, default)))))
        allowed, stand_ins = kernel.ONE, 0
        if flag := self._plan.allowed.get(call.name):
            group = layout.behaviour.actions[call.name].group
            if group not in self._stand_ins:
                pairs = layout.stand_ins[group]
                self._stand_ins[group] = self._put(len(pairs) // 2, *pairs)
            allowed, stand_ins = layout.slots[flag.name], self._stand_ins[group]
        program = layout.performing.get(call.name, 0)
        callee = layout.machine_slots.get(call.name, -1)
        return self._put(program, callee, allowed, stand_ins, len(arguments) // 2, *arguments)

    def _block(self, block: Block, onward: int) -> int:
        for item in reversed(block):
            if isinstance(item, str):
                onward = self._put(kernel.GO, self._states[item], onward)
            else:
                then = self._block(item.then, onward)
                if self._taken:
                    # Guards are met here in exactly the reverse of the order that counts them.
                    then = self._put(kernel.MARK, self._taken.pop(), 1, then)
                onward = self._guard(item.guard, then, onward)
        return onward

    def _guard(self, guard: Expression, holds: int, fails: int) -> int:
        if isinstance(guard, Apply):
            op, operands = guard
            if op == "not":
                return self._guard(operands[0], fails, holds)
            if op == "and":
                return self._guard(operands[0], self._guard(operands[1], holds, fails), fails)
            if op == "or":
                return self._guard(operands[0], holds, self._guard(operands[1], holds, fails))
            # A variant may test an enum for any label, though no program was made for that test.
            if isinstance(label := operands[-1], Label) and guard not in self._operands:
                guard = Apply(op, (operands[0], Number(float(label.position))))
        form = linear_test(guard)
        onward = [holds if outcome == "T" else fails for outcome in _HOLDS_IF[form.op]]
        return self._put(kernel.TEST, *onward, *self._sum(form))

    def _sum(self, form: Linear) -> list[int]:
        words = [len(form.features), len(self.coefficients)]
        self.coefficients += (*form.weights, form.constant)
        return words + [self._operands[feature] for feature in form.features]
