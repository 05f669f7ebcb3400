"""Team soccer, driven through its C functions against answers worked out by hand."""

import ctypes
import math
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from gambeta import evaluate, match
from gambeta.errors import GambetaError
from gambeta.worlds.contract import ENDED, REPOSITIONED, RUNNING
from gambeta.worlds.soccer import build
from gambeta.worlds.soccer.team.settings import Messages, Player, Referee

EXACT = dict.fromkeys(["range", "bearing_deg", "motion", "kick_deg", "missed", "position"], 0)
RADIUS, TOUCHING = 0.135, 0.175
ATTACK, DEFEND, SUPPORT, NO_JOB = range(4)
SET, KICK_OFF, PLAYING, FINISHED = range(4)
OPEN_PLAY = {"kick_off": "none"}
WALK, KICK = {"forward": 0.4}, {"kick": 1}


class Game:
    """Each robot's latest readings are an attribute under its name."""

    def __init__(self, table, seed=0):
        self.world = build(table)
        self.engine, self.names = self.world.start(), self.world.players + self.world.opponents
        self.quantities = self.world.sensors + self.world.facts
        self.reset(seed)

    def reset(self, seed):
        self.state = np.zeros(self.world.state_size + 40)  # the spare shows writes past the end
        self.readings = np.zeros((self.world.agents + 1, self.world.block_size))
        self.random = np.array([seed], np.uint64)
        assert self.call(self.engine.reset_address) == RUNNING
        return self

    def call(self, address, *middle):
        buffers = [self.world.data, self.state, self.random, *middle, self.readings]
        function = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * len(buffers))(address)
        self.status = function(*(buffer.ctypes.data for buffer in buffers))
        assert not self.readings[-1].any() and not self.state[self.world.state_size :].any()
        return self.status

    def __getattr__(self, name):
        block = self.readings[self.names.index(name)].tolist()
        return SimpleNamespace(**{q.name: v for q, v in zip(self.quantities, block, strict=False)})

    def step(self, steps=1, **orders):
        rows = [[orders.get(n, {}).get(q.name, 0) for q in self.world.controls] for n in self.names]
        for _ in range(steps):
            self.call(self.engine.step_address, np.array(rows, float))
        return self

    def until(self, name, fact, **orders):
        """The steps that it takes for a robot's fact to hold."""
        for steps in range(1, 400):
            if getattr(getattr(self.step(**orders), name), fact):
                return steps
        return None


def at(x, y, heading=0, **more):
    return {"x": x, "y": y, "heading_deg": heading, **more}


def placed(players, opponents=None, ball=None, **table):
    """A game without noise, delay or loss, with everything in a known place."""
    if ball:
        table["start"] = {"ball": {"x": ball[0], "y": ball[1]}}
    sides = {"players": players, "opponents": opponents or {}}
    return Game({"noise": EXACT, "messages": {"delay": 0, "loss": 0}, **sides, **table})


def pose(robot):
    return robot.robot_x, robot.robot_y


def test_each_side_reads_the_field_in_its_own_frame():
    game = placed({"a": at(-1, 0.5)}, {"k": at(-2, -0.5, keeper=True)}, ball=(1, 1))
    assert (game.a.ball_x, game.a.ball_y, game.k.ball_x, game.k.ball_y) == (1, 1, -1, -1)
    assert (game.a.keeper_distance, game.a.keeper_angle) == approx((3, 0), abs=1e-6)
    assert (game.k.opponent_distance, game.k.keeper_seen, game.k.is_keeper) == (3, 0, 1)
    assert game.k.ball_angle == approx(math.atan2(-0.5, 1), abs=1e-6)
    assert game.k.own_goal_distance == approx(math.hypot(0.7, 0.5))
    assert (game.k.target_x, game.k.target_y) == (-game.a.target_x, -game.a.target_y)


def test_an_opponents_goal_counts_for_them():
    game = placed({"a": at(1, 1)}, {"b": at(1.5, 0, has_ball=True)})
    assert game.step(b=KICK).until("b", "goal_scored")
    assert (game.a.goal_conceded, game.a.goal_scored, game.a.score_difference) == (1, 0, -1)
    assert (game.step().status, game.a.ball_x, game.b.goals_for) == (REPOSITIONED, 0, 1)


def test_the_nearest_robot_opponent_and_keeper_are_told_apart_by_all_six_players():
    players = {f"p{n}": at(-2 + 0.3 * n, 0) for n in range(6)}
    opponents = {"k": at(-2, 0, keeper=True), "near": at(-1, 0), "behind": at(2.5, 0)}
    game = placed(players, opponents, ball=(0, 1.5)).step(3)
    for n in range(6):
        seen, x = getattr(game, f"p{n}"), -2 + 0.3 * n
        distances = seen.obstacle_distance, seen.opponent_distance, seen.keeper_distance
        assert distances == approx((0.3 if n < 5 else 1.5, 1 - x, 2 - x))
    assert (game.behind.opponent_seen, game.behind.time_since_opponent) == (0, approx(0.3))


def test_an_opponent_in_view_is_missed_as_often_as_set():
    game = placed({"a": at(-1, 0)}, {"b": at(-1, 0)}, noise=EXACT | {"missed": 0.25})
    assert np.mean([game.step().a.opponent_seen for _ in range(1500)]) == approx(0.75, abs=0.04)


@pytest.mark.parametrize(("aside", "seen"), [(0.13, 0), (0.14, 1)])
def test_any_robot_hides_the_ball(aside, seen):
    assert placed({"a": at(-1, 0), "b": at(0, aside)}, ball=(1, 0)).a.ball_seen == seen
    assert placed({"a": at(-1, 0)}, {"b": at(0, aside)}, ball=(1, 0)).a.ball_seen == seen


@pytest.mark.parametrize(("asked", "degrees"), [(0, 0), (math.radians(-20), -20), (3, 45)])
def test_a_head_kick_is_limited(asked, degrees):
    game = placed({"a": at(-1, 0, has_ball=True)})
    start = game.a.ball_x
    game.step(a=KICK | {"kick_angle": asked})
    assert math.degrees(math.atan2(game.a.ball_y, game.a.ball_x - start)) == approx(degrees)


@pytest.mark.parametrize("top", [0.4, 40])
def test_robots_that_meet_share_the_gap_by_speed_and_never_tunnel(top):
    game = placed({"a": at(-0.535, 0)}, {"b": at(-0.535, 0)}, ball=(0, 1), robot={"forward": top})
    game.step(30, a={"forward": 0.75 * top}, b={"forward": 0.25 * top})
    assert (game.a.robot_x, game.b.robot_x) == approx((-0.535 + 0.6, -0.535 + 0.2))
    assert game.a.contact and game.b.bumped


def test_a_robot_slides_past_one_that_it_cannot_shove():
    game = placed({"a": at(-0.5, 0.1), "b": at(0, 0)}, ball=(0, 1))
    assert game.until("a", "contact", a=WALK) and not game.b.contact
    assert game.step(30, a=WALK).a.robot_x > 0.3
    assert pose(game.b) == (0, 0)


def test_a_dive_stops_a_walker_at_its_flank():
    game = placed({"a": at(-0.4, 0.25), "b": at(0, 0)}, ball=(0, -1))
    assert game.step(9, a=WALK, b={"dive": 1}).a.robot_x == approx(-2 * RADIUS)


@pytest.mark.parametrize("orders", [KICK, WALK])
def test_neither_side_is_first_to_a_ball_between_them(orders):
    game, ours = placed({"a": at(-0.2, 0)}, {"b": at(-0.2, 0)}, ball=(0, 0)), []
    for seed in range(400):
        game.reset(seed).step(a=orders, b=orders)
        assert game.a.possession + game.b.possession == 1
        assert game.a.kicked + game.b.kicked == (orders == KICK)
        ours.append(game.a.possession)
    assert np.mean(ours) == approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    "table",
    [
        {"referee": {"removal_seconds": 2, "pushing_seconds": 0.5, "half_seconds": 100}},
        {"field": {"length": 2.4, "width": 1.8, "walls": True}, "tick": 0.25},
    ],
)
def test_nothing_overlaps_and_readings_keep_their_bounds_in_a_scrum(table):
    sides = [{f"{s}{n}": {"keeper": n == 0} for n in range(5)} for s in "ab"]
    game = Game({"players": sides[0], "opponents": sides[1], **table})
    generator, signs = np.random.default_rng(0), np.repeat([1, -1], 5)
    low, high = np.array([each.bounds for each in game.quantities]).T
    column = dict(zip([q.name for q in game.quantities], game.readings[:-1].T, strict=False))
    pairs = np.array(list(combinations(range(10), 2))).T
    for _ in range(1900):
        controls = generator.uniform(-1, 1, (10, len(game.world.controls)))
        controls[:, [0, 4, 5]] += [0.9, -0.95, 0]
        controls[:, 2], controls[:, 5] = 4 * column["ball_bearing"], 0.505 * controls[:, 5]
        game.call(game.engine.step_address, controls)
        values = game.readings[:-1, :-1]
        assert (values >= low - 1e-9).all() and (values <= high + 1e-9).all()
        centres, on = signs * (column["robot_x"] + 1j * column["robot_y"]), column["removed"] == 0
        tips = centres + signs * column["dive_extent"] * 1j * np.exp(1j * column["robot_heading"])
        spines = np.linspace(centres, tips, 5).T
        gaps = abs(spines[pairs[0], :, None] - spines[pairs[1], None, :]).min(axis=(1, 2))
        assert (gaps[on[pairs[0]] & on[pairs[1]]] > 2 * RADIUS - 1e-6).all()
        if not (
            game.a0.ball_out or game.a0.ball_stuck or game.a0.goal_scored or game.b0.goal_scored
        ):
            ball = game.a0.ball_x + 1j * game.a0.ball_y
            assert (abs(spines[on] - ball) > TOUCHING - 1e-6).all()


def test_a_pass_is_a_kick_that_a_teammate_touches_next():
    players = {"a": at(-1, 0, has_ball=True), "b": at(0.5, 0, 180), "c": at(0, 1)}
    game = placed(players, {"d": at(1, 1)})
    assert game.step(a=KICK).until("c", "pass_completed")
    assert (game.a.pass_made, game.b.pass_received, game.b.touched_last) == (1, 1, 1)
    assert (game.c.pass_made, game.c.pass_received, game.d.pass_completed) == (0, 0, 0)
    assert (game.step().c.pass_completed, game.c.passes, game.d.opponents_possession) == (0, 1, 1)


def test_a_short_kick_or_a_push_is_no_pass():
    players = {"a": at(-1, 0, has_ball=True), "b": at(-0.15, 0)}
    game = placed(players)
    assert game.step(a=KICK).until("b", "touched") and not game.b.passes
    game = placed(players | {"b": at(0.5, 0)})
    assert game.until("b", "touched", a=WALK) and not game.b.passes


def test_an_opponents_touch_ends_a_run_of_passes():
    players = {"a": at(-1, 0, has_ball=True), "b": at(0.5, 0, 180)}
    game = placed(players, {"c": at(0.2, 0.6, -90)}, ball=None)
    assert game.step(a=KICK).until("a", "passes")
    game.step(30)
    for _ in range(60):
        assert game.a.passes == (not game.c.possession)
        game.step(c=WALK | {"turn": 5 * game.c.ball_bearing})
    assert game.c.possession


def test_a_sighting_and_a_pose_arrive_after_the_delay():
    players = {"a": at(0, 0), "b": at(0, 1, 90)}
    game = placed(players, ball=(1, 0), messages={"delay": 0.3, "loss": 0}).step(10, a=WALK)
    assert (game.b.ball_seen, game.b.time_since_team_ball) == (0, approx(0.3))
    assert (game.b.team_ball_x, game.b.team_ball_y, game.b.mate_x) == approx((1, 0, 0.28), abs=1e-6)
    assert game.b.team_ball_angle == approx(math.radians(-135), abs=1e-6)
    assert (game.a.time_since_team_ball, game.a.team_ball_distance) == (0, approx(0.6))


@pytest.mark.parametrize("loss", [0.3, 1])
def test_messages_are_lost_as_often_as_set(loss):
    game = placed({"a": at(0, 0), "b": at(0, 1)}, messages={"delay": 0, "loss": loss, "timeout": 0})
    assert np.mean([game.step().b.mate_heard for _ in range(1500)]) == approx(1 - loss, abs=0.04)


def test_mates_are_field_players_of_the_same_side():
    players = {"a": at(-2, 0), "k": at(-2.4, 0, keeper=True), "b": at(-2, 1), "c": at(2, 0)}
    game = placed(players, {"d": at(1.6, 0)})
    assert (game.a.mate_distance, game.a.mate_angle) == approx((1, math.pi / 2), abs=1e-6)
    assert (game.a.front_mate_distance, game.a.front_mate_to_goal) == approx((4, 0.7))
    assert (game.d.mate_heard, game.d.mate_distance) == (0, approx(math.hypot(6, 4.2)))


def bids(attack=0, defend=0, support=0):
    return {"attack_bid": attack, "defend_bid": defend, "support_bid": support}


def test_jobs_go_to_the_lowest_bids_of_each_side():
    game = placed({name: at(n / 2 - 2, 0) for n, name in enumerate("abcde")}, {"f": at(0, 1)})
    game.step(a=bids(3, 3, 2), b=bids(1, 1, 1), c=bids(2, 2, 1), d=bids(0, 0, 1), f=bids(9))
    jobs = [getattr(game, name).job for name in "abcdef"]
    assert jobs == [SUPPORT, ATTACK, DEFEND, SUPPORT, NO_JOB, ATTACK]
    assert (game.a.support_rank, game.d.support_rank) == (1, 0)
    assert (game.step().a.ball_claimed, game.b.ball_claimed, game.b.job) == (1, 0, NO_JOB)


def test_the_attacker_keeps_its_job_until_it_is_underbid_by_the_hysteresis():
    game = placed({"a": at(0, 0), "b": at(0, 1)})
    for rival, jobs in (1, (ATTACK, SUPPORT)), (0.81, (ATTACK, SUPPORT)), (0.79, (SUPPORT, ATTACK)):
        game.step(a=bids(1), b=bids(rival))
        assert (game.a.job, game.b.job) == jobs


def test_a_game_runs_from_kick_off_to_the_final_whistle():
    referee = {"kick_off": "opponents", "half_seconds": 5}
    game = placed({"a": at(2, 1), "b": at(-2, -1)}, {"c": at(-1, 1)}, referee=referee)
    assert (game.world.steps, game.a.time_left, game.a.our_kick_off) == (100, 10, 0)
    assert [*pose(game.a), *pose(game.c)] == approx([-0.5, 1, -0.3, 0], abs=0.002)
    assert game.step(9, a=WALK).a.phase == SET
    assert (game.step(a=WALK).a.phase, game.a.robot_x) == (KICK_OFF, -0.5)
    assert game.until("c", "touched", c=WALK) == 4 and game.a.phase == PLAYING
    assert game.until("a", "our_kick_off") == 51 - 14
    assert (game.status, game.a.phase, game.a.ball_x, game.a.robot_y) == (REPOSITIONED, SET, 0, 0)
    assert (game.step(48).status, game.step().status, game.a.phase) == (RUNNING, ENDED, FINISHED)


def test_the_side_that_concedes_kicks_off():
    game = placed({"a": at(1.5, 0, has_ball=True)}, {"b": at(-1, 1)}, referee=OPEN_PLAY)
    assert game.step(a=KICK).until("a", "goal_scored")
    assert (game.step().b.our_kick_off, game.b.phase, game.b.score_difference) == (1, SET, -1)


@pytest.mark.parametrize("side", ["players", "opponents"])
@pytest.mark.parametrize(
    ("start", "back"),
    [((0.5, 1, 90), (-0.5, 1.3)), ((2, -1, 0), (1.7, -1.3)), ((-2, 1, 180), (-2.2, 1.3))],
)
def test_a_ball_out_returns_a_metre_against_the_side_that_put_it_out(side, start, back):
    sides = {"players": {"b": at(0, 0)}, side: {"a": at(*start, has_ball=True)}}
    game = placed(**sides, referee=OPEN_PLAY)
    assert game.step(a=KICK).until("a", "ball_out")
    assert (game.step().a.ball_x, game.a.ball_y) == approx(back)
    assert (game.status, game.a.possession) == (REPOSITIONED, 0)


def test_a_stuck_ball_is_moved_to_the_side():
    game = placed({"a": at(0, 0)}, ball=(1, -0.2), referee=OPEN_PLAY)
    assert game.until("a", "ball_stuck") == 150
    assert (game.step().a.ball_x, game.a.ball_y) == approx((1, -1.3))


def test_a_field_player_in_its_own_area_is_off_for_30_seconds():
    players = {"a": at(-1.9, 0, 180), "k": at(-2.5, 0.5, keeper=True)}
    game = placed(players, ball=(0, 1), referee=OPEN_PLAY)
    assert game.until("a", "removed_for_defending", a=WALK) == 4
    assert (game.status, game.a.penalised, game.k.removed) == (REPOSITIONED, 1, 0)
    parked = pose(game.a)
    game.step(299, a=WALK | bids(1))
    assert (game.a.removed, game.a.removed_for_defending, pose(game.a)) == (1, 0, parked)
    assert (game.a.job, game.k.mate_heard) == (NO_JOB, 0)
    assert (game.step().a.removed, *pose(game.a)) == approx((0, -RADIUS, -1.8))


def test_only_the_one_who_pushes_an_opponent_is_removed():
    players = {"a": at(-0.28, 0), "c": at(-0.28, 1), "d": at(0, 1)}
    game = placed(players, {"b": at(0, 0)}, ball=(1, -1), referee=OPEN_PLAY)
    assert game.until("a", "removed_for_pushing", a=WALK, c=WALK) == 30
    assert (game.b.removed, game.c.removed, game.b.opponent_seen) == (0, 0, 0)


@pytest.mark.parametrize(("keeper_x", "steps"), [(-2.1, 1), (-2, 30)])
def test_touching_the_keeper_is_a_foul_only_in_its_area(keeper_x, steps):
    keeper = {"k": at(keeper_x, 0, keeper=True)}
    game = placed({"a": at(-keeper_x - 0.28, 0)}, keeper, ball=(0, 1), referee=OPEN_PLAY)
    assert game.until("a", "removed", a=WALK) == steps
    assert game.a.removed_for_charging == (steps == 1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"players": {}, "referee": True}, "needs players"),
        ({"players": {str(n): {} for n in range(7)}}, "world.players: found 7 robots"),
        ({"players": {"a": {"keeper": True}, "b": {"keeper": True}}}, "a and b have keeper"),
        ({"players": {"a": {"keper": True}}}, "world.players.a: .*Did you mean 'keeper'"),
        ({"players": {"a": {"x": 9}}}, "world.players.a.x: 9 is off the field"),
        ({"players": {"a": at(1, 1)}, "opponents": {"b": at(-1, -1)}}, "overlaps opponents.b"),
        ({"players": {"a": at(2.6, 0, has_ball=True)}}, "at its feet is off the field"),
        ({"players": {"a": {"has_ball": True}}, "referee": True}, "both place the ball"),
        ({"referee": "yes"}, "world.referee: found 'yes'"),
        ({"referee": True, "ball": {"present": False}}, "referee needs a ball"),
        ({"messages": {"delay": 11}}, "more than 100 ticks"),
        ({"obstacles": {"count": 1}}, "obstacles are for a lone robot"),
        ({"start": {"robot": {"x": 0}}}, "start.robot is for a lone robot"),
    ],
)
def test_bad_settings_are_named(table, message):
    with pytest.raises(GambetaError, match=message):
        build({"players": {"a": {}}} | table)


def test_a_lone_robots_behaviour_scores_as_well_as_a_player():
    team = {"world.players": {"striker": {}}, "world.opponents": {}}
    alone, playing = (
        evaluate("scripted:shoot", "shoot", episodes=300, jobs=1, settings=settings)
        for settings in ({}, team)
    )
    assert playing.success_rate == approx(alone.success_rate, abs=0.04)


def test_the_scripted_team_thrashes_the_random_one_from_either_side():
    teams, short = ("scripted:match", "scripted:random_team"), {"world.referee.half_seconds": 60}
    assert match(*teams, games=5, out=False, settings=short, jobs=1).wins == 5
    assert match(*teams[::-1], games=5, out=False, settings=short, jobs=1).losses == 5


def test_the_manual_names_everything_that_teams_add():
    manual = (Path(__file__).parents[2] / "docs" / "team-soccer.md").read_text("utf-8")
    team, lone = (
        {each.name for each in (*world.sensors, *world.facts, *world.controls)}
        for world in (build({"players": {"a": {}}}), build({}))
    )
    tables = {"messages": Messages, "referee": Referee, "…": Player}
    settings = {f"{name}.{key}" for name, table in tables.items() for key in table.model_fields}
    assert [name for name in (team - lone) | settings if f"`{name}`" not in manual] == []
