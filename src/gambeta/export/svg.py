"""A picture, laid out by the Graphviz that comes inside the pygraphviz wheel."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import pygraphviz

from gambeta.behaviour.model import Behaviour, guards
from gambeta.errors import GambetaError
from gambeta.export import Files, Target, dot

MAX_BOXES = 1_000


def render(behaviour: Behaviour, target: Target) -> Files:
    """An `<svg>` element, which is both a whole file and fit to put inside a page."""
    boxes = sum(len(m.states) + len(guards(m)) for m in behaviour.machines.values())
    if boxes > MAX_BOXES:
        raise GambetaError(
            f"the picture would have {boxes:,} states and guards, and the limit is {MAX_BOXES:,}. "
            "Export to dot, and lay that out with Graphviz."
        )
    source, _ = dot.render(behaviour, target)
    # The wheel's font library warns of each setting in the system's files that is newer than it.
    with _no_stderr():
        picture = pygraphviz.AGraph(string=source).draw(format="svg", prog="dot").decode()
    return picture[picture.index("<svg") :], {}


@contextmanager
def _no_stderr() -> Iterator[None]:
    with open(os.devnull, "wb") as nowhere, open(os.dup(2), "wb") as before:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(before.fileno(), 2)
