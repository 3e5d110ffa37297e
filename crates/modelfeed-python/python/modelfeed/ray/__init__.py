"""Checks and encodes a Ray dataset of rows on many machines. It needs `modelfeed[ray]`.

A refused row is set aside with its `error`, and never ends the job. Ray repeats the work of a node
that is lost, so each row comes out once, in no fixed order.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .._batch import BatchFeature, as_batch
from .._errors import RequestError
from .._options import Options
from .._processor import Processor
from ._local import local
from ._rows import split
from ._workers import DTYPES, Check, Encode

if TYPE_CHECKING:
    from ray.data import Dataset
    from typing_extensions import Unpack

__all__ = ["check", "encode", "local", "read_json", "tensors"]


def read_json(paths: str | Sequence[str], **options: Any) -> Dataset:
    """The rows of JSON Lines or JSON, still as text, with their `file`, `row` and `line`.

    Ray's own readers end the job at one bad line, and break a good one at a typed U+2028. A worker
    holds a file whole. `options` are those of `ray.data.read_binary_files`.
    """
    import ray.data

    files = ray.data.read_binary_files(paths, include_paths=True, **options)
    return files.flat_map(split).repartition(target_num_rows_per_block=256)


def check(
    rows: Dataset, processor: Processor, *, decode: bool = False, **options: Unpack[Options]
) -> Dataset:
    """The rows as they are, with `status` (`accepted` or `refused`), `error` and `tokens`.

    With `decode`, images and frames are decoded too, which finds those that are damaged inside.
    """
    return _mapped(rows, Check(processor, dict(options), decode), 64)


def encode(rows: Dataset, processor: Processor, **options: Unpack[Options]) -> Dataset:
    """For each row its `id` as text, `status` (`encoded` or `refused`), `error` and `tokens`.

    Each tensor is a flat column of its name, beside a column `NAME_shape`.
    """
    return _mapped(rows, Encode(processor, dict(options)), 8)


def tensors(row: Mapping[str, Any], return_tensors: Literal["np", "pt"] = "pt") -> BatchFeature:
    """The tensors in a row that `encode` has given. A collator takes these."""
    if row["status"] != "encoded":
        raise RequestError(f"the row {row['id']} was refused: {row['error']}")
    dtypes = zip(row["tensors"], row["dtypes"], strict=True)
    arrays = {
        name: np.array(row[name], DTYPES[dtype]).reshape(list(row[f"{name}_shape"]))
        for name, dtype in dtypes
    }
    return as_batch(arrays, return_tensors)


class _Actor:
    """Keeps a worker between blocks. The processor comes by pickle, so a node needs no model."""

    def __init__(self, worker: Check | Encode) -> None:
        self._worker = worker

    def __call__(self, batch: Any) -> Any:
        return self._worker(batch)


def _mapped(rows: Dataset, worker: Check | Encode, batch_size: int) -> Dataset:
    import ray.data

    return rows.map_batches(
        _Actor,
        fn_constructor_args=(worker,),
        batch_size=batch_size,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(min_size=1),
    )
