"""A planned chat whose tensors are made in parts, as an engine wants them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from . import _native
from ._batch import BatchFeature, as_batch
from ._errors import OptionError
from ._plan import PlannedImage, PlannedVideo, rows_of

Framework = Literal["np", "pt"]


class Prepared:
    """One chat, planned. It holds the chat's images and videos, and has decoded none."""

    __slots__ = ("_native", "plan")

    def __init__(self, native: _native.Plan) -> None:
        """Use `Processor.prepare`."""
        self._native = native
        (self.plan,) = rows_of(native)

    @property
    def input_ids(self) -> list[int]:
        """The prompt's tokens."""
        return self._native.ids()[0]

    @property
    def items(self) -> list[PlannedImage]:
        """The images and videos of `plan`, in the order of their tokens."""
        return sorted([*self.plan.images, *self.plan.videos], key=lambda item: item.start)

    def encode_tokens(self, return_tensors: Framework = "np") -> BatchFeature:
        """The tensors that belong to no single image or video. No pixel is read."""
        return as_batch(self._native.encode_tokens(), return_tensors)

    def encode_item(self, item: PlannedImage, return_tensors: Framework = "np") -> BatchFeature:
        """The other tensors, for one of `items`: those of a batch in which it is the only one.

        Arrays that the processor's cache shares are read-only, and torch gets a copy of them.
        """
        is_video = isinstance(item, PlannedVideo)
        own = self.plan.videos if is_video else self.plan.images
        if item not in own:
            raise OptionError(f"{item!r} is not an item of this chat")
        index = [*own].index(item)
        return as_batch(self._native.encode_item(is_video, index), return_tensors)

    def encode(self, return_tensors: Framework = "np") -> BatchFeature:
        """All tensors together, as `Processor.encode` gives them."""
        return as_batch(self._native.encode(), return_tensors)


@dataclass(frozen=True)
class CacheStats:
    """What a processor's cache holds, and how it has served."""

    hits: int
    """The images and videos that were found in it."""
    misses: int
    items: int
    """Those that it holds."""
    bytes: int
    """Of their tensors."""
