"""Makes a batch of chats, or of the items of a dataset."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from . import _native
from ._batch import BatchFeature, as_array, as_batch
from ._errors import Error, OptionError, RequestError
from ._shared import is_worker

if TYPE_CHECKING:
    from ._processor import Processor

Pack = bool | Literal["transformers"]


# The options that rows can obey, or be checked against, once they are encoded.
_ARRANGING = {"padding_side", "pad_to_multiple_of", "pad_token", "labels", "positions"}
_ARRANGING |= {"dtype", "max_tokens", "overflow", "threads", "limits"}


class Pending(NamedTuple):
    """A row of a `ChatDataset`, with all that it takes to encode it."""

    processor: Processor
    options: dict[str, Any]
    request: _native.Request
    place: str


class Example(BatchFeature):
    """An item of a `ChatDataset`. It is encoded when it is first looked at.

    A collator that gets it before then writes its pixels straight into the batch.
    """

    _pending: Pending
    _return_tensors: str

    @classmethod
    def of(cls, pending: Pending, return_tensors: str) -> Example:
        example = cls.__new__(cls)
        example._pending, example._return_tensors = pending, return_tensors
        return example

    @cached_property
    def data(self) -> dict[str, Any]:  # type: ignore[override]
        return as_batch(_encoded([self._pending], {}, False), self._return_tensors).data

    def __copy__(self) -> BatchFeature:  # type: ignore[override]
        return BatchFeature(self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchFeature, (self.data,)


@dataclass(frozen=True, eq=False)
class Collator:
    """What `Processor.collator` gives."""

    processor: Processor
    return_tensors: Literal["np", "pt"]
    pack: Pack
    options: dict[str, Any]

    def __call__(self, rows: Sequence[Any]) -> BatchFeature:
        options = _in_worker(self.processor, self.options)
        if pending := self._pending(rows):
            return as_batch(_encoded(pending, options, self.pack), self.return_tensors)
        if not isinstance(rows, list | tuple) or not any(map(_is_encoded, rows)):
            encode = self.processor.encode
            return encode(rows, return_tensors=self.return_tensors, pack=self.pack, **options)
        if not all(map(_is_encoded, rows)):
            raise RequestError("a batch cannot have both chats and rows that are encoded already")
        arrays = [{name: as_array(value) for name, value in row.items()} for row in rows]
        own: list[Any] = [row._pending.options if hasattr(row, "_pending") else {} for row in rows]
        for name in options.keys() - _ARRANGING:
            if any(it.get(name) != options[name] for it in own):
                raise OptionError(
                    f"{name} cannot change encoded rows; give it where they are encoded"
                )
        shared = {name: it for name, it in own[0].items() if all(it == o.get(name) for o in own)}
        native = self.processor._configured(shared | options)
        return as_batch(native.collate(arrays, self.pack), self.return_tensors)

    def _pending(self, rows: Sequence[Any]) -> list[Pending]:
        """The rows, if none is encoded yet and one call of this processor can encode them all."""
        found = [it._pending for it in rows if hasattr(it, "_pending") and "data" not in vars(it)]
        alike = (it.processor is self.processor and it.options == found[0].options for it in found)
        return found if len(found) == len(rows) and all(alike) else []


def _encoded(rows: list[Pending], options: dict[str, Any], pack: Pack) -> dict[str, Any]:
    """The notices are not repeated: the dataset gave them when it was opened."""
    processor, own = rows[0].processor, rows[0].options
    native = processor._configured(_in_worker(processor, own) | options)
    try:
        return native.plan([(row.request, []) for row in rows], pack).encode()
    except Error as error:
        if isinstance(error, RequestError):
            # An image that fails to decode does not say whose it is.
            suspects = rows if error.index is None else [rows[error.index]]
            error.args = (f"{' or '.join(row.place for row in suspects)}: {error}",)
        raise


def _is_encoded(row: Any) -> bool:
    return isinstance(row, Mapping) and getattr(row.get("input_ids"), "ndim", None) == 2


def _in_worker(processor: Processor, options: dict[str, Any]) -> dict[str, Any]:
    """The workers of a `DataLoader` keep the cores busy with one thread each."""
    if is_worker() and not processor._model.options.get("threads"):
        return {"threads": 1, **options}
    return options
