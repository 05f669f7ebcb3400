"""Reading a behaviour file. It is data: nothing in it is run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import Field

from gambeta.behaviour.model import (
    ACTION_DONE,
    MAIN,
    STATE_TIME,
    Arguments,
    Behaviour,
    Machine,
    State,
)
from gambeta.behaviour.parts import (
    Source,
    check_count,
    check_label,
    in_order,
    read_action,
    read_arguments,
    read_derived,
    read_quantities,
)
from gambeta.behaviour.plan import MAX_MASK
from gambeta.behaviour.roles import ROLE, as_team, role_sensor
from gambeta.behaviour.size import callees_run
from gambeta.behaviour.transitions import parse_block, parse_call
from gambeta.errors import GambetaError, located, unknown
from gambeta.files import FORMAT, Settings, parse_toml, validated
from gambeta.language.check import Scope
from gambeta.quantity import Quantity

MAX_MACHINES = 100


class StateTable(Settings):
    """A state. `do` is one call or a list of them, and is the state's own name if left out."""

    do: Any = None
    transitions: str = ""
    final: bool = False


class MachineTable(Settings):
    """A machine. A bare call is short for a state with only a `do`."""

    start: str | None = None
    transitions: str = ""
    otherwise: str | None = None
    states: dict[str, Any] = Field(min_length=1)
    arguments: dict[str, Source] = {}
    group: str = ""


class BehaviourFile(Settings):
    """The whole file."""

    format: int = FORMAT
    name: str | None = None
    tick: float | None = Field(None, gt=0)
    masked: bool = False
    mask_at: tuple[str | int, ...] | None = None
    locked: tuple[str, ...] = ()
    score: dict[str, Source] = {}
    machine: MachineTable | None = None
    roles: dict[str, MachineTable] = Field({}, max_length=MAX_MACHINES)
    machines: dict[str, MachineTable] = Field({}, max_length=MAX_MACHINES)
    actions: dict[str, Any] = {}
    sensors: dict[str, Any] = {}
    controls: dict[str, Any] = Field(min_length=1)


def read_behaviour(text: str, name: str = "behaviour") -> Behaviour:
    """The checked behaviour in a file's text. `name` serves if the file gives none."""
    tables = parse_toml(text)
    if "world" in map(str.lower, tables):
        raise GambetaError("this is a task, with a [world]. Give a behaviour file.")
    file = validated(BehaviourFile, tables)
    if bool(file.machine) == bool(file.roles):
        raise GambetaError("give either a [machine] or, for a team, one [roles.NAME] per role.")
    tops = {MAIN: file.machine} if file.machine else file.roles
    sensor_tables = read_quantities(file.sensors, "sensors")
    inputs = {n: table for n, table in sensor_tables.items() if table.value is None}
    sensors = _quantities(inputs, "sensors")
    if file.roles:
        if ROLE in sensor_tables:
            raise GambetaError(f"sensors.{ROLE}: a team has this sensor already. Remove it.")
        sensors += (role_sensor(list(file.roles)),)
    controls = _quantities(read_quantities(file.controls, "controls"), "controls")
    scope = Scope({sensor.name: sensor for sensor in sensors})
    definitions = {n: table for n, table in sensor_tables.items() if n not in inputs}
    derived = read_derived(definitions, scope, "sensors")
    scope = Scope({**scope.quantities, **{n: d.quantity for n, d in derived.items()}})
    check_count("actions", len(file.actions))
    check_count("states", sum(len(m.states) for m in (*tops.values(), *file.machines.values())))
    actions = {n: read_action(n, entry, controls, scope) for n, entry in file.actions.items()}

    callees = {action.name: action.arguments for action in actions.values()}
    for nested, table in file.machines.items():
        with located(f"machines.{nested}"):
            check_label(nested)
            if nested in callees or nested == MAIN:
                raise GambetaError(f"the name '{nested}' is taken. Choose another.")
            callees[nested] = read_arguments(table.arguments, scope)
    machines = {
        n: _machine(f"machines.{n}", n, table, callees[n], callees, scope)
        for n, table in file.machines.items()
    }
    top_machines = {}
    for top, table in tops.items():
        place = f"roles.{top}" if file.roles else "machine"
        with located(place):
            check_label(top)
            arguments = read_arguments(table.arguments, scope)
        top_machines[top] = _machine(place, top, table, arguments, callees, scope)
    behaviour = Behaviour(
        name=file.name or name,
        sensors=sensors,
        controls=controls,
        actions=actions,
        machines=callers_first(machines if file.roles else top_machines | machines),
        derived=derived,
        tick=file.tick,
        masked=file.masked,
        mask_at=file.mask_at,
        score=file.score,
    )
    if file.roles:
        behaviour = as_team(behaviour, top_machines)
    with located("name"):
        check_label(behaviour.name)
    if file.masked and not (controls[0].type == "integer" and _is_bounded(controls[0])):
        raise GambetaError("masked: the first control must be an integer with a min and a max.")
    _check_groups(behaviour)
    with located("locked"):
        return with_locks(behaviour, file.locked)


def callers_first(machines: Mapping[str, Machine]) -> dict[str, Machine]:
    """The machines with `MAIN` first, and each before those that it calls."""
    callers: dict[str, list[str]] = {name: [] for name in machines}
    for machine in machines.values():
        for name in {call.name for state in machine.states for call in state.calls} & {*machines}:
            callers[name].append(machine.name)
    return {name: machines[name] for name in in_order(callers, "machines")}


def with_locks(behaviour: Behaviour, locks: tuple[str, ...]) -> Behaviour:
    """The behaviour with these parts locked too. A nested machine's state is `machine.state`."""
    lockable = dict.fromkeys([*behaviour.actions, *behaviour.machines, *behaviour.derived])
    for machine in behaviour.machines.values():
        lockable |= dict.fromkeys(lock_name(machine, state) for state in machine.states)
    for lock in locks:
        if lock not in lockable:
            raise unknown("state, action, machine or derived sensor", lock, lockable)
    return replace(behaviour, locked=tuple(dict.fromkeys((*behaviour.locked, *locks))))


def lock_name(machine: Machine, state: State) -> str:
    """How `locked` names a state."""
    return state.name if machine.name == MAIN else f"{machine.name}.{state.name}"


def controls_driven(behaviour: Behaviour, callee: str) -> set[str]:
    """The controls that an action, or any action under a machine, can set."""
    reached = (behaviour.actions[n] for n in behaviour.reached(callee) if n in behaviour.actions)
    return {control for action in reached for control, _ in action.controls}


def _is_bounded(quantity: Quantity) -> bool:
    return quantity.high - quantity.low < MAX_MASK


def _quantities(tables: Mapping[str, Any], place: str) -> tuple[Quantity, ...]:
    quantities = []
    for name, table in tables.items():
        with located(f"{place}.{name}"):
            if table.value is not None:
                raise GambetaError("a control has no value of its own. Set it in an action.")
            quantities.append(table.quantity(name))
    return tuple(quantities)


def _place(behaviour: Behaviour, machine: str) -> str:
    table = "roles" if machine in behaviour.roles else "machines"
    return "machine" if machine == MAIN else f"{table}.{machine}"


def _machine(
    place: str,
    name: str,
    table: MachineTable,
    arguments: Arguments,
    callees: Mapping[str, Arguments],
    scope: Scope,
) -> Machine:
    scope = scope.with_locals(STATE_TIME, ACTION_DONE, *(Quantity(n) for n, _ in arguments))
    states = []
    for state_name, entry in table.states.items():
        inner = f"{place}.states.{state_name}"
        state = validated(StateTable, entry if isinstance(entry, dict) else {"do": entry}, inner)
        sources = state_name if state.do is None else state.do
        sources = sources if isinstance(sources, list) else [sources]
        with located(inner):
            check_label(state_name)
            if not all(isinstance(source, str) for source in sources):
                raise GambetaError(f"found {state.do!r:.60}. Name an action, or a list of them.")
            calls = tuple(parse_call(source, callees, scope) for source in sources)
        with located(f"{inner}.transitions"):
            own = parse_block(state.transitions, table.states, scope)
        states.append(State(state_name, calls, own, state.final))
    for key, target in (("start", table.start), ("otherwise", table.otherwise)):
        if target is not None and target not in table.states:
            with located(f"{place}.{key}"):
                raise unknown("state", target, table.states)
    with located(f"{place}.transitions"):
        common = parse_block(table.transitions, table.states, scope)
    start = table.start or states[0].name
    return Machine(name, tuple(states), start, common, table.otherwise, arguments, table.group)


def _check_groups(behaviour: Behaviour) -> None:
    @cache
    def claims(callee: str) -> dict[tuple[str, str], str]:
        """What a call may drive or run, each with the stand-in that does so, if it takes one."""
        found = {("drive", control): "" for control in sorted(controls_driven(behaviour, callee))}
        for name in callees_run(behaviour, callee):
            for control, _ in behaviour.actions[name].controls if name in behaviour.actions else ():
                found.setdefault(("drive", control), name)
        return found | {("run", name): "" for name in behaviour.reached(callee)}

    for machine in behaviour.machines.values():
        for state in (state for state in machine.states if len(state.calls) > 1):
            owners: dict[tuple[str, str], str] = {}
            for name, _ in state.calls:
                if shared := next((claim for claim in claims(name) if claim in owners), None):
                    stand_in = claims(name)[shared] or claims(owners[shared])[shared]
                    remedy = (
                        f", as '{stand_in}' stands in for an action that is not allowed. Give "
                        "the actions that each runs a group of their own."
                        if stand_in
                        else ". Run at once only what has its own actions and controls."
                    )
                    raise GambetaError(
                        f"{_place(behaviour, machine.name)}.states.{state.name}: "
                        f"'{owners[shared]}' and '{name}' both {shared[0]} '{shared[1]}'{remedy}"
                    )
                owners |= dict.fromkeys(claims(name), name)
