"""Expressions for the formats whose engine holds the variables: a blackboard or a data model."""

from gambeta.behaviour.model import MAIN
from gambeta.export.code import CurlyPrinter, Lines
from gambeta.export.flow import Flow
from gambeta.export.header import plain
from gambeta.export.hoisting import Hoister
from gambeta.export.markup import comment
from gambeta.export.names import Namespace, variable_names, wanted_name
from gambeta.export.outline import Outline
from gambeta.export.ports import Port
from gambeta.export.statements import Remark
from gambeta.language.lower import ELAPSED
from gambeta.language.printer import Printed, text
from gambeta.language.tree import Expression, Label, Name, rename


class ScriptPrinter(CurlyPrinter):
    """States and the host's enums are strings, and a boolean serves as 0 or 1."""

    def __init__(
        self, outline: Outline, space: Namespace, hoister: Hoister, state: str, elapsed: str
    ) -> None:
        space.fix(outline.main.state.name, state)
        space.fix(ELAPSED.name, elapsed)
        # The host may write the sensors that are not read too, so nothing else takes their names.
        for port in outline.sensors:
            space(port.variable.name, port.name)
        super().__init__(outline, variable_names(outline, space, by_host=True))
        self._hoister = hoister
        self.ids = Namespace(("true", "false", "null"))
        for flow in outline.flows.values():
            for name in flow.acting:
                self.state_id(flow, name)

    def name(self, name: Name) -> str:
        return self.variables(name.name, self._hoister.wanted.get(name) or wanted_name(name))

    def remark(self, remark: Remark) -> Lines:
        """A comment with the formula, as a behaviour file would write it."""
        named = rename(remark.value, lambda name: self.name(Name(name)))
        return comment(f"{self(remark.target)} = {plain(text(named))}")

    def soundness(self, source: str = "") -> list[str]:
        """The tests that each number is finite, and each word a value of its enum."""
        tests = []
        for port in self.outline.inputs:
            name = source + self(port.variable)
            if port.words:
                tests.append(" || ".join(f"({name} == '{word}')" for word in words_of(port)))
            elif not port.variable.boolean:
                tests.append(f"(0 * {name}) == 0")
        return [f"({test})" for test in tests]

    def boolean_as_number(self, expression: Expression) -> Printed:
        return self.printed(expression)

    def state_id(self, flow: Flow, state: str) -> str:
        """A state's name, distinct from those of all machines."""
        return self.ids((flow.name, state), state if flow.name == MAIN else f"{flow.name} {state}")

    def state(self, flow: Flow, state: str) -> str:
        return f"'{self.state_id(flow, state)}'"

    def enum_value(self, label: Label) -> str:
        port = self.outline.port_of(label)
        return f"'{words_of(port)[label.position]}'" if port else str(float(label.position))


def words_of(port: Port) -> list[str]:
    """The host's names for a port's values, as identifiers."""
    return list(map(Namespace(("true", "false", "null")), port.words))


def port_table(printer: ScriptPrinter) -> Lines:
    """The sensors and controls, for the opening comment."""
    outline = printer.outline

    def row(port: Port) -> str:
        kind = "true or false" if port.variable.boolean else " | ".join(words_of(port))
        notes = ", ".join(filter(None, (kind, plain(port.note))))
        return f"  {printer(port.variable)}" + (f" ({notes})" if notes else "")

    sensors = list(map(row, outline.inputs))
    for flag, (entry, _) in outline.mask.items():
        sensors.append(f"  {printer(flag)} (true or false, entry {entry} of the mask)")
    if ELAPSED in outline.variables:
        sensors.append(f"  elapsed ({outline.time_unit} since the last tick, optional)")
    return ["Sensors:", *sensors, "Controls:", *map(row, outline.outputs)]
