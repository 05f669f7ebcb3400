"""Keepaway's `reset` and `step`: who does what in a cycle, and the referee."""

import math

from gambeta.jit import Pointer, compiled
from gambeta.worlds.contract import ENDED, RUNNING
from gambeta.worlds.keepaway.features import mates, nearest, observe
from gambeta.worlds.keepaway.kicking import KEEPER_HOLD, TAKER_HOLD, hold, pass_to
from gambeta.worlds.keepaway.layout import (
    BLOCK,
    DATA,
    FIRST_TAKER,
    HOLD,
    NOBODY,
    PASS_NEAR,
    PLAYERS,
    READINGS,
    STATE,
)
from gambeta.worlds.keepaway.league import REACH, TURNOVER
from gambeta.worlds.keepaway.physics import advance, face
from gambeta.worlds.keepaway.running import (
    HORIZON,
    ball_after,
    cycles_to_ball,
    get_open,
    intercept,
    open_spots,
    tackle,
    turn_to,
)
from gambeta.worlds.keepaway.vectors import squared
from gambeta.worlds.random import uniform
from gambeta.worlds.soccer.intrinsics import view
from gambeta.worlds.soccer.layout import Record

_CORNERS = (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j)
"""One for each keeper, the first with the ball, and the last for both takers."""
_CORNER_SIZE, _BALL_INSET = 3.0, 4.0


def reset(constants: Pointer, memory: Pointer, random: Pointer, readings: Pointer) -> int:
    """Start an episode."""
    data, state = view(constants, DATA), view(memory, STATE)
    shift = int(uniform(random, 0, FIRST_TAKER))
    for index in range(PLAYERS):
        corner = _CORNERS[(index + shift) % FIRST_TAKER if index < FIRST_TAKER else FIRST_TAKER]
        x = data.end - uniform(random, 0, _CORNER_SIZE)
        y = data.side - uniform(random, 0, _CORNER_SIZE)
        state.players[index].at = complex(x * corner.real, y * corner.imag)
        face(state.players[index], uniform(random, -math.pi, math.pi))
    state.ball.at = complex(_BALL_INSET - data.end, _BALL_INSET - data.side)
    state.holder = state.last_holder = NOBODY
    return _judge(data, state, readings)


def step(
    constants: Pointer, memory: Pointer, random: Pointer, controls: Pointer, readings: Pointer
) -> int:
    """Advance one cycle."""
    data, state = view(constants, DATA), view(memory, STATE)
    if state.holder != NOBODY and state.play == HOLD:
        state.play = controls[int(state.holder)]
    _command_keepers(data, state)
    _command_takers(state)
    advance(state, data.noise, random)
    return _judge(data, state, readings)


@compiled
def _command_keepers(data: Record, state: Record) -> None:
    """The holder plays, or else the quickest to the ball goes for it. The others get open."""
    players, ball = state.players, state.ball
    active, cycles = int(state.holder), 0
    if active == NOBODY:
        active = nearest(state, 0, FIRST_TAKER)
        cycles = cycles_to_ball(players[active], ball, HORIZON)
        for other in (active + 1) % FIRST_TAKER, (active + 2) % FIRST_TAKER:
            sooner = cycles_to_ball(players[other], ball, cycles)
            if sooner < cycles:
                active, cycles = other, sooner
        intercept(players[active], ball, cycles)
    else:
        taker = players[nearest(state, FIRST_TAKER, PLAYERS)]
        if state.play == HOLD:
            hold(players[active], ball, taker, KEEPER_HOLD)
        else:
            near, far = mates(state, active)
            pass_to(players[active], ball, taker, near if state.play == PASS_NEAR else far)
    spots = open_spots(data, state, active, ball_after(ball, cycles))
    for offset in range(2):
        get_open(players[(active + 1 + offset) % FIRST_TAKER], ball, spots[offset])


@compiled
def _command_takers(state: Record) -> None:
    """Both go for the ball. One that reaches it holds it, and the other then leaves it alone."""
    players, ball = state.players, state.ball
    first, keeper = nearest(state, FIRST_TAKER, PLAYERS), players[nearest(state, 0, FIRST_TAKER)]
    reached = _in_reach(players[first], ball)
    won = reached and squared(players[first].at - ball.at) < squared(keeper.at - ball.at)
    for index in range(FIRST_TAKER, PLAYERS):
        taker = players[index]
        if reached and index == first:
            hold(taker, ball, keeper, TAKER_HOLD)
        elif won:
            turn_to(taker, ball.at)
        elif state.holder != NOBODY:
            tackle(taker, ball)
        else:
            intercept(taker, ball, cycles_to_ball(taker, ball, HORIZON))


@compiled
def _judge(data: Record, state: Record, readings: Pointer) -> int:
    """Say who has the ball and whether the episode is over, and write every keeper's readings."""
    ball, keeper = state.ball, nearest(state, 0, FIRST_TAKER)
    holder = keeper if _in_reach(state.players[keeper], ball) else NOBODY
    if holder != state.holder:
        state.holder, state.play = holder, HOLD
    if holder != NOBODY:
        state.passes += state.last_holder != NOBODY and state.last_holder != holder
        state.last_holder = holder
    if _in_reach(state.players[nearest(state, FIRST_TAKER, PLAYERS)], ball):
        state.contested += 1
    elif holder != NOBODY:
        state.contested = 0

    out = view(readings, READINGS)
    observe(data, state, keeper, out)
    out.ball_out = abs(ball.at.real) >= data.end or abs(ball.at.imag) >= data.side
    out.taken = state.contested >= TURNOVER and not out.ball_out
    out.waiting = 1.0
    for index in range(BLOCK):
        readings[BLOCK + index] = readings[2 * BLOCK + index] = readings[index]
    if holder != NOBODY and state.play == HOLD:
        readings[(holder + 1) * BLOCK - 1] = 0.0
    return ENDED if out.taken or out.ball_out else RUNNING


@compiled
def _in_reach(player: Record, ball: Record) -> bool:
    return squared(player.at - ball.at) < REACH * REACH
