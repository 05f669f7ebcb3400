import json

import pytest
from learning.graph import CAUTIOUS, DOCKING, written
from typer.testing import CliRunner

from gambeta.cli.commands import app


@pytest.fixture
def gambeta(tmp_path, monkeypatch):
    """Runs a command in a folder that holds docking.toml and cautious.toml, and checks its status.

    With --json it returns the object printed, and otherwise all the text.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(DOCKING.parent)
    written(tmp_path / "docking.toml", DOCKING.read_text())
    written(tmp_path / "cautious.toml", CAUTIOUS)

    def run(line, *more, status=0):
        words = [*line.split(), *map(str, more)]
        words += ["--jobs", "1"] * (words[0] in ("learn", "evaluate", "watch"))
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    return run
