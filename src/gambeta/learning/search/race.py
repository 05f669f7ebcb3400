"""Racing children against their parent on common episodes, so that bad ones die after a few."""

import math
from typing import NamedTuple

import numpy as np

from gambeta.learning.search.space import Candidate
from gambeta.learning.search.trials import Trials, lead

PRICE = 0.0006
"""What one unit of `Candidate.bulk` must earn, as a share of the gain over random play."""


class Finish(NamedTuple):
    """The winner, which may be the parent, with its episodes.

    Attributes:
        clear: Whether a child won by far more than luck could give.
        cost: The return that was given up to be rid of the parent's violations.
    """

    winner: Candidate
    clear: bool
    seeds: np.ndarray
    worth: np.ndarray
    cost: float = 0.0


def screened(
    trials: Trials, parent: Candidate, children: list[Candidate], seeds: np.ndarray, gain: float
) -> list[Candidate]:
    """The third of the children that is worth racing, after a hasty look at a few episodes."""
    worth = trials.worth([parent, *children], seeds, hasty=True)
    margins = (worth[1:] - worth[0]).mean(axis=1) - _prices(parent, children, gain)
    inert = (worth[1:] == worth[0]).all(axis=1) & (margins <= 0)
    ranked = np.argsort(-margins, kind="stable")
    return [children[n] for n in ranked[~inert[ranked]][: max(2, len(children) // 3)]]


def race(
    trials: Trials, parent: Candidate, children: list[Candidate], depth: float, gain: float
) -> Finish:
    """Thin the children out over more and more episodes, up to about `depth`.

    `gain` is the parent's over random play, which sets the price of growing.
    """
    runners = [parent, *children]
    prices = _prices(parent, runners, gain)
    alive = np.arange(len(runners))
    seeds = trials.seeds(max(3, 2 * trials.least_episodes, int(depth / 12)))
    worth = trials.worth(runners, seeds)
    while True:
        margins, doubts = lead(worth, worth[0])
        margins -= prices[alive]
        ranked = np.argsort(-margins[1:], kind="stable") + 1
        hopeful = ranked[(margins + 2 * doubts > 0)[ranked]]
        kept = np.append(0, hopeful[: max(1, int(len(ranked) / 2.5))])
        alive, worth = alive[kept], worth[kept]
        margin, doubt = margins[kept[-1]], doubts[kept[-1]]
        won = len(seeds) >= 16 and margin > 4 * doubt
        lost = len(seeds) > depth / 3 and margin < 0
        if len(alive) == 1 or (len(alive) == 2 and (won or lost or len(seeds) >= depth)):
            break
        more = trials.seeds(int(min(1.3 * len(seeds), depth)))
        seeds = np.append(seeds, more)
        worth = np.hstack([worth, trials.worth([runners[n] for n in alive], more)])

    # Over many races luck alone would bloat the machine, so growth needs more proof.
    last = runners[alive[-1]]
    growth = math.copysign(math.sqrt(abs(last.bulk - parent.bulk)), last.bulk - parent.bulk)
    proof = max(0.7 + (0.7 if trials.plentiful else 0.15) * growth, 0.0)
    if margin > proof * doubt:
        safer = margin * len(seeds) > trials.yardstick.penalty / 2
        cost = trials.mean_return(worth[0]) - trials.mean_return(worth[-1]) if safer else 0.0
        return Finish(last, bool(margin > 3 * doubt), seeds, worth[-1], cost)
    return Finish(parent, False, seeds, worth[0])


def _prices(parent: Candidate, others: list[Candidate], gain: float) -> np.ndarray:
    return (PRICE * gain + 1e-9) * np.array([other.bulk - parent.bulk for other in others])
