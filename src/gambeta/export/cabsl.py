"""A C++ class with a CABSL option for each machine."""

from gambeta.behaviour.model import MAIN, STATE_TIME, Behaviour
from gambeta.behaviour.plan import local
from gambeta.export import Files, Target
from gambeta.export.c_code import FUSING_AS_BEFORE, NO_FUSING, RESERVED, CPrinter, comment, remarked
from gambeta.export.code import Lines, Writer, as_file, indented, paragraphs
from gambeta.export.flow import Flow
from gambeta.export.header import header
from gambeta.export.names import Namespace, identifier, variable_names
from gambeta.export.outline import Outline
from gambeta.export.statements import Body, Skill, followed, negated, when
from gambeta.language.functions import FORMULAS
from gambeta.language.lower import ELAPSED
from gambeta.language.tree import Name

_MACROS = """
aborted_state action action_aborted action_done args common_transition defs initial_state load
option option_time select_option state state_time target_state transition vars
"""
_KEYWORDS = (*RESERVED, *_MACROS.split())
_MEMBERS = ("act", "reset", "frame", "execute", "depth", "descriptor", *FORMULAS)


class _Printer(CPrinter):
    def state(self, flow: Flow, state: str) -> str:
        machine = "" if flow.name == MAIN else flow.name
        return self.constant((flow.name, state), f"in {machine} {state}")

    def constant(self, key: object, wanted: str) -> str:
        # In lower case, as no prefix keeps them clear of macros.
        return self.variables(key, wanted)


class _Class(Writer):
    print: _Printer

    def __init__(self, outline: Outline, name: str) -> None:
        self._name = name
        self._type = identifier(name).title().replace("_", "") + "Behavior"
        self._members = members = Namespace((*_KEYWORDS, *_MEMBERS), lower=True)
        members.fix(ELAPSED.name, "elapsed")
        members.fix(local(MAIN, STATE_TIME.name).name, "time_in_state")
        members.fix(outline.main.state.name, "active")
        super().__init__(_Printer(outline, variable_names(outline, members, by_host=True), members))
        self._labels = {machine: Namespace(_KEYWORDS, lower=True) for machine in outline.flows}

    def text(self) -> str:
        outline = self.outline
        usage = (
            "Once a tick, set the sensors, call act and read the controls. Call reset to start a "
            "new episode."
        )
        base = f"cabsl::Cabsl<{self._type}>"
        constructor = [
            f"explicit {self._type}(cabsl::ActivationGraph* graph = nullptr) : {base}(graph) {{}}"
        ]
        public = paragraphs(*self._ports(), self._skills(), constructor, self._act(), self._reset())
        options = map(self._option, outline.flows.values())
        private = paragraphs(self._variables(), self.print.functions("static"), *options)
        return as_file(
            paragraphs(
                [*comment(header(outline.behaviour, self._name, usage)), "#pragma once"],
                ["#include <math.h>", "", '#include "Cabsl.h"'],
                NO_FUSING,
                [f"class {self._type} : public {base} {{", "public:", *indented(public)],
                ["private:", *indented(private), "};"],
                FUSING_AS_BEFORE,
            )
        )

    def go(self, state: str) -> str:
        return f"goto {self._labels[self.flow.name](state)};"

    def nest(self, machine: str) -> str:
        return f"{self._option_name(machine)}();"

    def skill(self, skill: Skill) -> str:
        values = ", ".join(self.print.numeric(value) for _, value in skill.arguments)
        return self.assign(skill.report, f"{self._skill_name(skill)}({values})")

    def _skill_name(self, skill: Skill) -> str:
        return self._members(("skill", skill.name, ""), skill.name)

    def _option_name(self, machine: str) -> str:
        return self._members(("option", machine, ""), self._name if machine == MAIN else machine)

    def _declared(self, name: Name, note: str, value: str = "") -> str:
        kind, zero = ("bool", "false") if name.boolean else ("double", "0.0")
        return remarked(f"{kind} {self.print(name)} = {value or zero};", note)

    def _ports(self) -> list[Lines]:
        outline = self.outline
        sensors = [self._declared(port.variable, port.note) for port in outline.inputs]
        sensors += [
            self._declared(flag, f"entry {entry} of the mask", "true")
            for flag, (entry, _) in outline.mask.items()
        ]
        if ELAPSED in outline.variables:
            note = f"{outline.time_unit} since the last tick"
            sensors.append(self._declared(ELAPSED, note, str(outline.tick)))
        controls = [self._declared(port.variable, port.note) for port in outline.outputs]
        values = [
            f"static constexpr double {n} = {v};" for n, v in self.print.enum_values().items()
        ]
        return [values, ["// Sensors", *sensors], ["// Controls", *controls]]

    def _skills(self) -> Lines:
        lines = []
        for skill in self.outline.skills.values():
            space = Namespace(_KEYWORDS, lower=True)
            parameters = ", ".join(f"double {space(name)}" for name, _ in skill.arguments)
            lines.append(f"virtual bool {self._skill_name(skill)}({parameters}) = 0;")
        note = (
            "// Override these. Each runs once a tick while it is active, and says if it is done."
        )
        return lines and [note, *lines, f"virtual ~{self._type}() = default;"]

    def _variables(self) -> Lines:
        outline = self.outline
        lines, states = ["unsigned frame = 0;"], {}
        for flow in outline.flows.values():
            if flow.state in outline.variables:
                values = ", ".join(self.print.state(flow, state) for state in flow.acting)
                states[flow.state] = self.print.state(flow, flow.start)
                lines.append(
                    f"enum {{ {values} }} {self.print(flow.state)} = {states[flow.state]};"
                )
        private = (name for name in outline.internals if name not in (ELAPSED, *states))
        return lines + [self._declared(name, outline.unit_of(name)) for name in private]

    def _act(self) -> Lines:
        outline = self.outline
        measured = (port.variable for port in outline.inputs if not port.variable.boolean)
        body = [f"if (!isfinite({self.print(name)})) return false;" for name in measured]
        body += self.lines(outline.sensing + outline.resting)
        body += ["beginFrame(++frame);", f'execute("{self._option_name(MAIN)}");', "endFrame();"]
        body += [*self.lines(outline.closing + outline.converting), "return true;"]
        note = "// One tick. It is skipped, and the result is false, if a sensor is not finite."
        return [note, "bool act() {", *indented(body), "}"]

    def _reset(self) -> Lines:
        body = self.lines(self.outline.resetting())
        body += ["// Options that miss a frame restart.", "beginFrame(++frame);", "endFrame();"]
        return ["void reset() {", *indented(body), "}"]

    def _block(self, word: str, body: Body) -> Lines:
        return [f"{word} {{", *indented(self.lines(body)), "}"] if body else []

    def _option(self, flow: Flow) -> Lines:
        self.flow = flow
        free, shared = negated(flow.busy), not any(flow.own.values())
        common = when(free, followed(flow.common, flow.otherwise if shared else []))
        common = self.outline.deciding_afresh(flow) + common
        restart = self.lines(when(flow.afresh, flow.restart))
        blocks = [restart, self._block("common_transition", common)]
        for state, body in flow.acting.items():
            own = [] if shared else when(free, followed(flow.own[state], flow.otherwise))
            parts = self._block("transition", own)
            parts += self._block("action", flow.arriving(state) + self.outline.inlined(body))
            word = "initial_state" if state == flow.start else "state"
            blocks.append([f"{word}({self._labels[flow.name](state)}) {{", *indented(parts), "}"])
        return [f"option({self._option_name(flow.name)}) {{", *indented(paragraphs(*blocks)), "}"]


def render(behaviour: Behaviour, target: Target) -> Files:
    """The header."""
    return _Class(Outline(behaviour, target.bindings, own_states=True), target.name).text(), {}
