"""What a behaviour is. Text, pictures, the runtime and every export derive from this."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from gambeta.language.tree import Expression
from gambeta.quantity import Quantity

MAIN = "main"
STATE_TIME = Quantity("state_time", "s", low=0.0, about="time spent in the current state")
ACTION_DONE = Quantity("action_done", type="boolean", about="whether the state's action is done")
ACTION_TIME = Quantity("action_time", "s", low=0.0, about="time since the action began")

Arguments = tuple[tuple[str, Expression], ...]
Change = Callable[[Expression], Expression]


class Branch(NamedTuple):
    """If `guard` holds, `then` is tried. If that reaches no state, trying goes on after it."""

    guard: Expression
    then: "Block"


Block = tuple[Branch | str, ...]
"""Transitions, tried in order. A name goes to that state, unless its action is not allowed."""


class Call(NamedTuple):
    """Running an action or a nested machine. Arguments left out take their defaults."""

    name: str
    arguments: Arguments = ()


class State(NamedTuple):
    """A state runs one call per control group. A `final` one reports `action_done` upwards."""

    name: str
    calls: tuple[Call, ...]
    transitions: Block = ()
    final: bool = False


class Machine(NamedTuple):
    """Each tick tries `transitions`, then the current state's own, then `otherwise`."""

    name: str
    states: tuple[State, ...]
    start: str
    transitions: Block = ()
    otherwise: str | None = None
    arguments: Arguments = ()
    group: str = ""


class Action(NamedTuple):
    """Values for some controls.

    Attributes:
        when: The action is allowed only while this holds.
        lasts, until: It is done after that long or once that holds; with neither, after a tick.
        external: The name of the host's own skill, which exports call. `controls` stand in for it.
    """

    name: str
    controls: Arguments
    arguments: Arguments = ()
    when: Expression | None = None
    lasts: Expression | None = None
    until: Expression | None = None
    interruptible: bool = True
    external: str = ""
    group: str = ""


class Derived(NamedTuple):
    """A sensor computed from others."""

    quantity: Quantity
    value: Expression


@dataclass(frozen=True)
class Behaviour:
    """A self-contained state machine.

    Attributes:
        sensors: The inputs, in the world's order. Some may be unread.
        derived: Each after those that it reads.
        machines: `MAIN` first, and each before those that it calls.
        tick: Seconds per tick, or None if time is counted in ticks.
        masked: Whether the world forbids values of the first control from tick to tick.
        mask_at: Where that mask is, if it comes inside a Gymnasium observation.
        locked: The states, actions, machines and derived sensors that learning must not touch.
        score: What the behaviour scored when it was saved, and on which task.
        roles: In a team, the machines that the main one hands over to. See `roles`.
    """

    name: str
    sensors: tuple[Quantity, ...]
    controls: tuple[Quantity, ...]
    actions: Mapping[str, Action]
    machines: Mapping[str, Machine]
    derived: Mapping[str, Derived] = field(default_factory=dict)
    tick: float | None = None
    masked: bool = False
    mask_at: tuple[str | int, ...] | None = None
    locked: tuple[str, ...] = ()
    score: Mapping[str, Any] = field(default_factory=dict)
    roles: tuple[str, ...] = ()

    @property
    def main(self) -> Machine:
        """The machine that runs first."""
        return self.machines[MAIN]

    @property
    def quantities(self) -> dict[str, Quantity]:
        """The input and derived sensors, by name."""
        inputs = {sensor.name: sensor for sensor in self.sensors}
        return inputs | {name: derived.quantity for name, derived in self.derived.items()}

    def callee(self, name: str) -> Action | Machine:
        """What a call of this name runs."""
        return self.actions[name] if name in self.actions else self.machines[name]

    def arguments_of(self, call: Call) -> Arguments:
        """All of a call's arguments, defaults included."""
        given = dict(call.arguments)
        return tuple((n, given.get(n, default)) for n, default in self.callee(call.name).arguments)

    def reached(self, *names: str) -> list[str]:
        """These actions and machines, and all that they can run."""
        found = dict.fromkeys(names)
        machines = [name for name in found if name in self.machines]
        for name in machines:
            for called, _ in (call for s in self.machines[name].states for call in s.calls):
                if called not in found and called in self.machines:
                    machines.append(called)
                found[called] = None
        return list(found)

    def rewritten(self, change: Change) -> "Behaviour":
        """The behaviour with `change` applied to each of its expressions."""
        return replace(
            self,
            derived={n: Derived(d.quantity, change(d.value)) for n, d in self.derived.items()},
            actions={n: rewrite_action(action, change) for n, action in self.actions.items()},
            machines={n: rewrite_machine(machine, change) for n, machine in self.machines.items()},
        )


def branches(block: Block) -> Iterator[Branch]:
    """Every branch, in the order written."""
    for item in block:
        if isinstance(item, Branch):
            yield item
            yield from branches(item.then)


def targets(block: Block) -> Iterator[str]:
    """Every state that a block can go to, in the order written."""
    for item in block:
        if isinstance(item, Branch):
            yield from targets(item.then)
        else:
            yield item


def blocks(machine: Machine) -> list[Block]:
    """The common transitions, then each state's own."""
    return [machine.transitions, *(state.transitions for state in machine.states)]


def guards(machine: Machine) -> list[Expression]:
    """Every guard of a machine, in the order written."""
    return [branch.guard for block in blocks(machine) for branch in branches(block)]


def call_arguments(machine: Machine) -> list[Expression]:
    """Every value that a machine's states pass to their calls."""
    return [value for s in machine.states for call in s.calls for _, value in call.arguments]


def action_expressions(action: Action) -> list[Expression]:
    """Everything that an action computes."""
    values = [value for _, value in (*action.controls, *action.arguments)]
    return values + [e for e in (action.when, action.lasts, action.until) if e is not None]


def rewrite_block(block: Block, change: Change) -> Block:
    """The block with `change` applied to each guard."""
    return tuple(
        item
        if isinstance(item, str)
        else Branch(change(item.guard), rewrite_block(item.then, change))
        for item in block
    )


def rewrite_state(state: State, change: Change) -> State:
    """The state with `change` applied to each guard and argument."""
    calls = tuple(Call(call.name, _rewrite(call.arguments, change)) for call in state.calls)
    return State(state.name, calls, rewrite_block(state.transitions, change), state.final)


def rewrite_machine(machine: Machine, change: Change) -> Machine:
    """The machine with `change` applied to each guard and argument."""
    return machine._replace(
        transitions=rewrite_block(machine.transitions, change),
        states=tuple(rewrite_state(state, change) for state in machine.states),
    )


def rewrite_action(action: Action, change: Change) -> Action:
    """The action with `change` applied to its controls and conditions."""
    when, lasts, until = (
        None if e is None else change(e) for e in (action.when, action.lasts, action.until)
    )
    controls = _rewrite(action.controls, change)
    return action._replace(controls=controls, when=when, lasts=lasts, until=until)


def retarget(machine: Machine, new_names: Mapping[str, str]) -> Machine:
    """The machine with every transition to a key of `new_names` going to its value."""

    def redirected(block: Block) -> Block:
        return tuple(
            new_names.get(item, item)
            if isinstance(item, str)
            else Branch(item.guard, redirected(item.then))
            for item in block
        )

    return machine._replace(
        states=tuple(s._replace(transitions=redirected(s.transitions)) for s in machine.states),
        start=new_names.get(machine.start, machine.start),
        transitions=redirected(machine.transitions),
        otherwise=machine.otherwise and new_names.get(machine.otherwise, machine.otherwise),
    )


def _rewrite(pairs: Arguments, change: Change) -> Arguments:
    return tuple((name, change(value)) for name, value in pairs)
