"""Gaussian noise by table, so that one random draw gives six numbers.

A step makes the same draws whatever happens in it, so two behaviours on one seed meet the same
noise.
"""

from statistics import NormalDist

import numpy as np

from gambeta.jit import compiled

_BITS = 10
_LEVELS = 1 << _BITS
_QUANTILES = np.array([NormalDist().inv_cdf((level + 0.5) / _LEVELS) for level in range(_LEVELS)])
_GAUSSIAN = np.round(_QUANTILES / _QUANTILES.std(), 6)

_MULTIPLIER = np.uint64(0xD1342543DE82EF95)


@compiled
def gaussians(draw: np.uint64) -> tuple[float, ...]:
    """Six independent numbers of mean 0 and deviation 1, within ±3.3, from 64 random bits."""
    mask = np.uint64(_LEVELS - 1)
    return (
        _GAUSSIAN[draw & mask],
        _GAUSSIAN[(draw >> np.uint64(_BITS)) & mask],
        _GAUSSIAN[(draw >> np.uint64(2 * _BITS)) & mask],
        _GAUSSIAN[(draw >> np.uint64(3 * _BITS)) & mask],
        _GAUSSIAN[(draw >> np.uint64(4 * _BITS)) & mask],
        _GAUSSIAN[(draw >> np.uint64(5 * _BITS)) & mask],
    )


@compiled
def happens(draw: np.uint64, chance: float) -> bool:
    """True with this chance. It reads the top 14 bits, which the first five Gaussians do not."""
    return int(np.int64(draw >> np.uint64(50))) < int(chance * 2.0**14 + 0.5)


@compiled
def stirred(draw: np.uint64) -> np.uint64:
    """Fresh top bits for `happens`, by one step of a congruential generator."""
    return draw * _MULTIPLIER + np.uint64(1)
