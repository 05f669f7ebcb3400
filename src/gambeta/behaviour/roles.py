"""Teams. Every player runs the same behaviour, whose main machine hands over to its role's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gambeta.behaviour.model import MAIN, Behaviour, Branch, Call, Machine, State
from gambeta.behaviour.simplify import without_unused
from gambeta.behaviour.size import sensors_read
from gambeta.errors import GambetaError, unknown
from gambeta.language.tree import Expression, Label, Name, apply
from gambeta.quantity import Quantity

ROLE = "role"


def role_sensor(roles: Sequence[str]) -> Quantity:
    """The input that tells a player which role it has."""
    return Quantity(ROLE, type="enum", values=tuple(roles), about="This player's role.")


def has_role(role: str, roles: Sequence[str]) -> Expression:
    """The condition that a player has this one of `roles`."""
    return apply("==", Name(ROLE), Label(role, ROLE, roles.index(role)))


def as_team(behaviour: Behaviour, machines: Mapping[str, Machine]) -> Behaviour:
    """The behaviour with these machines, by role, in place of its main machine or its roles."""
    roles = tuple(machines)
    nested = _nested(behaviour)
    if taken := [role for role in roles if role in (MAIN, *behaviour.actions, *nested)]:
        raise GambetaError(f"the role '{taken[0]}' shares its name with an action. Rename one.")
    states = tuple(State(role, (Call(role),)) for role in roles)
    tests = tuple(Branch(has_role(role, roles), (role,)) for role in roles[:-1])
    return replace(
        behaviour,
        roles=roles,
        sensors=(*(s for s in behaviour.sensors if s.name != ROLE), role_sensor(roles)),
        machines={
            MAIN: Machine(MAIN, states, roles[-1], tests, roles[-1]),
            **{role: machine._replace(name=role) for role, machine in machines.items()},
            **nested,
        },
    )


def role_of(team: Behaviour, role: str) -> Behaviour:
    """One role of a team, as a behaviour of its own."""
    check_has_role(team, role)
    kept = (lock for lock in team.locked if lock.split(".")[0] not in {*team.roles} - {role})
    alone = replace(
        team,
        name=f"{team.name} {role}",
        roles=(),
        machines={MAIN: team.machines[role]._replace(name=MAIN), **_nested(team)},
        locked=tuple(MAIN if lock == role else lock.removeprefix(f"{role}.") for lock in kept),
        score={},
    )
    alone = without_unused(alone)
    if ROLE in sensors_read(alone):
        return alone
    return replace(alone, sensors=tuple(s for s in alone.sensors if s.name != ROLE))


def check_has_role(team: Behaviour, role: str) -> None:
    """Refuse a role that a behaviour has no machine for."""
    if not team.roles:
        raise GambetaError(f"'{team.name}' is not a team, so it has no role '{role}'.")
    if role not in team.roles:
        raise GambetaError(
            f"the team '{team.name}' is asked for an {unknown(ROLE, role, team.roles)}"
        )


def for_roles(behaviour: Behaviour, roles: Sequence[str]) -> Behaviour:
    """The behaviour as a plain one if there is one role, and otherwise as a team of them all."""
    if len(roles) == 1:
        return role_of(behaviour, roles[0]) if behaviour.roles else behaviour
    if behaviour.roles:
        for role in roles:
            check_has_role(behaviour, role)
        return behaviour
    states = {state.name for state in behaviour.main.states}
    locks = (
        (role if lock == MAIN else f"{role}.{lock}" if lock in states else lock)
        for lock in behaviour.locked
        for role in roles
    )
    team = as_team(behaviour, dict.fromkeys(roles, behaviour.main))
    return replace(team, locked=tuple(dict.fromkeys(locks)))


def _nested(behaviour: Behaviour) -> dict[str, Machine]:
    return {n: m for n, m in behaviour.machines.items() if n not in (MAIN, *behaviour.roles)}
