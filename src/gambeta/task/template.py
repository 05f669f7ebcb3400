"""A task file to start from, with what its author can use listed in comments."""

from collections.abc import Iterable
from pathlib import Path

import tomlkit

from gambeta.quantity import Quantity
from gambeta.task.model import STEP, TIME, TIMEOUT
from gambeta.task.read import load_task
from gambeta.task.settings import Learning

_EXAMPLES = """
# Learned conditions may read every sensor. To choose some, or derive more:
# [sensors]
# use = ["{sensor}"]
# {sensor}_change = "change({sensor})"

# The world's own reward counts, unless own_reward = false in [world]. Rules add to it:
# [[rules]]
# name = "stay near zero"
# reward = "-0.1 * abs({sensor})"
"""


def commented(like: str | Path) -> str:
    """The text of a task like this one. It will be named after its own file."""
    task = load_task(like)
    document = tomlkit.parse(task.text)
    document.pop("name", None)
    given = document.get("learning", {})
    text = tomlkit.dumps(document).rstrip() + "\n"
    if "rules" not in document and "sensors" not in document:
        text += _EXAMPLES.format(sensor=task.usable[0])
    lines = ["", "[learning]"] if "learning" not in document else []
    lines += ["", "# The other [learning] settings, at their defaults:"]
    for key, field in Learning.model_fields.items():
        if key not in given and field.default is not None:
            lines.append(f"# {key} = {tomlkit.item(field.default).as_string()}".ljust(28))
            lines[-1] += f" # {field.description}"
    world = task.world
    if world.agents > 1:
        sides = {"Players": world.players, "Opponents": world.opponents}
        named = " ".join(f"{side}: {', '.join(names)}." for side, names in sides.items() if names)
        lines += ["", f"# {named}", "# Each has all of the following, as its own side sees them."]
    lines += _listed("Sensors, which anything may read", world.sensors)
    lines += _listed("Facts, which only rules may read", (*world.facts, TIME, STEP, TIMEOUT))
    lines += _listed("Controls, which actions set", world.controls)
    return text + "\n".join(lines) + "\n"


def _listed(title: str, quantities: Iterable[Quantity]) -> list[str]:
    lines = ["", f"# {title}:"]
    for quantity in quantities:
        kind = ", ".join(quantity.values) or quantity.unit or quantity.type
        described = " ".join(f"({kind}) {quantity.about}".split())
        lines.append(f"#   {quantity.name:<20} {described}")
    return lines
