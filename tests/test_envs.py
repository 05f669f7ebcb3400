import pickle
import subprocess
import sys
import warnings
from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import gambeta
from gambeta.behaviour.model import MAIN
from gambeta.envs import TaskEnv, TaskVectorEnv
from gambeta.errors import GambetaError
from gambeta.export import render
from gambeta.learning.arena import LEARNING_SEEDS, Arena, lined_up
from gambeta.learning.options import menu_of
from gambeta.task.read import load_task
from gambeta.task.simulation import Simulation
from gambeta.task.source import builtin_names
from gambeta.worlds import ENDED, RUNNING, CompiledEngine, Quantity, World

SINGLE = [
    name
    for name in builtin_names()
    if sum(len(role.agents) for role in load_task(name).learning_roles) == 1
]
SEEDS = np.array([0, 1, 7, 2**31 + 5])
COUNTER = """
[world]
kind = "{module}:counter"
steps = 2

[actions]
walk = {{ gait = "'walk'" }}
halt = {{ gait = "'halt'", when = "count > 0" }}
run = {{ gait = "'run'", lasts = 2, interruptible = false }}

[[rules]]
reward = "count"

[[rules]]
never = "gait == 'run'"

[[rules]]
when = "gait == 'halt'"
ends = "success"
"""


def start_counting(data, state, random, readings):
    return RUNNING


def count(data, state, random, controls, readings):
    readings[0] += 1
    return ENDED if readings[0] == 4 else RUNNING


def counter():
    return World(
        name="counter",
        sensors=(Quantity("count", type="integer", low=0, high=4),),
        controls=(Quantity("gait", type="enum", values=("walk", "halt", "run")),),
        start=lambda: CompiledEngine(start_counting, count),
    )


@pytest.fixture
def counting(tmp_path):
    (tmp_path / "counter.toml").write_text(COUNTER.format(module=__name__))
    return tmp_path / "counter.toml"


def make(name, **options):
    return gymnasium.make(f"gambeta.envs:gambeta/{name}-v0", **options)


def rollouts(task, behaviour):
    simulation = Simulation(task, behaviour)
    with Arena(task, 1) as arena:
        played = arena.play(simulation, lined_up([simulation.layout.assemble()]), SEEDS)
    return played.episodes[0]


def assert_plays(env, new_policy, episodes):
    for seed, expected in zip(SEEDS, episodes, strict=True):
        policy, (observation, info) = new_policy(), env.reset(seed=seed)
        total, steps, finished = 0.0, 0, False
        while not finished:
            observation, reward, terminated, truncated, info = env.step(policy(observation))
            assert observation in env.observation_space
            total, steps, finished = total + reward, steps + 1, terminated or truncated
        assert (total, steps) == (pytest.approx(expected["total"], abs=1e-9), expected["steps"])
        assert info["success"] == (expected["outcome"] > 0)
        assert info["violation"] == bool(expected["violated"])


def exported(behaviour):
    module = {}
    exec(render(behaviour, "python")[".py"], module)
    return module["Behaviour"]


def test_registering_does_not_load_the_compiler():
    code = (
        "import sys, gymnasium, gambeta.envs; from gambeta.worlds import World, Quantity;"
        "gymnasium.spec('gambeta/shoot-v0'); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("actions", ["controls", "menu"])
@pytest.mark.parametrize("name", SINGLE)
def test_check_env_passes(name, actions):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        # Gymnasium advises this of any action that is not scaled to ±1. Controls have real units.
        warnings.filterwarnings("ignore", ".*we recommend using a symmetric and normalized space")
        check_env(make(name, actions=actions), skip_close_check=name != "shoot")


@pytest.mark.parametrize(
    ("name", "settings"),
    [(name, {}) for name in SINGLE]
    + [("shoot", {"world.sensor_delay": 0.2, "world.actuation_delay": 0.1})],
)
def test_the_exported_baseline_plays_the_episodes_of_the_rollouts(name, settings):
    task, env = load_task(name, settings), make(name, settings=settings)
    behaviour = exported(task.baseline)

    def new_policy():
        act = behaviour().act
        return lambda observation: act(dict(zip(env.observation_names, observation, strict=True)))

    assert_plays(env, new_policy, rollouts(task, task.baseline))


def test_a_learned_behaviour_takes_the_bare_observation():
    learned = gambeta.learn("approach_ball", out=False, steps=300_000, jobs=1).behaviour
    episodes, behaviour = rollouts(load_task("approach_ball"), learned), exported(learned)
    assert_plays(make("approach_ball"), lambda: behaviour().act, episodes)


def test_a_menu_entry_is_its_action_and_its_export_takes_the_bare_observation():
    task, by_menu, by_controls = load_task("shoot"), make("shoot", actions="menu"), make("shoot")
    menu = menu_of(task.pool)
    index = next(n for n, name in enumerate(by_menu.action_names) if name.startswith("line_up"))
    state = menu.main.states[index]
    alone = replace(menu, machines={MAIN: menu.main._replace(states=(state,), start=state.name)})
    episodes, behaviour = rollouts(task, alone), exported(alone)
    assert_plays(by_menu, lambda: lambda _: index, episodes)
    assert_plays(by_controls, lambda: behaviour().act, episodes)


@pytest.mark.parametrize("name", SINGLE)
def test_observations_stay_in_their_space(name):
    envs = gymnasium.make_vec(f"gambeta/{name}-v0", 32, "vector_entry_point")
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(40):
        actions = envs.action_space.sample()
        for _ in range(15):
            assert envs.step(actions)[0] in envs.observation_space


def test_the_space_covers_every_scenario():
    settings = {"scenarios.near.robot.camera.range": 1, "scenarios.far.robot.camera.range": 5}
    env = TaskEnv("shoot", settings)
    assert env.observation_space.high[env.observation_names.index("ball_distance")] == 5


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("actions", ["controls", "menu"])
def test_the_vector_equals_gymnasiums_own_vector_of_single_ones(mode, actions, counting):
    task, steps = ("shoot", 9) if actions == "controls" else (counting, 3)
    options = {"settings": {"world.steps": steps}, "actions": actions}
    native = TaskVectorEnv(task, 3, autoreset_mode=mode, **options)
    plain = SyncVectorEnv([partial(TaskEnv, task, **options)] * 3, autoreset_mode=mode)
    assert native.metadata["autoreset_mode"] == mode
    assert (native.observation_space, native.action_space) == (
        plain.observation_space,
        plain.action_space,
    )
    assert data_equivalence(native.reset(seed=5), plain.reset(seed=5), exact=True)
    native.action_space.seed(0)
    for _ in range(60):
        chosen = native.action_space.sample()
        outcome = native.step(chosen)
        assert data_equivalence(outcome, plain.step(chosen), exact=True)
        if mode == AutoresetMode.DISABLED and (finished := outcome[2] | outcome[3]).any():
            both = [envs.reset(options={"reset_mask": finished}) for envs in (native, plain)]
            assert data_equivalence(*both, exact=True)


def test_autoreset_never_joins_two_episodes(counting):
    envs = TaskVectorEnv(counting)
    envs.reset(seed=0)
    seen = [[np.ravel(part)[0] for part in envs.step([[0]])[:4]] for _ in range(4)]
    assert seen == [[1, 1, 0, 0], [2, 2, 0, 1], [0, 0, 0, 0], [1, 1, 0, 0]]


def test_episodes_without_a_seed_differ_and_are_never_scoring_ones():
    envs = TaskVectorEnv("shoot", 50)
    envs.reset(seed=0)
    firsts = np.concatenate(
        [envs.reset()[0], envs.reset()[0], TaskVectorEnv("shoot", 50).reset()[0]]
    )
    assert len(np.unique(firsts, axis=0)) == 150
    assert (envs._episodes.buffers.seeds >= LEARNING_SEEDS).all()


def test_endings_and_info(counting):
    env = TaskEnv(counting, {"world.steps": 9})
    env.reset()
    assert env.step(["halt"])[2:] == (True, False, {"success": True, "violation": False})
    env.reset()
    assert env.step([1.6])[2:] == (False, False, {"success": False, "violation": True})
    *_, last = (env.step(-3) for _ in range(3))
    assert last[2:] == (True, False, {"success": False, "violation": True})


def test_the_mask_follows_conditions_and_uninterruptible_actions(counting):
    env = TaskEnv(counting, {"world.steps": 9}, "menu")
    assert env.action_names == ("walk", "halt", "run")
    assert env.reset()[1]["action_mask"].tolist() == [1, 0, 1]
    assert env.step(2)[4]["action_mask"].tolist() == [0, 0, 1]
    *_, terminated, _, info = env.step(1)
    assert not terminated
    assert info["action_mask"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("actions", ["controls", "menu"])
def test_a_task_over_a_gymnasium_world_keeps_its_rewards_and_mask(actions):
    taxi = next(name for name in gymnasium.registry if name.startswith("Taxi-"))
    env, stock = TaskEnv(f"gym:{taxi}", actions=actions), gymnasium.make(taxi)
    info, expected = env.reset(seed=3)[1], stock.reset(seed=3)[1]
    stock.action_space.seed(0)
    for _ in range(50):
        assert info["action_mask"].tolist() == expected["action_mask"].tolist()
        action = stock.action_space.sample(info["action_mask"])
        (_, *ours, info), (_, *theirs, expected) = env.step(action), stock.step(action)
        assert ours == theirs


def test_bad_calls_are_refused_and_change_nothing():
    env, menu, envs = TaskEnv("shoot"), TaskEnv("shoot", actions="menu"), TaskVectorEnv("shoot", 2)
    with pytest.raises(ResetNeeded):
        env.step(np.zeros(6))
    for each in (env, menu, envs):
        each.reset(seed=0)
    for action in (0.5, [0.5], np.zeros(5), [np.nan] * 6, None, ["fast"] * 6):
        with pytest.raises(GambetaError, match="finite number for each of: forward, side"):
            env.step(action)
    for action in (-1, menu.action_space.n, 0.5, np.nan, "kick", [1, 2]):
        with pytest.raises(GambetaError, match="a whole number from 0 to"):
            menu.step(action)
    with pytest.raises(GambetaError, match=r"shape \(6,\). Give \(2, 6\)"):
        envs.step(np.zeros(6))
    with pytest.raises(GambetaError, match="environment 1: the action is"):
        envs.step([[0.1] * 6, [np.inf] * 6])
    with pytest.raises(GambetaError, match="the seed is -1"):
        env.reset(seed=-1)
    with pytest.raises(GambetaError, match="Give 2 values"):
        envs.reset(seed=[1, 2, 3])
    assert (envs.step(np.ones((2, 6)))[0][0] == env.step(np.ones(6))[0]).all()


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("shoot", {"actions": "men"}, "Did you mean 'menu'"),
        ("shoot", {"num_envs": 0}, "num_envs is 0"),
        ("shoot", {"num_envs": 1_000_000}, "over 1 GB"),
        ("shoot", {"autoreset_mode": "Next"}, "Did you mean 'NextStep'"),
        ("gym:CartPole-v1", {"num_envs": 2}, "SyncVectorEnv"),
    ],
)
def test_bad_options_are_refused(task, options, message):
    with pytest.raises(GambetaError, match=message):
        TaskVectorEnv(task, **options)


def test_a_finished_episode_needs_a_reset_and_a_pickle_is_a_fresh_environment():
    env = TaskEnv("shoot", {"world.steps": 1})
    twin = pickle.loads(pickle.dumps(env))
    assert (env.reset(seed=4)[0] == twin.reset(seed=4)[0]).all()
    assert twin.step(np.zeros(6))[2:4] == (False, True)
    with pytest.raises(ResetNeeded):
        twin.step(np.zeros(6))
