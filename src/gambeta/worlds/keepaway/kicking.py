"""The fixed skills of a player with the ball in reach: holding it, and passing."""

import math

from gambeta.jit import compiled
from gambeta.worlds.keepaway.league import BALL_DECAY, BALL_TOP_SPEED, KICK_MARGIN, TOUCHING
from gambeta.worlds.keepaway.physics import kick_strength
from gambeta.worlds.keepaway.vectors import capped, relative, size, squared, unit
from gambeta.worlds.soccer.layout import Record

KEEPER_HOLD = TOUCHING + 0.7 * KICK_MARGIN
TAKER_HOLD = TOUCHING + 0.3 * KICK_MARGIN
"""How far from its centre each holds the ball."""
_READY = TOUCHING + 0.16 * KICK_MARGIN
"""How far ahead of its centre a player sets the ball for a pass that needs two touches."""
_WARY, _PRESSED = 5.0, 2.0
"""Within these distances of the ball, an opponent makes a player shield it, and hurry a pass."""
_ARRIVAL_SPEED = 1.2
_AT_REST = 0.1
_EIGHTH_TURN = (1 + 1j) * math.sqrt(0.5)


@compiled
def hold(player: Record, ball: Record, opponent: Record, distance: float) -> None:
    """Keep the ball in front, or away from a close opponent and from where it is heading."""
    side = player.facing
    if squared(opponent.at - ball.at) < _WARY**2:
        away = unit(player.at - opponent.at)
        heading_left = relative(opponent.facing, away).imag > 0
        side = away * (_EIGHTH_TURN.conjugate() if heading_left else _EIGHTH_TURN)
    _place(player, ball, distance * side)


@compiled
def pass_to(player: Record, ball: Record, opponent: Record, target: complex) -> None:
    """Send the ball to a point. If one kick falls well short of that, first set the ball up."""
    line = unit(target - ball.at)
    speed = min(_ARRIVAL_SPEED + (1 - BALL_DECAY) * size(target - ball.at), BALL_TOP_SPEED)
    strength, needed = kick_strength(player, ball), speed * line - ball.velocity
    power = size(needed) / strength
    easy = size(ball.velocity) < 0.5 and squared(ball.at - player.at) < TAKER_HOLD**2
    if power <= 1:
        player.kick = needed * (1 / strength)
    elif easy or power <= (1.3 if squared(opponent.at - ball.at) < _PRESSED**2 else 1.05):
        # Get the direction right, and spend the rest of the power on speed.
        across = min(max(relative(needed, line).imag / strength, -1.0), 1.0)
        player.kick = line * complex(math.sqrt(1 - across * across), across)
    else:
        _place(player, ball, _READY * player.facing)


@compiled
def _place(player: Record, ball: Record, offset: complex) -> None:
    """Kick the ball towards that offset from the player's next position, or first stop it."""
    strength = kick_strength(player, ball)
    needed = player.at + player.velocity + offset - ball.at - ball.velocity
    if squared(needed) > strength * strength and squared(ball.velocity) > _AT_REST**2:
        needed = -ball.velocity
    player.kick = capped(needed * (1 / strength), 1.0)
