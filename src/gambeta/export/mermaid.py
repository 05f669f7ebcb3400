"""A Mermaid flowchart."""

import re

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.export import Files, Target
from gambeta.export.code import as_file, indented
from gambeta.export.diagram import Arrow, Box, definitions, diagrams
from gambeta.export.header import header

_SHAPES = {"hub": ("([", "])"), "guard": ("{{", "}}"), "state": ("(", ")"), "start": ("((", "))")}


def render(behaviour: Behaviour, target: Target) -> Files:
    """The chart, with each nested machine in a frame."""
    # Braces in a comment would make it a directive, and Mermaid reads an empty one as a node.
    lines = [
        f"%% {re.sub('[{}%]', '_', n.replace('%', ' per cent'))}"
        for n in header(behaviour, target.name)
        if n
    ]
    for index, diagram in enumerate(diagrams(behaviour)):
        drawn = [*map(_box, diagram.boxes), *map(_arrow, diagram.arrows)]
        if diagram.name != MAIN:
            drawn = [
                f'subgraph machine_{index}["{_rows([diagram.name])}"]',
                *indented(drawn),
                "end",
            ]
        lines += drawn
    if behaviour.derived:
        lines.append(f'derived["{_rows(definitions(behaviour))}"]')
    return as_file(["flowchart TD", *indented(lines)]), {}


def _rows(lines: list[str]) -> str:
    """Text with each character that Mermaid, Markdown or HTML would read written as an entity."""
    special = r"""["#&<>`\\|%${}\[\];:]|\*(?! )|(?<![^\W_])_|_(?![^\W_])"""
    return "<br/>".join(re.sub(special, lambda found: f"#{ord(found[0])};", n) for n in lines)


def _id(name: str) -> str:
    return name.replace("-", "_")


def _box(box: Box) -> str:
    opening, closing = ("[[", "]]") if box.final else _SHAPES[box.kind]
    label = _rows(box.title) or "start"
    if box.kind == "state":
        label = f"<b>{label}</b><br/>{_rows(box.notes)}"
    return f'{_id(box.id)}{opening}"{label}"{closing}'


def _arrow(arrow: Arrow) -> str:
    line = "-.->" if arrow.label == ["no"] else "-->"
    label = f'|"{_rows(arrow.label)}"|' if arrow.label else ""
    return f"{_id(arrow.tail)} {line}{label} {_id(arrow.head)}"
