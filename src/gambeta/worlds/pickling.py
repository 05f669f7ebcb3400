"""Pickling a script's or a notebook's code so that a worker's tracebacks can still show it."""

import io
import linecache
import marshal
import os
from types import CodeType
from typing import Any

import cloudpickle


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # Cloudpickle's own way drops the file's name. Marshal is safe: workers run this Python.
        if not isinstance(value, CodeType):
            return super().reducer_override(value)
        file = value.co_filename
        lines = [] if os.path.exists(file) else linecache.getlines(file)
        return _code, (marshal.dumps(value), lines)


def _code(marshalled: bytes, lines: list[str]) -> CodeType:
    code = marshal.loads(marshalled)
    if lines:
        linecache.cache[code.co_filename] = (0, None, lines, code.co_filename)
    return code


def pickled(value: Any) -> bytes:
    """As `cloudpickle.dumps`, but code keeps its file's name, and a notebook's cell its text."""
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()
