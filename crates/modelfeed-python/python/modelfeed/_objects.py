"""Pydantic models and dataclasses as the dicts that they stand for."""

from __future__ import annotations

import dataclasses
from typing import Any

from ._images import AsStored, Size


def fields_of(value: Any) -> dict[str, Any] | None:
    """The fields that are not `None`, or `None` for any other kind of object."""
    if isinstance(value, type | Size | AsStored):
        return None
    if hasattr(type(value), "model_dump"):
        return dict(value.model_dump(by_alias=True, exclude_none=True))
    if dataclasses.is_dataclass(value):
        # `asdict` would copy each image.
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {name: field for name, field in fields.items() if field is not None}
    return None
