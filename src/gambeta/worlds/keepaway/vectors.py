"""Vectors as complex numbers, without the maths library's slow `abs` and `phase`."""

from gambeta.jit import compiled
from gambeta.worlds.soccer.geometry import angle_of, length


@compiled
def squared(vector: complex) -> float:
    """The square of its length."""
    return vector.real * vector.real + vector.imag * vector.imag


@compiled
def size(vector: complex) -> float:
    """Its length."""
    return float(length(vector.real, vector.imag))


@compiled
def angle(vector: complex) -> float:
    """Its direction, from −π to π."""
    return float(angle_of(vector.real, vector.imag))


@compiled
def unit(vector: complex) -> complex:
    """The same direction at length 1. The zero vector points along x."""
    return vector * (1 / size(vector)) if squared(vector) > 1e-24 else 1 + 0j


@compiled
def capped(vector: complex, longest: float) -> complex:
    """Shortened to `longest`, if it is longer."""
    return longest * unit(vector) if squared(vector) > longest * longest else vector


@compiled
def relative(vector: complex, axis: complex) -> complex:
    """Its parts along `axis` and to the left of it, times the length of `axis`."""
    return vector * axis.conjugate()
