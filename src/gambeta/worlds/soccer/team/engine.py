"""A team game's `reset` and `step`."""

from gambeta.jit import Pointer, compiled, pointer
from gambeta.worlds.contract import ENDED, FAILED, REPOSITIONED, RUNNING
from gambeta.worlds.random import bits
from gambeta.worlds.soccer.geometry import clip
from gambeta.worlds.soccer.intrinsics import view
from gambeta.worlds.soccer.layout import CONCEDED, IN_PLAY, INSTANT, KICK_TOUCH, SCORED, Record
from gambeta.worlds.soccer.noise import gaussians, happens
from gambeta.worlds.soccer.robot import begin_skill, finish_slice, gait, pan_head, plan_slice, sweep
from gambeta.worlds.soccer.team.bodies import keep_apart
from gambeta.worlds.soccer.team.layout import (
    CONTROLS,
    CONTROLS_SIZE,
    FINISHED,
    GAME,
    PLAYING,
    READINGS,
    READINGS_SIZE,
    SET,
    STATE,
)
from gambeta.worlds.soccer.team.messages import bid, fall_silent, listen, mailbags, speak
from gambeta.worlds.soccer.team.placement import draw_start
from gambeta.worlds.soccer.team.play import note_touch, roll, seconds_to_ball
from gambeta.worlds.soccer.team.referee import officiate, open_game, restart
from gambeta.worlds.soccer.team.scan import scan
from gambeta.worlds.soccer.team.sides import in_turn, side_of
from gambeta.worlds.soccer.team.sight import look, look_at_opponents, report_game, survey


def reset(constants: Pointer, memory: Pointer, random: Pointer, readings: Pointer) -> int:
    """Start an episode."""
    game, state = view(constants, GAME), view(memory, STATE)
    for index in range(int(game.count)):
        robot = state.robots[index]
        robot.sign = 1.0 if index < game.players else -1.0
        robot.keeper = game.places[index].keeper
        fall_silent(robot.says)
    if not draw_start(game, state, random):
        return FAILED
    state.phase = PLAYING
    if game.referee.present:
        open_game(game, state, random)
    _observe(game, state, memory, random, readings)
    return RUNNING


def step(
    constants: Pointer, memory: Pointer, random: Pointer, commands: Pointer, readings: Pointer
) -> int:
    """Advance one tick."""
    game, state = view(constants, GAME), view(memory, STATE)
    moved = state.ball.call != IN_PLAY
    state.clock += 1.0
    state.first = game.players if happens(bits(random), 0.5) and game.players < game.count else 0.0
    _obey(game, state, random, commands)
    for _ in range(int(game.world.slices)):
        _move(game.world, state, int(game.count), random)
    if moved:
        restart(game, state, random)
    else:
        state.sides[0].goals += state.ball.call == SCORED
        state.sides[1].goals += state.ball.call == CONCEDED
    if game.referee.present:
        moved |= officiate(game, state)
    _observe(game, state, memory, random, readings)
    return (ENDED if state.phase == FINISHED else RUNNING) | (REPOSITIONED if moved else RUNNING)


@compiled
def _obey(game: Record, state: Record, random: Pointer, commands: Pointer) -> None:
    """Apply every robot's controls. Of kicks in one step, only the last in turn strikes."""
    data, count, kicker = game.world, int(game.count), -1
    state.sides[0].pass_completed = state.sides[1].pass_completed = 0.0
    for turn in range(count):
        index = in_turn(state, turn, count)
        robot, controls = (
            state.robots[index],
            view(pointer(commands, index * CONTROLS_SIZE), CONTROLS),
        )
        noise, free = gaussians(bits(random)), state.phase != SET and not robot.off
        pan_head(data, robot, controls.body)
        bid(game, robot.says, controls)
        robot.forward, robot.side, robot.turn = (
            gait(data, controls.body, noise) if free else (0.0, 0.0, 0.0)
        )
        robot.kicked = 0.0
        if free and robot.busy_for <= INSTANT:
            aim = clip(controls.kick_angle, -data.robot.kick.aim, data.robot.kick.aim)
            begin_skill(data, robot, side_of(state, robot.sign).ball, controls.body, aim, noise)
            kicker = index if robot.kicked else kicker
        robot.contact = robot.touched = robot.kicked = robot.pass_made = robot.pass_received = 0.0
        robot.pushes = robot.charges = robot.foul = 0.0
    if kicker >= 0:
        robot, ball = state.robots[kicker], state.ball
        struck = side_of(state, robot.sign).ball
        ball.course_x, ball.course_y = robot.sign * struck.course_x, robot.sign * struck.course_y
        ball.speed, robot.kicked = struck.speed, 1.0
        note_touch(state, kicker, KICK_TOUCH)


@compiled
def _move(data: Record, state: Record, count: int, random: Pointer) -> None:
    """Move the robots and the ball for one slice."""
    for index in range(count):
        robot = state.robots[index]
        plan_slice(data, robot, (robot.forward, robot.side, robot.turn))
        robot.sweep = sweep(data, robot)
    keep_apart(data, state, count)
    seconds, draw = data.slice, bits(random)
    if data.ball.present and state.ball.call == IN_PLAY:
        seconds = roll(data, state, draw)
    jammed = seconds < data.slice
    for index in range(count):
        robot = state.robots[index]
        finish_slice(
            robot, seconds_to_ball(data, state.ball, robot, seconds) if jammed else seconds
        )


@compiled
def _observe(
    game: Record, state: Record, memory: Pointer, random: Pointer, readings: Pointer
) -> None:
    survey(game, state)
    scan(game, state, random)
    data, count, (sent, arriving) = game.world, int(game.count), mailbags(game, state, memory)
    # Short loops let the processor work on several robots at once.
    for index in range(count):
        look(data, state, state.robots[index], random, _block(readings, index))
    for index in range(count):
        look_at_opponents(data, state, state.robots[index], random, _block(readings, index))
    for index in range(count):
        report_game(game, state, index, _block(readings, index))
        speak(game, state, index, _block(readings, index), sent)
    for index in range(count):
        listen(game, state, index, _block(readings, index), arriving, bits(random))


@compiled
def _block(readings: Pointer, index: int) -> Record:
    return view(pointer(readings, index * READINGS_SIZE), READINGS)
