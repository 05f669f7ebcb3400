"""Finding a robot's side, and taking the robots in an order that favours neither."""

from gambeta.jit import compiled
from gambeta.worlds.soccer.layout import Record


@compiled
def side_of(state: Record, sign: float) -> Record:
    """The side whose robots have this sign."""
    return state.sides[int(sign < 0.0)]


@compiled
def members(game: Record, sign: float) -> tuple[int, int]:
    """The range of the indices of a side's robots."""
    return (0, int(game.players)) if sign > 0.0 else (int(game.players), int(game.count))


@compiled
def in_turn(state: Record, turn: int, count: int) -> int:
    """The index of the robot whose turn this is. A coin in each step says which side begins."""
    index = int(state.first) + turn
    return index - count if index >= count else index
