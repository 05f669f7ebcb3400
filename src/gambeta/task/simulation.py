"""A task and a behaviour joined: first as data that any process can take, then as running code."""

import pickle
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gambeta.behaviour.assemble import Assembly, Layout
from gambeta.behaviour.kernel import FAULT, SENSING
from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.roles import check_has_role
from gambeta.errors import located
from gambeta.language.lower import ELAPSED, Assign, Program
from gambeta.language.tree import Name, Number, names
from gambeta.task import wiring
from gambeta.task.engines import Blueprint
from gambeta.task.episode import DRAWS, Cast
from gambeta.task.judging import judging
from gambeta.task.model import Role, Task
from gambeta.task.world_table import MAX_STEPS


@dataclass
class Seat:
    """One behaviour's place at the controls of one agent. A pool gives an agent several.

    Attributes:
        draws: The range of an episode's draw in which this seat plays.
        frame: Where each variable that it uses is, counted from `base`.
    """

    player: str
    agent: int
    role: Role
    layout: Layout
    draws: tuple[int, int]
    programs: list[Program] = field(default_factory=list)
    frame: dict[str, int] = field(default_factory=dict)
    base: int = 0


class Simulation:
    """A behaviour, and any variant of its machines, in the roles of a task that learn.

    Attributes:
        layout: Assembles the variants.
        seats: Everyone who may play. The first are the `learners`, which run the variants.
        blueprint: What `Engines` needs to run them.
    """

    def __init__(
        self, task: Task, behaviour: Behaviour, *, constants: int = 0, probes: bool = False
    ) -> None:
        self.task = task
        self.layout = Layout(_masked(task, behaviour), constants=constants, probes=probes)
        self.seats = [seat for role in task.roles for seat in self._seats(role)]
        self.learners = [seat for seat in self.seats if not seat.role.behaviours]
        self._earlier_selves: list[Assembly] = []
        priming, judge = judging(task, ELAPSED)
        rules = [[Assign(ELAPSED, Number(task.world.tick or 1.0)), *priming], judge]
        shared, size = self._placed(rules)
        compiled = [(program, seat.frame) for seat in self.seats for program in seat.programs]
        compiled += [(program, self.seats[0].frame) for program in rules]
        world = task.world
        self.blueprint = Blueprint(
            key=uuid.uuid4().int,
            programs=pickle.dumps(tuple(zip(*compiled, strict=True))),
            cast=self._cast(shared),
            limit=task.steps or MAX_STEPS,
            episode=shared[wiring.EPISODE[0].name],
            readings=shared[wiring.block(world, 0)[0].name],
            controls=shared[wiring.applied(world.controls[0].name).name],
            state=size,
        )
        self._shared = shared

    @property
    def behaviour(self) -> Behaviour:
        """The behaviour as it runs in this world."""
        return self.layout.behaviour

    def columns(self, variables: Sequence[Name], seat: Seat | None = None) -> np.ndarray:
        """The slots of a seat's variables, for recording. One that nothing sets reads 0."""
        seat = seat or self.seats[0]
        return np.array([seat.base + seat.frame.get(v.name, FAULT) for v in variables], np.int64)

    def watching(self, variables: Sequence[Name], seats: Sequence[Seat]) -> np.ndarray:
        """The columns to record, for `decisions` to sort out."""
        return np.hstack([self.columns([*variables, wiring.waiting(s.agent)], s) for s in seats])

    def remember(self, assembly: Assembly) -> None:
        """Add a variant to the earlier selves that opponents draw from. Until then they mirror."""
        if any(None in role.behaviours for role in self.task.roles):
            self._earlier_selves.append(assembly)
            self.blueprint = self.blueprint._replace(cast=self._cast(self._shared))

    def _seats(self, role: Role) -> Iterable[Seat]:
        task, world = self.task, self.task.world
        pool = role.behaviours or (None,)
        for index, behaviour in enumerate(pool):
            layout = Layout(_masked(task, behaviour)) if behaviour else self.layout
            draws = DRAWS * index // len(pool), DRAWS * (index + 1) // len(pool)
            for agent in role.agents:
                seat = Seat((*world.players, *world.opponents)[agent], agent, role, layout, draws)
                if world.agents == 1 and not layout.behaviour.roles:
                    yield self._wired(seat)
                    continue
                with located(f"the role '{role.name}'"):
                    if layout.behaviour.roles:
                        check_has_role(layout.behaviour, role.name)
                    seat = self._wired(seat)
                seat.programs = [_told_by(seat.player, program) for program in seat.programs]
                yield seat

    def _wired(self, seat: Seat) -> Seat:
        """A seat's programs are its behaviour's, after the one that hands over its controls."""
        task, behaviour, own = self.task, seat.layout.behaviour, list(seat.layout.programs)
        own[SENSING] = wiring.perceiving(task, behaviour, seat.agent, seat.role.name) + own[SENSING]
        seat.programs = [wiring.actuating(task, behaviour, seat.agent), *own]
        return seat

    def _placed(self, rules: list[Program]) -> tuple[dict[str, int], int]:
        """Lay out each seat's variables, then those that all share. Returns those, and the size."""
        world, agents = self.task.world, range(self.task.world.agents)
        shared = [*wiring.EPISODE, *(name for a in agents for name in wiring.block(world, a))]
        shared += [wiring.applied(control.name, a) for a in agents for control in world.controls]
        shared += map(wiring.earned, agents)
        shared += [tally(rule) for rule in self.task.rules for tally in (wiring.paid, wiring.fired)]
        common, size = dict.fromkeys(variable.name for variable in shared), 0
        for seat in self.seats:
            # Seats with one layout agree on where its variables are, so choosers serve them all.
            slots = seat.layout.slots
            for name in (*seat.layout.behaviour.quantities, *_variables(seat.layout.programs)):
                slots.setdefault(name, len(slots))
            seat.frame, seat.base = dict(slots), size
            for name in _variables(seat.programs + (rules if size == 0 else [])):
                if name not in common:
                    seat.frame.setdefault(name, len(seat.frame))
            size += len(seat.frame)
        places = {name: size + index for index, name in enumerate(common)}
        for seat in self.seats:
            seat.frame |= {name: place - seat.base for name, place in places.items()}
        return places, size + len(places)

    def _cast(self, shared: dict[str, int]) -> Cast:
        assemblies, rows, programs = list(self._earlier_selves), [], 0
        for seat in self.seats:
            variants = 0, len(self._earlier_selves) if seat.role.behaviours else 0
            if seat.layout is not self.layout:
                variants = len(assemblies), 1
                assemblies.append(seat.layout.assemble())
            slots = shared[wiring.waiting(seat.agent).name], shared[wiring.earned(seat.agent).name]
            rows.append((seat.base, programs + 1, *variants, *seat.draws, *slots))
            programs += len(seat.programs)
        return Cast(np.array(rows, np.int64), len(self.learners), *packed(assemblies))


def decisions(ticks: np.ndarray, seats: int) -> np.ndarray:
    """What `watching` recorded, as a row for each seat and tick on which it had a decision."""
    rows = ticks.reshape(len(ticks) * seats, -1)
    return rows[rows[:, -1] <= rows[:, -1].min(), :-1]


def packed(assemblies: Sequence[Assembly]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The machines' code and numbers end to end, and a row of where each begins in both."""
    sizes = np.array([(len(a.code), len(a.numbers)) for a in assemblies], np.int64).reshape(-1, 2)
    code = np.concatenate([np.zeros(0, np.int64), *(a.code for a in assemblies)])
    numbers = np.concatenate([np.zeros(0), *(a.numbers for a in assemblies)])
    return code, numbers, np.cumsum(sizes, axis=0) - sizes


def _masked(task: Task, behaviour: Behaviour) -> Behaviour:
    if not task.world.choices:
        return replace(behaviour, masked=False)
    offered = task.world.controls[0]
    bounded = replace(behaviour.controls[0], type="integer", low=offered.low, high=offered.high)
    return replace(behaviour, masked=True, controls=(bounded, *behaviour.controls[1:]))


def _variables(programs: Sequence[Program]) -> Iterable[str]:
    return (n for program in programs for s in program for n in (s.target.name, *names(s.value)))


def _told_by(player: str, program: Program) -> Program:
    return [s._replace(origin=s.origin and f"for '{player}', {s.origin}") for s in program]
