"""The corn yield model's input, behind the call of a tokenizer."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._batch import BatchFeature, as_batch
from ._errors import ModelError, Notice, RequestError
from ._hub import HubOptions, locate
from ._options import check_keywords

if TYPE_CHECKING:
    from typing_extensions import Unpack

Record = str | Mapping[str, Any]

_TOKENIZER_KEYWORDS = (
    "add_special_tokens",
    "is_split_into_words",
    "max_length",
    "pad_to_multiple_of",
    "padding",
    "padding_side",
    "return_attention_mask",
    "return_length",
    "return_offsets_mapping",
    "return_overflowing_tokens",
    "return_special_tokens_mask",
    "return_token_type_ids",
    "split_special_tokens",
    "stride",
    "truncation",
    "verbose",
)


class YieldAdapter:
    """Turns records of weather and soil into the yield model's tensors. It pickles."""

    __slots__ = ("_arguments", "_native")

    def __init__(
        self,
        tokenizer_config: bytes | None,
        config: bytes | None,
        normalize: bool,
        max_output_bytes: int | None,
    ) -> None:
        """Use `from_pretrained`."""
        self._arguments = (tokenizer_config, config, normalize, max_output_bytes)
        self._native = _native.Schema(*self._arguments)

    @classmethod
    def from_pretrained(
        cls,
        folder_or_hub_id: str | os.PathLike[str],
        *,
        normalize: bool = False,
        max_output_bytes: int | None = None,
        **hub: Unpack[HubOptions],
    ) -> YieldAdapter:
        """Loads a model folder or a model on the Hugging Face Hub.

        With `normalize`, NaN becomes the mean and each value `(x - mean) / std`.
        """
        folder = locate(folder_or_hub_id, **hub)
        tokenizer_config, config = (_read(folder / name) for name in _native.Schema.FILES)
        return cls(tokenizer_config, config, normalize, max_output_bytes)

    def __call__(
        self,
        text: Record | Sequence[Record] | None = None,
        *,
        weather: Mapping[str, Any] | None = None,
        soil: Mapping[str, Any] | None = None,
        crop: str | None = None,
        cutoff: int | None = None,
        return_tensors: str | None = None,
        **tokenizer_keywords: Any,
    ) -> BatchFeature:
        """Encodes a record given as JSON text, as a dict or by keywords, or a list of records.

        Without `return_tensors` the values are lists. The standard keywords of a tokenizer's call,
        such as `padding` and `truncation`, are passed over.
        """
        check_keywords(tokenizer_keywords, _TOKENIZER_KEYWORDS)
        fields = {"weather": weather, "soil": soil, "crop": crop, "cutoff": cutoff}
        record = {name: value for name, value in fields.items() if value is not None}
        if text is not None and record:
            raise RequestError(f"{', '.join(record)} cannot go with a record: put it in the record")
        if isinstance(text, str):
            return _batch(self._native.read_json(text.encode()), return_tensors)
        records = text if isinstance(text, list | tuple) else [record if text is None else text]
        return _batch(self._native.encode(records), return_tensors)

    @property
    def model_input_names(self) -> list[str]:
        """The names of the tensors."""
        return self._native.input_names

    @property
    def vocab_size(self) -> int:
        """The size of `get_vocab`."""
        return len(_native.Schema.VOCABULARY)

    def get_vocab(self) -> dict[str, int]:
        """Two tokens, for pipelines that expect a tokenizer to have a vocabulary."""
        return dict(_native.Schema.VOCABULARY)

    def __reduce__(self) -> tuple[Any, ...]:
        return YieldAdapter, self._arguments


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error


def _batch(output: tuple[dict[str, Any], list[str]], return_tensors: str | None) -> BatchFeature:
    arrays, notices = output
    for notice in notices:
        warnings.warn(notice, Notice, stacklevel=3)
    if return_tensors is None:
        arrays = {name: array.tolist() for name, array in arrays.items()}
    return as_batch(arrays, return_tensors)
