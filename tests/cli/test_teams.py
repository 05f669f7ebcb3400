"""Every command, on a team."""

from pathlib import Path

import pytest
from learning.graph import written
from teams.test_roles import ROLES, TEAM, WORLD, walker

RULES = 'rules = [{ reward = "-abs(ann_at - 2) - abs(bob_at + 1)" }]'


@pytest.fixture(autouse=True)
def tug(gambeta):
    written(Path("quarter.toml"), walker(0.25))
    written(Path("team.toml"), TEAM)
    written(Path("tug.toml"), f"{RULES}\n{WORLD}{ROLES}")


def test_show_gives_each_role_and_its_size(gambeta):
    text = gambeta("show team.toml")
    assert "role ann:" in text and "role bob:" in text and "role ==" not in text
    assert text.endswith("At most 1 condition per role (ann 0, bob 1).\n")
    assert gambeta("show team.toml#ann").endswith("0 conditions, 0 terms, 1 state.\n")


def test_a_state_that_only_sets_its_own_name_needs_no_line(gambeta):
    assert "play =" not in gambeta("show scripted:keepaway")
    assert "up  move = 1" in gambeta("show team.toml")


def test_a_learned_team_can_be_scored_watched_and_exported(gambeta):
    text = gambeta("learn tug.toml --steps 4e5 --out run --set learning.episodes=4")
    assert "At most 1 condition per role (ann " in text
    assert gambeta("evaluate run --json")["mean_return"] == -1
    # Both players now walk to 2, where Bob is 2, 3, 3 and 3 from where he should be.
    assert gambeta("evaluate run#ann --json")["mean_return"] == -12
    gambeta("watch run")
    assert "role bob:" in Path("replay.html").read_text("utf-8")
    assert gambeta("export run#bob --to c --out bob.h --json") == {"files": ["bob.h"]}
    assert (
        "run" in gambeta("export run --to c --name run") and "ann" not in Path("bob.h").read_text()
    )


def test_a_new_team_task_lists_its_players_and_stands_alone(gambeta):
    gambeta("new copy.toml --from tug.toml")
    Path("quarter.toml").unlink()
    assert "# Players: ann, bob. Opponents: foe." in Path("copy.toml").read_text("utf-8")
    # Ann is at 1, 2, 3, 4 after each step, and Bob at -0.5, -1, -1, -1.
    assert gambeta("evaluate team.toml --task copy.toml --json")["mean_return"] == -4.5
