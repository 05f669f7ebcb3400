"""Gymnasium environments as worlds."""

from gambeta.worlds.gym.replay import frames
from gambeta.worlds.gym.world import GymSettings, build

__all__ = ["GymSettings", "build", "frames"]
