"""The options that a processor takes as keywords."""

from collections.abc import Collection, Mapping
from os import PathLike
from typing import Any, Literal, TypedDict

from ._native import Cancel

Side = Literal["left", "right"]
Specials = str | Collection[str] | None


class Options(TypedDict, total=False):
    """The command line's options. Each can be set for a processor, and again for one call."""

    dtype: Literal["f32", "bf16", "f16", "u8"] | None
    """The type of `pixel_values`. `u8` is the resized image, not normalised."""
    resampler: Literal["torchvision", "pillow", "pillow-12"] | None
    """Whose pixel arithmetic to match."""
    alpha: Literal["white", "drop"] | None
    """Whether transparent images are put on white or lose their alpha."""
    min_pixels: int | None
    """Enlarges smaller images to about this area (Qwen2-VL and later, PaddleOCR-VL)."""
    max_pixels: int | None
    """Reduces larger images to about this area (Qwen2-VL and later, PaddleOCR-VL)."""
    fps: float | None
    """Takes so many frames for each second of a video; by default as the model's config says."""
    num_frames: int | None
    """Takes so many frames of a video in all."""
    ffmpeg: str | PathLike[str] | None
    """The program that decodes video files; by default the one on `PATH`."""
    ffprobe: str | PathLike[str] | None
    """The program that measures them; by default the one beside `ffmpeg`."""
    mm_processor_kwargs: Mapping[str, Any] | None
    """Image and video settings, named as in the model's config. Each may be a keyword too."""
    padding_side: Side | None
    """Where shorter rows are padded; by default where transformers pads them."""
    pad_to_multiple_of: int | None
    """Rounds the length of padded rows up to a multiple of this."""
    pad_token: str | None
    """The token to pad with; by default the tokenizer's. Many text-only models have none."""
    allow_special: Specials
    """The special tokens that count when typed in a chat: `"all"` or a list."""
    max_tokens: int | None
    """The most tokens that a row may have."""
    overflow: Literal["error", "shrink-images", "drop-turns", "drop-last-turns"] | None
    """What happens to a longer row."""
    labels: bool
    """Adds `labels`: -100 except for the assistant's words and the token that ends each turn."""
    label_turns: Literal["all", "last"] | None
    """Which of the assistant's turns get them."""
    positions: bool
    """Adds `position_ids`, and `rope_deltas` for a model that numbers tokens on three axes."""
    threads: int | None
    """The most threads that one call uses; by default one for each core."""
    limits: Mapping[str, int] | None
    """Limits by the names that refusals mention, such as `{"max_images": 2048}`."""
    cancel: Cancel | None
    """Stops the call from another thread, or at a deadline."""
    downloads: Mapping[str, bytes] | None
    """The bytes of the `Processor.urls` that the caller has fetched itself."""


def check_keywords(given: Collection[str], known: Collection[str]) -> None:
    """Refuses an unknown keyword as Python itself would."""
    for name in given:
        if name not in known:
            raise TypeError(f"unexpected keyword argument {name!r}")
