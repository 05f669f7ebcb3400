"""The soccer world's `reset` and `step`."""

from typing import Any

from numba.extending import intrinsic

from gambeta.jit import Pointer
from gambeta.worlds.contract import FAILED, REPOSITIONED, RUNNING
from gambeta.worlds.random import bits
from gambeta.worlds.soccer.ball import roll
from gambeta.worlds.soccer.layout import CONTROLS, DATA, IN_PLAY, INSTANT, READINGS, STATE
from gambeta.worlds.soccer.noise import gaussians
from gambeta.worlds.soccer.perception import observe
from gambeta.worlds.soccer.placement import draw_start, restart
from gambeta.worlds.soccer.robot import begin_skill, finish_slice, gait, pan_head, plan_slice


@intrinsic
def _view(_: Any, buffer: Any, layout: Any) -> Any:
    """The buffer as a record of this layout. Nothing is copied."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(layout.dtype))

    return layout.dtype(buffer, layout), generate


def reset(constants: Pointer, memory: Pointer, random: Pointer, readings: Pointer) -> int:
    """Start an episode."""
    data, state, out = _view(constants, DATA), _view(memory, STATE), _view(readings, READINGS)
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
    data, state = _view(constants, DATA), _view(memory, STATE)
    robot, ball, controls = state.robot, state.ball, _view(commands, CONTROLS)
    restarting = ball.call != IN_PLAY
    robot.contact = robot.touched = robot.kicked = 0.0
    noise = gaussians(bits(random))
    pan_head(data, robot, controls)
    if robot.busy_for <= INSTANT:
        begin_skill(data, robot, ball, controls, noise)
    speeds = gait(data, controls, noise)
    for _ in range(int(data.slices)):
        plan_slice(data, state, robot, speeds)
        seconds = data.slice
        if data.ball.present and ball.call == IN_PLAY:
            seconds = roll(data, state, random)
        finish_slice(robot, seconds)
    if restarting:
        restart(data, state)
    observe(data, state, robot, random, _view(readings, READINGS))
    return REPOSITIONED if restarting else RUNNING
