"""One task as a Gymnasium environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import EzPickle

from gambeta.envs.episodes import Actions, Episodes
from gambeta.envs.kernel import ALL_WELL


class TaskEnv(gymnasium.Env, EzPickle):
    """A task, tick by tick. `reset(seed=S)` begins the episode that Gambeta plays for seed S.

    Args:
        task: A built-in name, a task file or a run's folder.
        settings: Overrides of any of the task's keys, such as `{"world.steps": 100}`.
        actions: "controls" for a Box of the world's controls, or "menu" for a Discrete choice
            among the task's actions.
        render_mode: Ignored: nothing is drawn.

    Attributes:
        observation_names: The task's input sensors, then its derived ones.
        action_names: The controls, or the entries of the menu.
    """

    def __init__(
        self,
        task: str | Path,
        settings: Mapping[str, Any] | None = None,
        actions: Actions = "controls",
        render_mode: str | None = None,
    ) -> None:
        EzPickle.__init__(self, task, settings, actions)
        self._episodes = episodes = Episodes(task, settings, actions)
        self.observation_space = episodes.observation_space
        self.observation_names = episodes.observation_names
        _, self.action_names, self.action_space = episodes.players[0]
        buffers = episodes.buffers
        self._action, self._observation = buffers.actions[0], buffers.observations[0]
        self._mask = buffers.masks[0] if buffers.masks.size else None
        # Memory views give Python's own floats and bools, and sooner than arrays do.
        self._reward, self._flags = buffers.rewards.data, buffers.flags.ravel().data

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Begin an episode."""
        seeds = self._episodes.seed([seed], self.np_random)
        super().reset(seed=None if seed is None else int(seed))
        self._episodes.reset(np.ones(1, bool), seeds)
        observation, *_, info = self._outcome()
        return observation, info

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Advance one tick."""
        self._episodes.put(self._action, action)
        index, status = self._episodes.step()
        if index != ALL_WELL:
            raise self._episodes.error(index, status)
        return self._outcome()

    def close(self) -> None:
        """Close the worlds."""
        self._episodes.close()

    def _outcome(self) -> tuple[np.ndarray, Any, Any, Any, dict[str, Any]]:
        terminated, truncated, success, violation = self._flags.tolist()
        info: dict[str, Any] = {"success": success, "violation": violation}
        if self._mask is not None:
            info["action_mask"] = self._mask.copy()
        return self._observation.copy(), self._reward[0], terminated, truncated, info
