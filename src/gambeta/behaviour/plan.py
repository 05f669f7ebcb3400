"""A behaviour lowered to assignments: the part of a tick that the runtime and all exports share.

One tick is:

1. Store the sensors, `ELAPSED` and the mask, and run `Plan.sensing`.
2. Run the main machine, afresh on an episode's first tick.

To run a machine:

1. Afresh, it is in its start state, with `state_time` 0 and `action_done` false. Otherwise
   `action_done` is whether every `Plan.done` flag of the state's calls holds.
2. Unless one of the state's `Plan.busy` flags holds, try the transitions, skipping any to a state
   with a call whose `Plan.allowed` flag is false. A change of state zeroes `state_time`.
3. Set `finished` to whether the state is final, and make each call in turn: store its arguments,
   then run the nested machine, or set `ENTERED` and run the action's `Plan.performing`. The state
   is entered, and a nested machine runs afresh, if this one ran afresh or changed state.
4. For an action that is not allowed, run instead the first allowed of its `Plan.stand_ins`, with
   default arguments.
"""

import math
from collections.abc import Callable

from gambeta.behaviour.model import (
    ACTION_DONE,
    ACTION_TIME,
    STATE_TIME,
    Action,
    Behaviour,
    Machine,
    State,
    rewrite_action,
    rewrite_machine,
)
from gambeta.behaviour.size import can_stand_in
from gambeta.errors import GambetaError
from gambeta.language.lower import ELAPSED, STARTED, Assign, Lowering, Program
from gambeta.language.tree import (
    FALSE,
    TRUE,
    Expression,
    Label,
    Name,
    Number,
    apply,
    names,
    rename,
)
from gambeta.quantity import Quantity

ENTERED = Name("@entered", boolean=True)
MAX_MASK = 10_000


def local(owner: str, name: str, boolean: bool = False) -> Name:
    """A variable that belongs to one action or machine, such as an argument or a clock."""
    return Name(f"{owner}:{name}", boolean)


def control(name: str) -> Name:
    """The variable that holds a control."""
    return Name(f"@control.{name}")


def mask(index: int) -> Name:
    """The variable that is true while the mask allows choice `index`."""
    return Name(f"@mask.{index}", boolean=True)


class Plan:
    """A behaviour's assignments. All variables are zero when an episode starts.

    Attributes:
        sensing: Derived sensors, memory, clocks and flags; it ends with the controls at rest.
        performing: Each action's assignments, which set and clip its controls.
        machines: The machines, with guards and arguments lowered to read the plan's variables.
        allowed: For each action that is ever forbidden, the flag that allows it.
        done: For each machine, and each action that can outlast a tick, the flag that it is done.
        mask_size: One entry per value of the first control if that is a choice made by constant
            actions, and otherwise one per action.

    `masks` says whether a mask may be given; a behaviour of a masking world always takes one.
    """

    def __init__(self, behaviour: Behaviour, masks: bool = False) -> None:
        self.behaviour = behaviour
        self._lowering = Lowering()
        self.sensing: Program = self._lowering.program
        self.performing: dict[str, Program] = {}
        self.allowed: dict[str, Name] = {}
        self.done: dict[str, Name] = {}
        self._busy: dict[str, Name] = {}
        self.mask_size, choices = _mask_entries(behaviour)

        for name, (quantity, value) in behaviour.derived.items():
            target = Name(name, quantity.type == "boolean")
            self._lowering.assign(target, value, f"the sensor '{name}'")
        self.machines = {
            name: rewrite_machine(machine, self.lowerer(machine))
            for name, machine in behaviour.machines.items()
        }
        for name in behaviour.machines:
            self._tick(local(name, STATE_TIME.name))
            self.done[name] = local(name, "@finished", boolean=True)
        for action in behaviour.actions.values():
            masking = masks or behaviour.masked
            self._add(action, mask(choices[action.name]) if masking else None)
        self.sensing += [Assign(control(c.name), Number(c.rest)) for c in behaviour.controls]
        self.sensing.append(Assign(STARTED, TRUE))

    def lowerer(self, owner: Action | Machine) -> Callable[[Expression], Expression]:
        """What lowers an expression written inside `owner`."""
        own = {STATE_TIME.name, ACTION_DONE.name, ACTION_TIME.name, *dict(owner.arguments)}
        return lambda expression: self._lowering.lower(
            rename(expression, lambda n: local(owner.name, n).name if n in own else n),
            origin_of(owner),
        )

    def busy(self, state: State) -> list[Name]:
        """The flags of the uninterruptible actions that a state can be running."""
        if not self._busy:
            return []
        reached = self.behaviour.reached(*(call.name for call in state.calls))
        return [self._busy[name] for name in reached if name in self._busy]

    def stand_ins(self, group: str) -> list[Action]:
        """The actions to try, in order, in place of one of this group that is not allowed."""
        found = []
        for action in self.behaviour.actions.values():
            if action.group == group and can_stand_in(action):
                found.append(action)
                if action.name not in self.allowed:
                    break
        return found

    def _tick(self, clock: Name) -> None:
        self.sensing.append(Assign(clock, apply("later", clock, ELAPSED)))

    def _add(self, written: Action, allowed: Expression | None) -> None:
        name, origin = written.name, origin_of(written)
        action = rewrite_action(written, self.lowerer(written))
        clock = local(name, ACTION_TIME.name)
        program: Program = []
        ending: Expression | None = (
            None if action.lasts is None else apply(">=", clock, action.lasts)
        )
        if action.until is not None:
            ending = action.until if ending is None else apply("or", ending, action.until)
        going = local(name, "@going", boolean=True)
        if ending is not None or _reads(action, clock):
            ran = local(name, "@ran", boolean=True)
            self._tick(clock)
            if ending is None:
                self.sensing.append(Assign(going, ran))
            else:
                done = self.done[name] = local(name, "@done", boolean=True)
                self.sensing.append(Assign(done, apply("and", ran, ending), origin))
                self.sensing.append(Assign(going, apply("and", ran, apply("not", done))))
            self.sensing.append(Assign(ran, FALSE))
            carries_on = apply("and", going, apply("not", ENTERED))
            program += [
                Assign(clock, apply("if", carries_on, clock, Number(0.0))),
                Assign(ran, TRUE),
            ]
        if not action.interruptible:
            self._busy[name] = going
        if action.when is not None:
            when = action.when if action.interruptible else apply("or", going, action.when)
            allowed = when if allowed is None else apply("and", allowed, when)
        if isinstance(allowed, Name):
            self.allowed[name] = allowed
        elif allowed is not None:
            self.allowed[name] = local(name, "@allowed", boolean=True)
            self.sensing.append(Assign(self.allowed[name], allowed, origin))
        controls = {quantity.name: quantity for quantity in self.behaviour.controls}
        program += [
            Assign(control(n), fitted_to(v, controls[n]), origin) for n, v in action.controls
        ]
        self.performing[name] = program


def origin_of(owner: Action | Machine) -> str:
    """How messages name an action or a machine's expressions."""
    if isinstance(owner, Action):
        return f"the action '{owner.name}'"
    return f"a guard or argument in the machine '{owner.name}'"


def _reads(action: Action, variable: Name) -> bool:
    return any(variable.name in names(value) for _, value in action.controls)


def fitted_to(value: Expression, quantity: Quantity) -> Expression:
    """`value` made valid for a control: whole if it must be, and within bounds."""
    low, high = quantity.bounds
    if isinstance(value, Label):
        return value
    if isinstance(value, Number):
        whole = value.value if quantity.type == "number" else float(math.floor(value.value + 0.5))
        return Number(min(max(whole, low), high))
    if quantity.type != "number":
        value = apply("floor", apply("+", value, Number(0.5)))
    if math.isfinite(low) and math.isfinite(high):
        return apply("clip", value, Number(low), Number(high))
    if math.isfinite(low):
        return apply("max", value, Number(low))
    return apply("min", value, Number(high)) if math.isfinite(high) else value


def _mask_entries(behaviour: Behaviour) -> tuple[int, dict[str, int]]:
    choice = behaviour.controls[0]
    low, high = choice.bounds
    if len(behaviour.controls) == 1 and choice.type != "number" and high - low < MAX_MASK:
        entries = {}
        for name, action in behaviour.actions.items():
            value = action.controls[0][1] if action.controls else Number(choice.rest)
            fitted = fitted_to(Lowering().lower(value, ""), choice)
            if isinstance(fitted, Label):
                entries[name] = int(fitted.position - low)
            elif isinstance(fitted, Number):
                entries[name] = int(fitted.value - low)
        if len(entries) == len(behaviour.actions):
            return int(high - low) + 1, entries
    if behaviour.masked:
        raise GambetaError(
            f"the world masks '{choice.name}', so each action must set it to a constant."
        )
    return len(behaviour.actions), {name: index for index, name in enumerate(behaviour.actions)}
