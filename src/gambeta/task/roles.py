"""The `[roles]` and `[opponents]` tables: who plays each of a world's agents."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.parts import check_label
from gambeta.behaviour.roles import ROLE, for_roles
from gambeta.errors import GambetaError, located, unknown
from gambeta.files import Settings, validated
from gambeta.task.model import Role
from gambeta.worlds.contract import World

SELF = "self"
MAX_POOL = 16

Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Include = Callable[[tuple[str, ...], list[str]], list[Behaviour | None]]


class RoleTable(Settings):
    """One role. Without a `behaviour`, it learns."""

    players: Names | None = Field(None, min_length=1)
    behaviour: Names = Field([], max_length=MAX_POOL)
    actions: Names | None = Field(None, min_length=1)
    sensors: Names | None = None


def read_roles(
    ours: Mapping[str, Any],
    theirs: Mapping[str, Any],
    world: World,
    pool: Behaviour,
    usable: tuple[str, ...],
    include: Include,
) -> tuple[Role, ...]:
    """Every role, those that learn first. `include` loads the behaviours that one names."""
    alone = world.players[0] if len(world.players) == 1 else "player"
    ours = ours or {alone: {"players": list(world.players)}}
    actions = tuple(state.name for state in pool.main.states)
    roles: list[Role] = []
    for side, tables, players, first in (
        ("roles", ours, world.players, 0),
        ("opponents", theirs, world.opponents, len(world.players)),
    ):
        taken: dict[str, str] = {}
        for name, entry in tables.items():
            shorthand = {"behaviour": entry} if isinstance(entry, str | list) else entry
            table = validated(RoleTable, shorthand, f"{side}.{name}")
            with located(f"{side}.{name}"):
                check_label(name)
                named = _among("player", table.players or [name], players)
                if twice := next((player for player in named if player in taken), None):
                    raise GambetaError(f"'{twice}' already has the role '{taken[twice]}'.")
                taken |= dict.fromkeys(named, name)
                _check_kind(table, side)
                key = (side, name, *(["behaviour"] if shorthand is entry else []))
                behaviours = include(key, table.behaviour)
                role = Role(
                    name,
                    tuple(first + players.index(player) for player in named),
                    tuple(b and for_roles(b, [name]) for b in behaviours),
                    _among("action", table.actions or actions, actions),
                    _among("sensor", usable if table.sensors is None else table.sensors, usable),
                )
                roles.append(role)
        if idle := [player for player in players if player not in taken]:
            raise GambetaError(
                f"the player '{idle[0]}' has no role. Add [{side}.{idle[0]}], or list it among "
                "another role's players."
            )
    return _checked(sorted(roles, key=lambda role: bool(role.behaviours)), pool)


def agents_of(roles: Sequence[Role], names: Sequence[str] | None, world: World) -> tuple[int, ...]:
    """The agents of our side that have one of these roles, or all of them."""
    ours = {role.name: role.agents for role in roles if role.agents[0] < len(world.players)}
    return tuple(sorted(a for name in _among(ROLE, names or [*ours], ours) for a in ours[name]))


def _among(kind: str, names: Iterable[str], known: Iterable[str]) -> tuple[str, ...]:
    for name in names:
        if name not in known:
            raise unknown(kind, name, known)
    return tuple(dict.fromkeys(names))


def _check_kind(table: RoleTable, side: str) -> None:
    if side == "opponents" and not table.behaviour:
        raise GambetaError(f'opponents do not learn. Give a behaviour, or "{SELF}".')
    if side == "roles" and SELF in table.behaviour:
        raise GambetaError(f'"{SELF}" is for opponents. Leave the behaviour out to learn it.')
    if table.behaviour and (table.actions or table.sensors):
        raise GambetaError("a role with a behaviour learns nothing. Remove actions and sensors.")


def _checked(roles: list[Role], pool: Behaviour) -> tuple[Role, ...]:
    learning = [role.name for role in roles if not role.behaviours]
    if not learning:
        raise GambetaError("every role has a behaviour, so none can learn. Leave one out.")
    if len(learning) > 1:
        if ROLE in pool.quantities:
            raise GambetaError(f"a team needs the sensor name '{ROLE}' for itself. Rename yours.")
        for_roles(pool, learning)
        for role in roles:
            if None in role.behaviours and role.name not in learning:
                raise GambetaError(
                    f'opponents.{role.name}: "{SELF}" meets an {unknown(ROLE, role.name, learning)}'
                )
    return tuple(roles)
