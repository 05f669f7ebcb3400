"""Four numbers in one vector register, so that a robot measures four things for the price of one.

Arithmetic and the functions here take numbers, lanes or a mix, so geometry is written once for
both. Each is one exactly rounded instruction: every machine gives the same bits.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

Numbers = Any
"""One float, or four lanes of them."""

_WIDTH = 4
_VECTOR = ir.VectorType(ir.DoubleType(), _WIDTH)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _vector(builder: Any, values: Any) -> Any:
    vector = ir.Constant(_VECTOR, ir.Undefined)
    for index, value in enumerate(values):
        vector = builder.insert_element(vector, value, ir.IntType(32)(index))
    return vector


@intrinsic
def lanes(_: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """Four numbers as lanes."""
    return _LANES(*[types.float64] * _WIDTH), lambda _, builder, __, parts: _vector(builder, parts)


@intrinsic
def unpacked(_: Any, vector: Any) -> Any:
    """Lanes as a tuple of four numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [builder.extract_element(values[0], ir.IntType(32)(i)) for i in range(_WIDTH)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(types.float64, _WIDTH)(_LANES), generate


@intrinsic
def quarters(_: Any, draw: Any) -> Any:
    """64 random bits as four whole numbers below 65,536."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        parts = builder.bitcast(values[0], ir.VectorType(ir.IntType(16), _WIDTH))
        return builder.uitofp(parts, _VECTOR)

    return _LANES(types.uint64), generate


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and code of an operation on numbers, which are repeated if they meet lanes."""
    wide = _LANES in kinds

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        if wide:
            values = [v if v.type == _VECTOR else _vector(builder, [v] * _WIDTH) for v in values]
        return emit(builder, *values)

    result = _LANES if wide else types.float64
    return result(*(kind if kind == _LANES else types.float64 for kind in kinds)), generate


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        full_name = f"llvm.{name}.{f'v{_WIDTH}' if kind == _VECTOR else ''}f64"
        signature = ir.FunctionType(kind, [kind] * len(values))
        function = cgutils.get_or_insert_function(builder.module, signature, full_name)
        return builder.call(function, values)

    return emit


def _choice(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _unary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a: _lanewise(emit, a))


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: _lanewise(emit, a, b))


def _extend(symbol: Callable[..., Any], emit: Callable[..., Any]) -> None:
    operation = _binary(emit)

    @overload(symbol, jit_options={"forceinline": True, "_nrt": False})
    def _(a: Any, b: Any) -> Any:
        def apply(a: Any, b: Any) -> Any:
            return operation(a, b)

        return apply if _LANES in (a, b) else None


_extend(operator.add, ir.IRBuilder.fadd)
_extend(operator.sub, ir.IRBuilder.fsub)
_extend(operator.mul, ir.IRBuilder.fmul)
_extend(operator.truediv, ir.IRBuilder.fdiv)

magnitude = _unary(_llvm("fabs"))
root = _unary(_llvm("sqrt"))
rounded = _unary(_llvm("rint"))
with_sign = _binary(_llvm("copysign"))
lesser = _binary(_choice("<"))
greater = _binary(_choice(">"))
fma = intrinsic(lambda _, a, b, c: _lanewise(_llvm("fma"), a, b, c))
"""`a * b + c`, rounded once."""
if_less = intrinsic(lambda _, a, b, c, d: _lanewise(_if_less, a, b, c, d))
"""`c if a < b else d`, without a branch."""
