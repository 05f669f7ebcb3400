"""Tuning a candidate's numbers with CMA-ES."""

import numpy as np

from gambeta.learning.search.knobs import Knobs
from gambeta.learning.search.space import Candidate
from gambeta.learning.search.trials import Trials


def population_for(knobs: Knobs, crowd: float = 1.0) -> int:
    """The samples in a generation: `crowd` times the usual number."""
    return 2 * int(crowd * (3 + 1.5 * np.log(max(2, len(knobs)))))


def tuned(
    trials: Trials, knobs: Knobs, episodes: int, generations: int, step: float, crowd: float = 1.0
) -> Candidate:
    """The search's late mean after some generations, each on `episodes` fresh common episodes.

    A mean averages out luck, so it is usually better than the best sample was.
    """
    from cmaes import CMA

    if not knobs:
        return knobs.candidate
    population, seed = population_for(knobs, crowd), trials.random.randrange(2**31)
    search = CMA(np.zeros(max(2, len(knobs))), step, seed=seed, population_size=population)
    means = [search.mean]
    for _ in range(generations):
        steps = np.array([search.ask() for _ in range(population)])
        players = knobs.players(steps[:, : len(knobs)])
        worth = trials.worth(players, trials.seeds(episodes), hasty=True).mean(axis=1)
        if worth.min() == worth.max():
            break
        search.tell(list(zip(steps, -worth, strict=True)))
        means.append(search.mean.copy())
        if trials.allowance.exhausted:
            break
    return knobs.turned(np.mean(means[-1 - len(means) // 5 :], axis=0)[: len(knobs)])
