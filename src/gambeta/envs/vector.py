"""Many episodes of one task as a Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.utils import EzPickle
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gambeta.envs.episodes import Actions, Episodes
from gambeta.envs.kernel import ALL_WELL, BROKE_RULE, SUCCEEDED, TERMINATED, TRUNCATED
from gambeta.errors import GambetaError, unknown

MAX_ENVS = 1_000_000


class TaskVectorEnv(VectorEnv, EzPickle):
    """What a `SyncVectorEnv` of `TaskEnv`s gives, from one compiled call a step.

    Args:
        autoreset_mode: Any of Gymnasium's three. The other arguments are those of `TaskEnv`.
    """

    def __init__(
        self,
        task: str | Path,
        num_envs: int = 1,
        settings: Mapping[str, Any] | None = None,
        actions: Actions = "controls",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
    ) -> None:
        EzPickle.__init__(self, task, num_envs, settings, actions, autoreset_mode)
        if not isinstance(num_envs, int | np.integer) or not 1 <= num_envs <= MAX_ENVS:
            raise GambetaError(f"num_envs is {num_envs!r}. Give a number from 1 to {MAX_ENVS:,}.")
        try:
            mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = [known.value for known in AutoresetMode]
            raise unknown("autoreset mode", autoreset_mode, modes) from None
        self.num_envs = num_envs = int(num_envs)
        self.metadata = {"autoreset_mode": mode, "render_modes": []}
        self._same_step = mode == AutoresetMode.SAME_STEP
        restarts = mode == AutoresetMode.NEXT_STEP
        self._episodes = episodes = Episodes(task, settings, actions, num_envs, restarts)
        self.observation_names = episodes.observation_names
        _, self.action_names, self.single_action_space = episodes.players[0]
        self.single_observation_space = episodes.observation_space
        self.observation_space = batch_space(episodes.observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._actions = episodes.buffers.actions.reshape(self.action_space.shape or ())
        self._everyone = np.ones(num_envs, bool)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Begin all episodes, or those flagged in `options["reset_mask"]`.

        One seed S stands for S, S + 1, and so on.
        """
        count = self.num_envs
        chosen = np.array((options or {}).get("reset_mask", self._everyone), bool)
        seeds: Any = [None] * count if seed is None else seed
        if isinstance(seed, int | np.integer):
            seeds = range(seed, int(seed) + count)
        for name, given in (("seed", seeds), ("reset_mask", chosen)):
            if np.shape(given) != (count,):
                raise GambetaError(f"{name} is {given!r:.60}. Give {count} values, one for each.")
        seeds = [each if flag else None for each, flag in zip(seeds, chosen, strict=True)]
        self._episodes.reset(chosen, self._episodes.seed(seeds, self.np_random))
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        return self._episodes.buffers.observations.copy(), self._info(chosen)

    def step(
        self, actions: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Advance every episode by one tick."""
        episodes, buffers = self._episodes, self._episodes.buffers
        try:
            given = np.asarray(actions, float)
        except (TypeError, ValueError):
            raise episodes.bad_action(actions) from None
        if given.shape != self._actions.shape:
            raise GambetaError(
                f"the actions have the shape {given.shape}. Give {self._actions.shape}."
            )
        self._actions[...] = given
        index, status = episodes.step()
        if index != ALL_WELL:
            raise episodes.error(index, status)
        rewards = buffers.rewards.copy()
        terminated, truncated = buffers.flags[TERMINATED].copy(), buffers.flags[TRUNCATED].copy()
        final = self._restart(terminated | truncated) if self._same_step else {}
        info = self._info(self._everyone) | final
        return buffers.observations.copy(), rewards, terminated, truncated, info

    def close_extras(self, **_: Any) -> None:
        """Close the worlds."""
        if hasattr(self, "_episodes"):  # Some versions of Gymnasium close a half-built one.
            self._episodes.close()

    def _info(self, present: np.ndarray) -> dict[str, Any]:
        """Gymnasium's layout: beside each `key`, `_key` flags the episodes that have it."""
        buffers = self._episodes.buffers
        info = {
            "success": buffers.flags[SUCCEEDED] & present,
            "_success": present.copy(),
            "violation": buffers.flags[BROKE_RULE] & present,
            "_violation": present.copy(),
        }
        if buffers.masks.size:
            info["action_mask"] = buffers.masks * present[:, None]
            info["_action_mask"] = present.copy()
        return info

    def _restart(self, finished: np.ndarray) -> dict[str, Any]:
        """Begin the finished episodes anew, and return the info that tells how they finished."""
        if not finished.any():
            return {}
        observations = np.full(self.num_envs, None, object)
        for index in np.flatnonzero(finished):
            observations[index] = self._episodes.buffers.observations[index].copy()
        final = {"final_obs": observations, "final_info": self._info(finished)}
        self._episodes.reset(finished, np.full(self.num_envs, -1, np.int64))
        return final | {f"_{key}": finished.copy() for key in final}
