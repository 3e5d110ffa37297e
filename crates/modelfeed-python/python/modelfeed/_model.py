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

    @property
    def is_default(self) -> bool:
        """Whether paths start at the working directory, for want of a `media_root`."""
        return self.root == Path()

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
        if fetch_timeout is not None and not 0 < fetch_timeout < 2**32:
            raise OptionError(f"fetch_timeout must be a positive number, not {fetch_timeout}")
        timeout = None if fetch_timeout is None else timedelta(seconds=fetch_timeout)
        if root is None:
            return cls(Path(), False, fetch, fetch_private, timeout)
        folder = None if root is False else Path(root).absolute()
        return cls(folder, not unconfined, fetch, fetch_private, timeout)


class Model:
    """A model's files, loaded with the caller's options and chat template."""

    def __init__(
        self,
        label: Path,
        files: dict[str, str],
        options: dict[str, Any],
        media: Media,
        template: str | None,
        cache_bytes: int = 0,
        loaded: _native.Processor | None = None,
    ) -> None:
        self.label, self.files, self.options, self.media = label, files, options, media
        self._template, self._cache_bytes = template, cache_bytes
        if loaded is None:
            loaded = _native.Processor(label, files).with_options(options).with_media(*media)
            loaded = loaded.with_cache(cache_bytes)
        self.native = loaded if template is None else loaded.with_template(template)

    @cached_property
    def variables(self) -> set[str]:
        """The variables that the chat template reads."""
        return self.native.template_variables()

    @cached_property
    def settings(self) -> set[str]:
        """The names of its image and video settings."""
        return self.native.media_settings()

    def with_template(self, source: str | None) -> Model:
        """The same model with another chat template, if one is given."""
        if source is None:
            return self
        return Model(*self._sources(), source, self._cache_bytes, self.native)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (*self._sources(), self._template, self._cache_bytes)

    def _sources(self) -> tuple[Path, dict[str, str], dict[str, Any], Media]:
        return self.label, self.files, self.options, self.media
