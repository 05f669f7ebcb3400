"""Machines for lineages to set out from."""

from gambeta.behaviour.model import MAIN, Branch, Call, Machine
from gambeta.language.tree import Expression, Name
from gambeta.learning.search.edit import with_new_state
from gambeta.learning.search.mutate import sums_in
from gambeta.learning.search.parts import CLOCK, Parts, sum_of
from gambeta.learning.search.space import Candidate
from gambeta.learning.search.trials import Trials
from gambeta.learning.search.visits import Visits

DENSE_SENSORS = 12
MOST_DENSE = 4
SYMMETRIC_DRAWS = 24


def drawn_start(
    trials: Trials, first: Candidate, cap: int, variant: int, kind: str, mirrored: bool
) -> tuple[Candidate, str]:
    """A random start within the cap, or else `first`, and the kind that it turned out to be.

    A team starts with one state for each role. A lone role may start dense or, if `mirrored` and
    the task allows, as the best of some symmetric machines.
    """
    start, seen = first, trials.yardstick.seen
    for space in first.space.team:
        features = [feature for feature in space.features if feature != CLOCK]
        visits = Visits(features, seen, [""] * len(next(iter(seen.values()))))
        parts = Parts(space, visits, trials.random)
        simple = one_state(start.in_space(space), parts.calls())
        start = simple if simple.conditions <= cap else start
    if first.space.library.roles:
        return start, "free" if kind == "dense" else kind
    if kind == "dense":
        start = dense(parts, cap, variant)
    drawn = [symmetric(parts) for _ in range(SYMMETRIC_DRAWS * mirrored)]
    if fitting := [one for one in drawn if one and one.conditions <= cap]:
        return fitting[trials.worth(fitting, trials.seeds(1)).argmax()], "symmetric"
    return start if start.conditions <= cap else first, kind


def one_state(base: Candidate, calls: tuple[Call, ...]) -> Candidate:
    """The candidate with a machine that always does one thing."""
    machine, name = with_new_state(Machine(MAIN, (), ""), calls)
    return base.with_main(machine._replace(start=name, otherwise=name))


def dense(parts: Parts, cap: int, variant: int) -> Candidate:
    """A list of conditions that each weigh every sensor, leading to different actions.

    Some tasks reward nothing until several sensors are weighed together, which small steps
    cannot find but CMA-ES can.
    """
    space, random = parts.space, parts.random
    sensors: list[Expression] = [f for f in parts.varying if isinstance(f, Name)]
    sensors = random.sample(sensors, min(len(sensors), DENSE_SENSORS))
    numeric = [sensor for sensor in sensors if sensor in parts.numeric]
    orders = [random.sample(group, len(group)) for group in space.groups]
    actions = max(map(len, orders))
    conditions = min(cap, MOST_DENSE, variant if actions == 1 else actions - 1 + variant // 2)
    machine, names = Machine(MAIN, (), ""), []
    for index in range(conditions + 1 if numeric else 1):
        calls = tuple(parts.call([order[index % len(order)]], numeric) for order in orders)
        machine, name = with_new_state(machine, calls)
        names.append(name)
    block = tuple(Branch(parts.linear(numeric, parts.tick()), (name,)) for name in names[:-1])
    return space.blank.with_main(
        machine._replace(start=names[-1], transitions=block, otherwise=names[-1])
    )


def symmetric(parts: Parts) -> Candidate | None:
    """One of two actions, by the sign of a sum of the sensors that have a left and a right.

    Many regulators are of this form, and it has half the numbers of a dense machine.
    """
    space, random = parts.space, parts.random
    sided = [sensor for sensor in parts.numeric if parts.visits.is_sided(sensor)]
    if len(sided) < 2 or len(space.groups) > 1 or len(space.groups[0]) not in (2, 3):
        return None
    sided = random.sample(sided, min(len(sided), DENSE_SENSORS))
    left, right = ((parts.call([name]),) for name in random.sample(space.groups[0], 2))
    machine, first = with_new_state(Machine(MAIN, (), ""), left)
    machine, second = with_new_state(machine, right)
    block = (Branch(parts.linear(sided), (first,)),)
    return space.blank.with_main(
        machine._replace(start=second, transitions=block, otherwise=second)
    )


def widened(candidate: Candidate, parts: Parts) -> Candidate:
    """The candidate with more sensors in its sums, at a weight of zero, for tuning to try."""
    machine, most = candidate.main, candidate.space.task.learning.max_terms
    for index in range(len(sums_in(machine))):
        form, _, put = sums_in(machine)[index]
        added = parts.distinct(parts.unused(form), max(0, most - len(form.features)))
        if added:
            weights = [weight.value for weight in form.weights] + [0.0] * len(added)
            machine = put(sum_of([*form.features, *added], weights, form.constant.value, form.op))
    wider = candidate.with_main(machine)
    return wider if candidate.space.keeps_locks(wider) else candidate


def is_readable(candidate: Candidate) -> bool:
    """Whether no learned sum has too many terms."""
    most = candidate.space.task.learning.max_terms
    given = candidate.space.start is not None
    return given or all(len(form.features) <= most for form, _, _ in sums_in(candidate.main))


def thinner(candidate: Candidate, parts: Parts, index: int) -> list[Candidate]:
    """The candidate without each of the weakest terms of one of its sums, if that has too many."""
    form, _, put = sums_in(candidate.main)[index]
    if len(form.features) <= candidate.space.task.learning.max_terms:
        return []
    influence = parts.influence(form)
    weakest = sorted(range(len(influence)), key=influence.__getitem__)[:4]
    return [candidate.with_main(put(parts.without_term(form, term))) for term in weakest]
