"""An object of transformers as it is in memory, which may not be as its folder has it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Each call reads these anew, or has no use for them.
_PASSING = {"chat_template", "video_processor", "feature_extractor", "audio_processor"}
_PARTS = ("tokenizer", "image_processor")


class Unequal(Exception):
    """Why modelfeed might not give what transformers gives."""


def parts_of(original: Any) -> tuple[Any, Any]:
    """Its tokenizer and its image processor. It may be one of them, or lack one."""
    from transformers import PreTrainedTokenizerBase, ProcessorMixin

    if isinstance(original, ProcessorMixin):
        tokenizer, images = (getattr(original, name, None) for name in _PARTS)
        return tokenizer, images
    return (original, None) if isinstance(original, PreTrainedTokenizerBase) else (None, original)


def state_of(original: Any) -> Any:
    """All that `files_of` depends on, in a form that is quick to make and to compare."""
    tokenizer, images = parts_of(original)
    state: list[Any] = [type(tokenizer), type(images), images and repr(vars(images))]
    if original is not tokenizer and original is not images:
        own = vars(original).items()
        state.append(repr([it for it in own if it[0] not in _PASSING and it[0] not in _PARTS]))
    if backend := getattr(tokenizer, "backend_tokenizer", None):
        steps = (backend.normalizer, backend.pre_tokenizer, backend.post_processor)
        state += [backend, backend.get_added_tokens_decoder(), _named_tokens(tokenizer)]
        state += [step.__getstate__() for step in steps if step is not None]
        state += [getattr(backend.model, "dropout", None), list(vars(tokenizer))]
    return state


def files_of(original: Any) -> dict[str, str]:
    """A model folder for it. The keywords that its tokenizer has saved come with each call."""
    tokenizer, images = parts_of(original)
    for part in (original, tokenizer, images):
        if part is not None:
            _require_stock(part)
    files: dict[str, Any] = {}
    if tokenizer is not None:
        files |= _tokenizer_files(tokenizer)
    if original is images:
        files["preprocessor_config.json"] = images.to_dict()
    elif original is not tokenizer:
        files["processor_config.json"] = original.to_dict()
    try:
        return {name: json.dumps(content) for name, content in files.items()}
    except (TypeError, ValueError) as error:
        raise Unequal(f"one of its attributes is no setting: {error}") from None


@contextmanager
def unchanged(tokenizer: Any) -> Iterator[None]:
    """A call leaves its padding and truncation in the tokenizer, which would save them."""
    backend = getattr(tokenizer, "backend_tokenizer", None)
    before = {it: getattr(backend, it) for it in ("padding", "truncation") if backend}
    try:
        yield
    finally:
        for name, settings in before.items():
            getattr(backend, f"enable_{name}" if settings else f"no_{name}")(**settings or {})


def _require_stock(part: Any) -> None:
    kind = type(part)
    if not kind.__module__.startswith("transformers.") or hasattr(kind, "_modelfeed"):
        raise Unequal(f"{kind.__name__} is not a class of transformers itself")
    for name in vars(part):
        if callable(getattr(kind, name, None)):
            raise Unequal(f"{kind.__name__}.{name} has been replaced")


def _tokenizer_files(tokenizer: Any) -> dict[str, Any]:
    """The vocabulary as the tokenizer's class has built it, which may not be as its file has it."""
    from transformers import PreTrainedTokenizerFast

    kind = type(tokenizer)
    has_own_steps = hasattr(kind, "_switch_to_input_mode") or any(
        getattr(kind, name, None) is not getattr(PreTrainedTokenizerFast, name, kind)
        for name in ("__call__", "_encode_plus")
    )
    if has_own_steps:
        raise Unequal(f"{kind.__name__} has steps of its own")
    vocabulary = json.loads(tokenizer.backend_tokenizer.to_str())
    added = {token["content"] for token in vocabulary["added_tokens"]}
    named = {name: token for name, token in _named_tokens(tokenizer).items() if token in added}
    return {
        "tokenizer.json": vocabulary | {"padding": None, "truncation": None},
        "tokenizer_config.json": named,
    }


def _named_tokens(tokenizer: Any) -> dict[str, str]:
    return {name: it for name, it in tokenizer.special_tokens_map.items() if name != "pad_token"}
