"""The constants of the RoboCup 2D simulation league (rcssserver 19), in metres and cycles.

Powers are shares of the league's full power of 100.
"""

CYCLE = 0.1

BALL_RADIUS = 0.085
BALL_DECAY = 0.94
BALL_NOISE = 0.05
BALL_TOP_SPEED = 3.0
BALL_TOP_ACCELERATION = 2.7

PLAYER_RADIUS = 0.3
PLAYER_DECAY = 0.4
PLAYER_NOISE = 0.1
PLAYER_TOP_SPEED = 1.05

FULL_DASH = 0.6
INERTIA = 5.0
"""A turn is divided by 1 + this × the player's speed."""

FULL_KICK = 2.7
KICK_NOISE = 0.1
TOUCHING = PLAYER_RADIUS + BALL_RADIUS
KICK_MARGIN = 0.7
REACH = TOUCHING + KICK_MARGIN

REBOUND = -0.1
"""A collision multiplies velocities by this."""
TURNOVER = 4
"""The takers have the ball once it has been in their reach for this many cycles."""
