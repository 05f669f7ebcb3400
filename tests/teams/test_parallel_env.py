"""Team tasks as PettingZoo environments."""

import pickle
import subprocess
import sys
import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo.test import parallel_api_test, parallel_seed_test

import gambeta
from gambeta.envs import TaskEnv, parallel_env
from gambeta.task.read import load_task
from gambeta.task.source import builtin_names

TEAM_TASKS = [name for name in builtin_names() if load_task(name).world.agents > 1]
TUG = """
rules = [
    { reward = "foe_at" },
    { reward = "10 * place", to = "player", roles = "bob" },
    { when = "ann_at >= 3", ends = "success" },
]
world = { kind = "tug:world", steps = 4 }
roles = { ann = {}, bob = { actions = ["down", "stay"] } }
opponents.foe = "quarter.toml"
actions = { up.move = 1, down.move = -1, stay = { when = "place != 0" } }
"""
QUARTER = 'machine.states.go = "go"\nactions.go.move = 0.25\ncontrols.move = {}\n'


@pytest.fixture
def tug(tmp_path):
    (tmp_path / "quarter.toml").write_text(QUARTER)
    (tmp_path / "tug.toml").write_text(TUG)
    return tmp_path / "tug.toml"


@pytest.mark.parametrize("actions", ["controls", "menu"])
@pytest.mark.parametrize("name", TEAM_TASKS)
def test_pettingzoos_own_tests_pass(name, actions):
    make = partial(parallel_env, name, actions=actions)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        parallel_api_test(make())
        parallel_seed_test(make)


@pytest.mark.parametrize("name", TEAM_TASKS)
def test_the_exported_baseline_plays_the_episodes_that_are_scored(name):
    task = load_task(name)
    # The environment leaves "self" out of a pool.
    settings = {"world.steps": min(task.steps or 600, 600)} | {
        f"opponents.{role.name}.behaviour": f"scripted:{name}"
        for role in task.roles
        if None in role.behaviours
    }
    scored = gambeta.evaluate(task.baseline, name, episodes=3, settings=settings, jobs=1)
    env, module = parallel_env(name, settings=settings), {}
    exec(*gambeta.export_to(task.baseline, "python").values(), module)
    for seed, expected in zip(scored.seeds, scored.episodes, strict=True):
        (_, infos), steps, total, actions = env.reset(seed=seed), 0, 0.0, {}
        machines = {agent: module["Behaviour"]() for agent in env.agents}
        while env.agents:
            state = dict(zip(env.state_names, env.state(), strict=True))
            for agent, machine in machines.items():
                sensed = {s.name: state[f"{agent}.{s.name}"] for s in task.world.sensors}
                if not (steps and infos[agent]["waiting"] and name == "keepaway"):
                    controls = machine.act(sensed | {"role": env.roles[agent]})
                    actions[agent] = [getattr(controls, n, 0) for n in env.action_names[agent]]
            observations, rewards, _, _, infos = env.step(actions)
            assert all(observations[a] in env.observation_space(a) for a in machines)
            steps, total = steps + 1, total + rewards[agent]
        assert (steps, infos[agent]["success"]) == (expected["steps"], expected["outcome"] > 0)
        if all(rule.to == "team" for rule in task.rules):
            assert total == pytest.approx(expected["total"])


def test_each_agent_gets_its_own_sensors_and_the_teams_reward_with_its_own(tug):
    env = parallel_env(tug)
    env.reset(seed=0)
    observations, rewards, *_ = env.step({"bob": [-0.5], "ann": 7})
    assert {agent: seen.tolist() for agent, seen in observations.items()} == {
        "ann": [1],
        "bob": [-0.5],
    }
    assert rewards == {"ann": 0.25, "bob": 0.25 - 5}
    state = dict(zip(env.state_names, env.state(), strict=True))
    assert (state["opponents.foe.place"], state["bob.ann_at"]) == (0.25, 1)
    assert env.state() in env.state_space


@pytest.mark.parametrize(("move", "steps", "ended"), [(1, 3, True), (0, 4, False)])
def test_all_agents_finish_together(tug, move, steps, ended):
    env = pickle.loads(pickle.dumps(parallel_env(tug)))
    env.reset()
    *_, (_, _, terminated, truncated, infos) = (
        env.step({"ann": move, "bob": 0}) for _ in range(steps)
    )
    assert terminated == {"ann": ended, "bob": ended} and infos["bob"]["success"] == ended
    assert truncated == {"ann": not ended, "bob": not ended} and not env.agents
    with pytest.raises(ResetNeeded):
        env.step({})


def test_each_role_has_its_own_menu_and_each_player_its_own_mask(tug):
    env = parallel_env(tug, actions="menu")
    assert env.action_names == {"ann": ("up", "down", "stay"), "bob": ("down", "stay")}

    def masks(infos):
        return [infos[agent]["action_mask"].tolist() for agent in ("ann", "bob")]

    assert masks(env.reset(seed=0)[1]) == [[1, 1, 0], [1, 0]]
    env.step({"ann": 0, "bob": 0})
    observations, *_, infos = env.step({"ann": 1, "bob": 1})
    assert (observations["ann"], observations["bob"]) == (0, -1)
    assert masks(infos) == [[1, 1, 0], [1, 1]]


def test_in_keepaway_only_the_holder_has_a_choice():
    env = parallel_env("keepaway", actions="menu")
    env.reset(seed=0)
    holders = set()
    while env.agents:
        infos = env.step(dict.fromkeys(env.agents, env.action_names["keeper_1"].index("hold")))[4]
        holder = env.state()[env.state_names.index("keeper_1.holder")]
        holders.add(holder)
        for number, agent in enumerate(env.agents, 1):
            assert infos[agent]["waiting"] == (number != holder)
            assert infos[agent]["action_mask"].sum() == (3 if number == holder else 1)
    assert holders - {0}


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"ann": 0}, "one for each of: ann, bob"),
        ([0, 0], "Give a mapping"),
        ({"ann": 0, "bobby": 0}, "unknown agent 'bobby'. Did you mean 'bob'"),
        ({"ann": 0, "bob": 2}, "the action of 'bob' is 2.0. Give a whole number from 0 to 1"),
        ({"ann": np.nan, "bob": 0}, "the action of 'ann' is nan"),
        ({"ann": 0, "bob": "up"}, "the action of 'bob' is 'up'"),
    ],
)
def test_bad_actions_are_refused_and_nobody_moves(tug, actions, message):
    env = parallel_env(tug, actions="menu")
    env.reset(seed=0)
    with pytest.raises(gambeta.GambetaError, match=message):
        env.step(actions)
    assert env.step({"ann": 0, "bob": 0})[0] == {"ann": 1, "bob": -1}


def test_a_pool_does_without_earlier_selves(tug):
    alone = {"roles.bob": "quarter.toml"}
    env = TaskEnv(tug, alone | {"opponents.foe": ["self", "quarter.toml"]})
    for seed in range(8):
        env.reset(seed=seed)
        assert env.step([0])[1] == 0.25
    with pytest.raises(gambeta.GambetaError, match=r'opponents\.foe: .* cannot play "self"'):
        TaskEnv(tug, alone | {"opponents.foe": "self"})


def test_gymnasium_points_a_team_to_pettingzoo():
    with pytest.raises(gambeta.GambetaError, match=r"3 players learn.*parallel_env\('keepaway'\)"):
        gymnasium.make("gambeta/keepaway-v0")


def test_without_pettingzoo_the_message_says_how_to_install_it():
    code = (
        "import sys; sys.modules['pettingzoo'] = None\n"
        "from gambeta.envs import *; parallel_env('keepaway')"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "pip install pettingzoo" in run.stderr.splitlines()[-1]
