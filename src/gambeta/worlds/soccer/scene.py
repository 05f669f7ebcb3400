"""What a replay needs to draw the field."""

import math
from typing import Any

from gambeta.worlds.soccer.settings import Soccer


def scene(settings: Soccer) -> dict[str, Any]:
    """The sizes of the field and of what is on it, as JSON data."""
    return {
        "kind": "soccer",
        **settings.field.model_dump(exclude={"wall_bounce"}),
        "robot_radius": settings.robot.radius,
        "ball_radius": settings.ball.radius if settings.ball.present else None,
        "camera_width": math.radians(settings.robot.camera.width_deg),
        "camera_range": settings.robot.camera.range,
        "obstacles": settings.obstacles.count,
    }
