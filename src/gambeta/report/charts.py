"""The run page's two plots, and its state diagram, as SVG."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pygal
from markupsafe import Markup
from pygal.style import Style

from gambeta import export
from gambeta.behaviour.model import Behaviour, guards
from gambeta.behaviour.size import size_of
from gambeta.errors import GambetaError
from gambeta.learning.result import Result, Stage
from gambeta.report.wording import figure

MAX_POINTS = 150
"""Per learning curve."""
MAX_GUARDS, MAX_STATES = 32, 64
"""For a diagram. Graphviz lays out a chain of 30 guards in a blink, but one of 85 in seconds."""
_NO_DIAGRAM = Markup('<p class="note">No diagram: {}</p>')


def diagram(behaviour: Behaviour) -> Markup:
    """The state diagram, or why there is none. Its ids become marks, as a page may have several."""
    machines = behaviour.machines.values()
    if (
        sum(len(guards(machine)) for machine in machines) > MAX_GUARDS
        or sum(len(machine.states) for machine in machines) > MAX_STATES
    ):
        return _NO_DIAGRAM.format(
            f"a page draws up to {MAX_GUARDS} transitions and {MAX_STATES} states. "
            "Use gambeta export with --to mermaid, dot or svg."
        )
    try:
        picture = export.render(replace(behaviour, score={}), "svg")[".svg"]
    except GambetaError as error:
        return _NO_DIAGRAM.format(error)
    # Graphviz titles each node with its id, which a browser would show as a tooltip.
    picture = re.sub(r"<title>[^<]*</title>\n|<!--[^<]*-->\n", "", picture)
    return Markup(picture.replace("<g id=", "<g data-mark="))


def learning_curves(stages: Mapping[str, Stage]) -> Markup:
    """Each stage's curve, after the steps of the stages before it. Empty if there is none."""
    if not any(stage.curve for stage in stages.values()):
        return Markup()
    chart = _chart(x_title="world steps", x_value_formatter=_short, max_scale=6)
    before = 0
    for stage in stages.values():
        count = len(stage.curve)
        kept = np.linspace(0, count - 1, min(count, MAX_POINTS)).round().astype(int)
        points = [(before + stage.curve[n][0], stage.curve[n][1]) for n in kept]
        chart.add("", points, show_dots=count < 20)
        before += stage.steps
    return _drawn(chart)


def score_against_size(result: Result) -> Markup:
    """Each size's mean return and interval. The saved one is the second series."""
    sized = [(size_of(behaviour).conditions, score) for behaviour, score in result.sizes]
    conditions = [count for count, _ in sized]
    low, high = min(conditions), max(conditions)
    chart = _chart(x_title="conditions", xrange=(low - 0.3, high + 0.3), max_scale=6)
    chart.x_labels = list(range(low, high + 1, 1 + (high - low) // 12))
    chart.add("", [(count, score.mean_return) for count, score in sized])
    chart.add("", [(result.size.conditions, result.mean_return)], dots_size=6)
    for count, score in sized:
        chart.add("", [(count, score.interval_low), (count, score.interval_high)], show_dots=False)
    return _drawn(chart)


def _chart(**options: Any) -> pygal.XY:
    """A chart with no scripts or styles of its own: the page's style sheet draws it."""
    return pygal.XY(
        width=480,
        height=250,
        margin=6,
        margin_right=18,
        js=[],
        css=[],
        style=Style(label_font_size=12, major_label_font_size=12, title_font_size=12),
        show_legend=False,
        truncate_label=-1,
        y_title="mean return",
        value_formatter=lambda value: figure(value, 6),
        min_scale=3,
        dots_size=3,
        **options,
    )


def _drawn(chart: pygal.XY) -> Markup:
    picture = chart.render(is_unicode=True, disable_xml_declaration=True)
    unused = r"(?s)<!--.*?-->|<(defs|title|desc)\b(?:[^>]*/>|.*?</\1>)"
    return Markup(re.sub(unused, "", picture))


def _short(steps: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if steps >= size:
            return f"{steps / size:.4g}{suffix}"
    return f"{steps:g}"
