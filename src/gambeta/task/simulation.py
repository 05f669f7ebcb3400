"""A task and a behaviour joined: first as data that any process can take, then as running code."""

import pickle
import uuid
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gambeta.behaviour.assemble import Layout
from gambeta.behaviour.kernel import FAULT, SENSING
from gambeta.behaviour.model import Behaviour
from gambeta.language.tree import Name, names
from gambeta.task import wiring
from gambeta.task.engines import Blueprint
from gambeta.task.model import Task
from gambeta.task.world_table import MAX_STEPS


class Simulation:
    """A behaviour, and any variant of its machines, in a task.

    Attributes:
        layout: Assembles the variants.
        blueprint: What `Engines` needs to run them.
    """

    def __init__(
        self, task: Task, behaviour: Behaviour, *, constants: int = 0, probes: bool = False
    ) -> None:
        world = task.world
        behaviour = replace(behaviour, masked=world.choices > 0)
        if behaviour.masked:
            first = behaviour.controls[0]
            bounded = replace(first, type="integer", low=world.controls[0].low)
            bounded = replace(bounded, high=world.controls[0].high)
            behaviour = replace(behaviour, controls=(bounded, *behaviour.controls[1:]))
        self.task = task
        self.layout = layout = Layout(behaviour, constants=constants, probes=probes)
        slots = layout.slots

        def block(variables: list[Name]) -> int:
            return min(slots[variable.name] for variable in variables)

        episode = block(list(wiring.EPISODE))
        waiting = Name("@waiting")
        readings = block(
            [wiring.reading(quantity.name) for quantity in (*world.sensors, *world.facts)]
            + [*map(wiring.choice, range(world.choices)), waiting]
        )
        controls = block([wiring.applied(control.name) for control in world.controls])
        priming, judging = wiring.judging(task)
        programs = [*layout.programs, priming, wiring.actuating(task, behaviour), judging]
        programs[SENSING] = wiring.perceiving(task, behaviour) + programs[SENSING]
        for rule in task.rules:
            block([wiring.paid(rule)])
        for step in (step for program in programs for step in program):
            block([step.target, *map(Name, names(step.value))])
        self.blueprint = Blueprint(
            key=uuid.uuid4().int,
            programs=pickle.dumps((programs, slots)),
            limit=task.steps or MAX_STEPS,
            episode=episode,
            readings=readings,
            waiting=slots[waiting.name],
            controls=controls,
            state=len(slots),
        )

    @property
    def behaviour(self) -> Behaviour:
        """The behaviour as it runs in this world."""
        return self.layout.behaviour

    def columns(self, variables: Sequence[Name]) -> np.ndarray:
        """The slots of these variables, for recording. One that nothing sets reads 0."""
        return np.array([self.layout.slots.get(v.name, FAULT) for v in variables], np.int64)
