"""Each export running in its real consumer, behind one interface.

A driver takes an export's text. `reset()` starts an episode, and `tick(sensors, mask, elapsed)`
takes sensors by the host's names and returns the state and the wanted controls.
"""

import ctypes
import inspect
import math
import re
import subprocess
from types import SimpleNamespace

import behaviortreepy
import py_trees
import statemachine.io

from gambeta.behaviour.runtime import Runtime
from gambeta.export import render

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
_LIBRARY = ("sqrt", "sin", "cos", "tan", "tanh", "exp", "log", "atan2", "pow")


def module_of(text):
    namespace = {"__name__": "exported"}
    exec(text, namespace)
    return SimpleNamespace(**namespace)


def mask_flags(text):
    """The inputs that stand for a mask, with their entries, as the opening comment lists them."""
    found = re.findall(r"(may_\w+) \(true or false, entry (\d+) of the mask\)", text)
    return {flag: int(entry) for flag, entry in found}


class Python:
    def __init__(self, text, controls, skills=None):
        self._behaviour = module_of(text).Behaviour(*[skills] if skills else [])
        self._controls = controls
        self.reset = self._behaviour.reset

    def tick(self, sensors, mask=None, elapsed=None):
        controls = self._behaviour.act(sensors, mask, elapsed)
        return self._behaviour.state, [
            getattr(controls, n.replace(".", "_")) for n in self._controls
        ]


class PyTrees:
    def __init__(self, text, controls, skills=None):
        py_trees.blackboard.Blackboard.clear()
        self._behaviour = module_of(text).Behaviour("robot", *[skills] if skills else [])
        self._board = py_trees.blackboard.Blackboard.storage
        self._controls = controls
        self.reset = self._behaviour.reset

    def tick(self, sensors, mask=None, elapsed=None):
        self._board.update({f"/robot/sensors/{n.replace('.', '_')}": v for n, v in sensors.items()})
        self._board.update({"/robot/mask": mask, "/robot/elapsed": elapsed})
        self._behaviour.root.tick_once()
        assert self._behaviour.root.status == py_trees.common.Status.SUCCESS
        keys = (f"/robot/controls/{name.replace('.', '_')}" for name in self._controls)
        return self._behaviour.state, [self._board[key] for key in keys]


class Scxml:
    def __init__(self, text, controls, skills=None):
        trusted = "Math." in text or bool(skills)
        chart = statemachine.io.load(text, format="scxml", trusted=trusted)
        chart.catch_errors_as_events = False
        self.machine = chart()
        self.machine.model.Math = math
        self._controls = [name.replace(".", "_") for name in controls]
        self._skills = {"skills": SimpleNamespace(**skills)} if skills else {}

    def reset(self):
        self.machine.send("reset")

    def tick(self, sensors, mask=None, elapsed=None):
        data = {name.replace(".", "_"): value for name, value in sensors.items()}
        self.machine.send("tick", **data, **self._skills, elapsed=elapsed)
        model = self.machine.model
        return model.active, [getattr(model, name) for name in self._controls]


class BehaviorTreeCpp:
    """`controls` maps each name to its Python type. The header's nodes are written in Python."""

    def __init__(self, text, controls, skills=None, tick=None):
        self._factory = factory = behaviortreepy.BehaviorTreeFactory()
        self._text, self._tick = text, tick
        self._controls = {name.replace(".", "_"): kind for name, kind in controls.items()}
        for node in re.findall(r'<Action ID="(\w+)"', text):
            function = node.rpartition("_")[2]
            ticked = self._function(function) if function in _LIBRARY else self._skill(node, skills)
            factory.register_simple_action(node, ticked)

    def _function(self, name):
        def ticked(*_):
            keys = ("math_x", "math_y") if name in ("atan2", "pow") else ("math_x",)
            result = getattr(math, name)(*map(self.board.get_double, keys))
            self.board.set_double("math_result", result)
            return behaviortreepy.NodeStatus.SUCCESS

        return ticked

    def _skill(self, node, skills):
        def ticked(*_):
            keys = (f"{node}_{name}" for name in inspect.signature(skills[node]).parameters)
            done = skills[node](*map(self.board.get_double, keys))
            return behaviortreepy.NodeStatus.SUCCESS if done else behaviortreepy.NodeStatus.FAILURE

        return ticked

    def reset(self):
        self.board = behaviortreepy.Blackboard.create()
        self.tree = self._factory.create_tree_from_text(self._text, self.board)

    def tick(self, sensors, mask=None, elapsed=None):
        board = self.board
        setters = {bool: board.set_bool, str: board.set_string, float: board.set_double}
        for name, value in sensors.items():
            setters[type(value)](name.replace(".", "_"), value)
        if self._tick:
            board.set_double("elapsed", self._tick if elapsed is None else elapsed)
        status = self.tree.tick_once()
        assert status == behaviortreepy.NodeStatus.SUCCESS, status
        getters = {bool: board.get_bool, str: board.get_string, float: board.get_double}
        return board.get_string("state"), [getters[k](n) for n, k in self._controls.items()]


def build_c(folder, headers, *flags, extra=""):
    """A library with `NAME_start()` and `NAME_tick(...)` around each header, which is also C++."""
    source = []
    for name, text in headers.items():
        (folder / f"{name}.h").write_text(text, encoding="utf-8")
        source.append(f"""
#include "{name}.h"
static {name}_t {name}_robot;
void {name}_start(void) {{ {name}_reset(&{name}_robot); }}
const char *{name}_tick(const double *in, double *out, double elapsed, const unsigned char *mask) {{
    if (elapsed < 0 && !mask) {name}_act(&{name}_robot, in, out);
    else if ({name}_step(&{name}_robot, in, out, elapsed < 0 ? {name.upper()}_TICK : elapsed, mask))
        return "fault";
    return {name}_state_name(&{name}_robot);
}}
/* On the stack, so that the compiler warns of any field that is read before it is set. */
void {name}_once(const double *in, double *out) {{
    {name}_t robot;
    {name}_reset(&robot);
    {name}_act(&robot, in, out);
}}
""")
    (folder / "all.c").write_text("".join(source) + extra)
    for command in (
        ["gcc", "-std=c99", *STRICT, *flags, "-shared", "-fPIC", "all.c", "-o", "all.so", "-lm"],
        ["g++", "-std=c++20", *STRICT, "-fsyntax-only", "-x", "c++", "all.c"],
    ):
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr[:3000]
    return ctypes.CDLL(str(folder / "all.so"))


class C:
    """Sensors are numbers, in order."""

    def __init__(self, library, name, controls):
        self.reset, self._tick = library[f"{name}_start"], library[f"{name}_tick"]
        self._tick.restype = ctypes.c_char_p
        self._controls = (ctypes.c_double * len(controls))()

    def tick(self, sensors, mask=None, elapsed=None):
        readings = (ctypes.c_double * len(sensors))(*sensors.values())
        time = ctypes.c_double(-1 if elapsed is None else elapsed)
        state = self._tick(readings, self._controls, time, mask and bytes(mask))
        return state.decode(), list(self._controls)


def expected_trace(behaviour, episodes):
    """The runtime's state and controls on each tick."""
    runtime, trace = Runtime(behaviour), []
    for ticks in episodes:
        runtime.reset()
        for tick in ticks:
            controls = runtime.act(*tick)
            trace.append((runtime.state, controls))
    return trace


def _typed(quantity, value):
    if quantity.type == "enum":
        return quantity.values[int(value)]
    return bool(value) if quantity.type == "boolean" else value


def _number(quantity, value):
    return float(quantity.values.index(value) if isinstance(value, str) else value)


def trace_of(behaviour, to, episodes, library=None, name="generated"):
    """An export's state and controls on each tick. The C export must be in `library`."""
    kinds = {c.name: type(_typed(c, 0.0)) for c in behaviour.controls}
    flags = {}
    if to == "c":
        driver = C(library, name, kinds)
    else:
        text = next(iter(render(behaviour, to, name=name).values()))
        flags = mask_flags(text)
        clock = {"tick": behaviour.tick or 1.0} if to == "btcpp" else {}
        driver = DRIVERS[to](text, kinds, **clock)
    trace = []
    for ticks in episodes:
        driver.reset()
        for readings, mask, elapsed in ticks:
            pairs = zip(behaviour.sensors, readings, strict=True)
            sensors = {q.name: value if to == "c" else _typed(q, value) for q, value in pairs}
            sensors |= {flag: mask[entry] for flag, entry in flags.items()}
            state, controls = driver.tick(sensors, mask, elapsed)
            trace.append((state, list(map(_number, behaviour.controls, controls))))
    return trace


def assert_same(found, expected, to, about=""):
    """Controls agree exactly. So do states, up to a renaming where a format needs one."""
    forth, back = {}, {}
    for tick, ((state, controls), (wanted, values)) in enumerate(zip(found, expected, strict=True)):
        renamed = (
            forth.setdefault(wanted, state) == state and back.setdefault(state, wanted) == wanted
        )
        same = state == wanted if to in ("python", "c", "py_trees") else renamed
        assert same and controls == values, (
            f"{to} {about}, tick {tick}: {state!r} {controls}, not {wanted!r} {values}"
        )


DRIVERS = {"python": Python, "py_trees": PyTrees, "scxml": Scxml, "btcpp": BehaviorTreeCpp}
RUNNABLE = ("c", *DRIVERS)
