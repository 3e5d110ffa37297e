"""The keywords with which every `from_pretrained` finds a model."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from . import _native

if TYPE_CHECKING:
    from typing_extensions import Unpack


class HubOptions(TypedDict, total=False):
    """They mean what they mean to transformers."""

    revision: str | None
    """The branch, tag or commit of a model on the Hub."""
    subfolder: str | os.PathLike[str] | None
    """Where the model's files are, inside the repository or the folder."""
    token: str | bool | None
    """An access token. By default the saved one, if any; `True` requires it, `False` sends none."""
    cache_dir: str | os.PathLike[str] | None
    """The cache to use in place of `HF_HUB_CACHE`."""
    local_files_only: bool
    """Takes the model from the cache without asking the Hub."""


def locate(folder_or_hub_id: str | os.PathLike[str], **options: Unpack[HubOptions]) -> Path:
    """The folder that has the model's files, which are downloaded if need be."""
    return Path(_native.locate(folder_or_hub_id, **options))
