"""XML as lines."""

import re

from gambeta.export.code import Lines, indented

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", '"': "&quot;"})
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'


def element(tag: str, children: Lines | None = None, /, **attributes: str) -> Lines:
    """An element. A line break in an attribute is kept, and reads as a space."""
    quoted = (f' {name}="{value.translate(_ENTITIES)}"' for name, value in attributes.items())
    first, *rest = f"<{tag}{''.join(quoted)}{'>' if children else '/>'}".split("\n")
    inside = [*indented(children, "  "), f"</{tag}>"] if children else []
    return [first, *indented(rest), *inside]


def comment(*lines: str) -> Lines:
    """The lines as one comment."""
    safe = [re.sub("-(?=-)", "- ", line) for line in lines]
    return [f"<!-- {safe[0]} -->"] if len(safe) == 1 else ["<!--", *indented(safe, "  "), "-->"]
