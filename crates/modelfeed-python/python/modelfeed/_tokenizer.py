"""The text tokenizer."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from . import _native, _saving, _texts
from ._batch import BatchFeature
from ._call import Call
from ._errors import OptionError, RequestError
from ._hub import HubOptions, locate
from ._native import DecodeStream, Encoding
from ._options import Side, Specials
from .processors import PostProcessor

if TYPE_CHECKING:
    from typing_extensions import Unpack

_PARTS = [f"{part}_token" for part in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]


def _token(name: str) -> Any:
    return property(lambda self: self._native.named_token(name), doc=f"The `{name}`, or `None`.")


def _token_id(name: str) -> Any:
    def token_id(self: Tokenizer) -> int | None:
        token = getattr(self, name)
        return None if token is None else self.token_to_id(token)

    def assign(self: Tokenizer, id: int | None) -> None:
        setattr(self, name, None if id is None else self.id_to_token(id))

    return property(token_id, assign, doc=f"The id of the `{name}`, or `None`.")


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
    sep_token: str | None = _token("sep_token")
    cls_token: str | None = _token("cls_token")
    mask_token: str | None = _token("mask_token")
    pad_token_id: int | None = _token_id("pad_token")
    bos_token_id: int | None = _token_id("bos_token")
    eos_token_id: int | None = _token_id("eos_token")
    unk_token_id: int | None = _token_id("unk_token")
    sep_token_id: int | None = _token_id("sep_token")
    cls_token_id: int | None = _token_id("cls_token")
    mask_token_id: int | None = _token_id("mask_token")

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
        cls, folder_or_hub_id: str | os.PathLike[str], **hub: Unpack[HubOptions]
    ) -> Tokenizer:
        """Loads the tokenizer of a model folder, or of a model on the Hugging Face Hub."""
        folder = locate(folder_or_hub_id, **hub)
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
    def special_tokens_map(self) -> dict[str, str]:
        """The token that plays each part, such as `eos_token` or `image_token`."""
        named = dict.fromkeys(_PARTS) | dict(self._native.named_tokens)
        named["pad_token"] = self.pad_token
        return {name: token for name, token in named.items() if token is not None}

    @property
    def all_special_tokens(self) -> list[str]:
        """Those, and the further ones that the tokenizer's config lists, as in transformers."""
        return list(dict.fromkeys([*self.special_tokens_map.values(), *self._native.listed_tokens]))

    @property
    def all_special_ids(self) -> list[int | None]:
        """Their ids."""
        return self.convert_tokens_to_ids(self.all_special_tokens)

    @property
    def model_input_names(self) -> list[str]:
        """What a call gives unasked, as the tokenizer's config lists it."""
        config = json.loads(self._files.get("tokenizer_config.json", "{}"))
        return list(config.get("model_input_names") or ["input_ids", "attention_mask"])

    @property
    def post_processor(self) -> PostProcessor | None:
        """What adds the special tokens around a text, if anything does."""
        native = self._native.post_processor
        return None if native is None else PostProcessor.from_json(native.to_json())

    def __call__(
        self,
        text: str | Sequence[str],
        text_pair: str | Sequence[str] | None = None,
        *,
        add_special_tokens: bool = True,
        padding: bool | str = False,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        padding_side: Side | None = None,
        return_tensors: str | None = None,
        return_token_type_ids: bool = False,
        return_attention_mask: bool | None = None,
        return_special_tokens_mask: bool = False,
        return_offsets_mapping: bool = False,
    ) -> BatchFeature:
        """Encodes one text or several, as a call of transformers' tokenizer does."""
        texts = [text] if isinstance(text, str) else list(text)
        pairs: Any = [text_pair] if isinstance(text, str) and text_pair else text_pair
        pairs = pairs or [None] * len(texts)
        if isinstance(pairs, str) or len(pairs) != len(texts):
            raise RequestError("text_pair must have a text for each of text")
        is_sided = truncation in ("only_first", "only_second")
        call = self._call(padding, max_length, return_attention_mask, is_sided or truncation)
        wanted = {
            "token_type_ids": return_token_type_ids,
            "special_tokens_mask": return_special_tokens_mask,
            "offset_mapping": return_offsets_mapping,
        }
        columns = _texts.encoded(
            self,
            list(zip(texts, pairs, strict=True)),
            [name for name, is_wanted in wanted.items() if is_wanted],
            add_special_tokens=bool(add_special_tokens),
            max_length=_native.truncates_to(call),
            strategy=truncation if is_sided else "longest_first",
        )
        columns = _texts.padded(columns, call, pad_to_multiple_of, padding_side)
        if isinstance(text, str) and not return_tensors:
            return BatchFeature({name: rows[0] for name, rows in columns.items()})
        return _texts.finished(columns, return_tensors)

    def pad(
        self,
        encoded_inputs: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        padding: bool | str = True,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        padding_side: Side | None = None,
        return_attention_mask: bool | None = None,
        return_tensors: str | None = None,
        verbose: bool = True,
    ) -> BatchFeature:
        """Pads what calls have given: one text's, a list of those, or a batch's.

        As in transformers, other columns such as `labels` are left as they are.
        """
        columns, kind = _texts.columns_of(encoded_inputs)
        is_single = any(isinstance(first, int) for first in columns["input_ids"][:1])
        if is_single:
            columns = {name: [row] for name, row in columns.items()}
        call = self._call(padding, max_length, return_attention_mask, False)
        columns = _texts.padded(columns, call, pad_to_multiple_of, padding_side)
        if is_single:
            columns = {name: rows[0] for name, rows in columns.items()}
        return _texts.finished(columns, return_tensors or kind)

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
        """The bytes that one id or many stand for, which need not be UTF-8.

        One id keeps the space that it starts with, even where `decode` drops that.
        """
        return self._native.decode_bytes(_checked(_plain(token_ids)))

    def decode_stream(self, prompt: Any = (), skip_special_tokens: bool = False) -> DecodeStream:
        """A decoder whose `step(id)` gives the text that each id adds after the ids of `prompt`.

        The pieces, with that of `finish()`, add up to `decode`. An id beyond the vocabulary gives
        no text.
        """
        ids = _plain(prompt)
        if ids and isinstance(ids[0], list):
            raise RequestError("prompt must be one row of ids, not a batch")
        return self._native.decode_stream(_checked(ids), skip_special_tokens)

    def token_to_id(self, token: str) -> int | None:
        """The id of a token, spelt as the vocabulary spells it."""
        return self._native.token_to_id(token)

    def id_to_token(self, id: int) -> str | None:
        """The token with this id, spelt as the vocabulary spells it."""
        return self._native.id_to_token(id)

    @overload
    def convert_tokens_to_ids(self, tokens: str) -> int | None: ...  # type: ignore[overload-overlap]

    @overload
    def convert_tokens_to_ids(self, tokens: Iterable[str]) -> list[int | None]: ...

    def convert_tokens_to_ids(self, tokens: str | Iterable[str]) -> int | list[int | None] | None:
        """`token_to_id` of one token or of each, with `unk_token_id` for an unknown one."""
        if not isinstance(tokens, str):
            return [self.convert_tokens_to_ids(token) for token in tokens]
        found = self.token_to_id(tokens)
        return self.unk_token_id if found is None else found

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        """`id_to_token` of one id or of each. What is skipped is `all_special_ids`."""
        if np.ndim(ids) == 0:
            return self.id_to_token(*_checked([int(ids)]))
        skipped = set(self.all_special_ids if skip_special_tokens else ())
        return [self.id_to_token(id) for id in _checked(_plain(ids)) if id not in skipped]

    def save_pretrained(self, save_directory: str | os.PathLike[str]) -> list[str]:
        """Writes its files with what has been assigned on it, and returns their paths."""
        kinds = _native.file_names()[0]
        files = {name: text for name, text in self._files.items() if name in kinds}
        files = _saving.with_tokenizer_settings(files, self._assigned())
        return _saving.save(save_directory, files, kinds)

    def __getattr__(self, name: str) -> Any:
        """A model's own parts, such as `image_token` and `image_token_id`."""
        is_part = name.endswith(("_token", "_token_id")) and not name.startswith("_")
        token = self._native.named_token(name.removesuffix("_id")) if is_part else None
        if token is None:
            raise AttributeError(f"a Tokenizer has no attribute {name!r}")
        return self.token_to_id(token) if name.endswith("_id") else token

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

    def _assigned(self) -> dict[str, Any]:
        """The settings that are not those of its files."""
        own = Tokenizer(self._label, self._files, self._native)._settings()
        return {name: value for name, value in self._settings().items() if value != own[name]}

    def _call(self, padding: Any, max_length: Any, mask: bool | None, truncation: Any) -> Call:
        keywords = {"padding": padding, "max_length": max_length, "truncation": truncation}
        return Call.read(keywords | {"return_attention_mask": mask}, self, False)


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
