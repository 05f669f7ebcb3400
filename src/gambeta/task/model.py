"""What a task is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gambeta.behaviour.model import Behaviour, Derived
from gambeta.language.tree import Expression
from gambeta.quantity import Quantity
from gambeta.task.settings import Learning
from gambeta.worlds.contract import World

TIME = Quantity("time", "s", low=0.0, about="since the episode began; ticks, if there is no clock")
STEP = Quantity("step", type="integer", low=0.0, about="the steps taken, this one included")
TIMEOUT = Quantity("timeout", type="boolean", about="this is the last step that time allows")


class Rule(NamedTuple):
    """After every step on which `when` holds, `reward` is paid and the episode `ends` or goes on.

    If the rule is a `never` rule, that step is a violation. It is judged for each of `agents`, and
    pays the team once or each such player its own.
    """

    name: str
    when: Expression
    reward: Expression
    ends: Literal["success", "failure"] | None = None
    never: bool = False
    agents: tuple[int, ...] = (0,)
    to: Literal["team", "player"] = "team"


class Role(NamedTuple):
    """Some of the world's agents, and what plays them.

    Attributes:
        behaviours: An episode draws one, and None is an earlier self. Without any, the role learns.
        actions, sensors: What its learned states may run, and its learned conditions read.
    """

    name: str
    agents: tuple[int, ...]
    behaviours: tuple[Behaviour | None, ...]
    actions: tuple[str, ...]
    sensors: tuple[str, ...]


class Scenario(NamedTuple):
    """One variant of the world. Episodes meet scenarios in proportion to their weights."""

    name: str
    weight: float
    world: World


@dataclass(frozen=True, eq=False)
class Task:
    """A world, what may be sensed and done in it, and what is rewarded.

    Attributes:
        text: The task as a file that stands alone, with every override and included behaviour.
        steps: The limit on an episode, or None if neither the task nor the world sets one.
        sensor_delay, actuation_delay: In ticks.
        pool: The sensors, actions and nested machines to learn with. Its main machine has one
            state for each action that a learned state may run.
        usable: The sensors that learned conditions may read.
        definitions: The derived sensors and facts, each after those that it reads.
        roles: Of both sides, those that learn first.
        baseline: A scripted behaviour to compare with.
        steps_assumed: Whether `steps` is a guess, made because nothing set a limit.
    """

    name: str
    about: str
    text: str
    scenarios: tuple[Scenario, ...]
    steps: int | None
    sensor_delay: int
    actuation_delay: int
    pool: Behaviour
    usable: tuple[str, ...]
    definitions: Mapping[str, Derived]
    rules: tuple[Rule, ...]
    roles: tuple[Role, ...]
    learning: Learning
    baseline: Behaviour | None = None
    steps_assumed: bool = False

    @property
    def world(self) -> World:
        """The first scenario's world. The others have the same sensors and controls."""
        return self.scenarios[0].world

    @property
    def learning_roles(self) -> tuple[Role, ...]:
        """The roles that a learned or evaluated behaviour plays."""
        return tuple(role for role in self.roles if not role.behaviours)

    @property
    def has_success(self) -> bool:
        """Whether any rule ends an episode in success."""
        return any(rule.ends == "success" for rule in self.rules)

    @property
    def has_limits(self) -> bool:
        """Whether any rule is a `never` rule."""
        return any(rule.never for rule in self.rules)
