"""Reading a task file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from gambeta.behaviour.model import Behaviour
from gambeta.behaviour.parts import (
    MAX_ENTRIES,
    Source,
    check_label,
    read_derived,
    read_quantities,
)
from gambeta.behaviour.size import derived_read, expressions_run
from gambeta.errors import GambetaError, located, unknown
from gambeta.files import FORMAT, Settings, check_length, parse_toml, validated
from gambeta.language.check import Scope, check, check_condition
from gambeta.language.parse import parse
from gambeta.language.tree import TRUE, Name, Number, names
from gambeta.task import including
from gambeta.task import source as sources
from gambeta.task.model import STEP, TIME, TIMEOUT, Role, Rule, Task
from gambeta.task.pool import default_actions, with_actions
from gambeta.task.roles import SELF, Names, agents_of, read_roles
from gambeta.task.settings import Learning
from gambeta.task.world_table import WorldTable, delay_in_ticks, read_scenarios
from gambeta.worlds.contract import World

FACT = "is a fact: the truth, which only rules may read. Use a sensor."
OWN_REWARD = Name("reward")


class RuleTable(Settings):
    """One `[[rules]]` entry."""

    name: str | None = None
    when: Source = None
    never: Source = None
    reward: Source = None
    ends: Literal["success", "failure"] | None = None
    to: Literal["team", "player"] = "team"
    roles: Names | None = Field(None, min_length=1)


class TaskFile(Settings):
    """The whole file."""

    format: int = FORMAT
    name: str | None = None
    about: str = ""
    baseline: str | None = None
    world: WorldTable
    scenarios: dict[str, dict[str, Any]] = {}
    roles: dict[str, Any] = {}
    opponents: dict[str, Any] = {}
    sensors: dict[str, Any] = {}
    facts: dict[str, Any] = {}
    actions: dict[str, Any] = {}
    rules: list[RuleTable] = Field([], max_length=MAX_ENTRIES)
    learning: Learning = Field(default_factory=Learning)


def load_task(
    task: str | Path | None, settings: Mapping[str, Any] | None = None, environment: Any = None
) -> Task:
    """A task by name or path, with `settings` overriding its keys.

    `environment` is a Gymnasium environment, or a factory of one, to use as the task's world.
    """
    source = sources.gym_source(None) if task is None else sources.task_source(task)
    with located(source.place):
        text = sources.overridden(source.text, settings or {})
        return _read(source._replace(text=text), environment)


def _read(source: sources.Source, environment: Any) -> Task:
    tables = parse_toml(source.text)
    if "machine" in map(str.lower, tables):
        raise GambetaError("this is a behaviour, with a [machine]. Give a task file.")
    file = validated(TaskFile, tables)
    scenarios = read_scenarios(file.world, file.scenarios, source.folder, environment)
    world = scenarios[0].world
    name = file.name or (source.name if environment is None else world.name)
    with located("name"):
        check_label(name)
    included: dict[tuple[str, ...], Any] = {} if file.name else {("name",): name}

    def include(key: tuple[str, ...], references: str | list[str]) -> Any:
        """The behaviours at a key, whose files' texts take their place in the task's own."""
        listed = [references] if isinstance(references, str) else references
        # Not its file's name, which the task's own text does not keep.
        found = [
            (None, one) if one == SELF and key[0] == "opponents"
            else including.included(one, source.folder, key[-1])
            for one in listed
        ]  # fmt: skip
        texts = [
            one if one.startswith(sources.SCRIPTED) else text
            for one, (_, text) in zip(listed, found, strict=True)
        ]
        if texts != listed:
            included[key] = texts[0] if len(texts) == 1 else texts
            check_length(str(included))
        return found[0][0] if isinstance(references, str) else [pair[0] for pair in found]

    listed = dict(file.sensors)
    used = listed.pop(next((key for key in listed if key.lower() == "use"), "use"), None)
    fact_names = [*(fact.name for fact in world.facts), *file.facts]
    scope = Scope({s.name: s for s in world.sensors}, dict.fromkeys(fact_names, FACT))
    derived = read_derived(read_quantities(listed, "sensors"), scope, "sensors")
    scope = replace(scope, quantities={**scope.quantities, **{n: d[0] for n, d in derived.items()}})
    with located("sensors.use"):
        usable = _usable(used, world, scope, list(derived))

    pool = Behaviour(
        name=name,
        sensors=world.sensors,
        controls=world.controls,
        actions={},
        machines={},
        derived=derived,
        tick=world.tick,
        masked=world.choices > 0,
        mask_at=tuple(world.scene["mask_at"]) if "mask_at" in world.scene else None,
    )
    pool = with_actions(
        pool,
        file.actions or default_actions(world.controls),
        scope,
        lambda action, reference: include(("actions", action, "behaviour"), reference),
    )

    roles = read_roles(file.roles, file.opponents, world, pool, usable, include)
    known = (TIME, STEP, TIMEOUT, *world.controls, *world.facts)
    truth = Scope({**{quantity.name: quantity for quantity in known}, **scope.quantities})
    facts = read_derived(read_quantities(file.facts, "facts"), truth, "facts")
    truth = Scope({**truth.quantities, **{name: fact.quantity for name, fact in facts.items()}})
    rules = [_rule(table, n, truth, roles, world) for n, table in enumerate(file.rules, 1)]
    written = [rule.reward for rule in rules]
    written += [facts[fact].value for fact in derived_read(facts, written)]
    with located("baseline"):
        baseline = include(("baseline",), file.baseline) if file.baseline else None
    if (
        file.world.own_reward
        and any(fact.name == OWN_REWARD.name for fact in world.facts)
        and not any(OWN_REWARD.name in names(expression) for expression in written)
    ):
        everyone = agents_of(roles, None, world)
        rules.insert(0, Rule("the world's own reward", TRUE, OWN_REWARD, agents=everyone))
    _check_rules(rules)
    if file.world.actuation_delay and world.choices:
        raise GambetaError(
            "world.actuation_delay: this world masks its actions, and a late one could be "
            "forbidden when it arrives. Remove the delay."
        )
    text = sources.overridden(source.text, included)
    check_length(text)
    return Task(
        name=name,
        about=file.about,
        text=text,
        scenarios=scenarios,
        steps=file.world.steps or world.steps,
        sensor_delay=delay_in_ticks("sensor_delay", file.world.sensor_delay, world.tick),
        actuation_delay=delay_in_ticks("actuation_delay", file.world.actuation_delay, world.tick),
        pool=_with_needed_inputs(pool, usable),
        usable=usable,
        definitions=derived | facts,
        rules=tuple(rules),
        roles=roles,
        learning=file.learning,
        baseline=baseline,
    )


def _usable(used: object, world: World, scope: Scope, derived: list[str]) -> tuple[str, ...]:
    if used is None:
        used = [sensor.name for sensor in world.sensors]
    if not isinstance(used, list) or not all(isinstance(name, str) for name in used):
        raise GambetaError(f"found {used!r:.80}. Give a list of names in quotes.")
    for name in used:
        if name in scope.barred and name not in scope.quantities:
            raise GambetaError(f"'{name}' {FACT}")
        if name not in scope.quantities:
            raise unknown("sensor", name, scope.quantities)
    return tuple(dict.fromkeys([*used, *derived]))


def _with_needed_inputs(pool: Behaviour, usable: tuple[str, ...]) -> Behaviour:
    """A Gymnasium observation always comes whole; other worlds give only what the task uses."""
    expressions = expressions_run(pool) + [derived.value for derived in pool.derived.values()]
    needed = {*usable, *(name for expression in expressions for name in names(expression))}
    sensors = tuple(s for s in pool.sensors if s.name in needed or s.at is not None)
    return replace(pool, sensors=sensors)


def _rule(
    table: RuleTable, number: int, scope: Scope, roles: tuple[Role, ...], world: World
) -> Rule:
    name = table.name or f"rule {number}"
    with located(f"rules.{name}" if table.name else f"rules[{number}]"):
        check_label(name)
        if table.never is not None and table.when is not None:
            raise GambetaError("it has both 'when' and 'never'. Keep the condition in one of them.")
        if table.never is None and table.reward is None and table.ends is None:
            raise GambetaError("it does nothing. Give it 'reward', 'ends' or 'never'.")
        condition = table.when if table.never is None else table.never
        with located("when" if table.never is None else "never"):
            when = TRUE if condition is None else check_condition(parse(condition), scope)
        with located("reward"):
            reward = Number(0.0) if table.reward is None else check(parse(table.reward), scope)
        with located("roles"):
            agents = agents_of(roles, table.roles, world)
    return Rule(name, when, reward, table.ends, table.never is not None, agents, table.to)


def _check_rules(rules: list[Rule]) -> None:
    if not rules:
        raise GambetaError("there are no [[rules]], so nothing is rewarded. Add one.")
    seen = set()
    for rule in rules:
        if rule.name in seen:
            raise GambetaError(f"two rules are named '{rule.name}'. Rename one.")
        seen.add(rule.name)
