"""Angles and moving discs. The polynomials beat the maths library, and agree on every machine."""

import math

import numpy as np

from gambeta.jit import compiled

NEVER = math.inf
_BELOW_PI = math.nextafter(math.pi, 0)
_GRAZING = 1e-10


@compiled
def lesser(one: float, other: float) -> float:
    """`min` in one instruction: the built-in spends more on NaN."""
    return one if one < other else other


@compiled
def greater(one: float, other: float) -> float:
    """`max` in one instruction."""
    return one if one > other else other


@compiled
def clip(value: float, low: float, high: float) -> float:
    """The nearest number from `low` to `high`."""
    return lesser(greater(value, low), high)


@compiled
def length(x: float, y: float) -> float:
    """The length of a vector."""
    return math.sqrt(x * x + y * y)


@compiled
def wrap(angle: float) -> float:
    """The same angle in [-π, π)."""
    turns = np.floor(angle * (1 / math.tau) + 0.5)
    return clip(angle - math.tau * turns, -math.pi, _BELOW_PI)


@compiled
def direction(angle: float) -> tuple[float, float]:
    """The cosine and sine, within 1e-8: Taylor series about the nearest multiple of π."""
    half_turns = np.rint(angle * (1 / math.pi))
    sign = 1.0 - 2.0 * abs(half_turns - 2.0 * np.rint(0.5 * half_turns))
    rest = angle - math.pi * half_turns
    z = rest * rest
    z2 = z * z
    cosine = (1.0 - z * (1 / 2)) + z2 * (1 / 24 - z * (1 / 720))
    cosine += z2 * z2 * ((1 / 40320 - z * (1 / 3628800)) + z2 * (1 / 479001600))
    sine = (1.0 - z * (1 / 6)) + z2 * (1 / 120 - z * (1 / 5040))
    sine += z2 * z2 * ((1 / 362880 - z * (1 / 39916800)) + z2 * (1 / 6227020800))
    return sign * cosine, sign * rest * sine


@compiled
def angle_of(x: float, y: float) -> float:
    """`atan2(y, x)` within 5e-8, by Abramowitz and Stegun's polynomial 4.4.49."""
    across, up = abs(x), abs(y)
    slope = lesser(across, up) / greater(greater(across, up), 1e-300)
    z = slope * slope
    z2 = z * z
    z4 = z2 * z2
    low = (1.0 - 0.3333314528 * z) + z2 * (0.1999355085 - 0.1420889944 * z)
    high = (0.1065626393 - 0.0752896400 * z) + z2 * (0.0429096138 - 0.0161657367 * z)
    octant = slope * (low + z4 * (high + 0.0028662257 * z4))
    # Reflections by sign, where branches would be mispredicted.
    from_vertical = math.pi / 4 + math.copysign(math.pi / 4 - octant, across - up)
    return math.copysign(math.pi / 2 - math.copysign(from_vertical, x), y)


@compiled
def time_to_touch(x: float, y: float, velocity_x: float, velocity_y: float, reach: float) -> float:
    """When a moving point first comes within `reach` of the origin, or NEVER if it is leaving."""
    closing = -(x * velocity_x + y * velocity_y)
    if closing <= _GRAZING:
        return NEVER
    outside = greater(x * x + y * y - reach * reach, 0.0)
    discriminant = closing * closing - (velocity_x * velocity_x + velocity_y * velocity_y) * outside
    if discriminant < 0.0:
        return NEVER
    return outside / (closing + math.sqrt(discriminant))
