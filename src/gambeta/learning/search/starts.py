"""Machines for lineages to set out from."""

from gambeta.behaviour.model import MAIN, Branch, Call, Machine
from gambeta.language.tree import Expression, Name
from gambeta.learning.search.edit import with_new_state
from gambeta.learning.search.knobs import Knobs
from gambeta.learning.search.mutate import sums_in
from gambeta.learning.search.parts import Parts
from gambeta.learning.search.space import Candidate, Space
from gambeta.learning.search.trials import Trials
from gambeta.learning.search.tune import tuned

DENSE_SENSORS = 12


def one_state(space: Space, calls: tuple[Call, ...]) -> Candidate:
    """The machine that always does one thing."""
    machine, name = with_new_state(Machine(MAIN, (), ""), calls)
    return space.blank.with_main(machine._replace(start=name, otherwise=name))


def dense(parts: Parts, conditions: int) -> Candidate:
    """A list of conditions that each weigh every sensor, leading to different actions.

    Some tasks reward nothing until several sensors are weighed together, which small steps
    cannot find but CMA-ES can.
    """
    space, random = parts.space, parts.random
    sensors: list[Expression] = [f for f in parts.varying if isinstance(f, Name)]
    sensors = random.sample(sensors, min(len(sensors), DENSE_SENSORS))
    numeric = [sensor for sensor in sensors if sensor in parts.numeric]
    orders = [random.sample(group, len(group)) for group in space.groups]
    machine, names = Machine(MAIN, (), ""), []
    for index in range(conditions + 1 if numeric else 1):
        calls = tuple(parts.call([order[index % len(order)]], numeric) for order in orders)
        machine, name = with_new_state(machine, calls)
        names.append(name)
    block = tuple(Branch(parts.linear(numeric, parts.tick()), (name,)) for name in names[:-1])
    return space.blank.with_main(
        machine._replace(start=names[-1], transitions=block, otherwise=names[-1])
    )


def thinned(candidate: Candidate, parts: Parts) -> Candidate | None:
    """The candidate without the weakest term of each sum that has too many, if any has."""
    most = candidate.space.task.learning.max_terms
    machine = candidate.main
    for index in range(len(sums_in(machine))):
        form, _, put = sums_in(machine)[index]
        if len(form.features) > most:
            influence = parts.influence(form)
            machine = put(parts.without_term(form, influence.index(min(influence))))
    return None if machine is candidate.main else candidate.with_main(machine)


def trained(trials: Trials, candidate: Candidate) -> Candidate:
    """A dense machine tuned, and thinned until it is readable, within the allowance."""
    allowance = trials.allowance
    share, allowance.share = allowance.share, 0.6 * allowance.share
    visits = trials.visits(candidate, trials.seeds(4))
    step = 2.0
    while not allowance.exhausted and Knobs(candidate, visits):
        candidate = tuned(trials, Knobs(candidate, visits), 2, 25, step, crowd=1.5)
        visits, step = trials.visits(candidate, trials.seeds(4)), 0.7
    allowance.share = share
    while thinner := thinned(candidate, Parts(trials.space, visits, trials.random)):
        candidate = thinner
        if not allowance.exhausted:
            candidate = tuned(trials, Knobs(thinner, visits), 3, 8, 0.4)
            visits = trials.visits(candidate, trials.seeds(4))
    return candidate
