"""Datasets that a PyTorch `DataLoader` or a `Trainer` reads by index."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from . import _native
from ._batch import BatchFeature, as_batch
from ._collator import Example, Pending
from ._errors import Notice
from ._options import Options
from ._processor import Processor

if TYPE_CHECKING:
    from typing_extensions import Unpack

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class RefusedRow:
    """A row that a `ChatDataset` has left out."""

    file: Path
    row: int
    """Its number in that file, from 1."""
    line: int
    """The line on which it starts, or 0 in Parquet."""
    error: str


class _Indexed:
    """What a sequence does with an index. torch needs no base class, so none is imported."""

    def __len__(self) -> int:
        raise NotImplementedError

    def _item(self, index: int) -> BatchFeature:
        raise NotImplementedError

    def __getitem__(self, index: SupportsIndex) -> BatchFeature:
        """The tensors of one row, as `Processor.encode` gives them for it alone."""
        return self._item(range(len(self))[operator.index(index)])

    def __iter__(self) -> Iterator[BatchFeature]:
        return map(self._item, range(len(self)))


class ChatDataset(_Indexed):
    """The rows of some files, each encoded when it is used.

    Opening it plans every row, as `modelfeed dataset check` does. It pickles.
    """

    lengths: list[int]
    """The exact tokens of each row."""
    refused: list[RefusedRow]
    """The rows that `skip_bad` has left out."""

    def __init__(
        self,
        files: PathLike | Iterable[PathLike],
        processor: Processor,
        *,
        skip_bad: bool = False,
        cache_dir: PathLike | None = None,
        return_tensors: Literal["np", "pt"] = "pt",
        **options: Unpack[Options],
    ) -> None:
        """Reads JSON Lines, JSON or Parquet, with or without gzip, or folders of those.

        Paths in a row start at the processor's `media_root`, or else at the folder of the file.

        Args:
            skip_bad: Leaves refused rows out, where the first would raise.
            cache_dir: Where the rows of Parquet, gzip and UTF-16 are kept, so that each can be read
                alone. By default `~/.cache/modelfeed`, or the same in `XDG_CACHE_HOME`.
            **options: Any of `Options`. `labels` is on.
        """
        if not isinstance(processor, Processor):
            raise TypeError("processor must be a modelfeed.Processor; see its from_pretrained")
        paths = [files] if isinstance(files, str | os.PathLike) else list(files)
        self._processor, self._return_tensors = processor, return_tensors
        self._options: dict[str, Any] = {"labels": True, **options}
        self._rows, refused, notices = _native.Rows.index(
            processor._configured(self._options),
            [Path(path).absolute() for path in paths],
            processor._model.media.is_default,
            _cache() if cache_dir is None else cache_dir,
            skip_bad,
        )
        self.lengths = self._rows.lengths()
        self.refused = [RefusedRow(*row) for row in refused]
        if refused:
            first = self.refused[0]
            place = f"{first.file}: row {first.row}"
            notices.append(f"skipped {len(refused)} rows, the first being {place}: {first.error}")
        for notice in notices:
            warnings.warn(notice, Notice, stacklevel=2)

    def __len__(self) -> int:
        return len(self.lengths)

    def _item(self, index: int) -> BatchFeature:
        request, place = self._rows.request(index), self._rows.place(index)
        pending = Pending(self._processor, self._options, request, place)
        return Example.of(pending, self._return_tensors)


class EncodedDataset(_Indexed):
    """The rows that `modelfeed dataset encode` has stored in a folder. It pickles as that path."""

    def __init__(self, folder: PathLike, *, return_tensors: Literal["np", "pt"] = "pt") -> None:
        self._folder, self._return_tensors = Path(folder).absolute(), return_tensors
        self._shards = _native.Shards(self._folder)

    @cached_property
    def lengths(self) -> list[int]:
        """The exact tokens of each row, without padding."""
        return self._shards.lengths()

    def verify(self) -> bool:
        """Reads every shard, and raises an `Error` for one that does not match its checksum.

        Returns `False` if the shards have no checksums, as those of release 0.1.0 do not.
        """
        return self._shards.verify()

    def __len__(self) -> int:
        return len(self._shards)

    def _item(self, index: int) -> BatchFeature:
        return as_batch(self._shards.get(index), self._return_tensors)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_shards"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _shards=_native.Shards(state["_folder"]))


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "modelfeed")
