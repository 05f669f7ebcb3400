"""The ball among many robots: whom it hits, who has it, and what counts as a pass."""

from gambeta.jit import compiled
from gambeta.worlds.soccer.ball import near_lines, rolling
from gambeta.worlds.soccer.collisions import NOTHING, SIDE_LINE, Hit, Motion, body_hit, line_hit
from gambeta.worlds.soccer.geometry import length
from gambeta.worlds.soccer.layout import BODY_TOUCH, KICK_TOUCH, Record
from gambeta.worlds.soccer.robot import touch
from gambeta.worlds.soccer.team.sides import in_turn, side_of

SHORTEST_PASS = 0.5
_FIRST_ROBOT = SIDE_LINE + 1.0
"""A hit on a robot is this plus its index."""


@compiled
def note_touch(state: Record, index: int, how: float) -> None:
    """Record a robot's touch, and the pass that it may complete."""
    ball, robot = state.ball, state.robots[index]
    if (
        ball.last_touch == KICK_TOUCH
        and state.owner == robot.sign
        and state.toucher != index
        and length(ball.x - ball.last_touch_x, ball.y - state.touch_y) >= SHORTEST_PASS
    ):
        side = side_of(state, robot.sign)
        side.passes += 1.0
        side.pass_completed = robot.pass_received = state.robots[int(state.toucher)].pass_made = 1.0
    side_of(state, -robot.sign).passes = 0.0
    state.toucher, state.owner, state.touch_y = index, robot.sign, ball.y
    touch(robot, ball, how)


@compiled
def seconds_to_ball(data: Record, ball: Record, robot: Record, elapsed: float) -> float:
    """For how much of the slice a robot can move, if the ball is jammed from `elapsed` on."""
    still = robot.sign * ball.x, robot.sign * ball.y, 0.0, 0.0
    nothing = data.slice - elapsed, NOTHING, 0.0, 0.0, 0.0
    return elapsed + body_hit(nothing, robot, still, elapsed, _touching(data))[0]


@compiled
def _touching(data: Record) -> float:
    return data.robot.radius + data.ball.radius


@compiled
def _may_hit(data: Record, state: Record, speed: float) -> bool:
    ball, travel = state.ball, speed * data.slice + data.ball.radius
    near = speed > 0.0 and near_lines(data.field, ball, travel)
    for index in range(int(data.obstacles.count)):
        robot = state.robots[index]
        x, y = robot.sign * ball.x - robot.x, robot.sign * ball.y - robot.y
        near |= x * x + y * y <= (travel + robot.sweep) * (travel + robot.sweep)
    return near


@compiled
def _first_hit(data: Record, state: Record, motion: Motion, elapsed: float) -> Hit:
    hit, count = (data.slice - elapsed, NOTHING, 0.0, 0.0, 0.0), int(data.obstacles.count)
    travel = (abs(motion[2]) + abs(motion[3])) * hit[0] + data.ball.radius
    for turn in range(count):
        index = in_turn(state, turn, count)
        robot = state.robots[index]
        sign, reach = robot.sign, travel + robot.sweep
        own = sign * motion[0], sign * motion[1], sign * motion[2], sign * motion[3]
        x, y = own[0] - robot.x, own[1] - robot.y
        if x * x + y * y <= reach * reach and not robot.off:
            time, _, x, y, closing = body_hit(hit, robot, own, elapsed, _touching(data))
            if time < hit[0]:
                hit = time, _FIRST_ROBOT + index, sign * x, sign * y, closing
    return line_hit(hit, data.field, motion, data.ball.radius)


@compiled
def _note_hit(state: Record, what: float) -> None:
    if what >= _FIRST_ROBOT:
        note_touch(state, int(what - _FIRST_ROBOT), BODY_TOUCH)


roll = rolling(_may_hit, _first_hit, _note_hit)
