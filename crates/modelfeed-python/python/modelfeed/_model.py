"""A native processor together with everything that it takes to make it again elsewhere."""

from __future__ import annotations

import os
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from . import _native
from ._errors import OptionError


class Media(NamedTuple):
    """The files and URLs that chats may name."""

    root: Path | None
    confined: bool
    fetch: bool
    fetch_private: bool
    fetch_timeout: timedelta | None

    @classmethod
    def of(
        cls,
        root: str | os.PathLike[str] | Literal[False] | None,
        unconfined: bool,
        fetch: bool,
        fetch_private: bool,
        fetch_timeout: float | None,
    ) -> Media:
        """From the keywords of `Processor.from_pretrained`."""
        if not fetch and (fetch_private or fetch_timeout is not None):
            raise OptionError("fetch_private and fetch_timeout need fetch=True")
        timeout = None if fetch_timeout is None else timedelta(seconds=fetch_timeout)
        if root is None:
            return cls(Path(), False, fetch, fetch_private, timeout)
        folder = None if root is False else Path(root).absolute()
        return cls(folder, not unconfined, fetch, fetch_private, timeout)


class Model:
    """A model's files, loaded with the caller's options."""

    def __init__(
        self, label: Path, files: dict[str, str], options: dict[str, Any], media: Media
    ) -> None:
        self.label, self.files, self.options, self.media = label, files, options, media
        self.native = _native.Processor(label, files).with_options(options).with_media(*media)

    @cached_property
    def template(self) -> str | None:
        """The source of the chat template."""
        return _native.template_source(self.files)

    @cached_property
    def variables(self) -> set[str]:
        """The variables that the chat template reads."""
        return _native.template_variables(self.template or "")

    def with_template(self, source: str) -> Model:
        """The same model with another chat template."""
        if self.native.family == "Qwen-VL":
            raise OptionError("chat_template cannot replace the built-in format of Qwen-VL")
        files = _native.with_template(self.files, source)
        return Model(self.label, files, self.options, self.media)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.label, self.files, self.options, self.media)
