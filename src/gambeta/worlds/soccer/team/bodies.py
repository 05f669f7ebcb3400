"""Keeping robots apart.

Two robots that would close the gap between them share it in proportion to their speeds towards
each other. Neither crosses the line that parts them, so they cannot overlap or pass through each
other, wherever each stops. All pairs are judged on the same plans, so order does not matter.
"""

from gambeta.jit import compiled
from gambeta.worlds.soccer.geometry import length
from gambeta.worlds.soccer.lanes import greater, lesser
from gambeta.worlds.soccer.layout import Record
from gambeta.worlds.soccer.perception import in_own_area
from gambeta.worlds.soccer.robot import from_spine, set_velocity

_STILL = 1e-10


@compiled
def keep_apart(data: Record, state: Record, count: int) -> None:
    """Make the planned moves slide along robots in the way, and stop where they still meet."""
    for sliding in True, False:
        if not _find_blocks(data, state, count):
            return
        for index in range(count):
            robot = state.robots[index]
            if not robot.blocks:
                continue
            if not sliding:
                robot.velocity_x *= robot.share
                robot.velocity_y *= robot.share
                robot.extent_rate *= robot.share
            elif not robot.dive_side:
                velocity_x = robot.velocity_x - robot.excess_x / robot.blocks
                velocity_y = robot.velocity_y - robot.excess_y / robot.blocks
                set_velocity(data, robot, velocity_x, velocity_y)
            robot.blocks = 0.0


@compiled
def _find_blocks(data: Record, state: Record, count: int) -> bool:
    found = False
    for index in range(1, count):
        one = state.robots[index]
        for earlier in range(index):
            other = state.robots[earlier]
            flip, reach = one.sign * other.sign, one.sweep + other.sweep
            x, y = flip * other.x - one.x, flip * other.y - one.y
            if x * x + y * y < reach * reach and not (one.off or other.off):
                found |= _meet(data, one, other, flip)
    return found


@compiled
def _meet(data: Record, one: Record, other: Record, flip: float) -> bool:
    x, y = _shortest_way(one, other, flip)
    distance = length(x, y)
    x, y = x / distance, y / distance
    gap = greater(distance - 2.0 * data.robot.radius, 0.0)
    ours, theirs = _approach(one, x, y), _approach(other, -flip * x, -flip * y)
    if ours + theirs <= gap / data.slice + 2.0 * _STILL:
        return False
    share = gap / ((ours + theirs) * data.slice)
    _block(data, one, other, (x, y), ours, share)
    _block(data, other, one, (-flip * x, -flip * y), theirs, share)
    return True


@compiled
def _shortest_way(one: Record, other: Record, flip: float) -> tuple[float, float]:
    """From one's spine to the other's, in one's frame. It starts or ends at an end of a spine."""
    way = _way_to(one, other, flip, 0.0)
    if one.extent or other.extent:
        back, back_to_tip = _way_to(other, one, flip, 0.0), _way_to(other, one, flip, one.extent)
        for rival in (
            _way_to(one, other, flip, other.extent),
            (-flip * back[0], -flip * back[1]),
            (-flip * back_to_tip[0], -flip * back_to_tip[1]),
        ):
            if length(*rival) < length(*way):
                way = rival
    return way


@compiled
def _way_to(one: Record, other: Record, flip: float, along: float) -> tuple[float, float]:
    x, y = other.x + along * other.dive_x, other.y + along * other.dive_y
    return from_spine(one, flip * x, flip * y)


@compiled
def _approach(robot: Record, x: float, y: float) -> float:
    """How fast the robot walks or dives along a unit vector; 0 if it moves away."""
    velocity_x = robot.velocity_x + robot.extent_rate * robot.dive_x
    velocity_y = robot.velocity_y + robot.extent_rate * robot.dive_y
    return greater(velocity_x * x + velocity_y * y, 0.0)


@compiled
def _block(
    data: Record,
    robot: Record,
    other: Record,
    normal: tuple[float, float],
    approach: float,
    share: float,
) -> None:
    if approach <= _STILL:
        return
    if not robot.blocks:
        robot.excess_x, robot.excess_y, robot.share = 0.0, 0.0, 1.0
    robot.blocks += 1.0
    robot.excess_x += (1.0 - share) * approach * normal[0]
    robot.excess_y += (1.0 - share) * approach * normal[1]
    robot.share, robot.contact = lesser(robot.share, share), 1.0
    if robot.sign != other.sign:
        robot.pushes = 1.0
        if other.keeper and in_own_area(data.field, other):
            robot.charges = 1.0
