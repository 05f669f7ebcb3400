"""Random changes to a machine's structure."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from gambeta.behaviour.model import Branch, Call, Machine
from gambeta.language.linear import Linear, linear_test, linear_value
from gambeta.language.tree import Apply, Expression, Number, apply
from gambeta.learning.search.edit import (
    Place,
    arguments_in,
    branch_places,
    copied,
    end_of,
    places,
    spliced,
    with_argument,
    with_guard,
    with_new_state,
    with_state,
)
from gambeta.learning.search.knobs import Knobs
from gambeta.learning.search.parts import Parts
from gambeta.learning.search.routes import Route, mirrored, some_route
from gambeta.learning.search.space import Candidate
from gambeta.task.pool import LINEAR


class Mutator:
    """Makes children of one parent, at times with a part of one of the `donors`."""

    def __init__(
        self, parent: Candidate, parts: Parts, cap: int, donors: Sequence[Candidate] = ()
    ) -> None:
        self._donors = donors
        self._parent, self._parts, self._random, self._cap = parent, parts, parts.random, cap
        self._space = parent.space
        self._knobs = Knobs(parent, parts.visits)
        memory = 1.0 if self._space.task.learning.memory else 0.0
        self._growing: dict[Callable[[Machine], Machine | None], float] = {
            self._split: 5,
            self._insert: 2,
            self._narrow: 1,
            self._mirror: 2,
            self._graft: 2 * bool(donors),
            self._linger: 1.2 * memory,
            self._latch: 0.6 * memory,
        }
        self._changing: dict[Callable[[Machine], Machine | None], float] = {
            self._remove: 0.7,
            self._reguard: 1.5,
            self._retarget: 1,
            self._redo: 2,
            self._add_term: 4,
            self._drop_term: 0.5,
            self._swap: 0.7,
            self._stay: 0.4 * memory,
        }

    def children(self, count: int) -> list[Candidate]:
        """Up to `count` children within the cap."""
        children: list[Candidate] = []
        for _ in range(4 * count):
            child = self._child()
            if child and child.conditions <= self._cap and self._space.keeps_locks(child):
                children.append(child)
                if len(children) == count:
                    break
        return children

    def _child(self) -> Candidate | None:
        random, parent = self._random, self._parent
        if self._knobs and random.random() < 0.15:
            step = np.zeros(len(self._knobs))
            for _ in range(random.choice((1, 1, 2))):
                step[random.randrange(len(step))] = random.gauss() * random.choice((0.5, 2))
            return self._knobs.turned(step)
        machine: Machine | None = parent.main
        room = self._cap - parent.conditions
        for _ in range(random.choice((1, 1, 1, 2))):
            menu = self._growing | self._changing if self._cap else self._changing
            (change,) = random.choices(list(menu), list(menu.values()))
            if change in self._growing:
                machine = machine and (self._remove(machine) if room <= 0 else machine)
                room -= 1
            machine = machine and change(machine)
        if machine is None:
            return None
        child = parent.with_main(machine)
        return None if child.main == parent.main else child

    def _target(self, machine: Machine, like: str | None = None) -> tuple[Machine, str]:
        """An old state, a new one, or a new one near `like`."""
        draw = self._random.random()
        if draw < 0.3 and len(machine.states) > 1:
            return machine, self._random.choice(machine.states).name
        if draw < 0.6:
            model = next((s for s in machine.states if s.name == like), None)
            model = model or self._random.choice(machine.states)
            return with_new_state(machine, self._varied(model.calls))
        return with_new_state(machine, self._parts.calls())

    def _varied(self, calls: tuple[Call, ...]) -> tuple[Call, ...]:
        """The calls with one argument drawn afresh, or else one action."""
        random, groups = self._random, self._space.groups
        pairs = zip(calls, groups, strict=False)
        if len(calls) != len(groups) or any(call.name not in group for call, group in pairs):
            return self._parts.calls()
        index = random.randrange(len(calls))
        old = calls[index]
        fresh = self._parts.call([old.name] if old.arguments else groups[index])
        if len(old.arguments) == len(fresh.arguments) > 1 and fresh.name == old.name:
            drawn = random.randrange(len(old.arguments))
            mixed = [(fresh if n == drawn else old).arguments[n] for n in range(len(old.arguments))]
            fresh = Call(old.name, tuple(mixed))
        elif random.random() < 0.3:
            fresh = self._parts.call(groups[index])
        others = (Call(c.name, tuple((n, copied(v)) for n, v in c.arguments)) for c in calls)
        copies = list(others)
        copies[index] = Call(fresh.name, tuple((n, copied(v)) for n, v in fresh.arguments))
        return tuple(copies)

    def _leaf(self, machine: Machine, state: str) -> Place:
        """Just before a transition to `state`."""
        leaves = [place for place in places(machine) if place.item == state]
        if machine.otherwise == state or not leaves:
            leaves.append(end_of(machine, -1))
        return self._random.choice(leaves)

    def _branch(self, machine: Machine) -> tuple[Place, Branch] | None:
        found = branch_places(machine)
        return self._random.choice(found) if found else None

    def _tick_in(self, branch: Branch) -> int:
        """A tick on which a branch was probably taken."""
        for _ in range(10):
            tick = self._parts.tick()
            if self._parts.visits.states[tick] in branch.then:
                break
        return tick

    def _split(self, machine: Machine) -> Machine:
        tick = self._parts.tick()
        state = self._parts.visits.states[tick]
        machine, target = self._target(machine, state)
        branch = Branch(self._parts.guard(tick), (target,))
        return spliced(machine, self._leaf(machine, state), (branch,), 0)

    def _insert(self, machine: Machine) -> Machine:
        machine, target = self._target(machine)
        place = self._random.choice([*places(machine), end_of(machine, -1)])
        branch = Branch(self._parts.guard(self._parts.tick()), (target,))
        return spliced(machine, place, (branch,), 0)

    def _mirror(self, machine: Machine) -> Machine | None:
        route = some_route(machine, self._random)
        return route and self._with_route(machine, mirrored(route, self._parts))

    def _graft(self, machine: Machine) -> Machine | None:
        route = some_route(
            self._random.choice(self._donors).in_space(self._space).main, self._random
        )
        return route and self._with_route(machine, route)

    def _with_route(self, machine: Machine, route: Route) -> Machine:
        machine, target = with_new_state(machine, route.calls)
        common = [place for place in places(machine) if place.owner < 0]
        place = self._random.choice([*common[:1], *common, end_of(machine, -1)])
        return spliced(machine, place, (route.as_branch(target),), 0)

    def _narrow(self, machine: Machine) -> Machine | None:
        if not (found := self._branch(machine)):
            return None
        place, branch = found
        inner = Branch(self._parts.guard(self._tick_in(branch)), branch.then)
        return spliced(machine, place, (Branch(branch.guard, (inner,)),))

    def _linger(self, machine: Machine) -> Machine:
        """Give a state a transition of its own: mostly to itself, for a time or as hysteresis."""
        random, parts = self._random, self._parts
        owner = random.randrange(len(machine.states))
        target = name = machine.states[owner].name
        entering = [b.guard for _, b in branch_places(machine) if name in b.then]
        draw = random.random()
        if draw < 0.35:
            guard = parts.timer()
        elif draw < 0.65 and entering:
            guard = self._loosened(random.choice(entering))
        else:
            guard = parts.guard(parts.tick())
        if random.random() < 0.25:
            machine, target = self._target(machine, name)
        first = Place(owner, (), machine.states[owner].transitions, 0)
        return spliced(machine, first, (Branch(guard, (target,)),), 0)

    def _loosened(self, guard: Expression) -> Expression:
        form = linear_test(guard)
        if form.op[0] not in "<>" or not isinstance(guard, Apply):
            return self._parts.guard(self._parts.tick())
        slack = abs(self._random.gauss()) * (sum(self._parts.influence(form)) or 1.0)
        threshold = form.constant.value + (slack if form.op[0] == "<" else -slack)
        return apply(form.op, copied(guard.operands[0]), Number(threshold))

    def _latch(self, machine: Machine) -> Machine:
        """Add a state that, once entered, is kept: a memory of what led to it."""
        random, parts = self._random, self._parts
        tick = parts.tick() if random.random() < 0.5 else 0
        state = parts.visits.states[tick]
        model = next((s for s in machine.states if s.name == state), machine.states[0])
        machine, kept = with_new_state(machine, random.choice((model.calls, parts.calls())))
        own: tuple[Branch | str, ...] = (kept,)
        if random.random() < 0.7:
            machine, onward = self._target(machine)
            exits = [branch.guard for _, branch in branch_places(machine)]
            reused = exits and random.random() < 0.5
            guard = copied(random.choice(exits)) if reused else parts.guard(parts.tick())
            own = (Branch(guard, (onward,)), kept)
        owner = [s.name for s in machine.states].index(kept)
        machine = spliced(machine, end_of(machine, owner), own, 0)
        machine = self._localised(machine) if random.random() < 0.5 else machine
        return spliced(machine, end_of(machine, -1), (Branch(parts.guard(tick), (kept,)),), 0)

    def _localised(self, machine: Machine) -> Machine:
        """Move the last common branch into the default state, so that others may ignore it."""
        names = [state.name for state in machine.states]
        if not machine.transitions or machine.otherwise is None:
            return machine
        last, owner = machine.transitions[-1], names.index(machine.otherwise)
        machine = machine._replace(transitions=machine.transitions[:-1], start=machine.otherwise)
        return spliced(machine, Place(owner, (), machine.states[owner].transitions, 0), (last,), 0)

    def _stay(self, machine: Machine) -> Machine:
        """Change what happens when no transition is taken."""
        draw = self._random.random()
        if draw < 0.3:
            return self._localised(machine)
        state = self._random.choice(machine.states).name
        if machine.otherwise is None:
            return (
                machine._replace(otherwise=state) if draw < 0.7 else machine._replace(start=state)
            )
        if draw < 0.7:
            back = Branch(self._parts.guard(self._parts.tick()), (machine.otherwise,))
            machine = spliced(machine, end_of(machine, -1), (back,), 0)
        return machine._replace(otherwise=None, start=machine.otherwise or state)

    def _remove(self, machine: Machine) -> Machine | None:
        if not (found := self._branch(machine)):
            return None
        place, branch = found
        return spliced(machine, place, branch.then if self._random.random() < 0.25 else ())

    def _reguard(self, machine: Machine) -> Machine | None:
        if not (found := self._branch(machine)):
            return None
        place, branch = found
        return with_guard(machine, place, self._parts.guard(self._tick_in(branch)))

    def _retarget(self, machine: Machine) -> Machine:
        place = self._leaf(machine, self._random.choice(machine.states).name)
        machine, target = self._target(machine)
        if place.position == len(place.block):
            return machine._replace(otherwise=target)
        return spliced(machine, place, (target,))

    def _redo(self, machine: Machine) -> Machine:
        index = self._random.randrange(len(machine.states))
        state = machine.states[index]
        fresh = self._random.random() < 0.5 and len(state.calls) == 1
        calls = self._parts.calls() if fresh else self._varied(state.calls)
        return with_state(machine, index, state._replace(calls=calls))

    def _swap(self, machine: Machine) -> Machine | None:
        """Try a branch earlier or later."""
        if not (found := self._branch(machine)):
            return None
        place, branch = found
        machine = spliced(machine, place, ())
        moved = self._random.choice([*places(machine), end_of(machine, -1)])
        return spliced(machine, moved, (branch,), 0)

    def _add_term(self, machine: Machine) -> Machine | None:
        """Add sensors to a sum. One that is full first gives up a weak term."""
        if not (found := sums_in(machine)):
            return None
        form, reach, put = self._random.choice(found)
        parts, full = self._parts, len(form.features) >= self._space.task.learning.max_terms > 1
        if full and parts.unused(form):
            influence = parts.influence(form)
            weak = min(self._random.choices(range(len(influence)), k=3), key=influence.__getitem__)
            form = (linear_test if form.op else linear_value)(parts.without_term(form, weak))
        grown = parts.with_terms(form, reach)
        return None if grown is None else put(grown)

    def _drop_term(self, machine: Machine) -> Machine | None:
        found = [(form, put) for form, _, put in sums_in(machine) if can_lose_term(form)]
        if not found:
            return None
        form, put = self._random.choice(found)
        return put(self._parts.without_term(form, self._random.randrange(len(form.features))))


def can_lose_term(form: Linear) -> bool:
    """A condition keeps one sensor; a control may keep none."""
    return len(form.features) > bool(form.op)


def sums_in(machine: Machine) -> list[tuple[Linear, float, Callable[[Expression], Machine]]]:
    """Each weighted sum whose terms may change: its form, its least size, and how to replace it."""
    found: list[tuple[Linear, float, Callable[[Expression], Machine]]] = []
    for place, branch in branch_places(machine):
        form = linear_test(branch.guard)
        if form.op[0] in "<>":
            found.append((form, 0.0, partial(with_guard, machine, place)))
    for at, name, value in arguments_in(machine):
        if name.startswith(LINEAR):
            form = linear_value(value)
            reach = abs(form.constant.value) or 1.0
            found.append(
                (form, 0.0 if form.features else reach, partial(with_argument, machine, at))
            )
    return found
