"""Pages about teams, in Chromium."""

import pytest
from report import examples
from report.test_replay_page import SHAPE
from report.test_run_page import numbers, table

import gambeta
from gambeta.behaviour.read import read_behaviour
from gambeta.envs import parallel_env
from gambeta.learning.result import Result
from gambeta.report import run_page, watch_page
from gambeta.task.read import load_task

TASK = """
rules = [{ reward = "place", to = "player", roles = "second" }]
world = { kind = "tug:world", steps = 4 }
roles = { "<first>".players = "ann", second.players = "bob" }
opponents.foe = "foe.toml"
actions.wait = {}
"""
FOE = 'machine.states.idle = "idle"\nactions.idle = {}\ncontrols.move = {}\n'
# Ann decides at 0, 1, 2 and 3, and Bob at 0, -0.5, -1 and -1.
TEAM = """
[roles."<first>"]
transitions = "if place > 2.5: stay"
states = { climb = "climb", stay = "stay" }
[roles.second]
transitions = '''
if place > 9: stay
if place < -0.9: stay
'''
states = { down = "down", stay = "stay" }
[machines.climb]
states = { up = "up", down = "down" }
[actions]
up = { move = 1 }
down = { move = -0.5 }
stay = {}
[sensors]
place = {}
[controls]
move = {}
"""


@pytest.fixture
def tug(tmp_path, opened):
    (tmp_path / "foe.toml").write_text(FOE)
    task = examples.task_from(TASK, tmp_path)
    evaluation, replays = examples.played(task, read_behaviour(TEAM), 1)
    return opened(run_page(Result(evaluation, seed=0, steps=0, seconds=0.5), replays, {}))


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def test_each_role_is_shown_with_shares_of_its_own_time(tug):
    assert [(*row[:3], row[4]) for row in table(tug, "states-used")] == [
        ("<first>", "<first>", "climb", "75.0%"),
        ("<first>", "<first>", "stay", "25.0%"),
        ("<first>", "climb", "up", "75.0%"),
        ("<first>", "climb", "down", "0%"),
        ("second", "second", "down", "50.0%"),
        ("second", "second", "stay", "50.0%"),
    ]
    used = {(role, action): numbers(share) for role, action, _, share in table(tug, "actions-used")}
    assert (used["<first>", "stay"], used["second", "stay"], len(used)) == ([25], [50], 5)
    assert table(tug, "never-taken") == [["place > 9", "second"]]
    assert "pays place to that player, for second" in tug.inner_text("#rules")
    assert "Conditions per role\n2" in tug.inner_text("#headline")
    assert tug.locator("#diagram svg").count() == 2 and tug.locator("first").count() == 0
    assert "role ==" not in tug.inner_text("body")
    tug.set_viewport_size({"width": 340, "height": 700})
    assert tug.evaluate("document.documentElement.scrollWidth") == 340


def test_the_chosen_players_machine_lights_up(tug):
    tug.fill("#scrub", "2")
    assert texts(tug, "#roster .state") == ["climb / up", "stay", "idle"]
    assert texts(tug, "#listing dt .lit") == ["climb", "up"]
    assert texts(tug, "#readings .sensor:visible .value") == ["2"]
    assert tug.locator("#diagram .guard.lit").count() == 0
    tug.click("#roster label:has-text('bob')")
    assert texts(tug, "#listing dt .lit") == ["stay"]
    assert texts(tug, "#listing .lit[data-mark^=guard]") == ["place < -0.9"]
    assert texts(tug, "#readings .sensor:visible .value") == ["−1"]
    assert tug.locator("#diagram [data-part=second] .lit").count() == 2
    assert tug.locator("#diagram .lit").count() == 2


def places(page, selector, length):
    """Where things are drawn, in metres on a field of this length."""
    middle_x, middle_y, across, _ = page.eval_on_selector("#field .grass", SHAPE)
    shapes = [thing.evaluate(SHAPE) for thing in page.locator(selector).all()]
    return [n * length / across for x, y, *_ in shapes for n in (x - middle_x, middle_y - y)]


def test_keepaway_shows_everyone_and_only_the_holder_has_a_state(opened):
    task = load_task("keepaway")
    evaluation, replays = examples.played(task, task.baseline, 1)
    page, env = opened(watch_page(evaluation, replays)), parallel_env("keepaway")
    env.reset(seed=0)
    facts = dict(zip(env.state_names, env.state(), strict=True))
    names = texts(page, "#roster b")
    assert names == ["keeper_1", "keeper_2", "keeper_3", "taker_1", "taker_2"]
    expected = [facts[f"keeper_1.{name}_{axis}"] for name in names for axis in "xy"]
    assert places(page, "#field .body", 20) == pytest.approx(expected, abs=0.05)
    deciding = set()
    for row in range(0, len(replays[0].ticks), 3):
        page.fill("#scrub", str(row))
        states = [state for state in texts(page, "#roster .state") if state != "–"]
        assert len(states) <= 1
        assert [t for t in page.locator(".tag text + text").all_text_contents() if t] == states
        deciding.update(states)
    assert "hold" in deciding


def test_a_matchs_page_shows_a_whole_game_with_each_side_at_its_own_end(opened, tmp_path):
    played = gambeta.match(
        "scripted:match", "scripted:random_team", games=3, out=tmp_path / "m.html"
    )
    html = played.page.read_text("utf-8")
    page = opened(html)
    assert len(html) < 4_000_000 and page.get_attribute("#scrub", "max") == "12000"
    xs = places(page, "#field .body", 5.4)[::2]
    assert max(xs[:4]) < 0 < min(xs[4:]) and xs[0] < -2.2 and xs[4] > 2.2
    assert texts(page, "#roster .theirs .state") == ["wander"] * 4
    assert table(page, "statistics")[0][1] == f"{played.home['goals'].mean():.2f}"
    page.fill("#scrub", "12000")
    ours, theirs = numbers(page.text_content("#field .board"))
    assert ours - theirs == sorted(played.goal_differences)[1]


def test_a_longer_game_is_thinned(opened, tmp_path):
    settings = {"world.referee.half_seconds": 1000}
    out = tmp_path / "m.html"
    gambeta.match(*["scripted:random_team"] * 2, games=1, out=out, settings=settings)
    page = opened(out.read_text("utf-8"))
    page.fill("#scrub", "10000")
    assert page.text_content("#clock") == "2000.0 s, tick 20000, the end"
