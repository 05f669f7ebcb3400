"""A finite menu of things to do, for policies that pick one on every tick."""

import math
import random
from dataclasses import replace
from functools import partial, reduce
from itertools import product

from gambeta.behaviour.model import MAIN, Action, Behaviour, Call, Machine, State
from gambeta.behaviour.plan import local
from gambeta.behaviour.roles import has_role, role_sensor
from gambeta.language.tree import Expression, Number, apply
from gambeta.task.model import Task
from gambeta.task.pool import LINEAR, groups_of, with_only

GATE = "@gate"
"""How the names of the empty actions begin that keep an option going, or to its roles."""
MAX_SETTINGS = 27
MAX_COMBINATIONS = 128


def menu_of(pool: Behaviour) -> Behaviour:
    """The pool with one state for each action, at a few settings of its tunable numbers."""
    groups = [
        [call for name in names for call in _settings(pool, name)]
        for names in groups_of(pool).values()
    ]
    combinations = _some(groups, max(MAX_COMBINATIONS, *map(len, groups)))
    states = {}
    for calls in combinations:
        name = " + ".join(map(_label, calls))
        states[name] = State(name, calls)
    main = Machine(MAIN, tuple(states.values()), next(iter(states)))
    return replace(pool, machines={**pool.machines, MAIN: main})


def menu_for(task: Task) -> Behaviour:
    """The menu of a task's value learners. An option that runs a behaviour lasts a while."""
    menu, holds, states = _team_menu(task), {}, []
    lasts = Number((task.learning.skill_ticks - 0.5) * (menu.tick or 1.0))
    for state in menu.main.states:
        if skills := [call.name for call in state.calls if call.name in menu.machines]:
            name = f"{GATE}.hold{skills}"
            flags: list[Expression] = [local(skill, "@finished", True) for skill in skills]
            done = reduce(partial(apply, "and"), flags)
            holds[name] = Action(name, (), lasts=lasts, until=done, interruptible=False)
            state = state._replace(calls=(*state.calls, Call(name)))
        states.append(state)
    main = menu.main._replace(states=tuple(states))
    return replace(menu, actions={**menu.actions, **holds}, machines={**menu.machines, MAIN: main})


def _team_menu(task: Task) -> Behaviour:
    """One menu for all the roles that learn. Each option is allowed to the roles that have it."""
    roles = [role.name for role in task.learning_roles]
    menus = [menu_of(with_only(task.pool, role.actions)) for role in task.learning_roles]
    if len(menus) == 1:
        return menus[0]
    options = {state.name: state for menu in menus for state in menu.main.states}
    gates, states = {}, []
    for state in options.values():
        having = [role for role, m in zip(roles, menus, strict=True) if state in m.main.states]
        when = reduce(partial(apply, "or"), (has_role(role, roles) for role in having))
        name = f"{GATE}{having}"
        gates[name] = Action(name, (), when=when, group=GATE)
        states.append(state._replace(calls=(*state.calls, Call(name))))
    return replace(
        task.pool,
        sensors=(*task.pool.sensors, role_sensor(roles)),
        actions={**task.pool.actions, **gates},
        machines={**task.pool.machines, MAIN: Machine(MAIN, tuple(states), states[0].name)},
    )


def _label(call: Call) -> str:
    values = ", ".join(f"{value[0]:.4g}" for _, value in call.arguments)
    return f"{call.name}({values})" if values else call.name


def _settings(pool: Behaviour, name: str) -> list[Call]:
    tunable = [
        [(argument, Number(value, default.span)) for value in _levels(argument, *default.span)]
        for argument, default in pool.callee(name).arguments
        if isinstance(default, Number) and default.span
    ]
    return [Call(name, arguments) for arguments in _some(tunable, MAX_SETTINGS)]


def _levels(argument: str, low: float, high: float) -> list[float]:
    """Both ends and the middle for a whole control; a firm value of each useful sign otherwise."""
    if argument.startswith(LINEAR):
        return [low, (low + high) / 2, high]
    if low < 0 < high and 0.7 < -low / high < 1 / 0.7:
        return [0.8 * low, 0.8 * high]
    near, far = sorted((low, high), key=abs)
    return [near + 0.75 * (far - near)]


def _some(lists: list[list], most: int) -> list[tuple]:
    """Every combination of one item from each list, or a fixed sample if there are too many."""
    if math.prod(map(len, lists)) <= most:
        return list(product(*lists))
    draw = random.Random(0)
    return list(dict.fromkeys(tuple(draw.choice(items) for items in lists) for _ in range(most)))
