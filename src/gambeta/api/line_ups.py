"""A task's world as a whole game, with a behaviour on each side."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from gambeta.api.tasks import Settings
from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.roles import check_has_role, for_roles
from gambeta.errors import GambetaError, located
from gambeta.files import parse_toml
from gambeta.task.model import Role, Task
from gambeta.task.read import load_task
from gambeta.task.world_table import MAX_STEPS

_SHORTENING = ("halves", "half_seconds", "kick_off")
"""The referee's settings with which a task makes its episodes less than a game."""


def game_from(task: str | Path, settings: Settings) -> Task:
    """The task's world with a referee for a whole game, and without scenarios."""
    written = load_task(task)
    _check_sides(written)
    referee = _entry(_entry(parse_toml(written.text), "world"), "referee")
    kept = referee if isinstance(referee, Mapping) else {}
    whole = {
        "scenarios": {},
        "world.steps": MAX_STEPS,
        "world.referee": {key: kept[key] for key in kept if key.lower() not in _SHORTENING},
    }
    given = dict(settings or {})
    # What is given must come last, even where it has one of these keys.
    game = load_task(task, {key: whole[key] for key in whole if key not in given} | given)
    _check_sides(game)
    if _entry(_entry(parse_toml(game.text), "world"), "referee") is False:
        raise GambetaError("world.referee: a match needs one. Leave this setting out.")
    return game


def with_line_ups(task: Task, home: Behaviour, away: Behaviour) -> Task:
    """The task without rules, for `home` to play against `away`.

    Both take the roles of the task's own side, so that neither is favoured.
    """
    world = task.world
    roles = []
    with located("home"):
        for role, is_given in _roles(task, home):
            roles.append(role._replace(behaviours=()) if is_given else role)
    facing = [len(world.players) + world.opponents.index(name) for name in world.players]
    with located("away"):
        for role, is_given in _roles(task, away):
            behaviours = (for_roles(away, [role.name]),) if is_given else role.behaviours
            agents = tuple(facing[agent] for agent in role.agents)
            roles.append(role._replace(agents=agents, behaviours=behaviours))
    return replace(task, rules=(), roles=tuple(sorted(roles, key=lambda r: bool(r.behaviours))))


def _roles(task: Task, behaviour: Behaviour) -> Iterator[tuple[Role, bool]]:
    """Our side's roles, and whether the behaviour plays each rather than the task's own."""
    players = task.world.players
    for role in (role for role in task.roles if role.agents[0] < len(players)):
        if role.name in behaviour.roles or not behaviour.roles:
            yield role, role.name in behaviour.roles or not role.behaviours
        elif all(players[agent] in behaviour.roles for agent in role.agents):
            yield from ((role._replace(name=players[a], agents=(a,)), True) for a in role.agents)
        elif role.behaviours:
            yield role, False
        else:
            check_has_role(behaviour, role.name)


def _check_sides(task: Task) -> None:
    world = task.world
    if world.scene.get("kind") != "soccer" or {*world.players} != {*world.opponents}:
        raise GambetaError(
            f"{task.name}: a match needs a soccer world whose players and opponents have the same "
            "names. Start from: gambeta new FILE --from match"
        )


def _entry(table: Mapping[str, Any], key: str) -> Any:
    return next((value for name, value in table.items() if name.lower() == key), None)
