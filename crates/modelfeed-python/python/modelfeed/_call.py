"""The keywords of a call to one of transformers' processors. Rust gives them their meaning."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._batch import BatchFeature, as_batch
from ._errors import OptionError
from ._options import Options

if TYPE_CHECKING:
    from ._tokenizer import Tokenizer

_GROUPS = ("common_kwargs", "text_kwargs", "images_kwargs", "videos_kwargs")
_CHOICES = {
    "padding": (True, False, "longest", "max_length", "do_not_pad"),
    "truncation": (True, False, "longest_first", "only_first", "do_not_truncate"),
    "return_tensors": ("np", "pt"),
    "return_token_type_ids": (False,),
}


@dataclass
class Call:
    """The keywords that shape a call's result, and the options and settings among them."""

    tokenizer: Tokenizer
    options: dict[str, Any]
    return_assistant_tokens_mask: bool
    padding: bool | str | None = None
    truncation: bool | str | None = None
    max_length: int | None = None
    add_special_tokens: bool | None = None
    return_tensors: str | None = None
    return_attention_mask: bool = True
    return_mm_token_type_ids: bool | None = None
    return_token_type_ids: bool = False
    video_metadata: Any = None

    @classmethod
    def read(
        cls,
        keywords: Mapping[str, Any],
        tokenizer: Tokenizer,
        returns_torch: bool,
        assistant_masks: bool = False,
    ) -> Call:
        """Reads flat or grouped keywords. `None` is no keyword, except for `return_tensors`."""
        flat = {name: value for name, value in keywords.items() if name not in _GROUPS}
        for group in _GROUPS:
            given = dict(keywords.get(group) or {})
            if group in _FOR_ONE_KIND:
                settings = {name: given.pop(name) for name in list(given) if name not in _FOR_ALL}
                flat[group] = settings
            flat |= given
        flat.setdefault("return_tensors", "pt" if returns_torch else None)
        ours = {name: flat.pop(name) for name in list(flat) if name not in _FIELDS}
        theirs = {name: value for name, value in flat.items() if value is not None}
        for name, choices in _CHOICES.items():
            if name in theirs and theirs[name] not in choices:
                raise OptionError(f"{name} must be one of {choices}, not {theirs[name]!r}")
        length = theirs.get("max_length", 1)
        if not isinstance(length, int | np.integer) or length < 1:
            raise OptionError(f"max_length must be a positive whole number, not {length!r}")
        if "max_length" in theirs:
            theirs["max_length"] = min(length, sys.maxsize)
        return cls(tokenizer, ours, bool(assistant_masks), **theirs)

    def finish(self, plan: _native.Plan) -> BatchFeature:
        """Encodes it. Without `return_tensors`, the values of each row's tokens become a list."""
        arrays = plan.encode()
        if not self.return_tensors:
            arrays |= {name: _rows(arrays[name], plan.lengths()) for name in plan.per_token()}
        return as_batch(arrays, self.return_tensors)


def _rows(lines: NDArray[Any], lengths: list[int]) -> list[Any]:
    if lines.ndim > 2:
        return [_rows(axis, lengths) for axis in lines]
    return [row.tolist() for row in np.split(lines.ravel(), list(accumulate(lengths[:-1])))]


_FIELDS = frozenset(field.name for field in fields(Call)[3:])
KEYWORDS = frozenset([*_FIELDS, *Options.__annotations__, *_GROUPS])
# A setting in one of these groups is for images alone or for videos alone.
_FOR_ONE_KIND = _GROUPS[2:]
_FOR_ALL = KEYWORDS - {"min_pixels", "max_pixels"}
