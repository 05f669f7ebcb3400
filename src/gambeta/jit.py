"""Compiling with Numba: a cache that cannot go stale, raw pointers, and calls by address."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])
Pointer = Any
"""A C pointer in compiled code. It is indexed like an array, and nothing checks the index."""

FLOATS = types.CPointer(types.float64)
INTEGERS = types.CPointer(types.int64)
RANDOM_STATE = types.CPointer(types.uint64)

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(rb"^from gambeta([\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)


@cache
def _imports(file: Path) -> frozenset[Path]:
    found = set()
    for module, bracketed, plain in _IMPORT.findall(file.read_bytes()):
        base = _PACKAGE.joinpath(*module.decode().split("."))
        found.add(base.with_suffix(".py"))
        found.update(
            base / f"{name}.py" for name in re.findall(r"\w+", (bracketed + plain).decode())
        )
    return frozenset(path for path in found if path.is_file())


@cache
def cache_folder(file: str) -> Path:
    """Where a module's compiled code is kept.

    Numba notices a change to a function's own file only, so the folder is named after the
    contents of that file and of all that it imports from this package.
    """
    sources = {Path(file)}
    while more := {path for source in sources for path in _imports(source)} - sources:
        sources |= more
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()
    root = os.environ.get("GAMBETA_CACHE") or user_cache_path("gambeta")
    return Path(root, f"{Path(file).stem}-{digest[:16]}")


@contextmanager
def _caching(function: Callable[..., Any]) -> Iterator[bool]:
    """Point Numba at the function's cache folder. Users' code is compiled afresh each time."""
    ours = (function.__module__ or "").startswith("gambeta.")
    before = numba.config.CACHE_DIR
    if ours:
        numba.config.CACHE_DIR = str(cache_folder(function.__code__.co_filename))
    try:
        yield ours
    finally:
        numba.config.CACHE_DIR = before


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and cannot allocate arrays."""
    with _caching(function) as cached:
        options = {"cache": cached, "nogil": True, "error_model": "numpy", "_nrt": False}
        return cast(Function, numba.njit(**options)(function))


def compiled(function: Function) -> Function:
    """Compile a function that only compiled code calls, to be inlined there."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(error_model="numpy", _nrt=False, **options)(function))


@cache
def _c_function(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    with _caching(function) as cached:
        return numba.cfunc(types.int32(*arguments), cache=cached, error_model="numpy")(function)


def address_of(function: Callable[..., Any], *arguments: Any) -> int:
    """Compile `function` as a C function of these argument types that returns an int32."""
    return int(_c_function(function, arguments).address)


@intrinsic
def pointer(_: Any, array: Any, offset: Any) -> Any:
    """A pointer to element `offset` of a contiguous array, or that far past another pointer."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        start = values[0]
        if isinstance(array, types.Array):
            start = context.make_array(array)(context, builder, start).data
        return builder.gep(start, [values[1]])

    return types.CPointer(array.dtype)(array, types.int64), generate


@intrinsic
def call(_: Any, address: Any, pointers: Any) -> Any:
    """Call the C function at `address` with a tuple of pointers. It returns an int32."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        arguments = cgutils.unpack_tuple(builder, values[1])
        signature = ir.FunctionType(ir.IntType(32), [argument.type for argument in arguments])
        return builder.call(builder.inttoptr(values[0], signature.as_pointer()), arguments)

    return types.int32(types.int64, pointers), generate
