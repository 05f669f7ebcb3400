"""The referee: kick-offs, the clock, restarts and removals."""

import math

from gambeta.jit import Pointer, compiled
from gambeta.worlds.random import uniform
from gambeta.worlds.soccer.geometry import clip, length
from gambeta.worlds.soccer.lanes import greater
from gambeta.worlds.soccer.layout import CONCEDED, IN_PLAY, OUT, SCORED, Record
from gambeta.worlds.soccer.perception import in_own_area
from gambeta.worlds.soccer.placement import ball_limits
from gambeta.worlds.soccer.team.layout import (
    CHARGING,
    DEFENDING,
    FINISHED,
    HALF_TIME,
    KICK_OFF,
    NO_FOUL,
    PLAYING,
    PUSHING,
    SET,
    STUCK,
)
from gambeta.worlds.soccer.team.placement import lift, line_up, put_ball, put_robot
from gambeta.worlds.soccer.team.sides import in_turn, members

_SET_BACK = 1.0
"""How far a ball that went out is moved towards the goal of the side that touched it last."""
_LINGERING = 0.3
"""A ball that stays within this distance of one spot is not getting anywhere."""


@compiled
def open_game(game: Record, state: Record, random: Pointer) -> None:
    """Toss for the first kick-off, and line up for it."""
    toss = math.copysign(1.0, uniform(random, -1.0, 1.0))
    state.opening_sign = game.referee.first_sign if game.referee.first_sign else toss
    if game.referee.kicks_off:
        _kick_off(game, state, random, state.opening_sign)


@compiled
def restart(game: Record, state: Record, random: Pointer) -> None:
    """Bring a dead ball back into play."""
    ball, referee = state.ball, game.referee
    goal = ball.call in (SCORED, CONCEDED)
    second_half = state.clock == referee.half + 1.0
    if referee.present and (goal or second_half):
        conceding = 1.0 if ball.call == CONCEDED else -1.0
        _kick_off(game, state, random, -state.opening_sign if second_half else conceding)
        return
    x, y = (0.0, 0.0) if goal else (ball.x, ball.y)
    if referee.present:
        x -= _SET_BACK * state.owner if ball.call == OUT else 0.0
        y = math.copysign(ball_limits(game.world)[1], y)
    put_ball(game, state, x, y)


@compiled
def officiate(game: Record, state: Record) -> bool:
    """Judge the step just played. True if a robot was taken off or brought back."""
    moved, count = False, int(game.count)
    for turn in range(count):
        index = in_turn(state, turn, count)
        robot = state.robots[index]
        if not robot.off:
            robot.foul = _foul(game, robot)
            if robot.foul:
                _remove(game, state, index)
                moved = True
        elif state.clock >= robot.returns:
            _bring_back(game, state, robot)
            moved = True
    _keep_time(game.referee, state)
    return moved


@compiled
def _kick_off(game: Record, state: Record, random: Pointer, sign: float) -> None:
    state.kick_off_sign, state.set_until = sign, state.clock + game.referee.set
    state.phase = SET if game.referee.set else KICK_OFF
    line_up(game, state, random)


@compiled
def _keep_time(referee: Record, state: Record) -> None:
    ball = state.ball
    if state.phase == SET or length(ball.x - state.still_x, ball.y - state.still_y) > _LINGERING:
        state.still_x, state.still_y, state.still_since = ball.x, ball.y, state.clock
    if ball.call == IN_PLAY and state.clock < referee.game:
        if state.clock == referee.half:
            ball.call = HALF_TIME
        elif state.clock - state.still_since >= referee.stuck:
            ball.call = STUCK
    if state.clock >= referee.game:
        state.phase = FINISHED
    elif state.phase == SET and state.clock >= state.set_until:
        state.phase = KICK_OFF
    elif state.phase == KICK_OFF and (state.owner or ball.call):
        state.phase = PLAYING


@compiled
def _foul(game: Record, robot: Record) -> float:
    if in_own_area(game.world.field, robot):
        robot.pushed_for = 0.0
        return NO_FOUL if robot.keeper else DEFENDING
    if robot.charges:
        return CHARGING
    robot.pushed_for = greater(robot.pushed_for + 2.0 * robot.pushes - 1.0, 0.0)
    return PUSHING if robot.pushed_for >= game.referee.pushing else NO_FOUL


@compiled
def _remove(game: Record, state: Record, index: int) -> None:
    """Stand a robot in its own place beside the field, to the right of its own half."""
    data, robot = game.world, state.robots[index]
    lift(robot)
    number = index - members(game, robot.sign)[0]
    robot.x = clip(-2.5 * data.robot.radius * (number + 1), -data.field.end, 0.0)
    robot.y, robot.heading = -data.field.farthest_y, math.pi / 2
    robot.returns = state.clock + game.referee.removal


@compiled
def _bring_back(game: Record, state: Record, robot: Record) -> None:
    """At the halfway line, on the side line that is farther from the ball, facing in."""
    data, away = game.world, math.copysign(1.0, -robot.sign * state.ball.y)
    put_robot(game, state, robot, (-data.robot.radius, away * data.field.side, -away * math.pi / 2))
    robot.returns = 0.0
