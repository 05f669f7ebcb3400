"""One tick as statements: the walk over a behaviour's machines that all code formats share.

A tick stores the inputs, then runs `sensing`, `resting`, the main flow, `closing` and `converting`.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from gambeta.behaviour.model import ACTION_DONE, MAIN, STATE_TIME, Action, Behaviour, Call, State
from gambeta.behaviour.plan import ENTERED, Plan, local
from gambeta.export.bindings import Bindings
from gambeta.export.ports import Port, control_port, sensor_port
from gambeta.export.statements import (
    Body,
    Case,
    Cases,
    Go,
    Nest,
    Run,
    Skill,
    Statement,
    decision,
    every,
    expressions_of,
    followed,
    negated,
    rewritten,
    simplified,
    some,
    statements_in,
    transformed,
    when,
)
from gambeta.language.lower import STARTED, Assign, formulas_in
from gambeta.language.tree import (
    FALSE,
    TRUE,
    Apply,
    Expression,
    Label,
    Name,
    Number,
    apply,
    names,
    substitute,
    walk,
)

STAND_IN = "\nstand_in"
"""Starts the name of the routine that runs in place of a forbidden action. No action's name can."""


class Routine(NamedTuple):
    """An action, or the choice of a stand-in."""

    parameters: tuple[Name, ...]
    body: Body


@dataclass(frozen=True)
class Flow:
    """A machine's tick.

    Run `restart` if `afresh`. Unless `busy`, decide: try `common`, the current state's `own`, then
    `otherwise`. With `chosen` set to the outcome, run `arrival` and then that state's `acting`.
    """

    name: str
    start: str
    afresh: Expression
    restart: Body
    busy: Expression
    common: Body
    own: dict[str, Body]
    otherwise: Body
    arrival: Body
    acting: dict[str, Body]

    @property
    def state(self) -> Name:
        """The variable that holds the current state."""
        return _state(self.name)

    @property
    def chosen(self) -> Name:
        """The variable that `arrival` reads the next state from."""
        return local(self.name, "@chosen")

    def label(self, state: str) -> Label:
        """A value of `state` or `chosen`."""
        return Label(state, self.state.name, list(self.acting).index(state))

    def is_in(self, state: str) -> Expression:
        """Whether this is the current state."""
        return apply("==", self.state, self.label(state))

    def deciding(self) -> Body:
        """The whole decision, for a format with no states of its own."""
        own = [s for state, body in self.own.items() for s in when(self.is_in(state), body)]
        return followed(self.common, own, self.otherwise)

    def arriving(self, state: str) -> Body:
        """`arrival`, where the outcome is known to be `state`."""
        known = {self.chosen.name: self.label(state)}
        return rewritten(self.arrival, lambda expression: substitute(expression, known))

    def changed(self, change: Callable[[Body], Body]) -> "Flow":
        """The flow with `change` applied to each body that assigns."""
        acting = {state: change(body) for state, body in self.acting.items()}
        return replace(
            self, restart=change(self.restart), arrival=change(self.arrival), acting=acting
        )


class Outline:
    """All that a behaviour can run, and nothing that it never reads.

    Args:
        masks: Whether the host may forbid actions, even if the world never did.
        spelt: Whether the host holds an enum's values as words, rather than by number.
        optional_skills: Whether the host may leave a skill out, so that its stand-in runs.
        own_states: Whether the format keeps the current state itself, so no variable need.

    Attributes:
        inputs: The ports of the sensors that are read.
        mask: The entry of the mask behind each flag, with an action that it allows.
        hosted: With optional skills, the flag that says that the host has each.
        variables: Every variable, those that are assigned first.
        internals: The variables that are neither a port's nor the mask's.
    """

    def __init__(
        self,
        behaviour: Behaviour,
        bindings: Bindings,
        *,
        masks: bool = False,
        spelt: bool = False,
        optional_skills: bool = False,
        own_states: bool = False,
    ) -> None:
        self.behaviour = behaviour
        self._plan = plan = Plan(behaviour, masks)
        self._skill_names = bindings.skills
        self._optional_skills = optional_skills
        self.mask_size = plan.mask_size
        self.sensors = [
            sensor_port(q, bindings.sensors.get(q.name), spelt) for q in behaviour.sensors
        ]
        self.outputs = [
            control_port(q, bindings.controls.get(q.name), spelt) for q in behaviour.controls
        ]
        self.hosted: dict[str, Name] = {}
        self.routines: dict[str, Routine] = {}
        self._done: dict[str, Expression] = dict(plan.done)
        self.sensing: Body = [step for port in self.sensors for step in port.conversion]
        self.sensing += [Assign(local(MAIN, n), value) for n, value in behaviour.main.arguments]
        steps = [self._tidied(step) for step in plan.sensing if step.target != STARTED]
        self.resting: Body = [s for s in steps if s.target.name.startswith("@control.")]
        self.sensing += [step for step in steps if step not in self.resting]
        self.closing: Body = [Assign(STARTED, TRUE)]
        self.converting: Body = [step for port in self.outputs for step in port.conversion]
        self._sensed = {name for step in plan.sensing for name in names(step.value)}

        reached = behaviour.reached(MAIN)
        running = [name for name in behaviour.machines if name in reached]
        for name in running:
            machine = behaviour.machines[name]
            finals = (self._is_in(name, state.name) for state in machine.states if state.final)
            self._done[name] = some(finals)
        self.flows = {name: self._flow(name) for name in running}
        self.sensing += [self._action_done(name) for name in running]
        places = Counter(s.machine for s in self.statements() if isinstance(s, Nest))
        self._shared = behaviour.reached(*(name for name, count in places.items() if count > 1))
        self._prune(own_states)

        found = [node for tree in self.expressions() for node in walk(tree)]
        assigned = [s.target for s in self.statements() if isinstance(s, Assign)]
        self.skills = {s.name: s for s in self.statements() if isinstance(s, Skill)}
        assigned += [s.report for s in self.statements() if isinstance(s, Skill)]
        variables = dict.fromkeys(assigned + [node for node in found if isinstance(node, Name)])
        passing = {name for routine in self.routines.values() for name in routine.parameters}
        passing |= {flow.chosen for flow in self.flows.values()}
        self.variables = [name for name in variables if name not in passing]
        states = {flow.state.name for flow in self.flows.values()}
        values = {node for node in found if isinstance(node, Label) and node.enum not in states}
        self.enum_values = sorted(values, key=lambda label: (label.enum, label.position, label))
        self.formulas = formulas_in(self.expressions())
        self.inputs = [port for port in self.sensors if port.variable in self.variables]
        self.mask = self._mask()
        shared = {*(port.variable for port in (*self.inputs, *self.outputs)), *self.mask}
        self.internals = [name for name in self.variables if name not in shared]
        self.tick = behaviour.tick or 1.0
        self.time_unit = "seconds" if behaviour.tick else "ticks"

    @property
    def main(self) -> Flow:
        """The flow that runs first."""
        return self.flows[MAIN]

    def statements(self) -> Iterator[Statement]:
        """Every statement, wherever it is."""
        yield from statements_in(self.sensing + self.resting)
        for flow in self.flows.values():
            decisions = (flow.common, *flow.own.values(), flow.otherwise)
            for body in (flow.restart, *decisions, flow.arrival, *flow.acting.values()):
                yield from statements_in(body)
        for routine in self.routines.values():
            yield from statements_in(routine.body)
        yield from statements_in(self.closing + self.converting)

    def expressions(self) -> Iterator[Expression]:
        """Everything that is computed."""
        for statement in self.statements():
            yield from expressions_of(statement)
        yield from self._flow_conditions()

    def inlined(self, body: Body) -> Body:
        """`body` with each routine written out where it is run."""

        def inline(statement: Statement) -> Body:
            if not isinstance(statement, Run):
                return [statement]
            parameters, inner = self.routines[statement.routine]
            values = {p.name: v for p, v in zip(parameters, statement.values, strict=True)}
            return self.inlined(rewritten(inner, lambda tree: substitute(tree, values)))

        return transformed(body, inline)

    def resetting(self) -> Body:
        """What starts an episode: it zeroes each variable that carries over between ticks."""
        assigned = {s.target for s in self.statements() if isinstance(s, Assign)}
        assigned |= {s.report for s in self.statements() if isinstance(s, Skill)}
        fresh: set[Expression] = {ENTERED, *(port.variable for port in self.outputs)}
        fresh |= {name for f in self.flows.values() for name in (f.state, f.afresh)}
        read: set[str] = set()
        for step in self.sensing:
            assert isinstance(step, Assign)
            read.update(names(step.value))
            if step.target.name not in read:
                fresh.add(step.target)
        fresh |= {step.target for step in self.resting if isinstance(step, Assign)}
        flows = (flow for flow in self.flows.values() if flow.state in self.variables)
        kept = (name for name in self.variables if name in assigned and name not in fresh)
        return [
            *(Assign(flow.state, flow.label(flow.start)) for flow in flows),
            *(Assign(name, FALSE if name.boolean else Number(0.0)) for name in kept),
        ]

    def deciding_afresh(self, flow: Flow) -> Body:
        """For an engine that restarts only what has missed a tick, the decision of a restart.

        It is empty if the machine always misses a tick before it restarts.
        """
        body = followed(flow.common, flow.own[flow.start], flow.otherwise, [Go(flow.start)])
        return when(flow.afresh, body) if flow.name in self._shared else []

    def unit_of(self, variable: Name) -> str:
        """The unit of a variable, if it is known."""
        for port in (*self.inputs, *self.outputs):
            if port.variable == variable:
                return port.unit
        quantity = self.behaviour.quantities.get(variable.name)
        return quantity.unit if quantity else ""

    def _flow_conditions(self) -> Iterator[Expression]:
        for flow in self.flows.values():
            yield flow.busy
            if flow.restart or flow.name in self._shared:
                yield flow.afresh

    def _is_in(self, machine: str, state: str) -> Expression:
        return apply("==", _state(machine), self._label(machine, state))

    def _label(self, machine: str, state: str) -> Label:
        states = [known.name for known in self.behaviour.machines[machine].states]
        return Label(state, _state(machine).name, states.index(state))

    def _tidied(self, step: Assign) -> Assign:
        """The plan's statement, with a boolean control kept as one and an enum's value named."""
        target, value = step.target, simplified(step.value)
        if target == local(MAIN, STATE_TIME.name):
            value = apply("if", STARTED, value, Number(0.0))
        kind, _, name = target.name.partition(".")
        quantity = next((q for q in self.behaviour.controls if q.name == name), None)
        if kind != "@control" or quantity is None:
            return Assign(target, value)
        match quantity.type, value:
            case "boolean", Number(constant):
                return Assign(Name(target.name, True), TRUE if constant else FALSE)
            case "boolean", Apply("clip", (Apply("floor", (Apply("+", (condition, _)),)), _, _)):
                return Assign(Name(target.name, True), condition)
            case "enum", Number(constant):
                return Assign(target, Label(quantity.values[int(constant)], name, int(constant)))
        return Assign(target, value)

    def _flow(self, name: str) -> Flow:
        plan = self._plan
        machine = plan.machines[name]
        states = {state.name: state for state in machine.states}
        state, chosen, clock = _state(name), local(name, "@chosen"), local(name, STATE_TIME.name)

        def allowed(target: str) -> Expression:
            return every(plan.allowed.get(call.name, TRUE) for call in states[target].calls)

        restart: Body = [
            Assign(state, self._label(name, machine.start)),
            Assign(clock, Number(0.0)),
            Assign(local(name, ACTION_DONE.name, True), FALSE),
        ]
        changes = apply("!=", chosen, state)
        # Only the current state can have run an action in the last tick, so any flag will do.
        busy = dict.fromkeys(flag for s in machine.states for flag in plan.busy(s))
        return Flow(
            name,
            machine.start,
            _afresh(name),
            restart=[] if name == MAIN else restart,
            busy=some(busy),
            common=decision(machine.transitions, allowed),
            own={s.name: decision(s.transitions, allowed) for s in machine.states},
            otherwise=decision((machine.otherwise,) if machine.otherwise else (), allowed),
            arrival=[
                Assign(ENTERED, some((_afresh(name), changes))),
                *when(changes, [Assign(clock, Number(0.0))]),
                Assign(state, chosen),
            ],
            acting={s.name: self._acting(s) for s in machine.states},
        )

    def _action_done(self, name: str) -> Assign:
        unfinished = []
        for state in self.behaviour.machines[name].states:
            done = every(self._done.get(call.name, TRUE) for call in state.calls)
            elsewhere = apply("!=", _state(name), self._label(name, state.name))
            unfinished.append(some((elsewhere, done)))
        ran = STARTED if name == MAIN else TRUE
        return Assign(local(name, ACTION_DONE.name, True), every((ran, *unfinished)))

    def _acting(self, state: State) -> Body:
        body: Body = []
        for call in state.calls:
            if action := self.behaviour.actions.get(call.name):
                flag = self._plan.allowed.get(call.name)
                stand_in = self._stand_in(action.group) if flag else None
                body += when(flag or TRUE, self._performing(call), stand_in)
            else:
                body += [Assign(local(call.name, n), v) for n, v in self._arguments(call)]
                body.append(Assign(local(call.name, "@afresh", True), ENTERED))
        # As in the runtime, nested machines run after their caller's actions.
        called = {call.name for call in state.calls}
        return body + [Nest(name) for name in self.behaviour.machines if name in called]

    def _arguments(self, call: Call) -> list[tuple[str, Expression]]:
        return [(name, simplified(value)) for name, value in self.behaviour.arguments_of(call)]

    def _performing(self, call: Call) -> Body:
        if call.name not in self.routines:
            self.routines[call.name] = self._routine(self.behaviour.actions[call.name])
        parameters = self.routines[call.name].parameters
        values = {local(call.name, name): value for name, value in self._arguments(call)}
        # An action's ending is tested on the next tick, so the arguments that it reads are stored.
        stored: Body = [Assign(n, value) for n, value in values.items() if n.name in self._sensed]
        return [*stored, Run(call.name, tuple(values[name] for name in parameters))]

    def _routine(self, action: Action) -> Routine:
        body: Body = [self._tidied(step) for step in self._plan.performing[action.name]]
        if action.external:
            count = len(body) - len(action.controls)
            body[count:] = self._skill(action, stand_in=body[count:])
        read = {n for s in statements_in(body) for tree in expressions_of(s) for n in names(tree)}
        arguments = (local(action.name, name) for name, _ in action.arguments)
        return Routine(tuple(n for n in arguments if n.name in read - self._sensed), body)

    def _skill(self, action: Action, stand_in: Body) -> Body:
        """The call of an external skill, whose report replaces the action's own ending."""
        skill = self._skill_names.get(action.external, action.external)
        hosted: Expression = TRUE
        if self._optional_skills:
            hosted = self.hosted.setdefault(skill, Name(f"@has.{skill}", True))
        report, done = local(action.name, "@reported", True), local(action.name, "@done", True)
        ends = [i for i, s in enumerate(self.sensing) if isinstance(s, Assign) and s.target == done]
        at = ends[0] if ends else len(self.sensing)
        ending = expressions_of(self.sensing[at])[0] if ends else TRUE
        value = report if hosted == TRUE else apply("if", hosted, report, ending)
        self.sensing[at : at + 1] = [Assign(done, value), Assign(report, FALSE)]
        self._done[action.name] = done
        arguments = tuple((name, local(action.name, name)) for name, _ in action.arguments)
        return when(hosted, [Skill(skill, arguments, report)], stand_in)

    def _stand_in(self, group: str) -> Body:
        name = f"{STAND_IN} {group}"
        if name not in self.routines:
            cases = [
                Case(self._plan.allowed.get(action.name), self._performing(Call(action.name)))
                for action in self._plan.stand_ins(group)
            ]
            if not cases or cases[0].guard is None:
                return cases[0].body if cases else []
            self.routines[name] = Routine((), [Cases(tuple(cases))])
        return [Run(name)]

    def _prune(self, own_states: bool) -> None:
        """Drop each assignment to a variable that nothing reads."""
        live = {port.variable.name for port in self.outputs}
        live |= {flow.state.name for flow in self.flows.values() if not own_states}
        live |= {step.target.name for step in self.resting if isinstance(step, Assign)}
        original = self.sensing, self.closing, self.flows, self.routines

        def pruned(body: Body) -> Body:
            return transformed(
                body, lambda s: [] if isinstance(s, Assign) and s.target.name not in live else [s]
            )

        while True:
            sensing, closing, flows, routines = original
            self.sensing, self.closing = pruned(sensing), pruned(closing)
            self.flows = {name: flow.changed(pruned) for name, flow in flows.items()}
            self.routines = {n: Routine(r.parameters, pruned(r.body)) for n, r in routines.items()}
            read = {name for expression in self.expressions() for name in names(expression)}
            if read <= live:
                return
            for step in reversed(sensing):
                if isinstance(step, Assign) and step.target.name in read:
                    read.update(names(step.value))
            live |= read

    def _mask(self) -> dict[Name, tuple[int, str]]:
        values = {step.target: step.value for step in self._plan.sensing}
        entries: dict[Name, tuple[int, str]] = {}
        for action, flag in self._plan.allowed.items():
            for name in names(values.get(flag, flag)):
                if name.startswith("@mask.") and Name(name, True) in self.variables:
                    entries.setdefault(Name(name, True), (int(name.partition(".")[2]), action))
        return entries

    def port_of(self, label: Label) -> Port | None:
        """The port whose host value a label is, if it is one."""
        ports = (*self.sensors, *self.outputs)
        return next((p for p in ports if p.conversion and p.variable.name == label.enum), None)


def _state(machine: str) -> Name:
    return local(machine, "@state")


def _afresh(machine: str) -> Expression:
    return negated(STARTED) if machine == MAIN else local(machine, "@afresh", True)
