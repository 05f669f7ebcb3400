"""Filling in the templates."""

import hashlib
import platform
import shlex
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from gambeta.behaviour.model import MAIN, Behaviour, Derived, branches, guards
from gambeta.behaviour.size import derived_read, size_of
from gambeta.language.printer import text
from gambeta.learning.evaluate import Evaluation
from gambeta.learning.result import Result
from gambeta.report import charts, wording
from gambeta.report.listing import Listing, edits, listings
from gambeta.report.playback import playback
from gambeta.report.players import parts_of
from gambeta.report.replays import Replay, roles, sensors_by_relevance
from gambeta.task.model import Rule, Task
from gambeta.wording import counted, percent

WORST_EPISODES = 8

_TEMPLATES = Path(__file__).with_name("templates")


class Part(NamedTuple):
    """A behaviour, or one role of a team, as a page shows it."""

    name: str
    behaviour: Behaviour
    listings: list[Listing]
    diagram: Markup


def run_page(
    result: Result, replays: Sequence[Replay], files: Mapping[str, str], *, in_python: bool = False
) -> str:
    """A run's `report.html`. `files` maps the names of its other files to their text.

    If the world was given `in_python`, no command can replay it, so the page offers a call.
    """
    evaluation = result.evaluation
    task = evaluation.task
    run = str(result.folder or "RUN")
    command = f"gambeta watch {shlex.quote(run)} --episode "
    if in_python:
        command = f"gambeta.watch({run!r}, environment=..., episode="
    worst = evaluation.worst_first()[:WORST_EPISODES]
    return _scored_page(
        "run.html",
        evaluation,
        replays,
        command=(command, ")" * in_python),
        result=result,
        usage=evaluation.usage,
        usages=evaluation.usage.roles or {"": evaluation.usage},
        sensors=sensors_by_relevance(result.behaviour),
        curves=charts.learning_curves(result.stages),
        size_chart=charts.score_against_size(result) if len(result.sizes) > 1 else "",
        edits=edits(result.start[0], result.behaviour) if result.start else [],
        worst=[(int(evaluation.seeds[index]), evaluation.episodes[index]) for index in worst],
        definitions=_read_by_rules(task),
        never_taken=_never_taken(evaluation),
        settings=task.learning.model_dump(),
        changed_settings=task.learning.model_dump(exclude_defaults=True),
        versions={
            "Gambeta": version("gambeta"),
            "Python": platform.python_version(),
            **{name: version(name) for name in ("NumPy", "Numba", "Gymnasium")},
            "World": f"{task.world.name}, version {task.world.version}",
        },
        hashes={name: hashlib.sha256(held.encode()).hexdigest() for name, held in files.items()},
    )


def watch_page(
    evaluation: Evaluation,
    replays: Sequence[Replay],
    *,
    command: tuple[str, str] = ("gambeta watch BEHAVIOUR --task TASK --episode ", ""),
) -> str:
    """The replay, diagram and score alone. An episode's seed goes between `command`'s halves."""
    return _scored_page("watch.html", evaluation, replays, command=command)


def match_page(
    game: Task, home: Behaviour, figures: Mapping[str, Any], replay: Replay, score: tuple[int, int]
) -> str:
    """A match's `figures`, as its JSON has them, and one game, which ended with this score."""
    return _page(
        "match.html",
        game,
        home,
        [replay],
        figures=figures,
        results=wording.results(figures),
        statistics=wording.statistics(figures),
        final_score=score,
    )


def _scored_page(name: str, evaluation: Evaluation, replays: Sequence[Replay], **more: Any) -> str:
    return _page(
        name,
        evaluation.task,
        evaluation.behaviour,
        replays,
        evaluation=evaluation,
        score=evaluation.score,
        roles=roles(evaluation) if len(evaluation.seeds) > 2 else {},
        **more,
    )


def _page(
    template: str, task: Task, behaviour: Behaviour, replays: Sequence[Replay], **more: Any
) -> str:
    page = _environment().get_template(template)
    return page.render(
        task=task,
        behaviour=behaviour,
        quantities=behaviour.quantities,
        shown=[
            Part(name, part, listings(part), charts.diagram(part))
            for name, part in parts_of(task, behaviour).items()
        ],
        replays=replays,
        playback=playback(task, behaviour, replays) if replays else None,
        **more,
    )


def _read_by_rules(task: Task) -> dict[str, Derived]:
    expressions = [part for rule in task.rules for part in (rule.when, rule.reward)]
    return {name: task.definitions[name] for name in derived_read(task.definitions, expressions)}


def _roles_paid(task: Task, rule: Rule) -> list[str]:
    """The roles for which a rule is judged, unless that is all on our side."""
    if len(rule.agents) == len(task.world.players):
        return []
    return [role.name for role in task.roles if role.agents[0] in rule.agents]


def _never_taken(evaluation: Evaluation) -> list[tuple[str, str]]:
    """Where each guard that was never followed is written, and its text."""
    behaviour = evaluation.behaviour
    placed = {name: _placed_guards(behaviour, name) for name in behaviour.machines}
    never = evaluation.usage.never_taken
    return [placed[name][index] for name, index in never if name != MAIN or not behaviour.roles]


def _placed_guards(behaviour: Behaviour, name: str) -> list[tuple[str, str]]:
    machine = behaviour.machines[name]
    places = [name for _ in branches(machine.transitions)]
    places += [f"{name}, in {s.name}" for s in machine.states for _ in branches(s.transitions)]
    return list(zip(places, map(text, guards(machine)), strict=True))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(figure=wording.figure, percent=percent, counted=counted, source=text)
    environment.globals.update(
        estimate=wording.estimate,
        outcome=wording.outcome,
        size_of=size_of,
        roles_paid=_roles_paid,
        verbatim=lambda name: Markup((_TEMPLATES / name).read_text("utf-8")),
    )
    return environment
