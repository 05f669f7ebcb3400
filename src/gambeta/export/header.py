"""What the top of every export says."""

import textwrap
from typing import Any

from gambeta.behaviour.model import Behaviour
from gambeta.wording import percent


def plain(text: object) -> str:
    """A user's text on one line."""
    return " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())


def score_line(behaviour: Behaviour) -> str:
    """What the behaviour scored, or nothing if it was never scored."""
    score = behaviour.score
    parts = []
    if "mean_return" in score:
        parts.append(f"mean return {_figure(score['mean_return'])}")
        if "interval_low" in score and "interval_high" in score:
            parts[0] += f" ({_figure(score['interval_low'])} to {_figure(score['interval_high'])})"
    if "success_rate" in score:
        parts.append(f"success {_share(score['success_rate'])}")
    if "accuracy" in score:
        parts.append(f"accuracy {_share(score['accuracy'])}")
    if score.get("violations"):
        parts.append(f"{_figure(score['violations'])} violations")
    if parts and "episodes" in score:
        parts[-1] += f", over {_figure(score['episodes'], ',.0f')} episodes"
    return ", ".join(parts)


def header(behaviour: Behaviour, name: str, *usage: str) -> list[str]:
    """The lines of the opening comment. The caller makes them safe for its kind of comment."""
    task = f" for the task {plain(behaviour.score['task'])}" if "task" in behaviour.score else ""
    clock = f"A tick is {behaviour.tick:g} s." if behaviour.tick else "Time is counted in ticks."
    score = score_line(behaviour)
    paragraphs = [
        f"{plain(name)}: a behaviour{task}, exported by Gambeta.",
        *([f"Score: {score}."] if score else []),
        *(f"{clock} {words}" for words in usage[:1]),
        *usage[1:],
    ]
    return "\n\n".join(textwrap.fill(paragraph, 94) for paragraph in paragraphs).split("\n")


def _figure(value: Any, spec: str = ".5g") -> str:
    return plain(value) if isinstance(value, str) else format(value, spec)


def _share(value: Any) -> str:
    return plain(value) if isinstance(value, str) else percent(value)
