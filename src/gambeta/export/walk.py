"""The walk over a behaviour's machines that all code formats share.

A tick stores the inputs, then runs `sensing`, `resting`, the main flow, `closing` and `converting`.
"""

from collections.abc import Iterator

from gambeta.behaviour.model import ACTION_DONE, MAIN, STATE_TIME, Action, Behaviour, Call, State
from gambeta.behaviour.plan import ENTERED, Plan, local
from gambeta.export.bindings import Bindings
from gambeta.export.flow import STAND_IN, Flow, Routine, state_variable
from gambeta.export.ports import control_port, sensor_port
from gambeta.export.statements import (
    Body,
    Case,
    Cases,
    Nest,
    Run,
    Skill,
    Statement,
    decides,
    decision,
    every,
    expressions_of,
    followed,
    negated,
    simplified,
    some,
    statements_in,
    transitions,
    when,
)
from gambeta.language.lower import STARTED, Assign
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
)


class Walk:
    """All that a behaviour can run, as statements.

    Attributes:
        resting: Puts the controls at rest.
        converting: Puts the controls in the host's terms.
        hosted: With optional skills, the flag that says that the host has each.
    """

    def __init__(
        self,
        behaviour: Behaviour,
        bindings: Bindings,
        masks: bool,
        spelt: bool,
        optional_skills: bool,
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

        self.flows: dict[str, Flow] = {}
        for name in behaviour.machines:
            if name == MAIN or any(
                isinstance(s, Nest) and s.machine == name for s in self.statements()
            ):
                self.flows[name] = self._flow(name)
        for flow in self.flows.values():
            finals = (state.name for state in self._states(flow) if state.final)
            self._done[flow.name] = some(map(flow.is_in, finals))
        self.sensing += map(self._action_done, self.flows.values())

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

    def _states(self, flow: Flow) -> list[State]:
        return [s for s in self.behaviour.machines[flow.name].states if s.name in flow.acting]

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
        state, chosen, clock = (
            state_variable(name),
            local(name, "@chosen"),
            local(name, STATE_TIME.name),
        )

        def allowed(target: str) -> Expression:
            return every(plan.allowed.get(call.name, TRUE) for call in states[target].calls)

        common = decision(machine.transitions, allowed)
        otherwise = decision((machine.otherwise,) if machine.otherwise else (), allowed)
        own: dict[str, Body] = {}
        reached = [machine.start]
        for at in reached:
            own[at] = [] if decides(common) else decision(states[at].transitions, allowed)
            onward = (target for _, target in transitions(followed(common, own[at], otherwise)))
            reached += [target for target in dict.fromkeys(onward) if target not in reached]
        kept = [known for known in states if known in own]
        falls_through = not decides(common) and not all(map(decides, own.values()))
        restart: Body = [
            Assign(state, Label(machine.start, state.name, kept.index(machine.start))),
            Assign(clock, Number(0.0)),
            Assign(local(name, ACTION_DONE.name, True), FALSE),
        ]
        changes = apply("!=", chosen, state)
        # Only the current state can have run an action in the last tick, so any flag will do.
        busy = dict.fromkeys(flag for known in kept for flag in plan.busy(states[known]))
        return Flow(
            name,
            machine.start,
            _afresh(name),
            restart=[] if name == MAIN else restart,
            busy=some(busy),
            common=common,
            own={known: own[known] for known in kept},
            otherwise=otherwise if falls_through else [],
            arrival=[
                Assign(ENTERED, some((_afresh(name), changes))),
                *when(changes, [Assign(clock, Number(0.0))]),
                Assign(state, chosen),
            ],
            acting={known: self._acting(states[known]) for known in kept},
        )

    def _action_done(self, flow: Flow) -> Assign:
        conditions: list[Expression] = [STARTED] if flow.name == MAIN else []
        for state in self._states(flow):
            done = every(self._done.get(call.name, TRUE) for call in state.calls)
            conditions.append(some((apply("!=", flow.state, flow.label(state.name)), done)))
        return Assign(local(flow.name, ACTION_DONE.name, True), every(conditions))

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


def _afresh(machine: str) -> Expression:
    return negated(STARTED) if machine == MAIN else local(machine, "@afresh", True)
