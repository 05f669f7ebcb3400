"""Tuning a candidate's numbers with CMA-ES."""

import numpy as np

from gambeta.learning.search.knobs import Knobs
from gambeta.learning.search.space import Candidate
from gambeta.learning.search.trials import Trials


def tuned(
    trials: Trials, knobs: Knobs, episodes: int, generations: int, step: float, crowd: float = 1
) -> Candidate:
    """The mean of the search after some generations, each on `episodes` fresh common episodes.

    The mean averages out luck, so it is usually better than the best sample was.
    """
    from cmaes import CMA

    if not knobs:
        return knobs.candidate
    size = max(2, len(knobs))
    population = 2 * int(crowd * (3 + 1.5 * np.log(size)))
    seed = trials.random.randrange(2**31)
    search = CMA(np.zeros(size), step, seed=seed, population_size=population)
    for _ in range(generations):
        steps = np.array([search.ask() for _ in range(population)])
        worth = trials.worth(knobs.players(steps[:, : len(knobs)]), trials.seeds(episodes)).mean(1)
        if trials.allowance.exhausted and search.generation:
            break
        if worth.min() == worth.max():
            break
        search.tell(list(zip(steps, -worth, strict=True)))
    return knobs.turned(search.mean[: len(knobs)])
