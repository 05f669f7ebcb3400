"""The soccer world's `reset` and `step`."""

from gambeta.jit import Pointer
from gambeta.worlds.contract import FAILED, REPOSITIONED, RUNNING
from gambeta.worlds.random import bits
from gambeta.worlds.soccer.ball import roll
from gambeta.worlds.soccer.intrinsics import view
from gambeta.worlds.soccer.layout import CONTROLS, DATA, IN_PLAY, INSTANT, READINGS, STATE
from gambeta.worlds.soccer.noise import gaussians
from gambeta.worlds.soccer.perception import observe
from gambeta.worlds.soccer.placement import draw_start, restart
from gambeta.worlds.soccer.robot import (
    begin_skill,
    finish_slice,
    gait,
    pan_head,
    plan_slice,
    stop_at_obstacles,
)


def reset(constants: Pointer, memory: Pointer, random: Pointer, readings: Pointer) -> int:
    """Start an episode."""
    data, state, out = view(constants, DATA), view(memory, STATE), view(readings, READINGS)
    if not draw_start(data, state, random):
        return FAILED
    for index in range(int(data.obstacles.count)):
        out.obstacles[index].x = state.obstacles[index].x
        out.obstacles[index].y = state.obstacles[index].y
    observe(data, state, state.robot, random, out)
    return RUNNING


def step(
    constants: Pointer, memory: Pointer, random: Pointer, commands: Pointer, readings: Pointer
) -> int:
    """Advance one tick."""
    data, state = view(constants, DATA), view(memory, STATE)
    robot, ball, controls = state.robot, state.ball, view(commands, CONTROLS)
    restarting = ball.call != IN_PLAY
    robot.contact = robot.touched = robot.kicked = 0.0
    noise = gaussians(bits(random))
    pan_head(data, robot, controls)
    if robot.busy_for <= INSTANT:
        begin_skill(data, robot, ball, controls, 0.0, noise)
    speeds = gait(data, controls, noise)
    for _ in range(int(data.slices)):
        plan_slice(data, robot, speeds)
        if data.obstacles.count:
            stop_at_obstacles(data, state, robot)
        seconds, draw = data.slice, bits(random)
        if data.ball.present and ball.call == IN_PLAY:
            seconds = roll(data, state, draw)
        finish_slice(robot, seconds)
    if restarting:
        restart(data, state)
    observe(data, state, robot, random, view(readings, READINGS))
    return REPOSITIONED if restarting else RUNNING
