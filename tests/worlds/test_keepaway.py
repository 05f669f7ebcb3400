"""Keepaway, driven through its C functions, against the league's formulas and plain geometry."""

import cmath
import ctypes
import math
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from gambeta import evaluate
from gambeta.errors import GambetaError
from gambeta.worlds.contract import ENDED, RUNNING
from gambeta.worlds.keepaway import build
from gambeta.worlds.keepaway.layout import STATE

HOLD, PASS_NEAR, PASS_FAR = range(3)
NAMES = ["keeper_1", "keeper_2", "keeper_3", "taker_1", "taker_2"]
REACH = 1.085


@cache
def engine():
    return build({}).start()


class Game:
    def __init__(self, seed=0, **table):
        self.world = build(table)
        self.memory = np.zeros(self.world.state_size)
        self.state = self.memory.view(STATE)[0]
        self.readings = np.zeros((3, self.world.block_size))
        self.random = np.array([seed], np.uint64)
        self.call(engine().reset_address)

    def call(self, address, *middle):
        buffers = [self.world.data, self.memory, self.random, *middle, self.readings]
        function = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * len(buffers))(address)
        status = function(*(buffer.ctypes.data for buffer in buffers))
        names = [each.name for each in self.world.sensors + self.world.facts]
        values = dict(zip(names, self.readings[0].tolist(), strict=False))
        self.now = SimpleNamespace(
            **values,
            status=status,
            features=self.readings[0, :13].tolist(),
            waiting=self.readings[:, -1].tolist(),
            ball=complex(values["ball_x"], values["ball_y"]),
            at=[complex(values[f"{name}_x"], values[f"{name}_y"]) for name in NAMES],
        )
        return self.now

    def step(self, plays=HOLD):
        return self.call(engine().step_address, np.full(3, plays, float))

    def episode(self, choose):
        yield self.now
        while self.now.status == RUNNING:
            yield self.step(choose(self.now))


def placed(ball, keepers, takers, velocity=0, headings=(0,) * 5, held=False, noise=0, seed=0):
    """A game in a wide region, without noise unless it is asked for."""
    game = Game(seed, length=50, width=50, noise=noise)
    players = game.state["players"]
    players["at"], players["heading"] = keepers + takers, headings
    players["facing"] = np.exp(1j * np.array(headings))
    game.state["ball"]["at"], game.state["ball"]["velocity"] = ball, velocity
    game.state["holder"] = game.state["last_holder"] = 0 if held else -1
    return game


def at_random(seed):
    generator = np.random.default_rng(seed)
    return lambda _: generator.integers(3)


FAR_KEEPERS, FAR_TAKERS = [-20 - 20j, -20 + 20j, -24], [-22 - 10j, -22 + 10j]


def test_a_loose_ball_slows_by_the_leagues_decay():
    game = placed(0, FAR_KEEPERS, FAR_TAKERS, velocity=1 + 0.5j)
    for cycles in range(1, 9):
        assert game.step().ball == approx((1 + 0.5j) * (1 - 0.94**cycles) / 0.06)


def test_the_ball_has_a_top_speed():
    assert placed(0, FAR_KEEPERS, FAR_TAKERS, velocity=5j).step().ball == approx(3j)


def test_the_balls_noise_is_uniform_in_length_and_direction():
    games = (placed(0, FAR_KEEPERS, FAR_TAKERS, 2, noise=1, seed=seed) for seed in range(1000))
    errors = np.array([game.step().ball - 2 for game in games])
    assert 0.099 < abs(errors).max() <= 0.1
    assert abs(errors).mean() == approx(0.05, abs=0.003)
    assert abs(errors.mean()) < 0.005 and errors.real.std() == approx(errors.imag.std(), rel=0.12)


def test_a_player_dashes_from_rest_towards_a_metre_a_cycle():
    game = placed(20, FAR_KEEPERS, [0, -22j])
    assert [game.step().at[3] for _ in range(4)] == approx([0.6, 1.44, 2.376, 3.3504])


def test_a_turn_takes_a_cycle_and_speed_limits_it():
    still = placed(20j, FAR_KEEPERS, [0, -22j]).step()
    assert still.at[3] == 0 and still.taker_1_heading == approx(math.pi / 2)
    game = placed(-10 + 1j, FAR_KEEPERS, [0, -22j])
    game.state["players"]["velocity"][3] = 0.4
    assert game.step().taker_1_heading == approx(math.pi / (1 + 5 * 0.4))


def test_a_ball_that_lands_on_a_player_stops_outside_it():
    game = placed(-2.1, [0, -20 + 20j, -24], FAR_TAKERS, velocity=2)
    assert game.step().ball == approx(-0.385)
    assert game.state["ball"]["velocity"] == approx(-0.1 * 2 * 0.94)


@pytest.mark.parametrize(("play", "mate", "number"), [(PASS_NEAR, 8j, 3), (PASS_FAR, 14, 2)])
def test_a_pass_goes_to_the_chosen_teammate_to_arrive_at_the_set_speed(play, mate, number):
    game = placed(0.5, [0, 14, 8j], FAR_TAKERS, held=True)
    line = mate - 0.5
    assert game.step(play).ball - 0.5 == approx((1.2 + 0.06 * abs(line)) * line / abs(line))
    received = next(now for now in game.episode(lambda _: HOLD) if now.holder)
    assert (received.holder, received.passes) == (number, 1)


def test_a_kick_is_weaker_behind_the_body_and_at_a_stretch():
    strength = 2.7 * (1 - 0.25 - 0.25 * (0.9 - 0.385) / 0.7)
    distance = (1.04 * strength - 1.2) / 0.06
    game = placed(-0.9, [0, -0.9 + distance * 1j, 20], FAR_TAKERS, held=True)
    assert game.step(PASS_NEAR).ball + 0.9 == approx(strength * 1j)


def test_a_pass_that_needs_two_touches_is_one_decision():
    game = placed(-1, [0, 20, 8j], FAR_TAKERS, held=True)
    first = game.step(PASS_FAR)
    assert first.holder == 1 and first.waiting == [1, 1, 1]
    second = game.step(PASS_NEAR)
    assert second.holder == 0
    assert cmath.phase(second.ball - first.ball) == approx(cmath.phase(first.at[1] - first.ball))


def test_only_the_holders_control_counts():
    game = placed(0.5, [0, 14, 8j], FAR_TAKERS, held=True)
    now = game.step([HOLD, PASS_NEAR, PASS_FAR])
    assert now.ball == approx(0.875) and now.waiting == [0, 1, 1]


def test_the_holder_shields_the_ball_on_the_side_that_a_taker_is_not_heading_for():
    for heading, side in (0.2, -1), (-0.2, 1):
        game = placed(0.5, [0, 14, 8j], [-3, -20], headings=[0, 0, 0, heading, 0], held=True)
        assert game.step().ball == approx(cmath.rect(0.875, side * math.pi / 4))


def test_a_taker_beside_a_slow_pass_cuts_it_out():
    game = placed(0.5, [0, 18, -22j], [10 + 2j, -22], held=True)
    *_, last = game.episode(lambda _: PASS_NEAR)
    assert (last.status, last.taken, last.ball_out, last.passes) == (ENDED, 1, 0, 0)


def test_takers_win_the_ball_after_four_cycles_in_reach():
    game = placed(20, FAR_KEEPERS, [19.5, -22])
    assert [game.step().taken for _ in range(4)] == [0, 0, 0, 1]


def test_the_episode_ends_when_the_ball_leaves():
    game = placed(22j, FAR_KEEPERS, FAR_TAKERS, velocity=2j)
    assert [(now.status, now.ball_out) for now in (game.step(), game.step())] == [
        (RUNNING, 0),
        (ENDED, 1),
    ]


def open_spot(keeper, players, ball):
    """The least crowded of the 25 spots that no taker blocks, in a region of 50 m."""

    def blocked(spot):
        turned = [(taker - ball) / (spot - ball) for taker in players[3:]]
        return any(abs(z) < 1 and abs(cmath.phase(z)) < math.atan(0.3) for z in turned)

    grid = np.linspace(-17.5, 17.5, 5)
    spots = [complex(x, y) for x in grid for y in grid if not blocked(complex(x, y))]
    others = players[:keeper] + players[keeper + 1 :]
    return min(spots, key=lambda spot: sum(1 / abs(spot - other) for other in others))


def test_keepers_without_the_ball_head_for_the_most_open_spot():
    generator, checked = np.random.default_rng(0), 0
    for _ in range(100):
        players = [complex(*generator.uniform(-20, 20, 2)) for _ in NAMES]
        now = placed(players[0] + 0.5, players[:3], players[3:], held=True).step()
        for keeper, heading in (1, now.keeper_2_heading), (2, now.keeper_3_heading):
            way = open_spot(keeper, players, players[0] + 0.5) - players[keeper]
            if abs(way) > 1.5:
                assert abs(cmath.phase(way / cmath.rect(1, heading))) <= math.radians(7)
                checked += 1
    assert checked > 190


def test_everyone_starts_in_a_corner_and_any_keeper_may_get_the_ball():
    first = set()
    for seed in range(30):
        now = Game(seed, length=30, width=20).now
        assert now.ball == -11 - 6j and now.waiting == [1, 1, 1]
        assert all(12 <= abs(at.real) <= 15 and 7 <= abs(at.imag) <= 10 for at in now.at)
        corners = [(at.real > 0, at.imag > 0) for at in now.at]
        assert len(set(corners[:4])) == 4 and corners[3] == corners[4] == (False, True)
        first.add(corners.index((False, False)))
    assert first == {0, 1, 2}


def features(now, length, width):
    own, *mates = sorted(now.at[:3], key=lambda at: abs(at - now.ball))
    mates, takers = (sorted(side, key=lambda at: abs(at - own)) for side in (mates, now.at[3:]))
    longest = math.hypot(length, width)
    return [
        min(abs(own), longest / 2),
        *(min(abs(other - own), longest) for other in mates + takers),
        *(min(abs(other), longest / 2) for other in mates + takers),
        *(min(longest, *(abs(mate - taker) for taker in takers)) for mate in mates),
        *(min(abs(cmath.phase((t - own) / (mate - own))) for t in takers) for mate in mates),
    ]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.floats(10, 50), st.floats(10, 50), st.floats(0, 5))
def test_readings_agree_with_the_positions(seed, length, width, noise):
    game = Game(seed, length=length, width=width, noise=noise)
    for now in game.episode(at_random(seed)):
        assert now.features == approx(features(now, length, width), abs=1e-6)
        assert (game.readings[:, :-1] == game.readings[0, :-1]).all()
        distances = [abs(at - now.ball) for at in now.at[:3]]
        assert now.holder == (np.argmin(distances) + 1 if min(distances) < REACH else 0)
        assert all(waiting or now.holder == n for n, waiting in enumerate(now.waiting, 1))
        assert now.ball_out == (abs(now.ball_x) >= length / 2 or abs(now.ball_y) >= width / 2)
        assert (now.status == ENDED) == bool(now.taken or now.ball_out)


@pytest.mark.parametrize(
    ("table", "named"),
    [({"length": 5}, "length"), ({"width": "wide"}, "width"), ({"lenght": 20}, "length")],
)
def test_bad_settings_are_named(table, named):
    with pytest.raises(GambetaError, match=named):
        build(table)


def published_policy(now):
    if now.near_taker_distance > 5:
        return HOLD
    near = 4 * now.near_mate_room + math.degrees(now.near_mate_opening)
    far = 4 * now.far_mate_room + math.degrees(now.far_mate_opening)
    return np.argmax([90, near, far])


@pytest.mark.parametrize(
    ("name", "policy"), [("keepaway", published_policy), ("always_hold", lambda _: HOLD)]
)
def test_the_task_pays_a_scripted_policy_its_seconds_of_possession(name, policy):
    episodes = evaluate(f"scripted:{name}", "keepaway", episodes=20, jobs=1)
    for seed, total in zip(episodes.seeds, episodes.episodes["total"], strict=True):
        cycles = len([*Game(seed).episode(policy)]) - 1
        assert total == approx(cycles / 10)
