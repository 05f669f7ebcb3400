"""What each player sees for itself, what the referee tells it, and its facts."""

from gambeta.jit import Pointer, compiled
from gambeta.worlds.random import bits
from gambeta.worlds.soccer.geometry import angle_of, length
from gambeta.worlds.soccer.lanes import greater, if_less, lanes, unpacked
from gambeta.worlds.soccer.layout import CONCEDED, SCORED, Record
from gambeta.worlds.soccer.noise import gaussians
from gambeta.worlds.soccer.perception import blurred, perceive
from gambeta.worlds.soccer.team.layout import CHARGING, DEFENDING, PUSHING, STUCK
from gambeta.worlds.soccer.team.scan import UNSEEN
from gambeta.worlds.soccer.team.sides import side_of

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
def look(data: Record, state: Record, robot: Record, random: Pointer, out: Record) -> None:
    """Write the readings that a lone robot has too."""
    side = side_of(state, robot.sign)
    nearest = _spot(side, robot.sees_robot)
    obstacle = robot.sees_robot != UNSEEN, nearest.x, nearest.y
    perceive(data, side, robot, obstacle, (bits(random), bits(random)), out)


@compiled
def look_at_opponents(
    data: Record, state: Record, robot: Record, random: Pointer, out: Record
) -> None:
    """Write the sightings of the nearest opponent and their keeper, and where its own goal is."""
    side, sight = side_of(state, robot.sign), data.robot.camera.range
    opponent, keeper = _spot(side, robot.sees_opponent), _spot(side, robot.sees_keeper)
    x = lanes(opponent.x, keeper.x, -data.field.end, 0.0) - robot.x
    y = lanes(opponent.y, keeper.y, 0.0, 0.0) - robot.y
    noise, longest = gaussians(bits(random)), lanes(sight, sight, data.field.longest, 0.0)
    twist, angles = (noise[3], noise[4], noise[5], 0.0), angle_of(x, y) - robot.heading
    ranges, bearings = blurred(data.noise, length(x, y), angles, noise, twist, longest)
    seen = if_less(UNSEEN, lanes(robot.sees_opponent, robot.sees_keeper, 0.0, 0.0), 1.0, 0.0)
    out.opponent_seen, out.keeper_seen, _, _ = unpacked(seen)
    out.opponent_distance, out.keeper_distance, out.own_goal_distance, _ = unpacked(
        if_less(0.0, seen, ranges, sight)
    )
    out.opponent_angle, out.keeper_angle, out.own_goal_angle, _ = unpacked(
        if_less(0.0, seen, bearings, 0.0)
    )
    unseen = (1.0 - seen) * lanes(robot.opponent_unseen, robot.keeper_unseen, 0.0, 0.0)
    out.time_since_opponent, out.time_since_keeper, _, _ = unpacked(unseen * data.tick)
    robot.opponent_unseen, robot.keeper_unseen, _, _ = unpacked(unseen + 1.0)


@compiled
def _spot(side: Record, index: float) -> Record:
    return side.obstacles[max(int(index), 0)]


@compiled
def report_game(game: Record, state: Record, index: int, out: Record) -> None:
    """Write what the referee tells a player, and the facts of the game."""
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
