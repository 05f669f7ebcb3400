"""The assignments that join a behaviour to a task's world, and the variables that all share."""

from collections.abc import Sequence
from itertools import pairwise

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.behaviour.parts import check_alike
from gambeta.behaviour.plan import control, fitted_to, mask
from gambeta.behaviour.read import controls_driven
from gambeta.behaviour.roles import ROLE
from gambeta.behaviour.size import sensors_read
from gambeta.errors import GambetaError, unknown
from gambeta.language.lower import ELAPSED, STARTED, Assign, Program
from gambeta.language.tree import Expression, Name, Number, apply
from gambeta.quantity import Quantity
from gambeta.task.model import Rule, Task
from gambeta.task.read import FACT
from gambeta.worlds.contract import World

EPISODE = tuple(
    Name(f"@episode.{name}")
    for name in (
        "reward",
        "return",
        "outcome",
        "violated",
        "steps",
        "timeout",
        "steady",
        "scenario",
        "draw",
    )
)
"""In the order of the constants in `episode`."""
_, RETURN, _, _, _STEPS = EPISODE[:5]
_ZERO = Number(0.0)


def reading(name: str, agent: int = 0) -> Name:
    """The variable in which the world leaves a sensor or fact."""
    return Name(f"@world{agent}.{name}")


def choice(index: int, agent: int = 0) -> Name:
    """The variable in which the world says whether a choice is allowed."""
    return Name(f"@choice{agent}.{index}")


def waiting(agent: int = 0) -> Name:
    """The variable in which the world says that an agent has no decision to make."""
    return Name(f"@waiting{agent}")


def block(world: World, agent: int) -> list[Name]:
    """An agent's readings, in the world's order."""
    readings = [reading(quantity.name, agent) for quantity in (*world.sensors, *world.facts)]
    return [*readings, *(choice(index, agent) for index in range(world.choices)), waiting(agent)]


def applied(name: str, agent: int = 0) -> Name:
    """The variable from which the world takes a control."""
    return Name(f"@applied{agent}.{name}")


def earned(agent: int) -> Name:
    """The variable that holds an agent's reward for the last step: the team's and its own."""
    return Name(f"@earned{agent}")


def paid(rule: Rule) -> Name:
    """The variable that holds what a rule has paid in this episode."""
    return Name(f"@paid.{rule.name}")


def fired(rule: Rule) -> Name:
    """The variable that counts the steps on which a rule has held in this episode."""
    return Name(f"@fired.{rule.name}")


def perceiving(task: Task, behaviour: Behaviour, agent: int, role: str) -> Program:
    """Copy the world's sensors, checked and delayed, to the behaviour's."""
    world = task.world
    program = [Assign(ELAPSED, Number(world.tick or 1.0))]
    read = sensors_read(behaviour)
    for sensor, source in paired(behaviour.sensors, world.sensors):
        if source is None and sensor.name == ROLE and sensor.type == "enum":
            if role not in sensor.values and ROLE in read:
                raise unknown(ROLE, role, sensor.values)
            program.append(Assign(Name(ROLE), Number(float((*sensor.values, role).index(role)))))
        elif source is None and sensor.name in read:
            raise _missing_sensor(task, sensor.name)
        if source is not None:
            check_alike(sensor, source)
            origin = f"the sensor '{source.name}'"
            value: Expression = reading(source.name, agent)
            if sensor.type == "boolean" and source.type != "boolean":
                value = apply("!=", value, _ZERO)
            program += _delayed(Name(sensor.name), value, task.sensor_delay, None, origin)
    return program + [Assign(mask(n), choice(n, agent)) for n in range(world.choices)]


def actuating(task: Task, behaviour: Behaviour, agent: int) -> Program:
    """Copy the behaviour's controls, clipped and delayed, to the world's."""
    world = task.world
    sources = {}
    for own, target in paired(behaviour.controls, world.controls):
        if target is not None:
            check_alike(own, target)
            sources[target.name] = own
        elif own.name in controls_driven(behaviour, MAIN):
            known = [quantity.name for quantity in world.controls]
            raise GambetaError(f"the behaviour drives an {unknown('control', own.name, known)}")
    program: Program = []
    for target in world.controls:
        value: Expression = Number(target.rest)
        if source := sources.get(target.name):
            value = control(source.name)
            if (source.type, source.bounds) != (target.type, target.bounds):
                value = fitted_to(value, target)
        sent = applied(target.name, agent)
        program += _delayed(sent, value, task.actuation_delay, target.rest, "")
    return program


def _delayed(
    target: Name, value: Expression, ticks: int, rest: float | None, origin: str
) -> Program:
    """A shift register. It starts full of the first value, or of `rest`."""
    stages = [target, *(Name(f"@delay.{n}.{target.name}") for n in range(ticks))]
    running = STARTED if rest is None else apply(">", _STEPS, _ZERO)
    first = value if rest is None else Number(rest)
    shifts = pairwise(stages)
    program = [Assign(later, apply("if", running, earlier, first)) for later, earlier in shifts]
    return [*program, Assign(stages[-1], value, origin)]


def paired(
    own: Sequence[Quantity], offered: Sequence[Quantity]
) -> list[tuple[Quantity, Quantity | None]]:
    """Match by place in a Gymnasium space of the same shape, and otherwise by name."""
    by_place = {quantity.at: quantity for quantity in offered}
    if None not in by_place and {quantity.at for quantity in own} == {*by_place}:
        return [(quantity, by_place[quantity.at]) for quantity in own]
    by_name = {quantity.name: quantity for quantity in offered}
    return [(quantity, by_name.get(quantity.name)) for quantity in own]


def _missing_sensor(task: Task, name: str) -> GambetaError:
    if name in task.pool.derived:
        return GambetaError(
            f"the behaviour reads '{name}', which the task derives. A behaviour stands alone, "
            "so copy that definition into its [sensors]."
        )
    if name in task.definitions or any(fact.name == name for fact in task.world.facts):
        return GambetaError(f"the behaviour reads '{name}', which {FACT}")
    known = [sensor.name for sensor in task.world.sensors]
    return GambetaError(f"the behaviour reads an {unknown('sensor', name, known)}")
