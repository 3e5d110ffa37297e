"""What will become of a chat, known without decoding a pixel."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from . import _native


@dataclass(frozen=True)
class PlannedImage:
    """What will become of one image."""

    name: str
    """Its path or URL, else its number in the chat."""
    width: int
    """Of the upright source image, like `height`."""
    height: int
    start: int
    """`start:end` runs from its first image token to its last, in the row without padding."""
    end: int
    tokens: int
    """The tokens that replace its placeholder, markers included."""
    resized: tuple[int, int]
    """The width and height that it is resized to, before any padding or cropping."""
    grid: tuple[int, int]
    """The columns and rows of tiles; for an image that is not tiled, perhaps of tokens."""
    bytes: int
    """What it takes up in `pixel_values`."""
    _: KW_ONLY
    key: str | None = None
    """A hash of its content and of all that changes its tensors. A bare `Size` has none."""
    offset: int = 0
    """`offset:offset + length` are all tokens that replace its placeholder, markers included."""
    length: int = 0
    embedding_mask: tuple[bool, ...] = field(default=(), repr=False)
    """For each of those, whether it takes one of its embeddings."""


@dataclass(frozen=True)
class PlannedVideo(PlannedImage):
    """What will become of one video. The sizes and the grid are those of a frame."""

    frame_count: int
    """Of the whole video, like `fps`."""
    fps: float
    frames: list[int]
    """The number in the whole video of each frame that the model gets."""
    times: list[float]
    """The second of each of those."""


@dataclass(frozen=True)
class Plan:
    """What will become of one chat."""

    tokens: int
    """The exact length, without padding."""
    images: list[PlannedImage]
    notices: list[str]
    """What was changed to fit a budget, and what the template passes over."""
    videos: list[PlannedVideo] = field(default_factory=list)


def rows_of(plan: _native.Plan) -> list[Plan]:
    """A `Plan` for each row of a batch."""
    rows = zip(plan.tokens(), plan.images(), plan.notices(), plan.videos(), strict=True)
    return [
        Plan(
            tokens,
            [PlannedImage(**_frozen(fields)) for fields in images],
            notices,
            [PlannedVideo(**_frozen(fields), **own) for fields, own in videos],
        )
        for tokens, images, notices, videos in rows
    ]


def _frozen(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"embedding_mask": tuple(fields["embedding_mask"])}
