"""modelfeed's own processor or tokenizer, answering the calls of one of transformers."""

from __future__ import annotations

import copy
import sys
import warnings
from collections.abc import Callable, Mapping
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from .._call import Call
from .._model import Media, Model
from .._options import Options
from .._processor import Processor
from .._tokenizer import Tokenizer
from .images import as_seen
from .state import Unequal, files_of, parts_of, unchanged

# Digits, blank lines and other scripts are where tokenizers differ.
_SAMPLE = "It's a  test:\n\n1. 2024 图片 é"
_DIFFERS = "its results for a sample differ from modelfeed's"
_BOUNDS = ("min_pixels", "max_pixels")
_RGB = "do_convert_rgb"
_OURS_ALONE = Options.__annotations__.keys() - {*_BOUNDS, "padding_side", "pad_to_multiple_of"}
# What a tokenizer here does not do, and so needs no word about.
_OFF = ("sanitize_control_tokens", "stride", "is_split_into_words", "return_overflowing_tokens")


class ProcessorTwin:
    """Stands for a processor, or for an image processor alone."""

    def __init__(self, original: Any) -> None:
        images = parts_of(original)[1]
        options = {"resampler": _resampler(images)}
        media = Media.of(None, False, False, False, None)
        label = Path(type(original).__name__)
        self._ours = Processor(Model(label, files_of(original), options, media, None))
        # The image tensors that are lists without `return_tensors`, if the sample shows that.
        self._listed: set[str] | None = set()
        sample = self._sample(original)
        if not _agree(self, original, sample | {"return_tensors": "pt" if _torch() else "np"}):
            raise Unequal(_DIFFERS)
        sample["return_tensors"] = None
        if not _agree(self, original, sample):
            self._listed = {"pixel_values"}
            self._listed = self._listed if _agree(self, original, sample) else None

    def call(self, original: Any, keywords: dict[str, Any]) -> Any:
        from transformers import BatchFeature

        tokenizer, loader = parts_of(original)
        images, text = keywords.pop("images", None), keywords.pop("text", None)
        for name in ("videos", "audio"):
            if keywords.pop(name, None) is not None:
                raise Unequal(f"it has {name}")
        settings, for_text = _keywords(original, keywords)
        return_tensors = for_text.get("return_tensors")
        if images is not None:
            if not return_tensors and self._listed is None:
                raise Unequal("it has images and no return_tensors")
            usual = _class_settings(original).get(_RGB, getattr(loader, _RGB, None))
            images = as_seen(images, loader, bool(settings.get(_RGB, usual)))

        own = self._ours.tokenizer
        if tokenizer is not None:
            _follow(tokenizer, own)
        threads = _torch() and _torch().get_num_threads()
        call = Call.read({**for_text, "images_kwargs": settings, "threads": threads}, own, False)
        values = call.finish(self._ours._plan_prompts(text, images, None, call)).data
        for name, value in () if return_tensors else list(values.items()):
            if isinstance(value, np.ndarray) and _resampler(loader) == "torchvision":
                value = _torch().from_numpy(value)
            values[name] = list(value) if name in (self._listed or ()) else value
        return BatchFeature(values)

    def _sample(self, original: Any) -> dict[str, Any]:
        from PIL import Image

        # One is large enough to be cut into tiles.
        noise = np.random.default_rng(0).integers(0, 256, (620, 1300, 3), np.uint8)
        wide, tall = Image.fromarray(noise), Image.fromarray(noise[:150, :90])
        if not (token := self._ours.image_token):
            return {"images": [wide, tall]}
        if original.tokenizer.pad_token is None:
            return {"images": [[wide]], "text": [token + _SAMPLE]}
        return {"images": [[wide], [tall]], "text": [token + _SAMPLE, token], "padding": True}


class TokenizerTwin:
    """Stands for a tokenizer."""

    def __init__(self, original: Any) -> None:
        self._ours = Tokenizer(Path(type(original).__name__), files_of(original))
        if not _agree(self, original, {"text": [_SAMPLE, "A"]}):
            raise Unequal(_DIFFERS)

    def call(self, original: Any, keywords: dict[str, Any]) -> Any:
        _follow(original, self._ours)
        given = {name: it for name, it in _given(keywords).items() if it or name not in _OFF}
        values = self._ours(**_usual_outputs(original) | given).data
        keywords = {name: list(it) if isinstance(it, list) else it for name, it in keywords.items()}
        return _lazy_encoding()(values, partial(_as_then, _assigned(original), original, keywords))


Twin = ProcessorTwin | TokenizerTwin


def twin_of(original: Any) -> Twin:
    """Raises `Unequal` or a refusal if there can be none."""
    return (TokenizerTwin if original is parts_of(original)[0] else ProcessorTwin)(original)


def _keywords(original: Any, given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The image settings and the other keywords of a call."""
    images = parts_of(original)[1]
    if images is original:
        settings, others = given, {"return_tensors": given.pop("return_tensors", None)}
    else:
        settings, others = _with_defaults(original, given)
    if foreign := _OURS_ALONE & {*settings, *others}:
        raise Unequal(f"it has the keyword {min(foreign)}")
    if any(it is None for name, it in settings.items() if name.startswith("do_")):
        raise Unequal("it has a switch that is None")
    if "size" in settings:
        settings = {name: getattr(images, name, None) for name in _BOUNDS} | settings
    return _given(settings), _given(others)


def _with_defaults(processor: Any, given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The same as the processor merges them with its own and with those its tokenizer has saved."""
    tokenizer = processor.tokenizer
    merged = processor._merge_kwargs(tokenizer_init_kwargs=tokenizer.init_kwargs, **given)
    settings, others = merged["images_kwargs"], merged["text_kwargs"]
    others.pop("return_text_replacement_offsets", None)
    if others.pop("return_offsets_mapping", None) or merged.get("return_text_replacement_offsets"):
        raise Unequal("it asks for offsets, as return_assistant_tokens_mask does")
    if settings.pop("return_tensors", None) != others.get("return_tensors"):
        raise Unequal("its return_tensors differ for text and images")
    others["return_mm_token_type_ids"] = bool(merged.get("return_mm_token_type_ids"))
    # modelfeed knows the image settings of the class.
    usual = _class_settings(processor).items()
    settings = {name: it for name, it in settings.items() if (name, it) not in usual}
    return settings, _usual_outputs(tokenizer) | _given(others)


def _class_settings(original: Any) -> dict[str, Any]:
    older = getattr(getattr(original, "valid_processor_kwargs", None), "_defaults", {})
    return {**getattr(type(original), "images_kwargs", {}), **older.get("images_kwargs", {})}


def _usual_outputs(tokenizer: Any) -> dict[str, Any]:
    names = ("token_type_ids", "attention_mask")
    return {f"return_{name}": name in tokenizer.model_input_names for name in names}


def _given(keywords: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value is not None}


def _follow(theirs: Any, ours: Tokenizer) -> None:
    """Takes over what can be assigned on a tokenizer at no cost."""
    for name in ("split_special_tokens", "sanitize_control_tokens"):
        if getattr(theirs, name, False):
            raise Unequal(f"its tokenizer has {name}")
    for name, value in _assigned(theirs).items():
        setattr(ours, name, value)


def _assigned(tokenizer: Any) -> dict[str, Any]:
    names = ("padding_side", "truncation_side", "pad_token", "model_max_length")
    return {name: getattr(tokenizer, name) for name in names}


def _as_then(assigned: dict[str, Any], tokenizer: Any, keywords: dict[str, Any]) -> Any:
    """A call of the tokenizer with what was assigned on it earlier."""
    earlier = copy.copy(tokenizer)
    earlier._special_tokens_map = dict(tokenizer._special_tokens_map)
    for name, value in assigned.items():
        setattr(earlier, name, value)
    return earlier(**keywords)


def _resampler(image_processor: Any) -> str:
    from PIL import __version__

    if getattr(image_processor, "backend", None) != "pil":
        return "torchvision"
    return "pillow" if int(__version__.split(".")[0]) > 12 else "pillow-12"


def _torch() -> Any:
    return sys.modules.get("torch")


def _agree(twin: Twin, original: Any, keywords: dict[str, Any]) -> bool:
    """Another release of transformers, another CPU or a changed attribute may give other results."""
    try:
        with unchanged(parts_of(original)[0]), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _same(twin.call(original, dict(keywords)), original(**keywords))
    except Exception:  # noqa: BLE001 - The user's own call will show what is wrong.
        return False


def _same(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, Mapping):
        return ours.keys() == theirs.keys() and all(_same(ours[it], theirs[it]) for it in theirs)
    if type(ours) is not type(theirs):
        return False
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(_same, ours, theirs))
    if hasattr(theirs, "dtype"):
        is_alike = (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        return is_alike and bool((ours == theirs).all())
    return bool(ours == theirs)


@cache
def _lazy_encoding() -> Callable[[dict[str, Any], Callable[[], Any]], Any]:
    from transformers import BatchEncoding

    class Lazy(BatchEncoding):  # type: ignore[misc]
        """Asks the original for words and offsets, which few callers want, once one does."""

        @classmethod
        def of(cls, values: dict[str, Any], original: Callable[[], Any]) -> Lazy:
            lazy = cls.__new__(cls)
            lazy.data, lazy._original = values, original
            return lazy

        @cached_property
        def _encodings(self) -> Any:
            return self._original().encodings

        @cached_property
        def _n_sequences(self) -> Any:
            return self._encodings[0].n_sequences

        def __reduce__(self) -> tuple[Any, ...]:
            return BatchEncoding, (self.data, self._encodings)

    return Lazy.of
