"""The compiled soccer world, driven through its C functions against answers worked out by hand."""

import copy
import ctypes
import math
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from gambeta.worlds.contract import REPOSITIONED, RUNNING
from gambeta.worlds.soccer import build

EXACT = dict.fromkeys(["range", "bearing_deg", "motion", "kick_deg", "missed", "position"], 0)
TOUCHING = 0.135 + 0.04
NONE, BODY, KICK = 0, 1, 2


class Game:
    def __init__(self, table, seed=0):
        self.world = build(table)
        self.engine = self.world.start()
        self.reset(seed)

    def call(self, address, *middle):
        buffers = [self.world.data, self.state, self.random, *middle, self.readings]
        function = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * len(buffers))(address)
        status = function(*(buffer.ctypes.data for buffer in buffers))
        names = [each.name for each in self.world.sensors + self.world.facts]
        assert (
            not self.readings[len(names) :].any() and not self.state[self.world.state_size :].any()
        )
        values = zip(names, self.readings.tolist(), strict=False)
        self.now = SimpleNamespace(status=status, **dict(values))
        return self.now

    def reset(self, seed):
        spare = 40  # shows any write past the end
        self.state = np.zeros(self.world.state_size + spare)
        self.readings = np.zeros(self.world.block_size + spare)
        self.random = np.array([seed], np.uint64)
        assert self.call(self.engine.reset_address).status == RUNNING
        return self.now

    def step(self, **controls):
        values = np.array([controls.pop(each.name, 0) for each in self.world.controls], float)
        assert not controls
        return self.call(self.engine.step_address, values)

    def run(self, steps, **controls):
        return [self.step(**controls) for _ in range(steps)]

    def random_step(self, generator):
        forward, side, turn, pan = generator.uniform(-4, 4, 4)
        kick, dive = generator.random() < 0.05, generator.choice([-1, 0, 1], p=[0.02, 0.96, 0.02])
        return self.step(forward=forward + 3, side=side, turn=turn, pan=pan, kick=kick, dive=dive)


def placed(at=(0, 0, 0), ball_at=(2, 1), sent=None, obstacle=None, **table):
    """A game without noise, with everything in a known place."""
    start = {
        "robot": dict(zip(["x", "y", "heading_deg"], at, strict=True)),
        "ball": {"x": ball_at[0], "y": ball_at[1], **(sent or {})},
        "target": {"x": 0, "y": 0.5},
    }
    if obstacle:
        table["obstacles"] = {"count": 1, "x": obstacle[0], "y": obstacle[1]}
    return Game({"noise": EXACT, "start": start, **table})


def towards(degrees, distance=1.0):
    return distance * math.cos(math.radians(degrees)), distance * math.sin(math.radians(degrees))


def column(rows, name):
    return np.array([getattr(row, name) for row in rows])


@pytest.mark.parametrize(
    ("controls", "expected"),
    [
        ({"forward": 9}, (0, 0.4)),
        ({"forward": -9}, (0, -0.25)),
        ({"side": 0.1}, (-0.1, 0)),
        ({"forward": 0.4, "side": -0.25}, (0.25 / 2**0.5, 0.4 / 2**0.5)),
    ],
)
def test_a_second_of_walking_while_facing_left(controls, expected):
    end = placed(at=(0, 0, 90)).run(10, **controls)[-1]
    assert (end.robot_x, end.robot_y) == approx(expected, abs=1e-8)


def test_turning_and_panning_are_limited():
    rows = placed().run(5, turn=99, pan=-99)
    assert np.degrees(column(rows, "robot_heading")) == approx([18, 36, 54, 72, 90])
    assert np.degrees(column(rows, "head_pan")) == approx([-24, -48, -72, -88, -88])


def test_the_robot_stops_at_the_border():
    rows = placed(at=(2.6, 0, 0)).run(20, forward=0.4)
    assert column(rows, "robot_out").tolist() == [0] * 2 + [1] * 18
    assert rows[-1].robot_x == approx(3.0)


@pytest.mark.parametrize(
    ("x", "y", "inside"), [(-2.1, 0.6, 1), (-2.0, 0, 0), (-2.5, -0.7, 0), (-2.8, 0, 0), (2.5, 0, 0)]
)
def test_own_area(x, y, inside):
    assert placed(at=(x, y, 0)).now.in_own_area == inside


def test_angles_wrap():
    assert placed(at=(0, 0, 179), ball_at=towards(-179)).now.ball_angle == approx(
        math.radians(2), 1e-5
    )
    assert placed(at=(0, 0, 725)).now.heading == approx(math.radians(5))


def test_geometry_agrees_with_the_maths_library():
    game = Game({"noise": EXACT})
    for seed in range(1000):
        now = game.reset(seed)
        here, facing = complex(now.x, now.y), np.exp(1j * now.heading)
        ball, target = complex(now.ball_x, now.ball_y), complex(now.target_x, now.target_y)
        for point, distance, angle in [
            (ball, now.robot_to_ball, now.ball_bearing),
            (2.7, now.goal_distance, now.goal_angle),
            (target, now.target_distance, now.target_angle),
        ]:
            assert abs(distance - abs(point - here)) < 1e-12
            assert abs(angle - np.angle((point - here) / facing)) < 1e-7
        assert (now.ball_to_goal, now.ball_to_target) == approx(
            (abs(ball - 2.7), abs(ball - target))
        )
        after = game.step(forward=0.4)
        assert abs((complex(after.x, after.y) - here) / 0.04 - facing) < 1e-8


@pytest.mark.parametrize("tick", [0.02, 0.1, 0.35, 3])
def test_friction_stops_the_ball_after_speed_squared_over_twice_the_friction(tick):
    game = placed(ball_at=(0, 1), sent={"speed": 0.97, "direction_deg": 0}, tick=tick)
    end = game.run(math.ceil(2 / tick))[-1]
    assert (end.ball_x, end.ball_moved, end.ball_speed) == approx((0.9409, 0.9409, 0))


def test_a_kick_strikes_at_once_and_takes_half_a_second():
    game = placed(ball_at=(0.2, 0.05))
    rows = [game.step(kick=0.5, forward=0.4), *game.run(5, forward=0.4)]
    assert (rows[0].ball_x, rows[0].ball_y, rows[0].ball_speed) == approx((0.2875, 0.05, 0.85))
    assert column(rows, "kicked").tolist() == column(rows, "touched").tolist() == [1, 0, 0, 0, 0, 0]
    assert column(rows, "busy").tolist() == [1, 1, 1, 1, 0, 0]
    assert column(rows, "robot_x") == approx([0, 0, 0, 0, 0, 0.04])
    assert (rows[-1].last_touch, rows[-1].last_touch_x) == (KICK, 0.2)


@pytest.mark.parametrize(
    ("degrees", "distance", "struck"), [(34, 0.27, 1), (-36, 0.27, 0), (0, 0.29, 0)]
)
def test_a_kick_out_of_reach_only_costs_time(degrees, distance, struck):
    now = placed(ball_at=towards(degrees, distance)).step(kick=1)
    assert (now.kicked, now.ball_speed > 0, now.busy) == (struck, struck, 1)


def test_the_body_counts_after_a_kick_only_when_it_meets_the_ball_again():
    game = placed(ball_at=(TOUCHING + 1e-9, 0))
    rows = [game.step(kick=0.2), *game.run(8, forward=0.4)]
    # The ball rolls 0.36² / (2 × 0.5) = 0.13 m, which takes four ticks of walking to cover.
    assert column(rows, "last_touch").tolist() == [KICK] * 8 + [BODY]


def test_walking_pushes_the_ball_along_the_contact_normal():
    game = placed(ball_at=towards(30, TOUCHING + 1e-9), ball={"friction": 0})
    now = game.step(forward=0.4)
    speed = 1.3 * 0.4 * math.cos(math.radians(30))
    assert (now.ball_x, now.ball_y) == approx(towards(30, TOUCHING + 0.1 * speed))
    assert (now.ball_speed, now.touched, now.kicked, now.last_touch) == approx((speed, 1, 0, BODY))


def test_a_dive_grows_stays_and_gets_up():
    game = placed()
    rows = [game.step(dive=-1), *game.run(20, forward=0.4, turn=1)]
    assert column(rows, "dive_extent") == approx([-0.15] + [-0.3] * 9 + [0] * 11)
    assert column(rows, "busy").tolist() == [1] * 19 + [0, 0]
    assert column(rows, "robot_x") == approx([0] * 20 + [0.04])


@pytest.mark.parametrize(
    ("dive", "y", "saved"), [(1, 0.25, 1), (1, 0.47, 1), (1, 0.48, 0), (-1, 0.25, 0), (0, 0.25, 0)]
)
def test_a_dive_stops_a_ball_on_its_side_at_any_speed(dive, y, saved):
    game = placed(ball_at=(2, y), sent={"speed": 500, "direction_deg": 180, "delay": 0.3})
    rows = [game.step(dive=dive), *game.run(3)]
    assert column(rows, "touched").tolist() == [0, 0, 0, saved]


@pytest.mark.parametrize("side", [1, -1])
def test_a_ball_bounces_straight_back_off_a_diving_flank(side):
    sent = {"speed": 10, "direction_deg": 180, "delay": 0.2}
    game = placed(ball_at=(0.5 + TOUCHING, 0.2 * side), sent=sent, ball={"friction": 0})
    end = game.run(3, dive=side)[-1]
    assert (end.ball_x, end.ball_y, end.ball_speed) == approx((TOUCHING + 0.15, 0.2 * side, 3))


def test_a_fast_ball_bounces_off_the_end_wall_and_does_not_score():
    field = {"length": 2, "width": 2, "walls": True, "wall_bounce": 1}
    game = placed(
        at=(-0.5, -0.5, 0),
        ball_at=(0.9, 0.7),
        sent={"speed": 10, "direction_deg": 0},
        field=field,
        ball={"radius": 0.02, "friction": 0},
        tick=0.05,
    )
    first, second = game.run(2)
    assert (first.ball_x, first.ball_speed, second.ball_x) == approx((0.56, 10, 0.06))
    assert not (first.goal_scored or first.ball_out)


@pytest.mark.parametrize(
    ("ball_at", "degrees", "call", "crossing", "restart"),
    [
        ((2.6, 0.25), 45, "goal_scored", (2.7, 0.35), (0, 0)),  # would end wide of the post
        ((2.6, 0.55), -45, "ball_out", (2.7, 0.45), (2.2, 0.45)),  # would end behind the goal
        ((-2.6, 0), 180, "goal_conceded", (-2.7, 0), (0, 0)),
        ((1, -1.7), -90, "ball_out", (1, -1.8), (1, -1.3)),
    ],
)
def test_the_referee_judges_the_crossing_and_restarts(ball_at, degrees, call, crossing, restart):
    game = placed(at=(0, 1, 0), ball_at=ball_at, sent={"speed": 8, "direction_deg": degrees})
    rows = game.run(3)
    for flag in "goal_scored", "goal_conceded", "ball_out":
        assert column(rows, flag).tolist() == [flag == call, 0, 0]
    assert column(rows, "status").tolist() == [RUNNING, REPOSITIONED, RUNNING]
    assert (rows[0].ball_x, rows[0].ball_y) == approx(crossing)
    assert (rows[1].ball_x, rows[1].ball_y, rows[1].ball_speed) == approx((*restart, 0))
    assert rows[2].ball_moved == rows[0].ball_moved == approx(math.dist(ball_at, crossing))


def test_the_referee_does_not_put_the_ball_inside_a_robot():
    end = placed(ball_at=(2.6, 0), sent={"speed": 8, "direction_deg": 0}).run(2)[-1]
    assert TOUCHING <= end.robot_to_ball < 0.3


def test_a_delayed_shot_waits_and_then_arrives_where_it_was_aimed():
    rows = placed(ball_at=(-1, 1), sent={"speed": 3, "aim_y": -0.3, "delay": 0.3}).run(15)
    assert (column(rows, "ball_moved") > 0).tolist() == [False] * 3 + [True] * 12
    (goal,) = [row for row in rows if row.goal_conceded]
    assert goal.ball_y == approx(-0.3, abs=1e-6)


@pytest.mark.parametrize(("forward", "tick"), [(0.4, 0.1), (500, 0.1), (0.4, 5)])
def test_an_obstacle_blocks_the_robot(forward, tick):
    game = placed(obstacle=(1, 0), robot={"forward": forward}, tick=tick)
    assert (game.now.clearance, game.now.contact) == approx((0.73, 0))
    end = game.run(20, forward=forward)[-1]
    assert (end.robot_x, end.contact, end.clearance) == approx((0.73, 1, 0))
    assert not game.step(forward=-0.1).contact


def test_an_obstacle_blocks_a_dive():
    end = placed(obstacle=(0, 0.47)).run(2, dive=1)[-1]
    assert (end.dive_extent, end.contact) == approx((0.2, 1))


def test_a_ball_jammed_against_an_obstacle_stops_the_robot():
    end = placed(ball_at=(0.5, 0), obstacle=(1, 0)).run(60, forward=0.4)[-1]
    assert (end.robot_x, end.ball_x) == approx((1 - 2 * TOUCHING, 1 - TOUCHING), abs=1e-3)


@pytest.mark.parametrize(("tick", "speed", "bounce"), [(0.1, 3, 0.3), (0.1, 200, 1), (1, 20, 0)])
def test_nothing_overlaps_escapes_or_leaves_its_bounds(tick, speed, bounce):
    field = {"length": 2, "width": 1.6, "walls": True, "wall_bounce": bounce}
    start = {"ball": {"speed": [0, speed]}}
    table = {"tick": tick, "field": field, "ball": {"bounce": bounce}, "start": start}
    game = Game({**table, "obstacles": {"count": 3}, "robot": {"forward": 2}})
    generator, touches = np.random.default_rng(0), 0
    for seed in range(250):
        game.reset(seed)
        for _ in range(25):
            now = game.random_step(generator)
            touches += now.touched
            ball, robot = complex(now.ball_x, now.ball_y), complex(now.robot_x, now.robot_y)
            others = [complex(*(vars(now)[f"obstacle_{n}_{a}"] for a in "xy")) for n in (1, 2, 3)]
            body = robot + 1j * np.exp(1j * now.robot_heading) * np.linspace(0, now.dive_extent, 5)
            assert abs(body[:, None] - others).min() > 0.27 - 1e-6
            if not (now.goal_scored or now.goal_conceded):
                assert abs(ball - np.array([*body, *others])).min() > TOUCHING - 1e-6
            assert not now.ball_out and abs(now.ball_y) < 0.76 + 1e-6
            for each in game.world.sensors + game.world.facts:
                assert each.bounds[0] - 1e-9 <= vars(now)[each.name] <= each.bounds[1] + 1e-9
    assert touches > 30


def test_a_wandering_ball_is_smooth_and_slow_and_stays_on_the_field():
    game = placed(at=(3, 2.1, 0), ball={"wander": 0.25})
    rows = [row for seed in range(8) if game.reset(seed) for row in game.run(600)]
    path = (column(rows, "ball_x") + 1j * column(rows, "ball_y")).reshape(8, -1)
    velocity = np.diff(path) / 0.1
    assert abs(velocity).max() <= 0.25 + 1e-9 and abs(velocity).mean() > 0.15
    assert abs(np.diff(velocity)).max() < 0.08
    assert 2 < abs(path.real).max() < 2.6 and 1.2 < abs(path.imag).max() < 1.7


@pytest.mark.parametrize(
    ("degrees", "pan", "seen"), [(28, 0, 1), (-29, 0, 0), (0, 88, 0), (116, 88, 1), (117, 88, 0)]
)
def test_the_camera_follows_the_head_and_an_unseen_ball_leaks_nothing(degrees, pan, seen):
    now = placed(ball_at=towards(degrees)).run(4, pan=math.radians(pan))[-1]
    expected = (1, 1, math.radians(degrees)) if seen else (0, 7, 0)
    assert (now.ball_seen, now.ball_distance, now.ball_angle) == approx(expected)


def test_time_since_the_ball():
    assert column(placed(ball_at=(-1, 0)).run(2), "time_since_ball") == approx([0.1, 0.2])
    assert column(placed(ball_at=(1, 0)).run(3, turn=9), "time_since_ball") == approx([0, 0.1, 0.2])


@pytest.mark.parametrize(("obstacle", "seen"), [((1, 0.13), 0), ((1, -0.14), 1), ((2.3, 0), 1)])
def test_a_robot_in_the_way_hides_the_ball(obstacle, seen):
    assert placed(ball_at=(2, 0), obstacle=obstacle).now.ball_seen == seen


@pytest.mark.parametrize(("degrees", "seen"), [(36, 1), (-36, 1), (36.5, 0), (180, 0)])
def test_an_obstacle_is_seen_if_any_part_is_in_the_camera(degrees, seen):
    # At 1 m the disc adds asin(0.135) = 7.76° to the camera's 28.45°.
    now = placed(obstacle=towards(degrees)).now
    expected = (1, 1, math.radians(degrees)) if seen else (0, 7, 0)
    assert (now.obstacle_seen, now.obstacle_distance, now.obstacle_angle) == approx(expected)


def test_each_obstacle_is_missed_by_itself_and_the_nearest_of_the_rest_is_reported():
    obstacles = {"count": 2, "x": [1, 2], "y": [-0.4, 0.4]}
    game = placed(obstacles=obstacles, noise={**EXACT, "missed": 0.3}, ball={"present": False})
    now = game.now
    spots = [(now.obstacle_1_x, now.obstacle_1_y), (now.obstacle_2_x, now.obstacle_2_y)]
    distances = column(game.run(4000), "obstacle_distance")
    shares = [np.isclose(distances, d).mean() for d in [*sorted(math.hypot(*s) for s in spots), 7]]
    assert shares == approx([0.7, 0.21, 0.09], abs=0.025)


def test_sensor_noise_has_the_stated_size_and_is_independent():
    rows = placed(ball_at=(2, 0), obstacle=(1, -0.3), noise={}).run(6000)
    seen = [row for row in rows if row.ball_seen and row.obstacle_seen]
    assert 1 - column(rows, "ball_seen").mean() == approx(0.05, abs=0.01)
    two, away = math.radians(2), math.hypot(1, 0.3)
    expected = {
        "ball_distance": (2, 0.2),
        "ball_angle": (0, two),
        "obstacle_distance": (away, away / 10),
        "obstacle_angle": (math.atan(-0.3), two),
        "goal_distance": (2.7, 0.27),
        "goal_angle": (0, two),
        "target_distance": (0.5, 0.05),
        "target_angle": (math.pi / 2, two),
        "x": (0, 0.05),
        "y": (0, 0.05),
        "heading": (0, two),
    }
    errors = np.array(
        [(column(seen, name) - mean) / size for name, (mean, size) in expected.items()]
    )
    assert errors @ errors.T / len(seen) == approx(np.eye(len(expected)), abs=0.07)


def test_motion_and_kick_noise_have_the_stated_size():
    game = placed(ball_at=(0.25, 0), noise={}, ball={"friction": 0})
    walks = [game.step(forward=-0.1, side=0.1, turn=1) for seed in range(2000) if game.reset(seed)]
    kicks = [game.step(kick=1) for seed in range(2000) if game.reset(seed)]
    angles = np.arctan2(column(kicks, "ball_y"), column(kicks, "ball_x") - 0.25)
    errors = np.array(
        [
            (column(walks, "robot_x") + 0.01) / 0.001,
            (column(walks, "robot_y") - 0.01) / 0.001,
            (column(walks, "robot_heading") - 0.1) / 0.01,
            (column(kicks, "ball_speed") - 1.8) / 0.18,
            np.degrees(angles) / 8,
        ]
    )
    assert errors @ errors.T / 2000 == approx(np.eye(5), abs=0.1)


def test_starts_meet_their_constraints_and_fill_their_ranges():
    game = Game({"start": {"target": {"min_distance": 2}}, "obstacles": {"count": 16}})
    rows = [game.reset(seed) for seed in range(500)]
    for name, edge in {"robot_x": 2.7, "robot_y": 1.8, "ball_x": 2.2, "target_y": 1.3}.items():
        assert 0.95 * edge < abs(column(rows, name)).max() <= edge
    assert column(rows, "ball_to_target").min() >= 2
    things = ["ball", "robot", *(f"obstacle_{number}" for number in range(1, 17))]
    spots = np.array(
        [column(rows, f"{each}_x") + 1j * column(rows, f"{each}_y") for each in things]
    )
    assert abs(spots[1:] - spots[0]).min() >= TOUCHING
    assert all(abs(spots[i + 1 :] - spots[i]).min() >= 0.27 for i in range(1, 17))
    assert (np.arange(16) == np.floor((spots[2:].imag + 1.665) / (3.33 / 16)).T).all()


def test_an_absent_ball_is_never_seen_or_touched():
    game = placed(at=(-0.2, 0, 0), ball_at=(0, 0), ball={"present": False})
    rows = [game.step(kick=1), *game.run(20, forward=0.4)]
    assert not any(row.ball_seen or row.touched or row.ball_moved for row in rows)


def test_a_seed_fixes_an_episode_and_a_copied_state_carries_on_alike():
    def played(game):
        generator = np.random.default_rng(1)
        return [game.random_step(generator) for _ in range(100)]

    table = {"obstacles": {"count": 4}, "ball": {"wander": 0.2}}
    game = Game(table, 7)
    assert played(game) == played(Game(table, 7)) != played(Game(table, 8))
    twin = copy.copy(game)
    twin.state, twin.random, twin.readings = (
        game.state.copy(),
        game.random.copy(),
        game.readings.copy(),
    )
    assert played(game) == played(twin)


def test_two_behaviours_on_one_seed_meet_the_same_noise():
    table = {"obstacles": {"count": 4}, "ball": {"wander": 0.2}}
    still, active, generator = Game(table), Game(table), np.random.default_rng(2)
    for _ in range(300):
        one, other = still.step(), active.random_step(generator)
        errors = [np.exp(1j * (now.heading - now.robot_heading)) for now in (one, other)]
        assert errors[0] == approx(errors[1]) != 1
