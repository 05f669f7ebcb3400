"""Refereed games."""

import json
from collections import Counter
from functools import partial

import pytest
from scipy.stats import binomtest
from typer.testing import CliRunner

import gambeta
from gambeta.api.matches import PENALTIES
from gambeta.cli.commands import app
from gambeta.envs import parallel_env

SCRIPTED, RANDOM = "scripted:match", "scripted:random_team"
ROLES = ("goalkeeper", "defender", "midfielder", "forward")
SHORT = {"world.referee.half_seconds": 60}
STILL = 'machine.states.stand = "stand"\nactions.stand = {}\ncontrols.forward = {}\n'

match = partial(gambeta.match, out=False, settings=SHORT, jobs=1, games=2)


def counts(played):
    return [{key: n.tolist() for key, n in side.items()} for side in (played.home, played.away)]


def test_the_counts_are_those_of_an_exported_team_watched_tick_by_tick():
    length = {"world.referee.half_seconds": 200}
    played, module = match(SCRIPTED, RANDOM, games=1, settings=length), {}
    exec(*gambeta.export_to(SCRIPTED, "python").values(), module)
    machines = {role: module["Behaviour"]() for role in ROLES}
    opponents = {f"opponents.{role}": RANDOM for role in ROLES}
    env = parallel_env("match", settings=length | opponents | {"world.steps": 5000})
    env.reset(seed=played.seeds[0])
    seen, ticks, actions = Counter(), 0, {}
    while env.agents:
        state = dict(zip(env.state_names, env.state().tolist(), strict=True))
        for role, machine in machines.items():
            sensed = {name: state.get(f"{role}.{name}", role) for name in module["SENSORS"]}
            controls = machine.act(sensed)
            actions[role] = [getattr(controls, name, 0) for name in env.action_names[role]]
        env.step(actions)
        seen.update(state := dict(zip(env.state_names, env.state().tolist(), strict=True)))
        ticks += 1
    assert played.steps.tolist() == [ticks] == [4000]
    for side, found in zip(("", "opponents."), counts(played), strict=True):
        assert found == {
            "goals": [state[f"{side}forward.goals_for"]],
            "possession": [seen[f"{side}forward.possession"]],
            "passes": [sum(seen[f"{side}{role}.pass_received"] for role in ROLES)],
            **{k: [sum(seen[f"{side}{r}.removed_for_{k}"] for r in ROLES)] for k in PENALTIES},
        }
    assert played.home["goals"] > 0 and sum(played.away[kind] for kind in PENALTIES) > 0


def test_the_better_team_wins_from_either_side_and_a_draw_is_not_won():
    results = [match(*teams) for teams in ((SCRIPTED, STILL), (STILL, SCRIPTED), (STILL, STILL))]
    assert [(r.wins, r.draws, r.losses, r.win_rate) for r in results] == [
        (2, 0, 0, 1),
        (0, 0, 2, 0),
        (0, 2, 0, 0),
    ]


def test_a_seed_fixes_the_games_whatever_the_jobs():
    one, two = (counts(match(SCRIPTED, SCRIPTED, games=9, jobs=jobs)) for jobs in (1, 2))
    assert one == two != counts(match(SCRIPTED, SCRIPTED, games=9, seed=1))


def test_a_game_is_whole_however_short_the_tasks_episodes(tmp_path):
    task = gambeta.new(tmp_path / "short.toml", "match")
    brief = 'Referee = { Halves = 1, half_seconds = 5, kick_off = "none" }'
    task.write_text(task.read_text("utf-8").replace("referee = true", brief), "utf-8")
    assert match(STILL, STILL, task=task, settings=None, games=1).steps.tolist() == [12_000]


def test_a_line_up_or_the_tasks_own_goalkeeper_completes_a_team(tmp_path):
    def line_up(roles):
        return "[roles]\n" + "".join(f'{role} = "{SCRIPTED}#{role}"\n' for role in roles)

    whole = counts(match(SCRIPTED, SCRIPTED))
    assert counts(match(line_up(ROLES), line_up(ROLES))) == whole
    roles = {"goalkeeper": SCRIPTED, "field": {"players": list(ROLES[1:])}}
    outfield = line_up(ROLES[1:])
    assert counts(match(outfield, outfield, settings=SHORT | {"roles": roles})) == whole
    with pytest.raises(gambeta.GambetaError, match=r"away: .*unknown role 'goalkeeper'"):
        match(SCRIPTED, outfield)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"games": 0}, "games is 0"),
        ({"task": "keepaway"}, "keepaway: a match needs a soccer world"),
        ({"task": "shoot"}, "shoot: a match needs"),
        ({"out": "team.toml"}, "End its name with .html"),
        ({"settings": {"world.referee": False}}, "a match needs one"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(gambeta.GambetaError, match=message):
        match(SCRIPTED, SCRIPTED, **options)


def test_the_command_reports_intervals_and_writes_a_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = f"match {SCRIPTED} {SCRIPTED} --games 12 --jobs 1 --set world.referee.half_seconds=60"
    figures = json.loads(CliRunner().invoke(app, f"{line} --json").stdout)
    assert figures["wins"] + figures["draws"] + figures["losses"] == figures["games"] == 12
    for key, one in (("wins", "win"), ("draws", "draw"), ("losses", "loss")):
        interval = binomtest(figures[key], 12).proportion_ci()
        assert (figures[f"{one}_low"], figures[f"{one}_high"]) == pytest.approx(tuple(interval))
    assert figures["home"]["possession"] + figures["away"]["possession"] == pytest.approx(1)
    assert (tmp_path / figures["page"]).is_file()
    text = " ".join(CliRunner().invoke(app, line).stdout.split())
    assert f"Home wins {figures['wins']} " in text and "Removed for pushing" in text


def test_a_team_learned_from_an_enum_sensor_can_play():
    settings = {"sensors.use": ["job"], "sensors.aim_error": "0", "learning.episodes": 2}
    settings |= {"world.steps": 100}
    result = gambeta.learn("match", method="q", steps=20_000, settings=settings, out=False, jobs=1)
    assert match(result.behaviour, STILL).steps.tolist() == [1200, 1200]
