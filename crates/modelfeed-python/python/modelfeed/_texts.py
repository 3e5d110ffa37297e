"""A tokenizer's batches of texts, in the form that transformers gives them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._batch import BatchFeature, as_batch
from ._call import Call
from ._errors import OptionError, RequestError

if TYPE_CHECKING:
    from ._tokenizer import Tokenizer

Columns = dict[str, list[Any]]

# What each column is in an `Encoding`, and its padding.
_COLUMNS = {
    "token_type_ids": ("type_ids", 0),
    "attention_mask": ("attention_mask", 0),
    "special_tokens_mask": ("special_tokens_mask", 1),
    "offset_mapping": ("offsets", (0, 0)),
}


def encoded(
    tokenizer: Tokenizer,
    texts: Sequence[tuple[str, str | None]],
    wanted: Sequence[str],
    **options: Any,
) -> Columns:
    """`input_ids` and the `wanted` columns of each text or pair. `options` are those of `encode`."""
    if not wanted and options["max_length"] is None and all(it is None for _, it in texts):
        frame = options["add_special_tokens"]
        return {"input_ids": [tokenizer.ids(text, add_special_tokens=frame) for text, _ in texts]}
    encodings = [tokenizer.encode(text, pair, **options) for text, pair in texts]
    fields = {"input_ids": "ids"} | {name: _COLUMNS[name][0] for name in wanted}
    return {name: [getattr(it, field) for it in encodings] for name, field in fields.items()}


def padded(columns: Columns, call: Call, multiple: int | None, side: str | None) -> Columns:
    """The columns with the padding and the `attention_mask` that `call` asks for."""
    tokenizer, lengths = call.tokenizer, [len(ids) for ids in columns["input_ids"]]
    if call.return_attention_mask and "attention_mask" not in columns:
        columns = columns | {"attention_mask": [[1] * length for length in lengths]}
    width = _native.pads_to(call, max(lengths, default=0), max(multiple or 0, 0))
    if width is None:
        return columns
    if tokenizer.pad_token_id is None:
        raise OptionError("padding needs a pad_token of the vocabulary; assign one")
    if (side := side or tokenizer.padding_side) not in ("left", "right"):
        raise OptionError(f"padding_side must be left or right, not {side!r}")

    def pad(row: list[Any], value: Any) -> list[Any]:
        padding = [value] * (width - len(row))
        return padding + row if side == "left" else row + padding

    values = {"input_ids": tokenizer.pad_token_id} | {k: v for k, (_, v) in _COLUMNS.items()}
    return {
        name: [pad(list(row), values[name]) for row in rows] if name in values else rows
        for name, rows in columns.items()
    }


def columns_of(rows: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> tuple[Columns, str | None]:
    """Rows or columns as columns of lists, and the kind of tensor that their ids were."""
    if not isinstance(rows, Mapping):
        rows = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
    if "input_ids" not in rows:
        raise RequestError(f"there are no input_ids to pad, only {list(rows)}")
    first = next(iter(rows["input_ids"]), None)
    kind = {"torch": "pt", "numpy": "np"}.get(type(first).__module__)
    return {name: _listed(column) for name, column in rows.items()}, kind


def finished(columns: Columns, return_tensors: str | None) -> BatchFeature:
    """The columns as they are, or as tensors."""
    if not return_tensors:
        return BatchFeature(columns)
    arrays = {}
    for name, rows in columns.items():
        try:
            array = np.array(rows)
        except ValueError:
            hint = "; pass padding=True" if name == "input_ids" else ""
            raise OptionError(f"the rows of {name} differ in length{hint}") from None
        if array.size == 0:
            array = array.astype(np.int64)
        elif array.dtype == np.float64 and return_tensors == "pt":
            array = array.astype(np.float32)
        arrays[name] = array
    return as_batch(arrays, return_tensors)


def _listed(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    is_nested = isinstance(value, list | tuple) and value and not isinstance(value[0], int)
    return [_listed(item) for item in value] if is_nested else value
