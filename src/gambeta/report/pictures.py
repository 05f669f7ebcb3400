"""Having a Gymnasium world draw episodes, within a budget of time and bytes."""

import math
import time
import warnings
from typing import NamedTuple

import numpy as np

from gambeta.errors import WorldError
from gambeta.worlds.contract import World
from gambeta.worlds.workers import Workers

MAX_BYTES = 2_200_000
"""For all of a page's pictures. Base64 adds a third."""
SMOOTH_ENOUGH = 10
"""Pictures per second. Rather than fall below this, fewer episodes are drawn, down to two."""
FEWEST_PICTURES = 8
"""An episode that cannot have this many, or one for every tick, is not drawn."""


class Script(NamedTuple):
    """An episode to draw, and the seconds that it took to play without drawing."""

    world: World
    seed: int
    controls: np.ndarray
    seconds: float


class Film(NamedTuple):
    """Image `k` shows tick `k * every`, and the last shows the episode's end."""

    images: list[bytes]
    every: int
    media_type: str


def ticks_per_second(world: World) -> float:
    """How fast an episode plays at normal speed."""
    return 1 / world.tick if world.tick else world.scene.get("fps") or 10


def films(workers: Workers, scripts: list[Script], seconds: float) -> list[Film | None]:
    """Films of as many of the first scripts as fit in about this time."""
    if not scripts:
        return []
    # Workers get these closures by value, so they need not import the report and SciPy.
    from gambeta.worlds.gym.replay import MEDIA_TYPE, frames

    def sample(_: object, world: World, seed: int, controls: np.ndarray) -> tuple[float, float]:
        """The seconds and bytes per picture, once the first has loaded whatever draws it."""
        if not frames(world, seed, controls[:0]):
            return math.inf, math.inf
        began = time.perf_counter()
        images = frames(world, seed, controls[:4])
        if not images:
            return math.inf, math.inf
        return (time.perf_counter() - began) / len(images), max(map(len, images))

    deadline = time.perf_counter() + seconds
    jobs = min(workers.jobs, len(scripts))
    try:
        picture_seconds, picture_bytes = min(workers.map(sample, [scripts[0][:3]] * jobs))
        # A slow first import is paid whatever follows, so it may not use up the whole budget.
        left = max(deadline - time.perf_counter(), seconds / 2)
        steps = thinning(scripts, jobs, left, picture_seconds, picture_bytes)
        calls = [(*script[:3], every) for script, every in zip(scripts, steps, strict=False)]
        drawn = workers.map(lambda _, *arguments: frames(*arguments), calls)
    except WorldError as error:
        # A renderer that hangs or crashes must not cost the user a finished run.
        warnings.warn(f"{scripts[0].world.name} could not be drawn: {error}", stacklevel=2)
        return []
    return _within_bytes(
        [Film(i, every, MEDIA_TYPE) if i else None for i, every in zip(drawn, steps, strict=True)]
    )


def thinning(
    scripts: list[Script], jobs: int, seconds: float, picture_seconds: float, picture_bytes: float
) -> list[int]:
    """For each of the first few scripts, the ticks between two of its pictures."""
    for count in range(len(scripts), 0, -1):
        share = seconds / math.ceil(count / jobs)
        steps = []
        for script in scripts[:count]:
            ticks = len(script.controls)
            affordable = min(
                (share - script.seconds) / picture_seconds, MAX_BYTES / count / picture_bytes
            )
            if affordable < min(FEWEST_PICTURES, ticks + 1):
                break
            every = math.ceil(ticks / (int(affordable) - 1))
            if count > 2 and every > max(1, ticks_per_second(script.world) / SMOOTH_ENOUGH):
                break
            steps.append(every)
        else:
            return steps
    return []


def _within_bytes(drawn: list[Film | None]) -> list[Film | None]:
    """Later pictures can be much larger than the sample, so halve the films until they fit."""
    while sum(len(image) for film in drawn if film for image in film.images) > MAX_BYTES:
        drawn = [_halved(film) if film and len(film.images) > 2 else None for film in drawn]
    return drawn


def _halved(film: Film) -> Film:
    return film._replace(images=[*film.images[:-1:2], film.images[-1]], every=2 * film.every)
