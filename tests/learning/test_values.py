"""The value learners, against answers derived by hand."""

import numpy as np
import pytest
from learning.graph import END, graph_task, written
from task.line import WORLD

import gambeta

LEARNERS = pytest.mark.parametrize("learner", ["q", "sarsa"])
DECAYS = pytest.mark.parametrize("decay", [0, 0.9])


def learned(task, steps=20_000, seed=0, **settings):
    settings = {f"learning.{key}": value for key, value in settings.items()}
    return gambeta.learn_values(task, steps=steps, seed=seed, settings=settings)


def bandit(folder, *pays):
    return graph_task(folder, [[[END, pay] for pay in pays]])


@LEARNERS
@DECAYS
def test_a_time_limit_is_no_ending(tmp_path, learner, decay):
    task = graph_task(tmp_path, [[[0, 1]]], steps=5)
    values = learned(task, learner=learner, trace_decay=decay, discount=0.9)
    assert values.values.item() == pytest.approx(10)
    assert set(values.returns) == set(values.steps) == {5}


@pytest.mark.parametrize("features", ["table", "tiles"])
def test_q_learning_finds_the_optimal_values_while_playing_at_random(tmp_path, features):
    task = graph_task(tmp_path, [[[1, 0], [END, 1]], [[0, -1], [END, 4]]])
    values = learned(task, discount=0.5, epsilon=1, schedule="constant", features=features)
    assert values.at([[0], [1]]) == pytest.approx(np.array([[2, 1], [0, 4]]), abs=1e-6)
    assert features == "tiles" or values.policy.tolist() == [0, 1]
    assert values.play(np.arange(3))["total"].tolist() == [4, 4, 4]


def test_one_episode_moves_each_value_towards_its_lambda_return(tmp_path):
    task = graph_task(tmp_path, [[[1, 0]], [[2, 0]], [[END, 1]]])
    values = learned(task, steps=3, step_size=0.5, discount=0.9, trace_decay=0.5)
    assert values.values.ravel() == pytest.approx([0.5 * 0.45**2, 0.5 * 0.45, 0.5])


def test_a_trace_does_not_outlive_its_episode(tmp_path):
    task = graph_task(tmp_path, [[[0, 0]], [[END, 1]]], "starts = 2", steps=1)
    first, second = learned(task, trace_decay=1).values.ravel()
    assert first == 0 and second == pytest.approx(1)


@DECAYS
@pytest.mark.parametrize(("learner", "worth"), [("q", 1), ("sarsa", 0.75 - 0.25)])
def test_only_sarsa_pays_for_its_own_exploring(tmp_path, learner, worth, decay):
    task = graph_task(tmp_path, [[[1, 0], [END, -9]], [[END, 1], [END, -1]]])
    settings = {"epsilon": 0.5, "schedule": "constant", "discount": 1, "step_size": 0.002}
    values = learned(task, 100_000, learner=learner, trace_decay=decay, **settings)
    assert values.values[0, 0] == pytest.approx(worth, abs=0.1)


def test_ties_are_shared_in_training_and_go_to_the_first_in_use(tmp_path):
    # The second move takes a step longer, which shows when it was chosen.
    task = graph_task(tmp_path, [[[END, 0], [1, 0], [END, -1]], [[END, 0]] * 3])
    values = learned(task, epsilon=0)
    assert values.values[0, :2].tolist() == [0, 0]
    assert (values.returns < 0).sum() == 1
    assert (values.steps == 2).mean() == pytest.approx(0.5, abs=0.02)
    assert set(values.play(np.arange(50))["steps"]) == {1}


@pytest.mark.parametrize("offset", [0, 5_000])
def test_boltzmann_chooses_in_proportion_to_the_exponentials(tmp_path, offset):
    moves = [[[1, 0]] * 3, [[END, pay - offset] for pay in range(3)]]
    settings = {"exploration": "boltzmann", "temperature": 2, "schedule": "constant"}
    values = learned(graph_task(tmp_path, moves), 60_000, step_size=1, **settings)
    shares = np.bincount((values.returns + offset).astype(int)) / len(values.returns)
    assert shares == pytest.approx([0.1863, 0.3072, 0.5065], abs=0.01)


@pytest.mark.parametrize(
    ("schedule", "epsilon"),
    [
        ("constant", lambda done: 0.8 + 0 * done),
        ("linear", lambda done: 0.8 - 0.75 * done),
        ("exponential", lambda done: 0.8 / 16**done),
    ],
)
def test_exploration_follows_its_schedule(tmp_path, schedule, epsilon):
    task = bandit(tmp_path, 0, 1)
    values = learned(task, 240_000, schedule=schedule, epsilon=0.8, epsilon_end=0.05)
    mistakes = (1 - values.returns).reshape(12, -1).mean(axis=1)
    assert mistakes == pytest.approx(epsilon((np.arange(12) + 0.5) / 12) / 2, abs=0.012)


def test_a_forbidden_option_is_neither_tried_nor_counted_on(tmp_path):
    actions = '[actions]\nplain = { move = 0 }\nrich = { move = 1, when = "cell == 0" }'
    task = graph_task(tmp_path, [[[1, 0], [1, 0]], [[END, -1], [END, 50]]], actions)
    values = learned(task, epsilon=1, discount=1)
    assert set(values.returns) == {-1}
    assert values.values[0] == pytest.approx([-1, -1])


def test_a_seed_fixes_the_values(tmp_path):
    task = graph_task(tmp_path, [[[1, 0], [END, 1]], [[0, -1], [END, 4]]])
    first, again, other = (learned(task, 200, seed).values.tolist() for seed in (7, 7, 8))
    assert first == again != other


@pytest.mark.parametrize("features", ["table", "tiles"])
def test_a_numeric_sensor_is_divided_finely_enough_to_steer_by(tmp_path, features):
    rest = """start = 2
        [actions]
        left = { speed = -1 }
        right = { speed = 1 }
        [[rules]]
        reward = "-abs(x)"
    """
    task = written(tmp_path / "line.toml", WORLD + rest)
    values = learned(task, features=features, epsilon=1, discount=0.5)
    assert values.at([[2, 0], [1, 0], [-1, 0]]).argmax(axis=1).tolist() == [0, 0, 1]
    assert values.play(np.arange(1))["total"] == -3
    for readings in ([[np.nan, 0]], [1, 2, 3, 4]):
        with pytest.raises(gambeta.GambetaError, match="one for each of: position, zone"):
            values.at(readings)


def test_a_nan_sensor_is_named_with_its_step(tmp_path):
    task = written(tmp_path / "line.toml", WORLD + 'nan_at = 3\n[[rules]]\nreward = "x"')
    with pytest.raises(gambeta.WorldError, match=r"'position'.*NaN.*step 3"):
        learned(task)
