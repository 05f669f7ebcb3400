"""Turning what an environment raises into an error that keeps the user's own traceback."""

from gambeta.errors import WorldError
from gambeta.worlds.heartbeat import moment
from gambeta.worlds.tracebacks import users_traceback


class BadValue(Exception):
    """Something passed to or from the environment is unusable."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)


def world_error(error: BaseException, seed: int, step: int) -> WorldError:
    """The error to show. Its message holds the traceback, which would not survive pickling."""
    if isinstance(error, BadValue):
        problem, remedy = error.args
        return WorldError(f"{problem} {moment(seed, step)}. {remedy}")
    text = users_traceback(error)
    return WorldError(f"the world raised {type(error).__name__} {moment(seed, step)}.\n\n{text}")
