"""Start ranges: filling in those that follow the field, and refusing those that cannot be met."""

from itertools import combinations
from typing import TypeVar

import numpy as np

from gambeta.errors import GambetaError
from gambeta.worlds.soccer.settings import BORDER, Pitch, Place, Soccer, Span

_TRIALS = 4000
_FEWEST_FITS = 10
MAX_TRIES = 100_000
"""Starts drawn per reset. With 1 in 400 fitting, the chance that none does is below 1e-100."""

AnyPlace = TypeVar("AnyPlace", bound=Place)


def with_ranges(settings: Soccer) -> Soccer:
    """The settings with every start range given and checked."""
    field, start = settings.field, settings.start
    ball_inset = settings.ball.radius if field.walls else 0.0
    places = {
        "robot": _filled(start.robot, "start.robot", field, 0.0, -BORDER),
        "ball": _filled(start.ball, "start.ball", field, max(field.margin, ball_inset), ball_inset),
        "target": _filled(start.target, "start.target", field, field.margin, -BORDER),
    }
    obstacles = _filled(settings.obstacles, "obstacles", field, settings.robot.radius, -BORDER)
    filled = settings.model_copy(
        update={"start": start.model_copy(update=places), "obstacles": obstacles}
    )
    _check_room(filled)
    return filled


def _filled(place: AnyPlace, name: str, field: Pitch, usual: float, least: float) -> AnyPlace:
    """`usual` is the default distance inside the lines, and `least` the smallest allowed."""
    spans = {}
    for axis, half in ("x", field.length / 2), ("y", field.width / 2):
        edge = max(half - usual, 0.0)
        span = spans[axis] = getattr(place, axis) or Span(-edge, edge)
        farthest = max(span, key=abs)
        if abs(farthest) > half - least + 1e-9:
            raise GambetaError(
                f"world.{name}.{axis}: {farthest:g} is off the field. "
                f"Keep it within ±{half - least:g}, or make the field larger."
            )
    return place.model_copy(update=spans)


def _check_room(settings: Soccer) -> None:
    """Draw trial starts, and name the tightest constraint if too few meet them all."""
    generator = np.random.default_rng(0)

    def spots(place: Place, lane: int = 0, lanes: int = 1) -> np.ndarray:
        assert place.x and place.y
        low, high = np.linspace(*place.y, lanes + 1)[lane : lane + 2]
        return generator.uniform(*place.x, _TRIALS) + 1j * generator.uniform(low, high, _TRIALS)

    def apart(pairs: list[tuple[np.ndarray, np.ndarray]], distance: float) -> np.ndarray:
        return np.all([abs(one - other) >= distance for one, other in pairs], axis=0)

    start, count, radius = settings.start, settings.obstacles.count, settings.robot.radius
    robots = [spots(start.robot), *(spots(settings.obstacles, i, count) for i in range(count))]
    crowded = (
        f"obstacles: count = {count} leaves the obstacles overlapping each other or the robot "
        "in nearly every start. Lower it, or widen obstacles.x or obstacles.y."
    )
    fits = {crowded: apart(list(combinations(robots, 2)), 2 * radius) & np.ones(_TRIALS, bool)}
    if settings.ball.present:
        ball, touching = spots(start.ball), radius + settings.ball.radius
        overlapping = (
            f"start.ball: the ball is within {touching:g} m of a robot's centre, and so overlaps "
            "it, in nearly every start. Move their ranges apart."
        )
        near = (
            f"start.target: min_distance = {start.target.min_distance:g} is met in almost no "
            "start. Lower it, or move the ranges of the ball and the target apart."
        )
        fits[overlapping] = apart([(ball, robot) for robot in robots], touching)
        fits[near] = apart([(ball, spots(start.target))], start.target.min_distance)
    if np.all(list(fits.values()), axis=0).sum() < _FEWEST_FITS:
        raise GambetaError(f"world.{min(fits, key=lambda problem: fits[problem].sum())}")
