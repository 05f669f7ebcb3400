"""Angles and moving discs. The polynomials beat the maths library, and agree on every machine."""

import math

from gambeta.jit import compiled
from gambeta.worlds.soccer.lanes import (
    Numbers,
    fma,
    greater,
    lesser,
    magnitude,
    root,
    rounded,
    with_sign,
)

NEVER = math.inf
_BELOW_PI = math.nextafter(math.pi, 0)
_GRAZING = 1e-10

_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(8))
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(8))
_ARCTANGENT = (
    *(0.999999301, -0.3332971071, 0.1994472169, -0.1389879606),
    *(0.0961561064, -0.0555312212, 0.0215870511, -0.0039752231),
)
"""atan(x) / x as a polynomial in x², fitted for the least worst error from 0 to 1."""


@compiled
def clip(value: Numbers, low: Numbers, high: Numbers) -> Numbers:
    """The nearest number from `low` to `high`."""
    return lesser(greater(value, low), high)


@compiled
def length(x: Numbers, y: Numbers) -> Numbers:
    """The length of a vector."""
    return root(fma(x, x, y * y))


@compiled
def wrap(angle: Numbers) -> Numbers:
    """The same angle in [-π, π)."""
    turns = rounded(angle * (1 / math.tau))
    return clip(fma(turns, -math.tau, angle), -math.pi, _BELOW_PI)


@compiled
def direction(angle: Numbers) -> tuple[Numbers, Numbers]:
    """The cosine and sine, within 1e-9: Taylor series about the nearest multiple of π."""
    half_turns = rounded(angle * (1 / math.pi))
    sign = fma(magnitude(fma(rounded(0.5 * half_turns), -2.0, half_turns)), -2.0, 1.0)
    rest = fma(half_turns, -math.pi, angle)
    z = rest * rest
    return sign * _series(z, _COSINE), sign * rest * _series(z, _SINE)


@compiled
def angle_of(x: Numbers, y: Numbers) -> Numbers:
    """`atan2(y, x)` within 5e-8."""
    across, up = magnitude(x), magnitude(y)
    slope = lesser(across, up) / greater(greater(across, up), 1e-300)
    from_diagonal = fma(slope, _series(slope * slope, _ARCTANGENT), -math.pi / 4)
    # Reflections by sign, where branches would be mispredicted.
    from_vertical = math.pi / 4 + with_sign(from_diagonal, across - up)
    return with_sign(math.pi / 2 - with_sign(from_vertical, x), y)


@compiled
def _series(z: Numbers, terms: tuple[float, ...]) -> Numbers:
    """A polynomial of eight terms by Estrin's scheme, whose parts need not wait for each other."""
    z2 = z * z
    low = fma(fma(terms[3], z, terms[2]), z2, fma(terms[1], z, terms[0]))
    high = fma(fma(terms[7], z, terms[6]), z2, fma(terms[5], z, terms[4]))
    return fma(high, z2 * z2, low)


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
