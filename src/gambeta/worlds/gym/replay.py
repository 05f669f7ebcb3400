"""Pictures of an episode, drawn by the environment itself."""

import io
import warnings
from contextlib import closing
from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np

from gambeta.worlds import heartbeat
from gambeta.worlds.contract import FAILED, RUNNING, World
from gambeta.worlds.gym.engine import GymEngine, Starter
from gambeta.worlds.gym.source import Registered

MEDIA_TYPE = "image/jpeg"
WIDTH = 400


def frames(world: World, seed: int, controls: np.ndarray, every: int = 1) -> list[bytes] | None:
    """Replay an episode as JPEG images. Run it in a worker, where nothing opens a window.

    Args:
        controls: What the world was given, with shape (steps, controls).
        every: Image `k` shows tick `min(k * every, steps)`, where tick 0 follows the reset.

    Returns:
        None if the environment cannot draw. If its drawing fails, there is a warning too.
    """
    start = world.start
    if not isinstance(start, Starter) or not world.scene["draws"]:
        return None
    if isinstance(start.source, Registered):
        start = replace(start, source=partial(start.source, render_mode="rgb_array"))
    try:
        with closing(start()) as engine:
            engine.environment.unwrapped.render_mode = "rgb_array"
            return _replay(engine, world, seed, np.ascontiguousarray(controls, np.float64), every)
    except (gymnasium.error.DependencyNotInstalled, ImportError, NotImplementedError):
        return None
    except Exception as error:
        # A fault in drawing must not cost the user a finished run.
        warnings.warn(f"{world.name} could not be drawn: {error}", stacklevel=2)
        return None


def _replay(
    engine: GymEngine, world: World, seed: int, controls: np.ndarray, every: int
) -> list[bytes]:
    random, readings = np.array([seed], np.uint64), np.zeros(world.block_size)
    images = []
    for tick in range(len(controls) + 1):
        if tick == 0:
            status = engine.reset(0, 0, random.ctypes.data, readings.ctypes.data)
        else:
            status = engine.step(0, 0, 0, controls[tick - 1 :].ctypes.data, readings.ctypes.data)
        if status == FAILED:
            assert engine.error is not None
            raise engine.error
        if tick % every == 0 or tick == len(controls) or status != RUNNING:
            images.append(_picture(engine.environment))
        if status != RUNNING:
            break
    return images


def _picture(environment: gymnasium.Env) -> bytes:
    from PIL import Image

    heartbeat.slots[heartbeat.INSIDE] = 1
    try:
        pixels = np.asarray(environment.render(), np.uint8)
    finally:
        heartbeat.slots[heartbeat.INSIDE] = 0
    image = Image.fromarray(pixels)
    # Shrinking by a whole factor is several times quicker than resampling.
    image = image.reduce(max(1, round(image.width / WIDTH)))
    file = io.BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=70, optimize=True)
    return file.getvalue()
