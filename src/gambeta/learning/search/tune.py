"""Tuning a candidate's numbers with CMA-ES."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from gambeta.learning.search.knobs import Knobs
from gambeta.learning.search.space import Candidate
from gambeta.learning.search.trials import Trials


def tuning(
    trials: Trials, knobs: Knobs, episodes: int, step: float, crowd: float = 1.0
) -> Iterator[Callable[[], Candidate]]:
    """Run one generation after another, each on `episodes` fresh common episodes.

    A generation has `crowd` times the usual number of samples. After each comes a function that
    gives the search's late mean, which averages out luck and so usually beats the best sample.
    """
    from cmaes import CMA

    size = max(2, len(knobs))
    population = 2 * int(crowd * (3 + 1.5 * np.log(size)))
    seed = trials.random.randrange(2**31)
    search = CMA(np.zeros(size), step, seed=seed, population_size=population)
    means = [search.mean]

    def late_mean() -> Candidate:
        return knobs.turned(np.mean(means[-1 - len(means) // 5 :], axis=0)[: len(knobs)])

    while knobs and not search.should_stop():
        steps = np.array([search.ask() for _ in range(population)])
        players = knobs.players(steps[:, : len(knobs)])
        worth = trials.worth(players, trials.seeds(episodes), hasty=True).mean(axis=1)
        if worth.min() == worth.max():
            return
        search.tell(list(zip(steps, -worth, strict=True)))
        means.append(search.mean.copy())
        yield late_mean


def carried_on(
    trials: Trials, generations: Iterator[Callable[[], Candidate]], most: int
) -> Candidate | None:
    """Where a tuning stands after `most` more generations, or once the allowance is spent."""
    latest = None
    for latest in islice(generations, most):  # noqa: B007
        if trials.allowance.exhausted:
            break
    return latest and latest()


def tuned(
    trials: Trials, knobs: Knobs, episodes: int, generations: int, step: float, crowd: float = 1.0
) -> Candidate:
    """The candidate after a short tuning."""
    search = tuning(trials, knobs, episodes, step, crowd)
    return carried_on(trials, search, generations) or knobs.candidate
