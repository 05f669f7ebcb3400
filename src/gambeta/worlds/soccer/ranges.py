"""Start ranges: filling in those that follow the field, and refusing those that cannot be met."""

from functools import partial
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
AnySoccer = TypeVar("AnySoccer", bound=Soccer)


def with_ranges(settings: AnySoccer) -> AnySoccer:
    """The settings with every start range given and checked."""
    field, start = settings.field, settings.start
    ball_inset = settings.ball.radius if field.walls else 0.0
    places = {
        "robot": filled(start.robot, "start.robot", field, 0.0, -BORDER),
        "ball": filled(start.ball, "start.ball", field, max(field.margin, ball_inset), ball_inset),
        "target": filled(start.target, "start.target", field, field.margin, -BORDER),
    }
    obstacles = filled(settings.obstacles, "obstacles", field, settings.robot.radius, -BORDER)
    complete = settings.model_copy(
        update={"start": start.model_copy(update=places), "obstacles": obstacles}
    )
    _check_room(complete)
    return complete


def filled(place: AnyPlace, name: str, field: Pitch, usual: float, least: float) -> AnyPlace:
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


def trial_spots(
    generator: np.random.Generator, place: Place, lane: int = 0, lanes: int = 1
) -> np.ndarray:
    """Where something is in each trial start, as complex numbers."""
    assert place.x and place.y
    low, high = np.linspace(*place.y, lanes + 1)[lane : lane + 2]
    return generator.uniform(*place.x, _TRIALS) + 1j * generator.uniform(low, high, _TRIALS)


def apart(pairs: list[tuple[np.ndarray, np.ndarray]], distance: float) -> np.ndarray:
    """The trials in which every pair is this far apart."""
    gaps = [abs(one - other) >= distance for one, other in pairs]
    return np.all([np.ones(_TRIALS, bool), *gaps], axis=0)


def ball_fits(
    settings: Soccer, ball: np.ndarray, robots: list[np.ndarray], generator: np.random.Generator
) -> dict[str, np.ndarray]:
    """The trials that meet each constraint on the ball, under the message for too few."""
    target, touching = settings.start.target, settings.robot.radius + settings.ball.radius
    overlapping = (
        f"start.ball: the ball is within {touching:g} m of a robot's centre, and so overlaps "
        "it, in nearly every start. Move their ranges apart."
    )
    near = (
        f"start.target: min_distance = {target.min_distance:g} is met in almost no "
        "start. Lower it, or move the ranges of the ball and the target apart."
    )
    return {
        overlapping: apart([(ball, robot) for robot in robots], touching),
        near: apart([(ball, trial_spots(generator, target))], target.min_distance),
    }


def check_fits(fits: dict[str, np.ndarray]) -> None:
    """Name the tightest constraint if too few trials meet them all."""
    if np.all(list(fits.values()), axis=0).sum() < _FEWEST_FITS:
        raise GambetaError(f"world.{min(fits, key=lambda problem: fits[problem].sum())}")


def _check_room(settings: Soccer) -> None:
    generator = np.random.default_rng(0)
    spots = partial(trial_spots, generator)
    start, count, radius = settings.start, settings.obstacles.count, settings.robot.radius
    robots = [spots(start.robot), *(spots(settings.obstacles, i, count) for i in range(count))]
    crowded = (
        f"obstacles: count = {count} leaves the obstacles overlapping each other or the robot "
        "in nearly every start. Lower it, or widen obstacles.x or obstacles.y."
    )
    fits = {crowded: apart(list(combinations(robots, 2)), 2 * radius)}
    if settings.ball.present:
        fits |= ball_fits(settings, spots(start.ball), robots, generator)
    check_fits(fits)
