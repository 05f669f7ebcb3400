"""Two things that compiled code cannot say in plain Python."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def view(_: Any, buffer: Any, layout: Any) -> Any:
    """`view(buffer, layout)`: the buffer as a record of that NumPy dtype. Nothing is copied."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(layout.dtype))

    return layout.dtype(buffer, layout), generate


@intrinsic
def seldom(_: Any) -> Any:
    """Keep the branch that this is in. LLVM would work out both sides, and wait for the slower."""

    def generate(context: Any, builder: Any, _: Any, __: Any) -> Any:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        return context.get_dummy_value()

    return types.none(), generate
