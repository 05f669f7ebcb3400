"""A picture, laid out by the Graphviz that comes inside the pygraphviz wheel."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import pygraphviz

from gambeta.behaviour.model import Behaviour, blocks, guards
from gambeta.errors import GambetaError
from gambeta.export import Files, Target, dot

MAX_STATES, MAX_TRANSITIONS = 1_000, 200
MAX_CURVED = 40
"""Transitions. Graphviz takes seconds to route curves for 85, and minutes for 200."""
_STRAIGHT = {"splines": "line", "nslimit": 1, "mclimit": 0.1}


def render(behaviour: Behaviour, target: Target) -> Files:
    """An `<svg>` element, which is both a whole file and fit to put inside a page."""
    machines = behaviour.machines.values()
    states = sum(len(machine.states) for machine in machines)
    unguarded = sum(isinstance(item, str) for m in machines for b in blocks(m) for item in b)
    transitions = unguarded + sum(len(guards(machine)) for machine in machines)
    for count, kind, limit in (
        (states, "states", MAX_STATES),
        (transitions, "transitions", MAX_TRANSITIONS),
    ):
        if count > limit:
            raise GambetaError(
                f"the picture would have {count:,} {kind}, and the limit is {limit:,}. "
                "Export to dot or mermaid."
            )
    source, _ = dot.render(behaviour, target)
    graph = pygraphviz.AGraph(string=source)
    if transitions > MAX_CURVED:
        graph.graph_attr.update(_STRAIGHT)
    # The wheel's font library warns of each setting in the system's files that is newer than it.
    with _no_stderr():
        picture = graph.draw(format="svg", prog="dot").decode()
    return picture[picture.index("<svg") :], {}


@contextmanager
def _no_stderr() -> Iterator[None]:
    with open(os.devnull, "wb") as nowhere, open(os.dup(2), "wb") as before:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(before.fileno(), 2)
