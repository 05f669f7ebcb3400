"""Lowered programs as machine code, through the LLVM that Numba ships.

A task compiles in a few hundredths of a second this way, so nothing generated is cached, and no
user's text ever becomes Python source. Arithmetic is strict IEEE float64, as in the exports.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from llvmlite import binding, ir
from numba.core.compiler_lock import global_compiler_lock

from gambeta.errors import GambetaError
from gambeta.language.functions import FORMULAS, PRIMITIVES
from gambeta.language.lower import Program, formula_body
from gambeta.language.tree import COMPARISONS, Apply, Expression, Label, Name, Number, walk

MAX_PARTS = 200_000
FAULT = 0
"""The slot that holds the number of the first statement that failed, or 0."""

_DOUBLE = ir.DoubleType()
_ZERO = _DOUBLE(0.0)
_EXACT = {"abs": "llvm.fabs.f64", "sqrt": "llvm.sqrt.f64", "floor": "llvm.floor.f64"}
_CAN_FAIL = ("/", "sqrt", "log", "exp", "pow")


class Slots(dict[str, int]):
    """Where each variable lives in a flat float64 buffer. A new name takes the next slot."""

    def __init__(self) -> None:
        super().__init__({"@fault": FAULT})

    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return self[name]


class NativeCode:
    """Programs compiled to C functions of one pointer, to the slots.

    Each program has a frame, which says where its variables are. A statement with an origin fails
    if it divides by zero, leaves a function's domain or gives something that is not finite.

    Attributes:
        addresses: One per program. They are valid while this object lives.
    """

    def __init__(self, programs: Sequence[Program], frames: Sequence[Mapping[str, int]]) -> None:
        parts = sum(1 for program in programs for step in program for _ in walk(step.value))
        if parts > MAX_PARTS:
            raise GambetaError(
                f"the expressions have {parts:,} parts in all, and the limit is {MAX_PARTS:,}. "
                "Remove some, or name what they repeat as a derived sensor."
            )
        self._origins: list[str] = []
        module = ir.Module()
        signature = ir.FunctionType(ir.IntType(32), [_DOUBLE.as_pointer()])
        for index, program in enumerate(programs):
            function = ir.Function(module, signature, f"program_{index}")
            emitter = _Emitter(function, frames[index])
            for target, value, origin in program:
                if origin:
                    self._origins.append(origin)
                emitter.assign(target, value, len(self._origins) if origin else 0)
            emitter.finish()
        with global_compiler_lock:
            self._engine = _compile(module)
            self.addresses = np.array(
                [self._engine.get_function_address(f"program_{n}") for n in range(len(programs))],
                dtype=np.int64,
            )

    def origin(self, fault: float) -> str:
        """What the user wrote that gave this value of the `FAULT` slot."""
        return self._origins[int(fault) - 1]


def _compile(module: ir.Module) -> binding.ExecutionEngine:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(
        cpu=binding.get_host_cpu_name(),
        features=binding.get_host_cpu_features().flatten(),
        opt=1,
        jit=True,
    )
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    engine.finalize_object()
    return engine


class _Emitter:
    """Writes one function. `and`, `or` and conditionals skip what they do not need."""

    def __init__(self, function: ir.Function, slots: Mapping[str, int]) -> None:
        self._builder = ir.IRBuilder(function.append_basic_block())
        self._buffer = function.args[0]
        self._slots = slots
        self._statement = 0

    def assign(self, target: Name, value: Expression, statement: int) -> None:
        self._statement = statement
        result = self._number(value, {})
        if not isinstance(value, Number | Label):
            self._require_finite(result)
        self._builder.store(result, self._address(self._slots[target.name]))

    def finish(self) -> None:
        self._builder.ret(ir.IntType(32)(0))

    def _address(self, slot: int) -> ir.Value:
        return self._builder.gep(self._buffer, [ir.IntType(64)(slot)])

    def _require_finite(self, value: ir.Value) -> None:
        if not self._statement:
            return
        builder = self._builder
        broken = builder.fcmp_unordered("!=", builder.fsub(value, value), _ZERO)
        with builder.if_then(broken, likely=False):
            earlier = builder.load(self._address(FAULT))
            first = builder.fcmp_ordered("==", earlier, _ZERO)
            kept = builder.select(first, _DOUBLE(self._statement), earlier)
            builder.store(kept, self._address(FAULT))

    def _number(self, node: Expression, bound: Mapping[str, ir.Value]) -> ir.Value:
        builder = self._builder
        if isinstance(node, Number):
            return _DOUBLE(node.value)
        if isinstance(node, Label):
            return _DOUBLE(node.position)
        if isinstance(node, Name):
            if node.name in bound:
                return bound[node.name]
            return builder.load(self._address(self._slots[node.name]))
        if node.op == "if":
            return self._choose(node.operands[0], node.operands[1], node.operands[2], bound)
        if node.op in (*COMPARISONS, "and", "or", "not"):
            return builder.select(self._truth(node, bound), _DOUBLE(1.0), _ZERO)
        values = [self._number(operand, bound) for operand in node.operands]
        if node.op in FORMULAS:
            arguments = dict(zip(FORMULAS[node.op].parameters, values, strict=True))
            return self._number(formula_body(node.op), arguments)
        result = self._operate(node.op, values)
        if node.op in _CAN_FAIL:
            self._require_finite(result)
        return result

    def _operate(self, op: str, values: list[ir.Value]) -> ir.Value:
        builder = self._builder
        if op not in PRIMITIVES:
            instructions = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv", "neg": "fneg"}
            return getattr(builder, instructions[op])(*values)
        name = _EXACT.get(op, op)
        function = builder.module.globals.get(name)
        if function is None:
            signature = ir.FunctionType(_DOUBLE, [_DOUBLE] * len(values))
            function = ir.Function(builder.module, signature, name)
            if op not in _EXACT:
                # LLVM's rewrites of these can differ from the C library in the last bit.
                function.attributes.add("nobuiltin")
        return builder.call(function, values)

    def _truth(self, node: Expression, bound: Mapping[str, ir.Value]) -> ir.Value:
        builder = self._builder
        match node:
            case Apply("not", (operand,)):
                return builder.not_(self._truth(operand, bound))
            case Apply("and", (left, right)):
                value = self._choose(left, right, Number(0.0), bound)
            case Apply("or", (left, right)):
                value = self._choose(left, Number(1.0), right, bound)
            case Apply(op, operands) if op in COMPARISONS:
                return builder.fcmp_ordered(op, *(self._number(side, bound) for side in operands))
            case _:
                value = self._number(node, bound)
        return builder.fcmp_ordered("!=", value, _ZERO)

    def _choose(
        self,
        test: Expression,
        then: Expression,
        otherwise: Expression,
        bound: Mapping[str, ir.Value],
    ) -> ir.Value:
        builder = self._builder
        truth = self._truth(test, bound)
        if not isinstance(then, Apply) and not isinstance(otherwise, Apply):
            return builder.select(truth, self._number(then, bound), self._number(otherwise, bound))
        incoming = []
        with builder.if_else(truth) as sides:
            for side, branch in zip(sides, (then, otherwise), strict=True):
                with side:
                    incoming.append((self._number(branch, bound), builder.block))
        joined = builder.phi(_DOUBLE)
        for value, block in incoming:
            joined.add_incoming(value, block)
        return joined
