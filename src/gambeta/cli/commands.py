"""The commands. Each imports what it needs itself, so that `--help` is instant."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from gambeta.cli.console import (
    FAILED,
    Commands,
    compile_notice,
    progress_display,
    running,
    size_text,
)
from gambeta.errors import GambetaError
from gambeta.export import FORMATS

app = typer.Typer(
    cls=Commands,
    help="Learn a state machine small enough to read. Try: gambeta learn shoot",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

TASK = "A built-in name, a task file, a run's folder, or gym:ID."
BEHAVIOUR = "A behaviour file, a run's folder, or scripted:NAME."
Behaviour = Annotated[str, Argument(help=f"{BEHAVIOUR} #ROLE takes one role of a team.")]
OwnTask = Annotated[str | None, Option(help=f"{TASK} [default: the run's own]")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Jobs = Annotated[int | None, Option(help="Threads or processes. [default: one per core]")]
Force = Annotated[bool, Option("--force", help="Replace what is there.")]
Seed = Annotated[int, Option(help="Picks the set of episodes.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Override a task setting, as learning.epsilon=0.1."),
]


def _settings(assignments: list[str] | None) -> dict[str, Any]:
    from gambeta.task.source import setting

    return dict(map(setting, assignments or ()))


def _whole(text: str) -> int:
    with suppress(ValueError):
        if float(text).is_integer():
            return int(float(text))
    raise typer.BadParameter(f"found '{text}'. Write a whole number, such as 2000000 or 2e6.")


@app.command()
def learn(
    task: Annotated[str, Argument(help=TASK)],
    out: Annotated[
        Path | None, Option(help="The run's folder. [default: a new one in runs]")
    ] = None,
    seed: Annotated[int, Option(help="Fixes the result, whatever --jobs is.")] = 0,
    steps: Annotated[
        int | None, Option(parser=_whole, metavar="N", help="The budget, in world steps, as 2e6.")
    ] = None,
    seconds: Annotated[
        float | None, Option("--time", help="The budget, in seconds. Results then vary.")
    ] = None,
    max_conditions: Annotated[int | None, Option(help="The cap on the machine's size.")] = None,
    method: Annotated[str | None, Option(metavar="auto|q|evolve", help="How to learn.")] = None,
    learner: Annotated[str | None, Option(metavar="q|sarsa", help="The value learner.")] = None,
    start: Annotated[
        str | None, Option("--from", metavar="BEHAVIOUR", help="Improve this behaviour.")
    ] = None,
    keep_structure: Annotated[
        bool, Option("--keep-structure", help="With --from, tune only its numbers.")
    ] = False,
    jobs: Jobs = None,
    assignments: Set = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Learn a behaviour, and save it with a report and code."""
    with running(as_json) as output:
        from gambeta.api import learning
        from gambeta.cli.text import result_text

        broken = None
        try:
            with compile_notice(), progress_display() as progress:
                result = learning.learn(
                    task,
                    out=out,
                    seed=seed,
                    steps=steps,
                    time=seconds,
                    max_conditions=max_conditions,
                    method=method,
                    learner=learner,
                    start=start,
                    keep_structure=keep_structure,
                    settings=_settings(assignments),
                    jobs=jobs,
                    force=force,
                    progress=progress,
                )
        except learning.LimitBroken as error:
            broken, result = error, error.result
        output.give(
            {**learning.summary_of(result), "folder": str(result.folder)}, result_text(result)
        )
        _fail_if([str(broken)] if broken else [])


@app.command()
def evaluate(
    behaviour: Behaviour,
    task: OwnTask = None,
    episodes: Annotated[int | None, Option(help="[default: 3000; from 100 on Gymnasium]")] = None,
    seed: Seed = 0,
    against: Annotated[
        str | None, Option(metavar="BEHAVIOUR", help="Compare with this on the same episodes.")
    ] = None,
    require: Annotated[
        list[str] | None,
        Option(
            metavar="SCORE", help="Fail below this return, or a test like 'success_rate>=0.95'."
        ),
    ] = None,
    table: Annotated[Path | None, Option(help="Write a CSV row for each episode.")] = None,
    trace: Annotated[Path | None, Option(help="Write a CSV row for each tick.")] = None,
    jobs: Jobs = None,
    assignments: Set = None,
    as_json: Json = False,
) -> None:
    """Score a behaviour on fresh episodes."""
    with running(as_json) as output:
        began = time.monotonic()
        from gambeta.api import evaluating
        from gambeta.api.requirements import read_requirement, unmet
        from gambeta.cli.text import evaluation_text

        requirements = [read_requirement(text) for text in require or ()]
        with compile_notice():
            evaluation = evaluating.evaluate(
                behaviour,
                task,
                episodes=episodes,
                seed=seed,
                against=against,
                table=table,
                trace=trace,
                settings=_settings(assignments),
                jobs=jobs,
            )
        figures = evaluating.summary_of(evaluation)
        figures["seconds"] = round(time.monotonic() - began, 2)
        failures = unmet(figures, requirements) if require else []
        output.give(figures | ({"unmet": failures} if require else {}), evaluation_text(evaluation))
        _fail_if(failures)


@app.command()
def watch(
    behaviour: Behaviour,
    task: OwnTask = None,
    episode: Annotated[int | None, Option(help="Replay only the episode with this seed.")] = None,
    seed: Seed = 0,
    out: Annotated[Path, Option(help="The page to write.")] = Path("replay.html"),
    jobs: Jobs = None,
    assignments: Set = None,
    as_json: Json = False,
) -> None:
    """Replay a behaviour in a web page."""
    shown = sys.stdout.isatty() and not as_json
    with running(as_json) as output, compile_notice():
        from gambeta.api import evaluating

        settings = _settings(assignments)
        page = evaluating.watch(
            behaviour, task, episode=episode, seed=seed, out=out, settings=settings, jobs=jobs
        )
        output.give({"page": str(page)}, f"Replay: {page}")
        if shown:
            import webbrowser

            webbrowser.open(page.resolve().as_uri())


@app.command()
def match(
    home: Annotated[str, Argument(help=BEHAVIOUR)],
    away: Annotated[str, Argument(help=BEHAVIOUR)],
    games: Annotated[int, Option(help="Each has two halves of ten minutes.")] = 400,
    task: Annotated[str, Option(help="The task whose field, robots and roles to use.")] = "match",
    seed: Annotated[int, Option(help="Picks the set of games.")] = 0,
    out: Annotated[Path, Option(help="The page to write.")] = Path("match.html"),
    jobs: Jobs = None,
    assignments: Set = None,
    as_json: Json = False,
) -> None:
    """Play refereed games between two teams, and replay one."""
    with running(as_json) as output, compile_notice():
        began = time.monotonic()
        from gambeta.api import matches
        from gambeta.cli.text import match_text

        settings = _settings(assignments)
        played = matches.match(
            home, away, games=games, task=task, seed=seed, out=out, settings=settings, jobs=jobs
        )
        figures = matches.summary_of(played)
        figures |= {"seconds": round(time.monotonic() - began, 2), "page": str(played.page)}
        output.give(figures, match_text(figures))


@app.command()
def show(behaviour: Behaviour, as_json: Json = False) -> None:
    """Print a behaviour's logic and size."""
    with running(as_json) as output:
        from gambeta.api import files
        from gambeta.behaviour.size import size_of

        loaded = files.load(behaviour)
        size, text = size_of(loaded), files.show(loaded)
        figures = {"name": loaded.name, **size._asdict(), "score": dict(loaded.score), "text": text}
        output.give(figures, f"{text}\n\n{size_text(loaded)}.")


@app.command()
def export(
    behaviour: Behaviour,
    to: Annotated[str, Option(metavar="FORMAT", help=f"One of: {', '.join(FORMATS)}.")],
    out: Annotated[Path | None, Option(help="The file to write. [default: print it]")] = None,
    name: Annotated[str | None, Option(help="What the code calls the behaviour.")] = None,
    bindings: Annotated[Path | None, Option(help="The host's own names and units.")] = None,
    as_json: Json = False,
) -> None:
    """Write a behaviour as code or a picture."""
    with running(as_json) as output:
        from gambeta.api import files

        written = files.export_to(behaviour, to, out, name=name, bindings=bindings)
        if out is not None:
            output.give({"files": list(written)}, "\n".join(f"Wrote {path}" for path in written))
        elif len(written) == 1 or as_json:
            output.give({"files": written}, next(iter(written.values())).rstrip("\n"))
        else:
            raise GambetaError(f"this export has {len(written)} files. Say where, with --out.")


@app.command()
def new(
    file: Annotated[Path, Argument(help="The file to write.")],
    like: Annotated[
        str, Option("--from", help=f"{TASK} Or scripted:TASK, for a behaviour.")
    ] = "shoot",
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a commented task file to edit."""
    with running(as_json) as output:
        from gambeta.api import files

        path = files.new(file, like, force=force)
        output.give({"file": str(path)}, f"Wrote {path}")


@app.command("list")
def list_tasks(as_json: Json = False) -> None:
    """List the built-in tasks."""
    with running(as_json) as output:
        from gambeta.api import files

        tasks = files.list_tasks()
        width = max(map(len, tasks))
        output.give({"tasks": tasks}, "\n".join(f"{n:<{width}}  {a}" for n, a in tasks.items()))


def _fail_if(failures: list[str]) -> None:
    for failure in failures:
        print(f"gambeta: {failure}", file=sys.stderr)
    if failures:
        raise typer.Exit(FAILED)
