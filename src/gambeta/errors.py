"""The errors that users see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class GambetaError(Exception):
    """Bad input. The message names the place, the value and the remedy."""


class WorldError(GambetaError):
    """A simulation could not go on: the world raised or hung, or a value was not a number."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of the message of any error raised inside."""
    try:
        yield
    except GambetaError as error:
        error.args = (f"{place}: {error}",)
        raise


def unknown(kind: str, name: object, valid: Iterable[str]) -> GambetaError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = list(valid)
    by_lower_case = {known.lower(): known for known in names}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.5)
    if nearest:
        remedy = f"Did you mean '{by_lower_case[nearest[0]]}'?"
    elif names:
        remedy = f"Choose from: {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}."
    else:
        remedy = "None is defined."
    return GambetaError(f"unknown {kind} '{name!s:.200}'. {remedy}")
