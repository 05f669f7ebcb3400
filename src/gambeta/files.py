"""Reading TOML into checked settings, and writing files so that none is ever half written."""

import os
import tomllib
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from gambeta.errors import GambetaError, unknown

FORMAT = 1
MAX_FILE_BYTES = 4_000_000
MAX_TABLE_DEPTH = 20


class Settings(BaseModel):
    """A table in a file. Unknown keys are refused; letter case in keys does not matter."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, defer_build=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        checked = {}
        for key, value in table.items():
            if key.lower() in cls.model_fields:
                key = key.lower()
            elif cls.model_config.get("extra") != "allow":
                raise ValueError(str(unknown("key", key, cls.model_fields)))
            if key in checked:
                raise ValueError(f"'{key}' is given twice. Remove one.")
            checked[key] = value
        return checked


Table = TypeVar("Table", bound=BaseModel)


def validated(model: type[Table], table: object, place: str = "") -> Table:
    """`table` as `model`, or an error that names the first bad key, its value and the remedy."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        problem = error.errors()[0]
    path = place + "".join(
        f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]
    )
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        message = "this key is missing. Add it."
    elif problem["type"] in ("model_type", "dict_type"):
        message = f"found {problem['input']!r:.80}. It should be a table."
    else:
        message = f"found {problem['input']!r:.80}. {problem['msg'].replace('Input', 'It')}."
    raise GambetaError(f"{path.lstrip('.')}: {message}" if path else message)


def read_text(path: Path) -> str:
    """The text of a UTF-8 file."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise GambetaError(f"cannot read the file: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise GambetaError("the file is not UTF-8, as TOML requires. Save it as UTF-8.") from None
    except ValueError:
        raise GambetaError("no file can have this name. Correct it.") from None
    check_length(text)
    return text


def check_length(text: str) -> None:
    """Refuse the text of a file that is too large to read."""
    if len(text.encode(errors="replace")) > MAX_FILE_BYTES:
        raise GambetaError(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes.")


def parse_toml(text: str) -> dict[str, Any]:
    """The tables of a task or behaviour, whose format this version must know."""
    check_length(text)
    try:
        tables = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise GambetaError(f"this is not valid TOML: {error}.") from None
    _check_depth(tables)
    version = next((value for key, value in tables.items() if key.lower() == "format"), FORMAT)
    if type(version) not in (int, float):
        raise GambetaError(f"format: found {version!r:.80}. Write the number {FORMAT}, unquoted.")
    if version != FORMAT:
        raise GambetaError(
            f"format = {version!r}, but this version of Gambeta reads format {FORMAT}. "
            "Upgrade Gambeta, or correct the number."
        )
    return tables


def _check_depth(tables: dict[str, Any]) -> None:
    level: list[Any] = [tables]
    for _ in range(MAX_TABLE_DEPTH + 1):
        contents = (item.values() if isinstance(item, dict) else item for item in level)
        level = [item for items in contents for item in items if isinstance(item, dict | list)]
    if level:
        raise GambetaError(f"tables and lists nest deeper than the limit of {MAX_TABLE_DEPTH}.")


def write_text(path: Path, text: str) -> None:
    """Write a file whole or not at all."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("x", encoding="utf-8", newline="\n") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GambetaError(f"{path}: cannot write the file: {error.strerror}.") from None
