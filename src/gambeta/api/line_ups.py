"""Putting two behaviours on the two sides of a task's world."""

from collections.abc import Iterator
from dataclasses import replace

from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.roles import check_has_role, for_roles
from gambeta.errors import GambetaError, located
from gambeta.task.model import Role, Task


def with_line_ups(task: Task, home: Behaviour, away: Behaviour) -> Task:
    """The task without rules, for `home` to play against `away`.

    Both take the roles of the task's own side, so that neither is favoured.
    """
    world = task.world
    if not world.opponents or {*world.players} != {*world.opponents}:
        raise GambetaError(
            f"{task.name}: a match needs players and opponents of the same names, as in the task "
            "'match'."
        )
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
