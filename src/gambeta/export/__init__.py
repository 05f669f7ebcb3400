"""A behaviour as code or a picture, for the software that robots run."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from gambeta.errors import GambetaError, unknown

if TYPE_CHECKING:
    from gambeta.behaviour.model import Behaviour
    from gambeta.export.bindings import Bindings


class Format(NamedTuple):
    """What a format is for, and how the name of its main file usually ends."""

    description: str
    suffix: str


FORMATS = {
    "python": Format("a Python class that needs only the standard library", ".py"),
    "dot": Format("a Graphviz diagram", ".dot"),
    "svg": Format("a picture", ".svg"),
    "mermaid": Format("a Mermaid diagram, for Markdown", ".mmd"),
}


def render(
    behaviour: "Behaviour",
    to: str,
    *,
    name: str | None = None,
    bindings: "Bindings | None" = None,
) -> dict[str, str]:
    """The text of each file of an export, by the ending of its name.

    The first is the main file. The others go beside it, named by its stem and their ending.
    `name` prefixes what the code declares, and is the behaviour's own name by default.
    """
    from gambeta.export.bindings import Bindings

    if to not in FORMATS:
        raise unknown("format", to, FORMATS)
    if name is not None and not (name.strip() and name.isprintable()):
        raise GambetaError(f"{name!r:.60} cannot be a name. Use letters, digits and underscores.")
    module = import_module(f"gambeta.export.{to}")
    main, companions = module.render(behaviour, name or behaviour.name, bindings or Bindings())
    return {FORMATS[to].suffix: main, **companions}


Files = tuple[str, dict[str, str]]
"""What each format's `render` returns: the main file, and its companions by ending."""
