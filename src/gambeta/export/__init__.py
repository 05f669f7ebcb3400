"""A behaviour as code or a picture, for the software that robots run."""

from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from gambeta.errors import GambetaError, unknown

if TYPE_CHECKING:
    from gambeta.behaviour.model import Behaviour
    from gambeta.export.bindings import Bindings


class Format(NamedTuple):
    """What a format is for, and how the name of its main file usually ends."""

    description: str
    suffix: str


class Target(NamedTuple):
    """What an export is to be called, and the host's terms."""

    name: str
    bindings: "Bindings"
    file: str

    @property
    def stem(self) -> str:
        """What the names of the companion files start with."""
        return PurePath(self.file).stem


FORMATS = {
    "python": Format("a Python class that needs only the standard library", ".py"),
    "c": Format("one C99 header, with no allocation", ".h"),
    "btcpp": Format("a BehaviorTree.CPP v4 tree, for ROS 2", ".xml"),
    "scxml": Format("an SCXML statechart", ".scxml"),
    "py_trees": Format("a py_trees behaviour tree", ".py"),
    "xabsl": Format("XABSL options, symbols and an agent", ".xabsl"),
    "cabsl": Format("a C++ class of CABSL options", ".h"),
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
    file: str | None = None,
) -> dict[str, str]:
    """The text of each file of an export, by the ending of its name.

    The first is the main file. The others go beside it, named by its stem and their ending.
    `name` prefixes what the code declares, and is the behaviour's own name by default.
    `file` is the main file's name, for files that include each other; by default, `name` with
    the format's suffix.
    """
    from gambeta.export.bindings import Bindings

    if to not in FORMATS:
        raise unknown("format", to, FORMATS)
    if name is not None and not (name.strip() and name.isprintable()):
        raise GambetaError(f"{name!r:.60} cannot be a name. Use letters, digits and underscores.")
    name = name or behaviour.name
    target = Target(name, bindings or Bindings(), PurePath(file or name + FORMATS[to].suffix).name)
    main, companions = import_module(f"gambeta.export.{to}").render(behaviour, target)
    return {FORMATS[to].suffix: main, **companions}


Files = tuple[str, dict[str, str]]
"""What each format's `render` returns: the main file, and its companions by ending."""
