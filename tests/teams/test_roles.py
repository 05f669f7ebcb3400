"""Roles, rewards and opponents, in a world whose outcomes can be worked out by hand."""

import csv
import runpy

import pytest

import gambeta
from gambeta.behaviour.read import read_behaviour
from gambeta.behaviour.size import size_of
from gambeta.behaviour.write import behaviour_text
from gambeta.learning.arena import Arena, lined_up, scoring_seeds
from gambeta.task.read import load_task
from gambeta.task.simulation import Simulation

PARTS = "[sensors]\nplace = {}\n[controls]\nmove = {}\n"
TEAM = f"""
[roles.ann]
states = {{ up = "up" }}
[roles.bob]
transitions = "if place < -0.9: stay"
states = {{ down = "down", stay = "stay" }}
[actions]
up = {{ move = 1 }}
down = {{ move = -0.5 }}
stay = {{}}
{PARTS}"""
WORLD = """
[world]
kind = "tug:world"
steps = 4
[learning]
discount = 0
step_size = 0.02
[actions]
up = { move = 1 }
down = { move = -1 }
stay = {}
"""
ROLES = '[roles]\nann = {}\nbob = {}\n[opponents]\nfoe = "quarter.toml"\n'


def walker(speed):
    return f'[machine.states]\ngo = "go"\n[actions]\ngo = {{ move = "{speed}" }}\n{PARTS}'


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    write("quarter.toml", walker(0.25))
    write("back.toml", walker(-1))
    write("team.toml", TEAM)
    return write


def returns(write, rules, roles=ROLES, behaviour=TEAM, episodes=2):
    task = write("task.toml", f"rules = [{rules}]\n{WORLD}{roles}")
    evaluation = gambeta.evaluate(write("played.toml", behaviour), task, episodes=episodes)
    return evaluation.episodes["total"].tolist()


# Ann is at 1, 2, 3, 4 after each step, and Bob at -0.5, -1, -1, -1.
@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('{ reward = "ann_at" }', 10),
        ('{ reward = "foe_at" }', 2.5),
        ('{ reward = "place" }', (10 - 3.5) / 2),
        ('{ reward = "place", to = "player" }', 10 - 3.5),
        ('{ reward = "place", roles = "bob" }', -3.5),
        ('{ when = "place < 0", reward = "place" }', -3.5),
        ('{ when = "abs(place) >= 1", reward = 1 }', 4),
        ('{ when = "abs(place) >= 1", reward = 1, to = "player" }', 7),
        ('{ reward = "change(place)", to = "player" }', 4 - 1),
        ('{ when = "place == -1", reward = "step", ends = "success" }', 2),
    ],
)
def test_rules_are_judged_for_each_player(write, rule, expected):
    assert returns(write, rule) == [expected] * 2


def test_players_of_one_role_keep_their_own_states(write):
    roles = '[opponents]\nfoe = "quarter.toml"\n'
    task = write("task.toml", f'rules = [{{ reward = "abs(place)" }}]\n{WORLD}{roles}')
    outward = walker("1 if last_when(place, total(1) <= 1) > 0 else -1")
    settings = {"world.spread": 1e-6}
    evaluation = gambeta.evaluate(write("out.toml", outward), task, episodes=20, settings=settings)
    assert evaluation.episodes["total"] == pytest.approx(10, abs=1e-4)


def test_a_fixed_teammate_plays_its_own_behaviour(write):
    roles = '[roles]\nann = "back.toml"\nbob = {}\n[opponents]\nfoe = "team.toml#ann"\n'
    rule = '{ when = "timeout", reward = "100 * ann_at + 10 * bob_at + foe_at" }'
    assert returns(write, rule, roles, walker(0.5)) == [-400 + 20 + 4] * 2


def test_each_episode_draws_an_opponent_from_the_pool(write):
    roles = ROLES.replace('"quarter.toml"', '["quarter.toml", "back.toml"]')
    found = returns(write, '{ when = "timeout", reward = "foe_at" }', roles, episodes=1000)
    assert {*found} == {1, -4}
    assert 440 < found.count(1) < 560


def test_opponents_mirror_until_there_are_earlier_selves(write):
    rule = 'rules = [{ when = "timeout", reward = "foe_at" }]'
    task = load_task(write("task.toml", f'{rule}\n{WORLD}[opponents]\nfoe = "self"\n'))
    simulation = Simulation(task, task.pool)
    up, down, stay = (
        simulation.layout.assemble([task.pool.main._replace(start=name)])
        for name in ("up", "down", "stay")
    )
    with Arena(task, 1) as arena:

        def met():
            return {*arena.play(simulation, lined_up([up]), scoring_seeds(0, 50))[0]["total"][0]}

        assert met() == {4}
        simulation.remember(down)
        assert met() == {-4}
        simulation.remember(stay)
        assert met() == {-4, 0}


def test_a_team_survives_saving_and_is_as_large_as_its_largest_role():
    team = read_behaviour(TEAM)
    assert read_behaviour(behaviour_text(team)) == team
    assert size_of(team) == (1, 1, 2)


def test_a_team_can_be_put_together_from_files(write):
    line_up = '[roles]\nann = "back.toml"\nbob = "team.toml"\n'
    rule = '{ when = "timeout", reward = "10 * ann_at + bob_at" }'
    assert returns(write, rule, behaviour=line_up) == [-41] * 2


def test_a_trace_has_every_player(write, tmp_path):
    task = write("task.toml", f"rules = [{{ reward = 1 }}]\n{WORLD}{ROLES}")
    gambeta.evaluate(tmp_path / "team.toml", task, episodes=1, trace=tmp_path / "trace.csv")
    rows = list(csv.DictReader((tmp_path / "trace.csv").read_text().splitlines()))
    assert [(row["player"], row["state"]) for row in rows] == [
        *[("ann", "up")] * 4,
        *[("bob", "down")] * 2,
        *[("bob", "stay")] * 2,
    ]


@pytest.mark.parametrize("method", ["auto", "evolve", "q"])
def test_two_roles_learn_at_once(write, tmp_path, method):
    rules = 'rules = [{ reward = "-abs(ann_at - 2) - abs(bob_at + 1)" }]'
    task = write("task.toml", f"{rules}\n{WORLD}{ROLES}")
    options = {"steps": 400_000, "method": method, "settings": {"learning.episodes": 4}}
    result = gambeta.learn(task, out=tmp_path / "run", **options)
    # Ann is one short after her first step, and that cannot be helped.
    assert result.mean_return == -1
    assert result.size.conditions == 1
    (tmp_path / "quarter.toml").unlink()
    assert gambeta.evaluate(tmp_path / "run").mean_return == -1
    exported = runpy.run_path(str(tmp_path / "run/behaviour.py"))["Behaviour"]
    moves = [exported().act({"place": 0, "role": role}).move for role in ("ann", "bob")]
    assert moves == [1, -1]


@pytest.mark.parametrize("method", ["auto", "q"])
def test_a_role_keeps_to_its_own_actions(write, method):
    roles = ROLES.replace("bob = {}", 'bob = { actions = ["down", "stay"] }')
    task = write("task.toml", f'rules = [{{ reward = "ann_at + bob_at" }}]\n{WORLD}{roles}')
    result = gambeta.learn(task, out=False, steps=50_000, method=method)
    assert result.mean_return == 10
    assert {call.name for s in result.behaviour.machines["bob"].states for call in s.calls} == {
        "stay"
    }


def test_a_players_own_reward_teaches_only_that_player(write):
    rule = '{ reward = "move", to = "player", roles = "ann" }'
    task = write("task.toml", f"rules = [{rule}]\n{WORLD}{ROLES}")
    values = gambeta.learn_values(task, steps=20_000)
    assert values.sensors == ("role", "place")
    assert values.at([[0, 0.0]])[0] == pytest.approx([1, -1, 0], abs=0.15)
    assert not values.at([[1, 0.0]]).any()


def test_a_locked_role_stays_while_the_other_improves(write):
    task = write("task.toml", f'rules = [{{ reward = "-ann_at + bob_at" }}]\n{WORLD}{ROLES}')
    start = write("start.toml", f'locked = ["bob"]\n{TEAM}')
    result = gambeta.learn(task, start=start, out=False, steps=100_000)
    assert result.mean_return == 10 - 3.5
    assert result.behaviour.machines["bob"] == read_behaviour(TEAM).machines["bob"]


@pytest.mark.parametrize(
    ("roles", "behaviour", "message"),
    [
        ("[roles]\nann = {}\n", TEAM, "'bob' has no role"),
        ("[roles]\nann = {}\nbob = {}\n", TEAM, r"'foe' has no role. Add \[opponents.foe\]"),
        (ROLES.replace("bob", "bobby"), TEAM, "roles.bobby: unknown player 'bobby'.*'bob'"),
        (ROLES, TEAM.replace("roles.bob", "roles.rob"), "unknown role 'bob'. Did you mean 'rob'"),
        (ROLES.replace("quarter", "team"), TEAM, "opponents.foe: .*unknown role 'foe'"),
        (ROLES, TEAM.replace("place", "height"), "role 'ann': .*unknown sensor 'height'"),
        (ROLES, walker("1 / (place + 0)"), "for 'ann', the action 'go' divided by zero"),
        (ROLES, TEAM.replace("-0.5", '"1 / place"'), "for 'bob', the action 'down' divided"),
        (ROLES, '[roles]\nann = "played.toml"\n', "include each other: .*played.toml -> .*played"),
    ],
)
def test_mistakes_are_named(write, roles, behaviour, message):
    with pytest.raises(gambeta.GambetaError, match=message):
        returns(write, "{ reward = 1 }", roles, behaviour)


@pytest.mark.parametrize(("ticks", "final", "lasts"), [(3, "", 3), (2, "", 2), (50, "3", 4)])
def test_values_are_learned_over_skills_that_last(write, ticks, final, lasts):
    skill = walker(1)
    if final:
        states = (
            f'go.transitions = "if state_time >= {final}: end"\nend = {{ do = "go", final = true }}'
        )
        skill = skill.replace('go = "go"', states)
    write("skill.toml", skill)
    rules = f'rules = [{{ reward = 1 }}, {{ when = "step == {lasts}", ends = "success" }}]'
    actions = '[actions]\nskill = { behaviour = "skill.toml" }\n'
    world = '[world]\nkind = "tug:world"\nsteps = 9\n[opponents]\nfoe = "back.toml"\n'
    settings = {"learning.skill_ticks": ticks, "learning.discount": 0.5}
    task = write("task.toml", f"{rules}\n{world}{actions}")
    values = gambeta.learn_values(
        task, steps=4_000, settings=settings | {"learning.features": "table", "learning.bins": 50}
    )
    # One decision covers the whole episode, so only the starting place has a value.
    assert values.values[values.values != 0] == pytest.approx([2 - 0.5 ** (lasts - 1)])
