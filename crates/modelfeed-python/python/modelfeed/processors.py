"""The five post-processors, under the names and signatures of `tokenizers.processors`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._native import Encoding

__all__ = [
    "BertProcessing",
    "ByteLevel",
    "PostProcessor",
    "RobertaProcessing",
    "Sequence",
    "TemplateProcessing",
]


def _setting(name: str, doc: str) -> Any:
    def read(self: PostProcessor) -> Any:
        value = json.loads(self.to_json())[name]
        return tuple(value) if isinstance(value, list) else value

    return property(read, doc=doc)


class PostProcessor:
    """Adds special tokens, sets type ids, trims offsets and joins pairs. It cannot be changed."""

    __slots__ = ("_native",)

    def __init__(self, **settings: Any) -> None:
        """From the keys of the `post_processor` entry of `tokenizer.json`."""
        self._native = _native.PostProcessor(json.dumps(settings))

    @staticmethod
    def from_json(text: str) -> PostProcessor:
        """Reads the `post_processor` entry of `tokenizer.json` into the class that it names."""
        native = _native.PostProcessor(text)
        processor = object.__new__(_CLASSES[native.kind])
        processor._native = native
        return processor

    def to_json(self) -> str:
        """The `post_processor` entry of `tokenizer.json`."""
        return self._native.to_json()

    @property
    def kind(self) -> str:
        """`bert`, `roberta`, `byte_level`, `template` or `sequence`."""
        return self._native.kind

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        """The number of special tokens that a single text or a pair gains."""
        return self._native.added_tokens(is_pair)

    def process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        """Makes one new encoding of a sequence or a pair, and of their overflow windows."""
        return self._native.process(encoding, pair, add_special_tokens)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PostProcessor) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __repr__(self) -> str:
        return f"PostProcessor.from_json({self.to_json()!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return PostProcessor.from_json, (self.to_json(),)


class BertProcessing(PostProcessor):
    """`cls A sep`, or `cls A sep B sep` with type id 1 from `B` on."""

    __slots__ = ()
    sep: tuple[str, int] = _setting("sep", "The token that ends each sequence, and its id.")
    cls: tuple[str, int] = _setting("cls", "The token that comes first, and its id.")

    def __init__(self, sep: tuple[str, int], cls: tuple[str, int]) -> None:
        super().__init__(type="BertProcessing", sep=sep, cls=cls)


class RobertaProcessing(PostProcessor):
    """`cls A sep`, or `cls A sep sep B sep`, with offsets trimmed as by `ByteLevel`."""

    __slots__ = ()
    sep: tuple[str, int] = BertProcessing.sep
    cls: tuple[str, int] = BertProcessing.cls
    trim_offsets: bool = _setting("trim_offsets", "Whether offsets leave out a token's spaces.")
    add_prefix_space: bool = _setting("add_prefix_space", "Whether the text got a space first.")

    def __init__(
        self,
        sep: tuple[str, int],
        cls: tuple[str, int],
        trim_offsets: bool = True,
        add_prefix_space: bool = True,
    ) -> None:
        switches = {"trim_offsets": trim_offsets, "add_prefix_space": add_prefix_space}
        super().__init__(type="RobertaProcessing", sep=sep, cls=cls, **switches)


class ByteLevel(PostProcessor):
    """Adds no tokens, and may leave the spaces at either end of a token out of its offsets."""

    __slots__ = ()
    trim_offsets: bool = RobertaProcessing.trim_offsets
    add_prefix_space: bool = RobertaProcessing.add_prefix_space
    use_regex: bool = _setting("use_regex", "Kept for the JSON alone.")

    def __init__(
        self,
        add_prefix_space: bool | None = None,
        trim_offsets: bool | None = None,
        use_regex: bool | None = None,
    ) -> None:
        super().__init__(
            type="ByteLevel",
            add_prefix_space=add_prefix_space is not False,
            trim_offsets=trim_offsets is not False,
            use_regex=use_regex is not False,
        )


class TemplateProcessing(PostProcessor):
    """Special tokens and sequences in any order, such as `[CLS] $A [SEP] $B:1 [SEP]:1`.

    A special token is `(text, id)`, `(id, text)`, or a dict of `id`, `ids` and `tokens` for a
    piece that stands for several.
    """

    __slots__ = ()

    def __init__(
        self,
        single: str | list[str] | None = None,
        pair: str | list[str] | None = None,
        special_tokens: Iterable[tuple[Any, Any] | Mapping[str, Any]] | None = None,
    ) -> None:
        tokens = {token["id"]: token for token in map(_expansion, special_tokens or ())}
        single, pair = (" ".join(it) if isinstance(it, list) else it for it in (single, pair))
        parsed = _native.PostProcessor.template(single or "$A", pair, [(id, 0) for id in tokens])
        super().__init__(**{**json.loads(parsed.to_json()), "special_tokens": tokens})


class Sequence(PostProcessor):
    """Runs post-processors one after another."""

    __slots__ = ()

    def __init__(self, processors: Iterable[PostProcessor]) -> None:
        steps = [json.loads(processor.to_json()) for processor in processors]
        super().__init__(type="Sequence", processors=steps)

    def __getitem__(self, index: int) -> PostProcessor:
        return PostProcessor.from_json(json.dumps(json.loads(self.to_json())["processors"][index]))


def _expansion(token: tuple[Any, Any] | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(token, Mapping):
        return dict(token)
    text, id = token if isinstance(token[0], str) else reversed(token)
    return {"id": text, "ids": [id], "tokens": [text]}


_CLASSES: dict[str, type[PostProcessor]] = {
    "bert": BertProcessing,
    "roberta": RobertaProcessing,
    "byte_level": ByteLevel,
    "template": TemplateProcessing,
    "sequence": Sequence,
}
