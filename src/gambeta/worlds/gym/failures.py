"""Turning what an environment raises into an error that keeps the user's own traceback."""

import traceback
from pathlib import Path

from gambeta.errors import WorldError
from gambeta.worlds.heartbeat import moment

_FOLDER = Path(__file__).parent


class BadValue(Exception):
    """Something passed to or from the environment is unusable."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)


def world_error(error: BaseException, seed: int, step: int) -> WorldError:
    """The error to show. Its message holds the traceback, which would not survive pickling."""
    if isinstance(error, BadValue):
        problem, remedy = error.args
        return WorldError(f"{problem} {moment(seed, step)}. {remedy}")
    frames = error.__traceback__
    while frames and Path(frames.tb_frame.f_code.co_filename).parent == _FOLDER:
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
    return WorldError(f"the world raised {type(error).__name__} {moment(seed, step)}.\n\n{text}")
