"""One task as a PettingZoo parallel environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Space
from gymnasium.utils import EzPickle
from pettingzoo import ParallelEnv

from gambeta.envs.episodes import Actions, Episodes, box
from gambeta.envs.kernel import ALL_WELL, UNSTARTED
from gambeta.errors import GambetaError, unknown
from gambeta.task import wiring

ByAgent = dict[str, Any]


class TaskParallelEnv(ParallelEnv, EzPickle):
    """The agents are the players who learn. Teammates and opponents with a behaviour run inside.

    The arguments are those of `TaskEnv`.

    Attributes:
        roles: Each agent's role.
        observation_names: The task's input sensors, then its derived ones. All agents have them.
        action_names: Per agent, the controls or the entries of its role's menu.
        state_names: What `state` holds: the sensors and facts of each player, of either side.
    """

    def __init__(
        self,
        task: str | Path,
        settings: Mapping[str, Any] | None = None,
        actions: Actions = "controls",
        render_mode: str | None = None,
    ) -> None:
        EzPickle.__init__(self, task, settings, actions)
        self._episodes = episodes = Episodes(task, settings, actions, several_players=True)
        players, simulation, buffers = episodes.players, episodes.simulation, episodes.buffers
        self.metadata = {"name": episodes.task.name, "render_modes": []}
        self.render_mode = None
        self.possible_agents = [player.name for player in players]
        self.agents: list[str] = []
        self.roles = {seat.player: seat.role.name for seat in simulation.learners}
        self.observation_names = episodes.observation_names
        self.observation_spaces = dict.fromkeys(self.roles, episodes.observation_space)
        self.action_names = {player.name: player.action_names for player in players}
        self.action_spaces = {player.name: player.action_space for player in players}

        world = episodes.task.world
        sides = (*world.players, *(f"opponents.{name}" for name in world.opponents))
        readings = {
            f"{player}.{quantity.name}": wiring.reading(quantity.name, agent)
            for agent, player in enumerate(sides)
            for quantity in (*world.sensors, *world.facts)
        }
        self.state_names = tuple(readings)
        self.state_space = box([(-np.inf, np.inf)] * len(readings))
        self._state = simulation.columns([*readings.values()])
        self._waiting = simulation.columns([wiring.waiting(s.agent) for s in simulation.learners])
        self._slots, self._rows = buffers.slots[0], list(buffers.actions)
        self._masks = [
            mask[: len(player.action_names)] if actions == "menu" else mask
            for mask, player in zip(buffers.masks, players, strict=True)
        ]
        self._random = np.random.default_rng()

    def observation_space(self, agent: str) -> Space:
        """A Box of `observation_names`."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        """A Box of the controls, or a Discrete choice from the menu of the agent's role."""
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        """Begin an episode: with a seed, the one that Gambeta plays for it."""
        self._episodes.reset(np.ones(1, bool), self._episodes.seed([seed], self._random))
        self.agents = list(self.possible_agents)
        observations, *_, infos = self._outcome()
        return observations, infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Advance one tick. All agents finish together."""
        episodes = self._episodes
        if not self.agents:
            raise episodes.error(0, UNSTARTED)
        if not isinstance(actions, Mapping) or actions.keys() != self.roles.keys():
            raise self._wrong_agents(actions)
        for index, agent in enumerate(self.possible_agents):
            episodes.put(self._rows[index], actions[agent], index)
        index, status = episodes.step()
        if index != ALL_WELL:
            raise episodes.error(index, status)
        return self._outcome()

    def state(self) -> np.ndarray:
        """The values of `state_names`, for a critic that sees everything."""
        return self._slots[self._state]

    def render(self) -> None:
        """Nothing is drawn."""

    def close(self) -> None:
        """Close the worlds."""
        self._episodes.close()

    def _outcome(self) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        agents, buffers = self.possible_agents, self._episodes.buffers
        terminated, truncated, success, violation = buffers.flags.ravel().tolist()
        if terminated or truncated:
            self.agents = []
        infos: ByAgent = {}
        for agent, waiting, mask in zip(
            agents, self._slots[self._waiting].tolist(), self._masks, strict=True
        ):
            infos[agent] = {"success": success, "violation": violation, "waiting": waiting != 0}
            if len(mask):
                infos[agent]["action_mask"] = mask.copy()
        return (
            dict(zip(agents, buffers.observations.copy(), strict=True)),
            dict(zip(agents, buffers.rewards.tolist(), strict=True)),
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            infos,
        )

    def _wrong_agents(self, actions: object) -> GambetaError:
        if isinstance(actions, Mapping) and (strangers := actions.keys() - self.roles.keys()):
            return unknown("agent", min(map(str, strangers)), self.roles)
        return GambetaError(
            f"the actions are {actions!r:.80}. Give a mapping with one for each of: "
            f"{', '.join(self.agents)}."
        )
