"""Where output goes: results to stdout, and progress and errors to stderr."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import typer
from typer.core import TyperGroup

from gambeta.errors import GambetaError
from gambeta.wording import counted

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


class Commands(TyperGroup):
    """Gives `--json` its one object even if the arguments cannot be parsed."""

    def invoke(self, ctx: Any) -> Any:
        as_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except Exception as error:
            # Typer does not export the class of its usage errors.
            if as_json and hasattr(error, "format_message"):
                print(json.dumps({"error": error.format_message()}))
            raise


class Output:
    """A command's one result, as text or as JSON."""

    def __init__(self, as_json: bool) -> None:
        self._as_json, self._stream = as_json, sys.stdout
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")

    def give(self, data: dict[str, Any], text: str) -> None:
        print(json.dumps(data) if self._as_json else text, file=self._stream)

    def stop(self, message: object, status: int, **data: Any) -> typer.Exit:
        """Report why the command ends without a result."""
        print(f"gambeta: {message}", file=sys.stderr)
        if self._as_json:
            print(json.dumps({"error": str(message), **data}), file=self._stream)
        return typer.Exit(status)


def size_text(behaviour: Any) -> str:
    """Such as "3 conditions, 5 terms, 1 state", or the conditions of each of a team's roles."""
    from gambeta.behaviour.size import size_of

    size = size_of(behaviour)
    if not behaviour.roles:
        return ", ".join(counted(n, noun.removesuffix("s")) for noun, n in size._asdict().items())
    each = ", ".join(f"{role} {size_of(behaviour, role).conditions}" for role in behaviour.roles)
    return f"At most {counted(size.conditions, 'condition')} per role ({each})"


@contextmanager
def running(as_json: bool) -> Iterator[Output]:
    """Run a command. Whatever else prints meanwhile, such as a user's world, goes to stderr."""
    output = Output(as_json)
    try:
        with redirect_stdout(sys.stderr):
            yield output
    except GambetaError as error:
        raise output.stop(error, BAD_INPUT) from None
    except KeyboardInterrupt as error:
        folder = getattr(error, "folder", None)
        saved = {"folder": str(folder)} if folder else {}
        raise output.stop(str(error) or "Stopped.", INTERRUPTED, **saved) from None


@contextmanager
def progress_display() -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal, and otherwise a line for each stage."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, TimeElapsedColumn

        columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("starting", total=1.0)
            yield lambda doing, share: bar.update(task, description=doing, completed=share)
        return
    said = [""]

    def say(doing: str, share: float) -> None:
        if doing != said[-1]:
            said.append(doing)
            print(f"{doing}...", file=sys.stderr, flush=True)

    yield say


@contextmanager
def compile_notice() -> Iterator[None]:
    """Say so when Numba compiles, which makes a first run slow."""
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, compiling: Any) -> None:
            function = compiling.data["dispatcher"].py_func
            if not self.given and function.__module__.startswith("gambeta."):
                self.given = True
                print("compiling, which is slow on a first run...", file=sys.stderr, flush=True)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
