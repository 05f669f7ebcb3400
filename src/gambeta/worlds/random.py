"""Random numbers for compiled code: SplitMix64, whose whole state is one uint64."""

import numpy as np

from gambeta.jit import Pointer, compiled

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_QUARTER = np.uint64(0xFFFF)
_SUM_MEAN = 2 * 65535.0
_SUM_SCALE = 3**0.5 / 65536.0


@compiled
def bits(random: Pointer) -> np.uint64:
    """64 random bits."""
    random[0] += _STRIDE
    mixed = random[0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@compiled
def uniform(random: Pointer, low: float, high: float) -> float:
    """A number from `low` up to `high`."""
    return low + (high - low) * (float(np.int64(bits(random) >> np.uint64(11))) * 2.0**-53)


@compiled
def normal(random: Pointer) -> float:
    """Bell-shaped noise of mean 0 and deviation 1, within ±3.46.

    The sum of four uniform numbers: one draw, where Box–Muller would halve a world's speed.
    """
    drawn = bits(random)
    total = (
        (drawn & _QUARTER)
        + ((drawn >> np.uint64(16)) & _QUARTER)
        + ((drawn >> np.uint64(32)) & _QUARTER)
        + (drawn >> np.uint64(48))
    )
    return (float(np.int64(total)) - _SUM_MEAN) * _SUM_SCALE
