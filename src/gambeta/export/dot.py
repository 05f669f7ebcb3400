"""A Graphviz diagram."""

from html import escape

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.export import Files, Target
from gambeta.export.code import as_file, indented
from gambeta.export.diagram import Arrow, Box, definitions, diagrams
from gambeta.export.header import header, plain, score_line

_INK, _FAINT, _BLUE = "#1f2933", "#616e7c", "#2f6fb0"
_FONT = "Helvetica,Arial,sans-serif"
_DEFAULTS = [
    f'graph [fontname="{_FONT}", fontsize=11, fontcolor="{_FAINT}", nodesep=0.25, ranksep=0.25, '
    "pad=0.15]",
    f'node [fontname="{_FONT}", fontsize=11, fontcolor="{_INK}", shape=box, style=filled, '
    'color="#9aa5b1", fillcolor="#f5f7fa", height=0.3, margin="0.14,0.06"]',
    f'edge [fontname="{_FONT}", fontsize=10, fontcolor="{_FAINT}", color="#7b8794", arrowsize=0.7]',
]
_LOOKS = {
    "guard": "",
    "hub": f', shape=plaintext, style="", fontcolor="{_FAINT}", margin="0.04,0.02"',
    "start": f', shape=point, width=0.12, height=0.12, color="{_INK}", fillcolor="{_INK}"',
    "state": f', style="rounded,filled", color="{_BLUE}", fillcolor="#e6f0fa"',
}


def render(behaviour: Behaviour, target: Target) -> Files:
    """The graph, with each nested machine in a frame."""
    caption = [": ".join(filter(None, (plain(target.name), score_line(behaviour))))]
    lines = [*_DEFAULTS, f"label=<{_rows(['', *definitions(behaviour), *caption])}>"]
    for index, diagram in enumerate(diagrams(behaviour)):
        drawn = [*map(_box, diagram.boxes), *map(_arrow, diagram.arrows)]
        if diagram.name != MAIN:
            frame = f'label=<<b>{_rows([diagram.name])}</b>>; style=rounded; color="#cbd2d9"'
            drawn = [f"subgraph cluster_{index} {{", *indented([frame, *drawn]), "}"]
        lines += drawn
    comment = [f"// {line}".rstrip("\\ ") for line in header(behaviour, target.name)]
    return as_file([*comment, "digraph behaviour {", *indented(lines), "}"]), {}


def _rows(lines: list[str]) -> str:
    # Graphviz expands escapes such as \N even in these labels.
    return "<br/>".join(escape(line).replace("\\", "\\\\") for line in lines)


def _box(box: Box) -> str:
    label = _rows(box.title)
    if box.kind == "state":
        label = f'<b>{label}</b><br/><font point-size="10">{_rows(box.notes)}</font>'
    looks = _LOOKS[box.kind] + (", peripheries=2" if box.final else "")
    looks += f", label=<{label}>" if label else ""
    return f'"{box.id}" [id="{box.id}", class="{box.kind}"{looks}]'


def _arrow(arrow: Arrow) -> str:
    looks = [f'id="{arrow.id}", class="guard"'] if arrow.id else []
    looks += [f"label=< {_rows(arrow.label)} >"] if arrow.label else []
    looks += [f'color="{_BLUE}", fontcolor="{_BLUE}"'] if arrow.own else []
    looks += ["style=dashed"] if arrow.label == ["no"] else []
    return f'"{arrow.tail}" -> "{arrow.head}"' + (f" [{', '.join(looks)}]" if looks else "")
