"""What a model's config files tell, without its vocabulary."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import RequestError
from ._hub import HubOptions, locate
from ._images import Size

if TYPE_CHECKING:
    from typing_extensions import Unpack


class ModelInfo:
    """A model's stop ids, its context length and the cost of its images. It builds no tokenizer."""

    __slots__ = ("_folder", "_native")

    def __init__(self, folder: Path) -> None:
        """Use `from_pretrained`."""
        self._folder, self._native = folder.absolute(), _native.ModelInfo(folder)

    @classmethod
    def from_pretrained(
        cls, folder_or_hub_id: str | os.PathLike[str], **hub: Unpack[HubOptions]
    ) -> ModelInfo:
        """Reads the config files of a model folder, or of a model on the Hugging Face Hub."""
        return cls(locate(folder_or_hub_id, **hub))

    @property
    def stop_ids(self) -> list[int]:
        """The `eos_token_id` of `generation_config.json`, else that of `config.json`."""
        return self._native.stop_ids

    @property
    def context_length(self) -> int | None:
        """The language model's `max_position_embeddings`, with no RoPE factor applied."""
        return self._native.context_length

    def image_tokens(self, sizes: Iterable[Size | tuple[int, int]], **settings: Any) -> list[int]:
        """The tokens that take the embeddings of each image of one chat, without its markers.

        Args:
            sizes: The upright width and height of each.
            **settings: What a request may have in `mm_processor_kwargs`, such as `max_pixels`.
        """
        pairs = [(it.width, it.height) if isinstance(it, Size) else (it[0], it[1]) for it in sizes]
        if not all(0 <= side < 2**32 for pair in pairs for side in pair):
            raise RequestError(f"sizes must be widths and heights in pixels, not {pairs}")
        return self._native.image_tokens(pairs, settings)

    def __repr__(self) -> str:
        return f"ModelInfo({str(self._folder)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelInfo, (self._folder,)
