"""Telling the user's frames from ours."""

import traceback
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def is_ours(file: str) -> bool:
    """Whether a source file belongs to this package."""
    return Path(file).is_relative_to(_PACKAGE)


def users_traceback(error: BaseException) -> str:
    """The error as Python prints it, from the first frame outside this package."""
    frames = error.__traceback__
    while frames and is_ours(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames)).rstrip()
