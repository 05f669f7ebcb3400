"""The assignments that join a behaviour to a task: sensing, actuating and judging."""

from collections.abc import Sequence
from itertools import pairwise

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.behaviour.parts import check_alike
from gambeta.behaviour.plan import control, fitted_to, mask
from gambeta.behaviour.read import controls_driven
from gambeta.behaviour.size import derived_read, sensors_read
from gambeta.errors import GambetaError, unknown
from gambeta.language.lower import ELAPSED, STARTED, Assign, Lowering, Program
from gambeta.language.tree import TRUE, Expression, Name, Number, apply, names, rename
from gambeta.quantity import Quantity
from gambeta.task.model import STEP, TIME, TIMEOUT, Rule, Task
from gambeta.task.read import FACT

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
    )
)
"""In the order of the constants in `episode`."""
_REWARD, RETURN, _OUTCOME, _VIOLATED, _STEPS, _TIMEOUT, _STEADY, _ = EPISODE
_ZERO = Number(0.0)


def reading(name: str) -> Name:
    """The variable in which the world leaves a sensor or fact."""
    return Name(f"@world.{name}")


def choice(index: int) -> Name:
    """The variable in which the world says whether a choice is allowed."""
    return Name(f"@choice.{index}")


def applied(name: str) -> Name:
    """The variable from which the world takes a control."""
    return Name(f"@applied.{name}")


def paid(rule: Rule) -> Name:
    """The variable that holds what a rule has paid in this episode."""
    return Name(f"@paid.{rule.name}")


def fired(rule: Rule) -> Name:
    """The variable that counts the steps on which a rule has held in this episode."""
    return Name(f"@fired.{rule.name}")


def perceiving(task: Task, behaviour: Behaviour) -> Program:
    """Copy the world's sensors, checked and delayed, to the behaviour's."""
    world = task.world
    program: Program = []
    read = sensors_read(behaviour)
    for sensor, source in paired(behaviour.sensors, world.sensors):
        if source is None and sensor.name in read:
            raise _missing_sensor(task, sensor.name)
        if source is not None:
            check_alike(sensor, source)
            origin = f"the sensor '{source.name}'"
            value: Expression = reading(source.name)
            if sensor.type == "boolean" and source.type != "boolean":
                value = apply("!=", value, _ZERO)
            program += _delayed(Name(sensor.name), value, task.sensor_delay, None, origin)
    return program + [Assign(mask(index), choice(index)) for index in range(world.choices)]


def actuating(task: Task, behaviour: Behaviour) -> Program:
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
        program += _delayed(applied(target.name), value, task.actuation_delay, target.rest, "")
    return program


def judging(task: Task) -> tuple[Program, Program]:
    """The programs that run after a reset and after each step."""
    world = task.world
    variables = {TIME.name: "@episode.time", STEP.name: _STEPS.name, TIMEOUT.name: _TIMEOUT.name}
    variables |= {q.name: applied(q.name).name for q in world.controls}
    variables |= {q.name: reading(q.name).name for q in (*world.facts, *world.sensors)}
    variables |= {name: f"@defined.{name}" for name in task.definitions}
    written = [expression for rule in task.rules for expression in (rule.when, rule.reward)]
    definitions = derived_read(task.definitions, written)
    written += [task.definitions[name].value for name in definitions]
    read = dict.fromkeys(name for expression in written for name in names(expression))

    lowering = Lowering(steady=_STEADY, constant="@episode.constant")
    for name in definitions:
        value = rename(task.definitions[name].value, variables.__getitem__)
        lowering.assign(Name(variables[name]), value, f"'{name}'")
    paying: Program = [Assign(_REWARD, _ZERO)]
    holds, amount = Name("@episode.holds", boolean=True), Name("@episode.amount")
    # Failures come last, so that a step which both succeeds and fails is a failure.
    for rule in sorted(task.rules, key=lambda rule: rule.ends == "failure"):
        origin = f"the rule '{rule.name}'"
        when, reward = (
            lowering.lower(rename(expression, variables.__getitem__), origin)
            for expression in (rule.when, rule.reward)
        )
        paying += [Assign(holds, when, origin), _added(fired(rule), holds)]
        if reward != _ZERO:
            value = reward if when == TRUE else apply("if", holds, reward, _ZERO)
            paying += [Assign(amount, value, origin), _added(_REWARD, amount)]
            paying.append(_added(paid(rule), amount))
        if rule.ends:
            outcome = Number(1.0 if rule.ends == "success" else -1.0)
            paying.append(Assign(_OUTCOME, apply("if", holds, outcome, _OUTCOME)))
        if rule.never:
            paying.append(Assign(_VIOLATED, apply("or", _VIOLATED, holds)))
    paying.append(_added(RETURN, _REWARD))

    # The first look only gives functions such as change() something to compare with.
    priming = [Assign(ELAPSED, Number(world.tick or 1.0))]
    counters = set(lowering.counters)
    priming += [Assign(name, value) for name, value, _ in lowering.program if name not in counters]
    checking = [
        Assign(reading(quantity.name), reading(quantity.name), f"the {kind} '{quantity.name}'")
        for kind, quantities in (("sensor", world.sensors), ("fact", world.facts))
        for quantity in quantities
        if quantity.name in read
    ]
    time = Name(variables[TIME.name])
    clock = [Assign(time, apply("later", time, ELAPSED))] if TIME.name in read else []
    return priming, checking + clock + lowering.program + paying


def _added(total: Name, amount: Expression) -> Assign:
    return Assign(total, apply("+", total, amount))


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
