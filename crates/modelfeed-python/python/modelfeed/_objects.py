"""Pydantic models and dataclasses as the dicts that they stand for."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from enum import Enum
from typing import Any

from ._images import AsStored, Size


def fields_of(value: Any) -> Mapping[str, Any] | None:
    """The fields that are not `None`, or `None` for any other kind of object.

    It goes one level deep. `model_dump` would drop the fields that a subclass adds to a part, and
    `asdict` would copy each image.
    """
    if isinstance(value, type | Size | AsStored):
        return None
    if _is_root_model(value):
        return value.root if isinstance(value.root, Mapping) else fields_of(value.root)
    if hasattr(type(value), "model_fields"):
        fields = _of_model(value)
    elif dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        return None
    return {name: _plain(field) for name, field in fields.items() if field is not None}


def _of_model(model: Any) -> dict[str, Any]:
    declared = type(model).model_fields
    aliases = {name: field.serialization_alias for name, field in declared.items()}
    excluded = {name for name, field in declared.items() if field.exclude}
    return {aliases.get(name) or name: field for name, field in model if name not in excluded}


def _plain(field: Any) -> Any:
    if isinstance(field, Enum):
        return field.value
    if _is_root_model(field):
        return _plain(field.root)
    is_url = hasattr(type(field), "unicode_string")
    return str(field) if is_url else field


def _is_root_model(value: Any) -> bool:
    return getattr(type(value), "__pydantic_root_model__", False)
