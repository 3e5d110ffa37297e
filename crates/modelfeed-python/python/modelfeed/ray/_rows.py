"""Ray's rows as what the one reader reads."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from .. import _native

TEXT = "json_line"


class _Unreadable:
    """A cell that Python has no value for, which matters only if the reader asks for it."""

    def __str__(self) -> str:
        return "(unreadable)"


def split(file: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows in a file's bytes."""
    rows = _native.split_rows(file["path"], file["bytes"])
    return [
        {"file": file["path"], "row": row, "line": line, TEXT: text} for row, line, text in rows
    ]


def rows_of(batch: pa.Table) -> Iterator[dict[str, Any]]:
    """Each row as a dict."""
    columns = dict(zip(batch.column_names, batch.columns, strict=True))
    for index in range(len(batch)):
        yield {name: _cell(column[index]) for name, column in columns.items()}


def request_of(row: dict[str, Any]) -> Any:
    """What a processor takes for a row."""
    return _native.read_row(row[TEXT], row.get("line") or 1) if _is_text(row) else row


def id_of(row: dict[str, Any]) -> str | None:
    """Its `id` as text, whatever it is. For a line that has none, the start of that line."""
    try:
        found = (json.loads(row[TEXT]) if _is_text(row) else row)["id"]
        text = found.decode(errors="backslashreplace") if isinstance(found, bytes) else str(found)
    except (KeyError, TypeError, ValueError, RecursionError):
        return str(row[TEXT][:100].strip(), errors="replace") if _is_text(row) else None
    return None if found is None else printable(text)


def printable(text: str) -> str:
    """Arrow takes no half of a surrogate pair."""
    return text.encode(errors="backslashreplace").decode()


def _is_text(row: dict[str, Any]) -> bool:
    return isinstance(row.get(TEXT), bytes)


def _cell(scalar: pa.Scalar) -> Any:
    try:
        return _as_written(scalar.as_py(), scalar.type)
    except (ValueError, OverflowError, RecursionError):
        return _Unreadable()


def _as_written(value: Any, kind: pa.DataType) -> Any:
    """Undoes what Arrow does to JSON: objects get each other's keys, and mixed types become text."""
    if value is None:
        return None
    if pa.types.is_struct(kind):
        fields = {it.name: _as_written(value[it.name], it.type) for it in kind}
        return {name: field for name, field in fields.items() if field is not None}
    if pa.types.is_map(kind):
        return {key: _as_written(item, kind.item_type) for key, item in value}
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return [_as_written(item, kind.value_type) for item in value]
    return json.loads(value) if getattr(kind, "extension_name", "") == "arrow.json" else value
