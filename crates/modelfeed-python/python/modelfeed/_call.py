"""The keywords of a call to one of transformers' processors, and the form that they give rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._batch import BatchFeature, as_batch
from ._errors import BudgetError, OptionError
from ._options import Options, check_keywords
from ._tokenizer import Tokenizer

IGNORED_LABEL = -100
PER_TOKEN = (
    "input_ids",
    "attention_mask",
    "mm_token_type_ids",
    "labels",
    "assistant_masks",
    "position_ids",
)
_GROUPS = ("common_kwargs", "text_kwargs", "images_kwargs")
_CHOICES = {
    "padding": (True, False, "longest", "max_length", "do_not_pad"),
    "truncation": (True, False, "longest_first", "only_first", "do_not_truncate"),
    "return_tensors": ("np", "pt"),
    "return_token_type_ids": (False,),
}


@dataclass
class Call:
    """The keywords that shape a call's result, and our own options among them."""

    tokenizer: Tokenizer
    options: dict[str, Any]
    padding: bool | str = False
    truncation: bool | str | None = None
    max_length: int | None = None
    add_special_tokens: bool = True
    return_tensors: str | None = None
    return_attention_mask: bool = True
    return_mm_token_type_ids: bool | None = None
    return_token_type_ids: bool = False

    @classmethod
    def read(
        cls, keywords: Mapping[str, Any], tokenizer: Tokenizer, defaults: Mapping[str, Any]
    ) -> Call:
        """Reads flat or grouped keywords over a processor's options. `None` is no keyword."""
        flat = {name: value for name, value in keywords.items() if name not in _GROUPS}
        for group in _GROUPS:
            flat |= keywords.get(group) or {}
        check_keywords(flat, KEYWORDS)
        ours = {name: flat.pop(name) for name in Options.__annotations__ if name in flat}
        theirs = {name: value for name, value in flat.items() if value is not None}
        for name, choices in _CHOICES.items():
            if name in theirs and theirs[name] not in choices:
                raise OptionError(f"{name} must be one of {choices}, not {theirs[name]!r}")
        call = cls(tokenizer, {**defaults, **ours}, **theirs)
        call._settle()
        return call

    def _settle(self) -> None:
        """Leaves `truncation` a flag, `padding` false unless rows are padded, and the options to match."""
        if self.truncation is None:
            self.truncation = self.max_length is not None and self.padding is False
        self.truncation = self.truncation not in (False, "do_not_truncate")
        if self.padding == "do_not_pad":
            self.padding = False
        if self.max_length is None:
            self.max_length = self.tokenizer.model_max_length
        elif not isinstance(self.max_length, int | np.integer) or self.max_length < 1:
            raise OptionError(
                f"max_length must be a positive whole number, not {self.max_length!r}"
            )
        if self.padding == "max_length" and self.max_length is None:
            self.padding = False
        self.options["padding_side"] = (
            self.options.get("padding_side") or self.tokenizer.padding_side
        )
        if self.padding == "max_length":
            self.options["pad_to"] = self.max_length
        elif not self.padding:
            self.options["pad_to_multiple_of"] = None

    def kept(self, plan: _native.Plan) -> list[range]:
        """The tokens of each line that truncation leaves. An image is never among those it cuts."""
        rows = [range(start, end) for start, end in plan.spans()]
        if not self.truncation or self.max_length is None:
            return rows
        for index, (row, images) in enumerate(zip(rows, plan.images(), strict=True)):
            if len(row) <= self.max_length:
                continue
            from_left = self.tokenizer.truncation_side == "left"
            rows[index] = row[-self.max_length :] if from_left else row[: self.max_length]
            if harm := self._harm(row, rows[index], images):
                error = BudgetError(
                    f"{f'request [{index}]: ' if len(rows) > 1 else ''}cutting {len(row)} tokens "
                    f"to the max_length of {self.max_length} would {harm}; "
                    "use max_tokens with overflow instead"
                )
                error.index = index if len(rows) > 1 else None
                raise error
        return rows

    def _harm(self, row: range, kept: range, images: list[dict[str, Any]]) -> str | None:
        for number, image in enumerate(images):
            if row[image["start"]] not in kept or row[image["end"] - 1] not in kept:
                return f"cut image [{number}]"
        if self.options.get("labels") or self.options.get("positions"):
            return "spoil the labels or positions"
        added = self.tokenizer.encode("a", add_special_tokens=self.add_special_tokens)
        if added.special_tokens_mask[0 if kept.start > row.start else -1]:
            return "drop the token that the tokenizer adds at that end"
        return None

    def finish(self, arrays: dict[str, Any], kept: list[range]) -> BatchFeature:
        """Turns padded arrays into what was asked for."""
        if self.return_mm_token_type_ids and "mm_token_type_ids" not in arrays:
            raise OptionError("return_mm_token_type_ids applies only to Qwen2-VL and later")
        if self.return_mm_token_type_ids is False:
            arrays.pop("mm_token_type_ids", None)
        if not self.return_attention_mask:
            del arrays["attention_mask"]
        width = arrays["input_ids"].shape[1]
        lengths = self._lengths(kept, width)
        if self.return_tensors and len(set(lengths)) > 1:
            raise OptionError(
                f"rows of {min(lengths)} to {max(lengths)} tokens do not make one tensor; "
                "pass padding=True"
            )
        is_laid_out = set(lengths) == {width} and not self.truncation
        for name in arrays.keys() & PER_TOKEN:
            if not is_laid_out:
                arrays[name] = self._lay_out(name, arrays[name], kept, lengths)
            elif not self.return_tensors:
                arrays[name] = arrays[name].tolist()
        return as_batch(arrays, self.return_tensors)

    def _lengths(self, kept: list[range], width: int) -> list[int]:
        """The length of each row with its padding."""
        if not self.padding:
            return [len(row) for row in kept]
        if self.padding == "max_length" or self.truncation:
            least = self.max_length if self.padding == "max_length" else max(map(len, kept))
            multiple = self.options.get("pad_to_multiple_of") or 1
            width = -(-(least or 0) // multiple) * multiple
        return [max(len(row), width) for row in kept]

    def _lay_out(
        self, name: str, lines: NDArray[Any], kept: list[range], lengths: list[int]
    ) -> Any:
        """Cuts the rows out of their lines, which are the last axis but one, and pads them anew."""
        if lines.ndim > 2:
            axes = [self._lay_out(name, axis, kept, lengths) for axis in lines]
            return np.stack(axes) if self.return_tensors else axes
        fill = {"input_ids": self.tokenizer.pad_token_id, "labels": IGNORED_LABEL}.get(name) or 0
        rows = []
        for line, row, length in zip(lines, kept, lengths, strict=True):
            padded = np.full(length, fill, lines.dtype)
            start = length - len(row) if self.options["padding_side"] == "left" else 0
            padded[start : start + len(row)] = line[row.start : row.stop]
            rows.append(padded)
        return np.stack(rows) if self.return_tensors else [row.tolist() for row in rows]


KEYWORDS = frozenset(
    [*(field.name for field in fields(Call)[2:]), *Options.__annotations__, *_GROUPS]
)
