"""The text tokenizer."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Literal

import numpy as np

from . import _native
from ._errors import OptionError, RequestError
from ._native import Encoding
from ._options import Side, Specials
from .processors import PostProcessor


def _token(name: str) -> Any:
    return property(lambda self: self._native.named_token(name), doc=f"The `{name}`, or `None`.")


def _token_id(name: str) -> Any:
    def token_id(self: Tokenizer) -> int | None:
        token = getattr(self, name)
        return None if token is None else self.token_to_id(token)

    return property(token_id, doc=f"The id of the `{name}`, or `None`.")


class Tokenizer:
    """Text to tokens and back, from `tokenizer.json` or Qwen-VL's `qwen.tiktoken`.

    Threads may share one, and it pickles with its files.
    """

    __slots__ = (
        "_files",
        "_label",
        "_native",
        "model_max_length",
        "pad_token",
        "padding_side",
        "truncation_side",
    )

    padding_side: Side
    """Where a processor pads."""
    truncation_side: Side
    """The end that truncation cuts off."""
    model_max_length: int | None
    """What a processor takes for `max_length` when it is given none."""
    pad_token: str | None
    """What a processor pads with."""

    bos_token: str | None = _token("bos_token")
    eos_token: str | None = _token("eos_token")
    unk_token: str | None = _token("unk_token")
    pad_token_id: int | None = _token_id("pad_token")
    bos_token_id: int | None = _token_id("bos_token")
    eos_token_id: int | None = _token_id("eos_token")
    unk_token_id: int | None = _token_id("unk_token")

    def __init__(
        self, label: Path, files: dict[str, str], loaded: _native.Tokenizer | None = None
    ) -> None:
        """Use `from_pretrained`."""
        self._label, self._files = label, files
        self._native = loaded or _native.Tokenizer(label, files)
        self.model_max_length = self._native.model_max_length
        self.truncation_side = self._native.truncation_side
        self.pad_token = self._native.named_token("pad_token")
        self.padding_side = self._native.padding_side

    @classmethod
    def from_pretrained(
        cls, folder_or_hub_id: str | os.PathLike[str], *, revision: str | None = None
    ) -> Tokenizer:
        """Loads the tokenizer of a model folder, or of a model on the Hugging Face Hub."""
        folder = Path(_native.locate(folder_or_hub_id, revision))
        return cls(folder, _native.tokenizer_files(folder))

    @property
    def vocab_size(self) -> int:
        """The number of tokens, added ones included."""
        return self._native.vocab_size

    @property
    def special_tokens(self) -> dict[str, int]:
        """The special tokens with their ids."""
        return dict(self._native.special_tokens)

    @property
    def post_processor(self) -> PostProcessor | None:
        """What adds the special tokens around a text, if anything does."""
        native = self._native.post_processor
        return None if native is None else PostProcessor.from_json(native.to_json())

    def encode(
        self,
        text: str,
        pair: str | None = None,
        *,
        add_special_tokens: bool = True,
        max_length: int | None = None,
        stride: int = 0,
        strategy: Literal["longest_first", "only_first", "only_second"] = "longest_first",
        allowed_special: Specials = "all",
        disallowed_special: Specials = None,
        image_pad: bool = False,
    ) -> Encoding:
        """Encodes a text or a pair. For the ids alone, `ids` is much quicker.

        Args:
            add_special_tokens: Whether the post-processor adds its tokens, such as `[CLS]`.
            max_length: Cuts a longer result into windows, at the `truncation_side`.
            stride: The tokens that each window repeats from the one before.
            strategy: Which text of a pair gives way.
            allowed_special: The special tokens that count when the text holds them.
            disallowed_special: Those that it must not hold; `"all"` is all that are not allowed.
            image_pad: Qwen-VL's original form, in which the bytes of the path between `<img>` and
                `</img>` become ids and `<imgpad>` fills them up to 256.
        """
        window = (max_length, stride, strategy, self.truncation_side)
        truncation = None if max_length is None else window
        options = (add_special_tokens, truncation, allowed_special, disallowed_special, image_pad)
        return self._native.encode(text, pair, options)

    def ids(
        self,
        text: str,
        *,
        add_special_tokens: bool = True,
        allowed_special: Specials = "all",
        disallowed_special: Specials = None,
        image_pad: bool = False,
    ) -> list[int]:
        """The ids of `encode` alone."""
        options = (add_special_tokens, None, allowed_special, disallowed_special, image_pad)
        return self._native.ids(text, options)

    def decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: Literal[False] | None = None,
        *,
        errors: Literal["replace", "ignore", "strict"] = "replace",
        image_pad: bool = False,
    ) -> Any:
        """The text of one id or of a list or array of ids; for rows of ids, a list of texts.

        `errors` says what becomes of bytes that are not UTF-8, and `image_pad` is as in `encode`.
        """
        if clean_up_tokenization_spaces:
            raise OptionError("clean_up_tokenization_spaces is not supported")
        ids = _plain(token_ids)
        if ids and isinstance(ids[0], list):
            return [
                self.decode(row, skip_special_tokens, errors=errors, image_pad=image_pad)
                for row in ids
            ]
        return self._native.decode(_checked(ids), skip_special_tokens, errors, image_pad)

    def batch_decode(
        self, sequences: Any, skip_special_tokens: bool = False, **kwargs: Any
    ) -> list[str]:
        """The text of each row of ids. It takes the keywords of `decode`."""
        texts = self.decode(sequences, skip_special_tokens, **kwargs) if len(sequences) else []
        return [texts] if isinstance(texts, str) else texts

    def decode_bytes(self, token_ids: Any) -> bytes:
        """The bytes that one id or many stand for, which need not be UTF-8."""
        return self._native.decode_bytes(_checked(_plain(token_ids)))

    def token_to_id(self, token: str) -> int | None:
        """The id of a token, spelt as the vocabulary spells it."""
        return self._native.token_to_id(token)

    def id_to_token(self, id: int) -> str | None:
        """The token with this id, spelt as the vocabulary spells it."""
        return self._native.id_to_token(id)

    def __len__(self) -> int:
        return self.vocab_size

    def __repr__(self) -> str:
        return f"Tokenizer({str(self._label)!r}, vocab_size={self.vocab_size})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (self._label, self._files), self._settings()

    def __setstate__(self, settings: dict[str, Any]) -> None:
        for name, value in settings.items():
            setattr(self, name, value)

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Tokenizer.__slots__ if name[0] != "_"}


def _plain(ids: Any) -> list[Any]:
    """Ids or rows of ids as lists, whichever levels were arrays."""
    ids = ids.tolist() if hasattr(ids, "tolist") else ids
    if isinstance(ids, int):
        return [ids]
    return [_plain(row) for row in ids] if ids and np.ndim(ids[0]) else list(ids)


def _checked(ids: list[int]) -> list[int]:
    if ids and min(ids) < 0:
        raise RequestError(f"id {min(ids)} is negative; leave out the labels that are -100")
    if ids and max(ids) >= 2**32:
        raise RequestError(f"id {max(ids)} is not in the vocabulary")
    return ids
