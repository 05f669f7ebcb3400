"""A whole behaviour as one of a task's actions, with its parts renamed so that none collides."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from gambeta.behaviour.model import (
    MAIN,
    Action,
    Arguments,
    Behaviour,
    Call,
    Change,
    Derived,
    Machine,
    rewrite_action,
    rewrite_machine,
)
from gambeta.behaviour.parts import Source, check_alike, check_count, check_label, read_arguments
from gambeta.behaviour.plan import fitted_to
from gambeta.behaviour.read import MAX_MACHINES, controls_driven
from gambeta.behaviour.simplify import without_unused
from gambeta.behaviour.size import sensors_read
from gambeta.errors import GambetaError, unknown
from gambeta.files import Settings
from gambeta.language.check import Scope
from gambeta.language.tree import rename
from gambeta.quantity import Quantity


class NestedTable(Settings):
    """An action that runs a whole behaviour."""

    behaviour: str
    arguments: dict[str, Source] = {}
    group: str = ""


def with_nested(
    pool: Behaviour,
    name: str,
    table: NestedTable,
    nested: Behaviour,
    scope: Scope,
    taken: Collection[str],
) -> Behaviour:
    """`pool` with another behaviour's parts, under names that start with `name`.

    Args:
        scope: The task's sensors.
        taken: The names of the task's own actions.
    """
    check_label(name)
    if nested.roles:
        raise GambetaError(f"this is a team. Name one role, as in FILE#{nested.roles[0]}.")
    nested = without_unused(replace(nested, locked=()))
    controls = {control.name: control for control in pool.controls}
    _check_fits(nested, scope.quantities, controls)
    nested = _with_defaults(nested, name, read_arguments(table.arguments, Scope({}, tunable=True)))

    derived, sensors = merged_derived(pool, nested.derived)
    in_use = {*scope.quantities, *derived}
    arguments: dict[str, str] = {}
    for argument in _argument_names(nested):
        arguments[argument] = _unused(argument, in_use)
        in_use.add(arguments[argument])
    parts = {MAIN: name}
    in_use = {*taken, *pool.actions, *pool.machines}
    for part in (*nested.actions, *(machine for machine in nested.machines if machine != MAIN)):
        parts[part] = _unused(f"{name}.{part}", in_use)
        in_use.add(parts[part])
        check_label(parts[part])

    def renamed(pairs: Arguments) -> Arguments:
        return tuple((arguments[argument], value) for argument, value in pairs)

    def inside(owner: Action | Machine) -> Change:
        own = {argument: arguments[argument] for argument, _ in owner.arguments}
        return lambda value: rename(value, lambda read: own.get(read) or sensors.get(read, read))

    actions, machines = dict(pool.actions), dict(pool.machines)
    groups = {action.group for action in actions.values()}
    for action in _kept_within_bounds(nested, controls):
        actions[parts[action.name]] = rewrite_action(action, inside(action))._replace(
            name=parts[action.name],
            arguments=renamed(action.arguments),
            group=_unused(f"{name}.{action.group}", groups),
        )
    for machine in nested.machines.values():
        machine = rewrite_machine(machine, inside(machine))
        states = tuple(
            state._replace(calls=tuple(Call(parts[n], renamed(given)) for n, given in state.calls))
            for state in machine.states
        )
        machines[parts[machine.name]] = machine._replace(
            name=parts[machine.name], states=states, arguments=renamed(machine.arguments)
        )
    machines[name] = machines[name]._replace(group=table.group)
    check_count("machines", len(machines), MAX_MACHINES)
    check_count("states", sum(len(machine.states) for machine in machines.values()))
    check_count("actions", len(actions))
    check_count("derived sensors", len(derived))
    return replace(pool, derived=derived, actions=actions, machines=machines)


def merged_derived(
    host: Behaviour, added: Mapping[str, Derived]
) -> tuple[dict[str, Derived], dict[str, str]]:
    """A behaviour's derived sensors with more, and the name that each of those ended up with."""
    taken = {*(sensor.name for sensor in host.sensors), *_argument_names(host)}
    derived = dict(host.derived)
    new_names: dict[str, str] = {}
    for name, (quantity, value) in added.items():
        value = rename(value, lambda read: new_names.get(read, read))
        new = name
        while new in taken or (new in derived and not _same(derived[new], quantity, value)):
            new += "_2"
        new_names[name] = new
        derived.setdefault(new, Derived(replace(quantity, name=new), value))
    return derived, new_names


def _same(known: Derived, quantity: Quantity, value: object) -> bool:
    kind = known.quantity.type, known.quantity.values
    return known.value == value and kind == (quantity.type, quantity.values)


def _unused(name: str, in_use: Collection[str]) -> str:
    while name in in_use:
        name += "_2"
    return name


def _argument_names(behaviour: Behaviour) -> dict[str, None]:
    callees = map(behaviour.callee, (*behaviour.actions, *behaviour.machines))
    return dict.fromkeys(name for callee in callees for name, _ in callee.arguments)


def _with_defaults(nested: Behaviour, name: str, given: Arguments) -> Behaviour:
    defaults = dict(nested.main.arguments)
    for argument, default in given:
        if argument not in defaults:
            raise unknown(f"argument of {name}", argument, defaults)
        defaults[argument] = default
    main = nested.main._replace(arguments=tuple(defaults.items()))
    return replace(nested, machines={**nested.machines, MAIN: main})


def _check_fits(
    nested: Behaviour, sensors: Mapping[str, Quantity], controls: Mapping[str, Quantity]
) -> None:
    """Its expressions will be saved with the task's descriptions, and must still mean the same."""
    read, driven = {*sensors_read(nested)}, controls_driven(nested, MAIN)
    for verb, kind, used, offered in (
        ("reads", "sensor", [own for own in nested.sensors if own.name in read], sensors),
        ("drives", "control", [own for own in nested.controls if own.name in driven], controls),
    ):
        for own in used:
            if own.name not in offered:
                raise GambetaError(f"it {verb} an {unknown(kind, own.name, offered)}")
            other = offered[own.name]
            check_alike(own, other)
            giver, taker = (other, own) if kind == "sensor" else (own, other)
            if own.values not in ((), other.values) or giver.type != "boolean" == taker.type:
                raise GambetaError(
                    f"the {kind} '{own.name}' is of another type here: {other.type}"
                    f"{f' of {list(other.values)}' if other.values else ''}. Describe it alike."
                )


def _kept_within_bounds(nested: Behaviour, controls: Mapping[str, Quantity]) -> list[Action]:
    """Its actions, which still round and clip as its own file says."""
    differing = {
        own.name: own
        for own in nested.controls
        if (other := controls.get(own.name))
        and (own.type == "number", own.bounds) != (other.type == "number", other.bounds)
    }
    return [
        action._replace(
            controls=tuple(
                (name, fitted_to(value, differing[name]) if name in differing else value)
                for name, value in action.controls
            )
        )
        for action in nested.actions.values()
    ]
