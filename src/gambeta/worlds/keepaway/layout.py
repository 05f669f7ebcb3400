"""The world's flat buffers as records. A vector on the field is a complex number, x + iy."""

import numpy as np

from gambeta.worlds.keepaway.quantities import FACTS, KEEPERS, PLAYS, TAKERS, sensors

FIRST_TAKER = len(KEEPERS)
PLAYERS = len(KEEPERS) + len(TAKERS)
NOBODY = -1
HOLD, PASS_NEAR, PASS_FAR = range(len(PLAYS))

DATA = np.dtype([("end", float), ("side", float), ("noise", float)], align=True)

BALL = np.dtype([("at", complex), ("velocity", complex)], align=True)
PLAYER = np.dtype(
    [
        ("heading", float),  # First, or Numba warns that a player is a kind of ball.
        ("facing", complex),  # the unit vector along the heading
        ("at", complex),
        ("velocity", complex),
        # The command for this cycle. At most one of the three is not zero.
        ("dash", float),
        ("moment", float),
        ("kick", complex),  # its direction on the field, and its power as its length
    ],
    align=True,
)
STATE = np.dtype(
    [
        ("ball", BALL),
        ("players", PLAYER, (PLAYERS,)),  # keepers first
        ("holder", float),  # the nearest keeper that has the ball in reach, or NOBODY
        ("last_holder", float),
        ("play", float),  # the holder's choice. A pass stands until the ball has left its reach.
        ("passes", float),
        ("contested", float),  # cycles in a taker's reach since a keeper last had it alone
    ],
    align=True,
)

_POSE = np.dtype([("at", complex), ("heading", float)], align=True)
READINGS = np.dtype(
    [
        *((sensor.name, float) for sensor in sensors(1, 1)),
        ("ball", complex),
        ("players", _POSE, (PLAYERS,)),
        *((fact.name, float) for fact in FACTS[2 + 3 * PLAYERS :]),
        ("waiting", float),
    ],
    align=True,
)
BLOCK = READINGS.itemsize // 8
