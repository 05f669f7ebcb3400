"""A BehaviorTree.CPP v4 tree, with a header of nodes for the functions that its scripts lack."""

from itertools import groupby

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.export import Files, Target, c_code
from gambeta.export.code import Lines, as_file, indented, paragraphs
from gambeta.export.flow import Flow
from gambeta.export.header import header
from gambeta.export.hoisting import LIBRARY, Hoister
from gambeta.export.markup import DECLARATION, comment, element
from gambeta.export.names import Namespace, identifier
from gambeta.export.outline import Outline
from gambeta.export.script import ScriptPrinter, port_table
from gambeta.export.statements import (
    Body,
    Case,
    Cases,
    Go,
    Nest,
    Remark,
    Skill,
    Statement,
    decides,
    when,
)
from gambeta.language.functions import PRIMITIVES
from gambeta.language.lower import ELAPSED, Assign
from gambeta.language.printer import ATOM, CONDITIONAL, Printed
from gambeta.language.tree import Apply, Expression, Label, Name, Number, apply

_STANDARD_NODES = """
Action AlwaysFailure AlwaysSuccess AsyncFallback AsyncSequence BehaviorTree Condition Control
Decorator Delay Fallback ForceFailure ForceSuccess IfThenElse Inverter KeepRunningUntilFailure
Parallel ParallelAll Precondition ReactiveFallback ReactiveSequence Repeat RetryUntilSuccessful
RunOnce Script ScriptCondition Sequence SequenceWithMemory SetBlackboard Sleep SubTree Timeout
UnsetBlackboard WhileDoElse root
"""


class _Printer(ScriptPrinter):
    """Each operation is in parentheses, as some versions group arithmetic from the right."""

    def printed(self, expression: Expression) -> Printed:
        text, binding = super().printed(expression)
        return text, ATOM if binding == ATOM else CONDITIONAL

    def binary(self, op: str, left: Expression, right: Expression) -> Printed:
        if op in ("==", "!=") and not isinstance(left, Label) and not isinstance(right, Label):
            states = [flow.state for flow in self.outline.flows.values()]
            if left not in states and right not in states:
                # The scripts' own == allows for an error.
                join, first, second = ("and", "<=", ">=") if op == "==" else ("or", "<", ">")
                return self.binary(join, apply(first, left, right), apply(second, left, right))
        return f"{self(left, ATOM)} {self.spelling.get(op, op)} {self(right, ATOM)}", CONDITIONAL

    def conditional(self, test: Expression, then: Expression, otherwise: Expression) -> Printed:
        return f"{self(test, ATOM)} ? {self(then, ATOM)} : {self(otherwise, ATOM)}", CONDITIONAL


class _Tree:
    def __init__(self, outline: Outline, name: str) -> None:
        self.outline, self._name = outline, name
        self._hoister = Hoister(apart=LIBRARY)
        # The parser takes any name that starts like one of these for the word itself.
        space = Namespace(("math_x", "math_y", "math_result"), barred_starts=("true", "false"))
        self.print = _Printer(outline, space, self._hoister, state="state", elapsed="elapsed")
        self._ids = Namespace(_STANDARD_NODES.split())
        self.nodes: dict[str, str] = {}
        self._models: dict[str, Lines] = {}

    def text(self) -> str:
        outline = self.outline
        nested = [self._machine(flow) for flow in outline.flows.values() if flow.name != MAIN]
        trees = [self._root(), *nested]
        model = [line for lines in self._models.values() for line in lines]
        body = paragraphs(*trees, element("TreeNodesModel", model) if model else [])
        usage = [
            "Once a tick, write the sensors to the blackboard, tick the tree and read the "
            "controls. The entry 'state' names the active state. Create the tree again to start a "
            "new episode."
        ]
        if outline.skills:
            usage.append(
                "Register an action for each skill. It returns SUCCESS when it is done and FAILURE "
                "until then, so that the tree decides anew on every tick."
            )
        top = comment(*header(outline.behaviour, self._name, *usage), "", *port_table(self.print))
        root = element("root", body, BTCPP_format="4", main_tree_to_execute=self._id(MAIN))
        return as_file([DECLARATION, *top, *root])

    def _id(self, machine: str) -> str:
        return self._ids(machine, self._name if machine == MAIN else f"{self._name} {machine}")

    def _root(self) -> Lines:
        outline = self.outline
        sound = "\n&& ".join(self.print.soundness())
        steps = element("ScriptCondition", name="sensors_are_sound", code=sound) if sound else []
        steps += self._statements(outline.sensing + outline.resting)
        steps += self._running(outline.main)
        steps += self._statements(outline.closing + outline.converting)
        start = outline.resetting() + [Assign(name, Number(0.0)) for name in self._hoister.seldom]
        start += [Assign(ELAPSED, Number(outline.tick))] if ELAPSED in outline.variables else []
        once = element("RunOnce", self._plain(start), name="start")
        return element("BehaviorTree", element("Sequence", once + steps), ID=self._id(MAIN))

    def _machine(self, flow: Flow) -> Lines:
        steps = self._statements(when(flow.afresh, flow.restart)) + self._running(flow)
        return element("BehaviorTree", element("Sequence", steps), ID=self._id(flow.name))

    def _running(self, flow: Flow) -> Lines:
        direct = len(flow.arrival) == 1
        target = flow.state if direct else flow.chosen
        stay = (
            element("AlwaysSuccess", name="stay")
            if direct
            else self._plain([Assign(target, flow.state)])
        )
        deciding = flow.deciding()
        choices = [] if isinstance(flow.busy, Number) else self._guarded(flow.busy, stay, "busy")
        choices += self._choices(flow, deciding, target)
        acts = []
        for state, body in flow.acting.items():
            steps = self._statements(self.outline.inlined(body))
            acts += self._guarded(flow.is_in(state), steps, state)
        return [
            *element("Fallback", choices + ([] if decides(deciding) else stay), name="choose"),
            *self._statements([] if direct else flow.arrival),
            *element("Fallback", acts, name="act"),
        ]

    def _choices(self, flow: Flow, body: Body, target: Name) -> Lines:
        lines = []
        for statement in body:
            match statement:
                case Go(state):
                    lines += self._plain([Assign(target, flow.label(state))])
                case Cases([Case(guard, [Go(state)] as then)]) if guard is not None:
                    lines += self._guarded(guard, self._choices(flow, then, target), f"to {state}")
                case Cases([Case(guard, then)]) if guard is not None:
                    inner = element("Fallback", self._choices(flow, then, target))
                    lines += self._guarded(guard, inner)
        return lines

    def _guarded(self, guard: Expression, steps: Lines, name: str = "") -> Lines:
        test = element("ScriptCondition", code=self.print(self._hoister.expression(guard)))
        before = self._plain(self._hoister.taken())
        named = {"name": identifier(name)} if name else {}
        return element("Sequence", before + test + steps, **named)

    def _statements(self, body: Body) -> Lines:
        return self._plain(self._hoister.body(body))

    def _plain(self, body: Body) -> Lines:
        """Nodes for statements that need no more hoisting. Assignments in a row share a script."""
        lines = []
        for scripted, run in groupby(body, _is_scripted):
            if scripted:
                steps = (s for s in run if isinstance(s, Assign))
                code = [f"{self.print(s.target)} := {self.print(s.value)}" for s in steps]
                lines += element("Script", code=";\n".join(code))
            else:
                lines += [line for statement in run for line in self._node(statement)]
        return lines

    def _node(self, statement: Statement) -> Lines:
        match statement:
            case Assign(target, Apply(function, operands)):
                node = self.nodes[function] = self._ids(
                    ("function", function), f"{self._name} {function}"
                )
                # Fixed entries rather than ports, which Python's binding cannot declare.
                stores = [
                    f"math_{n} := {self.print(x)}" for n, x in zip("xy", operands, strict=False)
                ]
                self._models[node] = element("Action", ID=node)
                after = f"{self.print(target)} := math_result"
                return element("Script", code="; ".join(stores)) + element(node, _post=after)
            case Remark():
                return self.print.remark(statement)
            case Cases(cases):
                options = []
                for guard, body in cases:
                    steps = self._plain(body) or element("AlwaysSuccess")
                    options += (
                        element("Sequence", steps) if guard is None else self._guarded(guard, steps)
                    )
                rest = [] if cases[-1].guard is None else element("AlwaysSuccess")
                return element("Fallback", options + rest)
            case Nest(machine):
                return element("SubTree", ID=self._id(machine), _autoremap="true")
        assert isinstance(statement, Skill)
        node = self._ids(("skill", statement.name), statement.name)
        self._models[node] = element("Action", ID=node)
        stores = [
            f"{self.print.variables((node, name), f'{node} {name}')} := {self.print(value)}"
            for name, value in statement.arguments
        ]
        report = self.print(statement.report)
        call = element(node, _onSuccess=f"{report} := true", _onFailure=f"{report} := false")
        return (element("Script", code=";\n".join(stores)) if stores else []) + element(
            "ForceSuccess", call
        )


def _is_scripted(statement: Statement) -> bool:
    if not isinstance(statement, Assign):
        return False
    return not (isinstance(statement.value, Apply) and statement.value.op in LIBRARY)


def _nodes_header(name: str, nodes: dict[str, str]) -> str:
    entry, registering = f"register_{identifier(name)}_nodes", []
    for function, node in nodes.items():
        reads = (f'board.get<double>("math_{n}")' for n in "xy"[: PRIMITIVES[function]])
        registering += [
            f'factory.registerSimpleAction("{node}", [](BT::TreeNode& node) {{',
            "    auto& board = *std::as_const(node).config().blackboard;",
            f'    board.set("math_result", std::{function}({", ".join(reads)}));',
            "    return BT::NodeStatus::SUCCESS;",
            "});",
        ]
    return as_file(
        paragraphs(
            [*c_code.comment(["The functions that the tree's scripts lack."]), "#pragma once"],
            [
                "#include <behaviortree_cpp/bt_factory.h>",
                "",
                "#include <cmath>",
                "#include <utility>",
            ],
            [
                f"inline void {entry}(BT::BehaviorTreeFactory& factory) {{",
                *indented(registering),
                "}",
            ],
        )
    )


def render(behaviour: Behaviour, target: Target) -> Files:
    """The tree, and the header of its nodes if it needs any."""
    tree = _Tree(Outline(behaviour, target.bindings, spelt=True), target.name)
    text = tree.text()
    return text, {".nodes.hpp": _nodes_header(target.name, tree.nodes)} if tree.nodes else {}
