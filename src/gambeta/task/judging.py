"""The assignments that apply a task's rules."""

from collections.abc import Sequence
from functools import partial, reduce

from gambeta.behaviour.size import derived_read
from gambeta.language.lower import Assign, Lowering, Program
from gambeta.language.tree import TRUE, Expression, Name, Number, apply, names, rename
from gambeta.task.model import STEP, TIME, TIMEOUT, Rule, Task
from gambeta.task.wiring import EPISODE, RETURN, applied, earned, fired, paid, reading

_REWARD, _, _OUTCOME, _VIOLATED, _STEPS, _TIMEOUT, _STEADY = EPISODE[:7]
_HOLDS, _AMOUNT = Name("@episode.holds", boolean=True), Name("@episode.amount")
_TIME, _SHARED = Name("@episode.time"), Name("@episode.shared")
_ZERO = Number(0.0)

Verdict = tuple[int, Expression, Expression]
"""An agent, whether a rule holds for it, and what the rule then pays."""


def judging(task: Task, elapsed: Name) -> tuple[Program, Program]:
    """The programs that run after a reset and after each step."""
    lowering = Lowering(steady=_STEADY, constant="@episode.constant")
    players = range(len(task.world.players))
    views = {agent: _View(task, agent, lowering) for agent in range(task.world.agents)}
    is_team = len(players) > 1
    owed = [_SHARED, *map(earned, players)] if is_team else []
    paying = [Assign(total, _ZERO) for total in (_REWARD, *owed)]
    # Failures come last, so that a step which both succeeds and fails is a failure.
    for rule in sorted(task.rules, key=lambda rule: rule.ends == "failure"):
        verdicts = [views[agent].verdict(rule) for agent in rule.agents]
        paying += _team_payment(rule, verdicts) if is_team else _payment(rule, verdicts[0])
        paying.append(_added(fired(rule), _HOLDS))
        if rule.reward != _ZERO:
            paying += [_added(_REWARD, _AMOUNT), _added(paid(rule), _AMOUNT)]
        if rule.ends:
            outcome = Number(1.0 if rule.ends == "success" else -1.0)
            paying.append(Assign(_OUTCOME, apply("if", _HOLDS, outcome, _OUTCOME)))
        if rule.never:
            paying.append(Assign(_VIOLATED, apply("or", _VIOLATED, _HOLDS)))
    paying.append(_added(RETURN, _REWARD))
    paying += [_added(total, _SHARED) for total in owed[1:]] or [Assign(earned(0), _REWARD)]

    # The first look only gives functions such as change() something to compare with.
    counters = set(lowering.counters)
    priming = [Assign(name, value) for name, value, _ in lowering.program if name not in counters]
    checking = [step for view in views.values() for step in view.checking]
    timed = any(TIME.name in view.read for view in views.values())
    clock = [Assign(_TIME, apply("later", _TIME, elapsed))] if timed else []
    return priming, checking + clock + lowering.program + paying


class _View:
    """What the rules see of one agent."""

    def __init__(self, task: Task, agent: int, lowering: Lowering) -> None:
        world, self._agent, self._lowering = task.world, agent, lowering
        variables = {TIME.name: _TIME, STEP.name: _STEPS, TIMEOUT.name: _TIMEOUT}
        variables |= {q.name: applied(q.name, agent) for q in world.controls}
        variables |= {q.name: reading(q.name, agent) for q in (*world.facts, *world.sensors)}
        variables |= {name: Name(f"@defined{agent}.{name}") for name in task.definitions}
        self._variables = variables
        rules = [rule for rule in task.rules if agent in rule.agents]
        written = [expression for rule in rules for expression in (rule.when, rule.reward)]
        definitions = derived_read(task.definitions, written)
        written += [task.definitions[name].value for name in definitions]
        self.read = {name for expression in written for name in names(expression)}
        for name in definitions:
            lowering.assign(variables[name], self._own(task.definitions[name].value), f"'{name}'")
        self.checking = [
            Assign(
                variables[quantity.name], variables[quantity.name], f"the {kind} '{quantity.name}'"
            )
            for kind, quantities in (("sensor", world.sensors), ("fact", world.facts))
            for quantity in quantities
            if quantity.name in self.read and quantity.name not in task.definitions
        ]

    def verdict(self, rule: Rule) -> Verdict:
        when, reward = (
            self._lowering.lower(self._own(expression), _origin(rule))
            for expression in (rule.when, rule.reward)
        )
        return self._agent, when, reward

    def _own(self, expression: Expression) -> Expression:
        return rename(expression, lambda name: self._variables[name].name)


def _payment(rule: Rule, verdict: Verdict, holds: Name = _HOLDS, amount: Name = _AMOUNT) -> Program:
    _, when, reward = verdict
    program = [Assign(holds, when, _origin(rule))]
    if reward != _ZERO:
        value = reward if when == TRUE else apply("if", holds, reward, _ZERO)
        program.append(Assign(amount, value, _origin(rule)))
    return program


def _team_payment(rule: Rule, verdicts: list[Verdict]) -> Program:
    """It holds if it does for anyone. The team gets the mean reward, or each player its own."""
    program: Program = []
    flags: list[Name] = []
    amounts: list[Name] = []
    for verdict in verdicts:
        agent = verdict[0]
        flags.append(Name(f"{_HOLDS.name}.{agent}", boolean=True))
        amounts.append(Name(f"{_AMOUNT.name}.{agent}"))
        program += _payment(rule, verdict, flags[-1], amounts[-1])
        if rule.reward != _ZERO and rule.to == "player":
            program.append(_added(earned(agent), amounts[-1]))
    count, total = _sum(flags), _sum(amounts)
    program.append(Assign(_HOLDS, apply(">", count, _ZERO)))
    if rule.reward == _ZERO:
        return program
    if rule.to == "player":
        return [*program, Assign(_AMOUNT, total)]
    mean = apply("/", total, apply("max", count, Number(1.0)))
    return [*program, Assign(_AMOUNT, mean), _added(_SHARED, _AMOUNT)]


def _sum(terms: Sequence[Expression]) -> Expression:
    return reduce(partial(apply, "+"), terms)


def _origin(rule: Rule) -> str:
    return f"the rule '{rule.name}'"


def _added(total: Name, amount: Expression) -> Assign:
    return Assign(total, apply("+", total, amount))
