"""XABSL options, with their symbols, an agent, and a header for the functions that it lacks."""

from gambeta.behaviour.model import MAIN, Behaviour
from gambeta.errors import GambetaError
from gambeta.export import Files, Target
from gambeta.export.c_code import comment
from gambeta.export.code import Lines, as_file, indented, paragraphs
from gambeta.export.flow import Flow
from gambeta.export.header import header
from gambeta.export.names import Namespace
from gambeta.export.outline import Outline
from gambeta.export.statements import (
    Body,
    Case,
    Cases,
    Go,
    Nest,
    Skill,
    decides,
    every,
    followed,
    negated,
    when,
)
from gambeta.export.xabsl_symbols import KEYWORDS, Symbols
from gambeta.language.lower import Assign
from gambeta.language.tree import TRUE, Expression, apply

_STAY = ["stay;"]
_Arm = tuple[Expression, Lines]


def _block(head: str, body: Lines) -> Lines:
    return [f"{head} {{", *indented(body), "}"]


def _state(name: str, decision: Lines, action: Lines, initial: bool = False) -> Lines:
    body = _block("decision", decision) + _block("action", action)
    return _block(f"{'initial ' if initial else ''}state {name}", body)


class _Options:
    def __init__(self, outline: Outline, target: Target) -> None:
        self.outline, self._target = outline, target
        self.print = Symbols(outline, target.name)
        self._names = Namespace((*KEYWORDS, self.print.root), lower=True)
        self._states = {machine: Namespace(KEYWORDS) for machine in outline.flows}
        self._files: dict[str, str] = {}
        self._called: list[list[str]] = []
        self._endings = {name: self._ending(name) for name in outline.flows}

    def files(self) -> Files:
        outline, root = self.outline, self.print.root
        for flow in outline.flows.values():
            self._called.append([])
            self._add(self._endings[flow.name], self._machine(flow))
        tick = self._ending("tick", key=("tick",))
        self._called.append([])
        body = [
            *outline.sensing,
            *outline.resting,
            Nest(MAIN),
            *outline.closing,
            *outline.converting,
        ]
        self._add(tick, _state("tick", _STAY, self._actions(body), initial=True))

        self._called.append([])
        call = self._call(tick)
        states = [
            _state("entered", ["goto first_tick;"], [], initial=True),
            _state("first_tick", ["goto running;"], self._actions(outline.resetting()) + call),
            _state("running", _STAY, call),
        ]
        usage = (
            f"Call the option {root}. It starts a new episode whenever it has missed a cycle. Its "
            f"states are in the option {root}_{self._endings[MAIN]}."
        )
        top = comment(header(outline.behaviour, self._target.name, usage))
        main = as_file(
            paragraphs(top, self._includes(), _block(f"option {root}", paragraphs(*states)))
        )
        agent = [
            f"/*** {root} */",
            f'include "{self._target.file}";',
            "",
            f'agent {root}_agent("{root}", {root});',
        ]
        return main, {**self._files, **self.print.files(), ".agents.xabsl": as_file(agent)}

    def _ending(self, wanted: str, key: object = None) -> str:
        if wanted in ("host", "skills", "symbols", "agents"):
            wanted += " option"
        return self._names(key or wanted, wanted)

    def _includes(self) -> Lines:
        skills = ["skills"] if self.outline.skills else []
        endings = dict.fromkeys(("host", *skills, "symbols", *self._called.pop()))
        return [f'include "{self._target.stem}.{ending}.xabsl";' for ending in endings]

    def _add(self, ending: str, body: Lines) -> None:
        option = _block(f"option {self.print.root}_{ending}", body)
        self._files[f".{ending}.xabsl"] = as_file(paragraphs(self._includes(), option))

    def _call(self, ending: str) -> Lines:
        self._called[-1].append(ending)
        return [f"{self.print.root}_{ending}();"]

    def _machine(self, flow: Flow) -> Lines:
        common = self._arms(flow, self.outline.deciding_afresh(flow))
        # A common decision cannot stay, so each state sees to that.
        free = negated(flow.busy)
        common += self._arms(flow, when(free, flow.common))
        blocks = [_block("common decision", self._chain(common))] if common else []
        for state, body in flow.acting.items():
            decision = self._tree(flow, when(free, followed(flow.own[state], flow.otherwise)))
            if common:
                decision[0] = f"else {decision[0]}"
            action = self._actions(flow.arriving(state) + self.outline.inlined(body))
            blocks.append(
                _state(self._states[flow.name](state), decision, action, state == flow.start)
            )
        return paragraphs(*blocks)

    def _arms(self, flow: Flow, body: Body, given: Expression = TRUE) -> list[_Arm]:
        """A decision as conditions that each end in a state, as XABSL cannot fall through."""
        arms: list[_Arm] = []
        for statement in body:
            match statement:
                case Go(state):
                    arms.append((given, [f"goto {self._states[flow.name](state)};"]))
                case Cases([Case(guard, then)]) if guard is not None and decides(then):
                    arms.append((every((given, guard)), self._tree(flow, then)))
                case Cases([Case(guard, then)]) if guard is not None:
                    arms += self._arms(flow, then, every((given, guard)))
        return arms

    def _tree(self, flow: Flow, body: Body) -> Lines:
        arms = self._arms(flow, body)
        last = arms.pop()[1] if decides(body) else _STAY
        return [*self._chain(arms), "else", *indented(last)] if arms else [*last]

    def _chain(self, arms: list[_Arm]) -> Lines:
        lines: Lines = []
        for guard, then in arms:
            head = f"{'else ' if lines else ''}if ({self.print(guard)})"
            lines += [head, *indented(then)] if len(then) == 1 else _block(head, then)
        return lines

    def _actions(self, body: Body, given: Expression = TRUE) -> Lines:
        """An action block has no `if`, so an assignment under one keeps its old value instead."""
        lines: Lines = []
        for statement in body:
            match statement:
                case Assign(target, value):
                    value = value if given == TRUE else apply("if", given, value, target)
                    lines.append(f"{self.print(target)} = {self.print.value_for(target, value)};")
                case Cases(cases):
                    left = given
                    for guard, inner in cases:
                        lines += self._actions(inner, every((left, guard or TRUE)))
                        left = every((left, negated(guard or TRUE)))
                case Nest(machine):
                    flow = self.outline.flows[machine]
                    lines += self._actions(when(flow.afresh, flow.restart))
                    lines += self._call(self._endings[machine])
                case Skill() if given == TRUE:
                    lines += self.print.calling(statement)
                case Skill():
                    lines += self._call(self._skill_option(statement, given))
        return lines

    def _skill_option(self, skill: Skill, given: Expression) -> str:
        ending = self._ending(f"maybe {skill.name}", key=len(self._files))
        decision = [f"if ({self.print(given)})", "    goto running;", "else", "    goto idle;"]
        states = (
            _state("idle", decision, [], True),
            _state("running", decision, self.print.calling(skill)),
        )
        self._called.append([])
        self._add(ending, paragraphs(*states))
        return ending


def render(behaviour: Behaviour, target: Target) -> Files:
    """The option to call, and a file for each other option, for the symbols and for the agent."""
    if '"' in target.file:
        raise GambetaError(f"XABSL cannot include a file named {target.file}. Remove the quotes.")
    outline = Outline(behaviour, target.bindings, spelt=True, own_states=True)
    return _Options(outline, target).files()
