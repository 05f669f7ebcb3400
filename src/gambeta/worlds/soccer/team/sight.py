"""What each player sees for itself, what the referee tells it, and its facts."""

import math

import numpy as np

from gambeta.jit import Pointer, compiled
from gambeta.worlds.random import bits
from gambeta.worlds.soccer.geometry import angle_of, clip, direction, length
from gambeta.worlds.soccer.lanes import fma, greater, lanes, lesser, unpacked
from gambeta.worlds.soccer.layout import CONCEDED, SCORED, Record
from gambeta.worlds.soccer.noise import gaussians, happens, stirred
from gambeta.worlds.soccer.perception import blurred, in_camera, perceive
from gambeta.worlds.soccer.team.layout import CHARGING, DEFENDING, PUSHING, STUCK
from gambeta.worlds.soccer.team.sides import members, side_of

_OUT_OF_SIGHT = 1e6


@compiled
def survey(game: Record, state: Record) -> None:
    """Give each side the ball and the robots in its own frame."""
    ball = state.ball
    for sign in 1.0, -1.0:
        side = side_of(state, sign)
        own = side.ball
        own.x, own.y, own.last_touch_x = sign * ball.x, sign * ball.y, sign * ball.last_touch_x
        own.speed, own.moved, own.last_touch = ball.speed, ball.moved, ball.last_touch
        swapped = sign < 0.0 and ball.call in (SCORED, CONCEDED)
        own.call = SCORED + CONCEDED - ball.call if swapped else ball.call
        for index in range(int(game.count)):
            robot, spot = state.robots[index], side.obstacles[index]
            spot.x = _OUT_OF_SIGHT if robot.off else sign * robot.sign * robot.x
            spot.y = sign * robot.sign * robot.y


@compiled
def look(game: Record, state: Record, index: int, random: Pointer, out: Record) -> None:
    """Write all of a player's readings that need no message."""
    data, robot = game.world, state.robots[index]
    side, sight = side_of(state, robot.sign), data.robot.camera.range
    anyone, opponent, keeper = _scan(game, state, index, bits(random))
    nearest = side.obstacles[max(anyone, 0)]
    draws = bits(random), bits(random)
    perceive(data, side, robot, (anyone >= 0, nearest.x, nearest.y), draws, out)

    one, other = side.obstacles[max(opponent, 0)], side.obstacles[max(keeper, 0)]
    x = lanes(one.x, other.x, -data.field.end, 0.0) - robot.x
    y = lanes(one.y, other.y, 0.0, 0.0) - robot.y
    noise, longest = gaussians(bits(random)), lanes(sight, sight, data.field.longest, 0.0)
    twist = noise[3], noise[4], noise[5], 0.0
    angles = angle_of(x, y) - robot.heading
    ranges, bearings = blurred(data.noise, length(x, y), angles, noise, twist, longest)
    opponent_distance, keeper_distance, out.own_goal_distance, _ = unpacked(ranges)
    opponent_angle, keeper_angle, out.own_goal_angle, _ = unpacked(bearings)
    out.opponent_seen, out.keeper_seen = opponent >= 0, keeper >= 0
    out.opponent_distance = opponent_distance if opponent >= 0 else sight
    out.opponent_angle = opponent_angle if opponent >= 0 else 0.0
    out.keeper_distance = keeper_distance if keeper >= 0 else sight
    out.keeper_angle = keeper_angle if keeper >= 0 else 0.0
    opponent_unseen = 0.0 if opponent >= 0 else robot.opponent_unseen
    keeper_unseen = 0.0 if keeper >= 0 else robot.keeper_unseen
    out.time_since_opponent, robot.opponent_unseen = (
        opponent_unseen * data.tick,
        opponent_unseen + 1,
    )
    out.time_since_keeper, robot.keeper_unseen = keeper_unseen * data.tick, keeper_unseen + 1
    _report_game(game, state, index, out)


@compiled
def _scan(game: Record, state: Record, viewer: int, draw: np.uint64) -> tuple[int, int, int]:
    """The nearest robot seen, the nearest opponent and their keeper, or -1. Sets the clearance."""
    data, robot = game.world, state.robots[viewer]
    spots, radius = side_of(state, robot.sign).obstacles, data.robot.radius
    gaze, sight = direction(robot.heading + robot.pan), data.robot.camera.range + radius
    nearest, nearest_seen, seen, opponent, keeper = math.inf, sight * sight, -1, -1, -1
    for sign in -robot.sign, robot.sign:
        opponent = seen
        for index in range(*members(game, sign)):
            x, y = spots[index].x - robot.x, spots[index].y - robot.y
            squared = math.inf if index == viewer else fma(x, x, y * y)
            nearest, draw = lesser(nearest, squared), stirred(draw)
            visible = in_camera(data, gaze, x, y) & (not happens(draw, data.noise.missed))
            squared = squared if visible else math.inf
            seen = index if squared < nearest_seen else seen
            nearest_seen = lesser(nearest_seen, squared)
            guards = (state.robots[index].keeper != 0.0) & (sign != robot.sign)
            keeper = index if guards & (squared < sight * sight) else keeper
    robot.clearance = clip(math.sqrt(nearest) - 2.0 * radius, 0.0, data.field.longest)
    return seen, opponent, keeper


@compiled
def _report_game(game: Record, state: Record, index: int, out: Record) -> None:
    robot = state.robots[index]
    ours, theirs = side_of(state, robot.sign), side_of(state, -robot.sign)
    out.bumped, out.is_keeper, out.phase = robot.contact, robot.keeper, state.phase
    out.our_kick_off = state.kick_off_sign == robot.sign
    out.goals_for, out.goals_against = ours.goals, theirs.goals
    out.score_difference = ours.goals - theirs.goals
    out.time_left = greater(game.referee.game - state.clock, 0.0) * game.world.tick
    out.possession, out.opponents_possession = state.owner == robot.sign, state.owner == -robot.sign
    out.touched_last = (state.owner != 0.0) & (state.toucher == index)
    out.passes, out.pass_completed = ours.passes, ours.pass_completed
    out.pass_made, out.pass_received = robot.pass_made, robot.pass_received
    out.ball_stuck = state.ball.call == STUCK
    out.penalised = out.removed = robot.off
    out.removed_for_defending = robot.foul == DEFENDING
    out.removed_for_pushing = robot.foul == PUSHING
    out.removed_for_charging = robot.foul == CHARGING
