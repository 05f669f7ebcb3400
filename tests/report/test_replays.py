"""Which episodes are replayed, and the limits on what is kept of them."""

import os
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report import examples

from gambeta.errors import GambetaError
from gambeta.learning.arena import Arena
from gambeta.learning.evaluate import Evaluation
from gambeta.learning.recording import Recorder
from gambeta.learning.rollout import EPISODE
from gambeta.report import pictures, watch_page, wording
from gambeta.report.replays import choose_replays, make_replays
from gambeta.task.read import load_task
from gambeta.wording import percent

quick = settings(max_examples=60, derandomize=True, deadline=None)


def evaluation_of(rows, has_success):
    episodes = np.array([(*row, 1, 0) for row in rows], EPISODE)
    task = SimpleNamespace(has_success=has_success)
    return Evaluation(task, None, None, 100 + np.arange(len(rows)), episodes, {}, None)


def test_with_no_success_rule_the_median_worst_and_best_are_chosen():
    rows = [(total, 0, 0) for total in (3, 9, 1, 5, 7)]
    assert choose_replays(evaluation_of(rows, False)) == [103, 102, 101]


@quick
@given(
    st.lists(st.tuples(st.integers(-3, 3), st.integers(-1, 1), st.booleans()), min_size=1),
)
def test_every_kind_of_episode_that_occurred_is_chosen(rows):
    def kinds(some):
        return {"violation" if violated else outcome > 0 for _, outcome, violated in some}

    seeds = choose_replays(evaluation_of(rows, True))
    assert len(set(seeds)) == len(seeds) <= 5
    assert kinds(rows[seed - 100] for seed in seeds) == kinds(rows)


def test_a_long_episode_keeps_its_start_first_violation_and_end(tmp_path):
    text = """
    world = { kind = "soccer", steps = 30000 }
    actions.wait = {}
    rules = [{ never = "step == 12345 or step == 20000" }, { reward = 1 }]
    """
    task = examples.task_from(text, tmp_path)
    evaluation, [replay] = examples.played(task, task.pool, 1)
    assert len(replay.ticks) <= 2_000
    assert {0, 1, 12_344, 12_346, 29_999, 30_000} <= {*replay.ticks}
    assert replay.ticks[replay.violating].tolist() == [12_345]
    assert np.array_equal(replay.total, replay.ticks)
    html = watch_page(evaluation, [replay])
    assert len(html) < 500_000 and "of 30,000 ticks are shown" in html


class Wide(gymnasium.Env):
    """500 sensors, and pictures that start blank and become noise, which compresses badly."""

    observation_space = gymnasium.spaces.Box(-1, 1, (500,), np.float64)
    action_space = gymnasium.spaces.Discrete(2)
    metadata = {"render_modes": ["rgb_array"]}
    render_mode = "rgb_array"

    def __init__(self, crashes=False):
        self.crashes = crashes

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return np.zeros(500), {}

    def step(self, action):
        self.steps += 1
        return self.np_random.uniform(-1, 1, 500), 1.0, self.steps == 101, False, {}

    def render(self):
        if self.crashes:
            os._exit(1)
        noise = np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8)
        return noise * (self.steps > 10)


def test_many_sensors_and_heavy_pictures_make_a_bounded_page():
    task = load_task(None, environment=Wide)
    evaluation, [replay] = examples.played(task, task.pool, 1, seconds=60)
    images, every, _ = replay.film
    assert every > 1 and len(images) == len({*range(0, 101, every), 101})
    html = watch_page(evaluation, [replay])
    assert len(html) < 3_200_000 and "(20 of 500)" in html


def test_a_renderer_that_crashes_leaves_traces():
    task = load_task(None, environment=lambda: Wide(crashes=True))
    with pytest.warns(UserWarning, match="could not be drawn"):
        _, [replay] = examples.played(task, task.pool, 1)
    assert replay.film is None and replay.total[-1] == 101


def test_too_many_episodes_are_refused():
    task = load_task("shoot")
    with Arena(task, 1) as arena, pytest.raises(GambetaError, match="a page holds 8"):
        make_replays(Recorder(arena, task, task.baseline), range(9))


@quick
@given(
    st.lists(st.integers(1, 2000), min_size=1, max_size=8),
    st.integers(1, 4),
    st.floats(1e-4, 0.2),
    st.integers(500, 200_000),
)
def test_thinning_keeps_to_the_budgets(lengths, jobs, seconds_each, bytes_each):
    world = SimpleNamespace(tick=0.02)
    scripts = [pictures.Script(world, 0, np.zeros((n, 1)), 1e-5 * n) for n in lengths]
    steps = pictures.thinning(scripts, jobs, 0.7, seconds_each, bytes_each)
    counts = [len({*range(0, n, every), n}) for n, every in zip(lengths, steps, strict=False)]
    assert sum(counts) * bytes_each <= pictures.MAX_BYTES
    busy = [0.0] * jobs
    for count, script in zip(counts, scripts, strict=False):
        busy[np.argmin(busy)] += script.seconds + count * seconds_each
    assert max(busy) <= 0.7


def test_numbers_never_round_to_a_certainty():
    shares = (0, 1, 0.99967, 0.0003, 0.5, -0.029)
    written = ["0%", "100%", "99.97%", "0.03%", "50.0%", "−2.9%"]
    assert [percent(share) for share in shares] == written
    assert wording.estimate(-98.76543, -99.0123, -98.5186) == ("−98.77", "−99.01 to −98.52")
    assert wording.estimate(500, 500, 500) == ("500", "500 to 500")
