"""A tick without what nothing reads, and what formats need to know of it."""

from collections import Counter
from collections.abc import Iterator

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.behaviour.plan import ENTERED
from gambeta.errors import GambetaError
from gambeta.export.bindings import Bindings
from gambeta.export.flow import Flow, Routine
from gambeta.export.ports import Port
from gambeta.export.statements import (
    Body,
    Go,
    Nest,
    Run,
    Skill,
    Statement,
    expressions_of,
    followed,
    rewritten,
    transformed,
    when,
)
from gambeta.export.walk import Walk
from gambeta.language.lower import ELAPSED, Assign, formulas_in
from gambeta.language.tree import (
    FALSE,
    Expression,
    Label,
    Name,
    Number,
    names,
    substitute,
    walk,
)


class Outline(Walk):
    """All that a behaviour can run, and nothing that it never reads.

    Args:
        masks: Whether the host may forbid actions, even if the world never did.
        spelt: Whether the host holds an enum's values as words, rather than by number.
        optional_skills: Whether the host may leave a skill out, so that its stand-in runs.
        own_states: Whether the format keeps the current state itself, so no variable need.

    Attributes:
        inputs: The ports of the sensors that are read.
        mask: The entry of the mask behind each flag, with an action that it allows.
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
        super().__init__(behaviour, bindings, masks, spelt, optional_skills)
        places = Counter(s.machine for s in self.statements() if isinstance(s, Nest))
        self._shared = behaviour.reached(*(name for name, count in places.items() if count > 1))
        self._prune(own_states)

        found = [node for tree in self.expressions() for node in walk(tree)]
        assigned = [s.target for s in self.statements() if isinstance(s, Assign)]
        self.skills = self._skills()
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
        fresh: set[Expression] = {ELAPSED, ENTERED, *self.hosted.values()}
        fresh |= {name for f in self.flows.values() for name in (f.state, f.afresh)}
        read: set[str] = set()
        for step in self.sensing:
            assert isinstance(step, Assign)
            read.update(names(step.value))
            if step.target.name not in read:
                fresh.add(step.target)
        fresh |= {step.target for step in self.resting if isinstance(step, Assign)}
        flows = (flow for flow in self.flows.values() if flow.state in self.variables)
        kept = (name for name in self.internals if name not in fresh)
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

    def _skills(self) -> dict[str, Skill]:
        skills: dict[str, Skill] = {}
        for call in (s for s in self.statements() if isinstance(s, Skill)):
            first = [name for name, _ in skills.setdefault(call.name, call).arguments]
            if first != (other := [name for name, _ in call.arguments]):
                raise GambetaError(
                    f"one action passes the skill '{call.name}' the arguments {first}, and another "
                    f"{other}. Give both the same."
                )
        return skills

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
