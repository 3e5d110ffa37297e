"""Hands a worker's tensors to the process of its `DataLoader`, in memory that is used again.

torch takes new shared memory for each tensor, and faulting that in costs more than encoding the
images. Here a worker copies the tensor to a slab, whose first byte is 1 until the receiver has let
go of every view of it. This needs Linux; elsewhere torch does as it always does.
"""

from __future__ import annotations

import mmap
import os
import sys
import threading
import weakref
from multiprocessing import reduction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._batch import BatchFeature

# Smaller tensors go through the queue itself, which is quicker than handing over a file.
_LEAST_BYTES = 1 << 20
# A loader that keeps its batches leaves no slab free, so the oldest are forgotten.
_MOST_SLABS = 16
_HEADER = mmap.PAGESIZE


class _Slab:
    def __init__(self) -> None:
        self.file = os.fdopen(os.memfd_create("modelfeed"), "r+b")
        self.file.truncate(_HEADER)
        self.memory = mmap.mmap(self.file.fileno(), _HEADER)

    def take(self, size: int) -> None:
        if len(self.memory) < size:
            self.memory.resize(size)
        self.memory[0] = 1


class _Slabs(threading.local):
    """Those of the thread that feeds a worker's queue. A forked process starts a new one."""

    def __init__(self) -> None:
        self._all: list[_Slab] = []

    def take(self, size: int) -> _Slab:
        """The smallest free one that is large enough, else the largest free one, else a new one."""
        free = sorted((it for it in self._all if not it.memory[0]), key=lambda it: len(it.memory))
        if not free:
            free = [_Slab()]
            self._all = [*self._all, *free][-_MOST_SLABS:]
        slab = next((it for it in free if len(it.memory) >= size), free[-1])
        slab.take(size)
        return slab


_slabs = _Slabs()


def is_worker() -> bool:
    """Whether this process is a worker of a `DataLoader`."""
    loading = sys.modules.get("torch.utils.data")
    return bool(loading and loading.get_worker_info())


class _Sent:
    """Pickles as the tensor that it is given."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor

    def __reduce__(self) -> tuple[Any, ...]:
        tensor = self._tensor
        values = tensor.view(-1).view(sys.modules["torch"].uint8).numpy()
        if values.size < _LEAST_BYTES:
            return _as_tensor, (values, tensor.dtype, tuple(tensor.shape))
        slab = _slabs.take(_HEADER + values.size)
        np.frombuffer(slab.memory, np.uint8, values.size, _HEADER)[:] = values
        file = reduction.DupFd(slab.file.fileno())
        return _from_slab, (file, values.size, tensor.dtype, tuple(tensor.shape))


def _from_slab(file: Any, size: int, dtype: Any, shape: tuple[int, ...]) -> Any:
    with os.fdopen(file.detach(), "r+b") as opened:
        memory = mmap.mmap(opened.fileno(), _HEADER + size)
    values = np.frombuffer(memory, np.uint8, size, _HEADER)
    weakref.finalize(values, _release, memory, os.getpid()).atexit = False
    return _as_tensor(values, dtype, shape)


def _as_tensor(values: NDArray[np.uint8], dtype: Any, shape: tuple[int, ...]) -> Any:
    import torch

    return torch.from_numpy(values).view(dtype).view(shape)


def _release(memory: mmap.mmap, receiver: int) -> None:
    # A process that was forked meanwhile has a copy of the tensor, which is not the one that counts.
    if os.getpid() == receiver:
        memory[0] = 0


def _is_plain(value: Any) -> bool:
    torch = sys.modules["torch"]
    if type(value) is not torch.Tensor or value.requires_grad or value.layout != torch.strided:
        return False
    if value.is_complex() or value.is_quantized or value.is_nested or not value.is_cpu:
        return False
    # A single value counts as contiguous with any stride.
    return bool(value.is_contiguous() and value.numel() and value.view(-1).stride() == (1,))


def _reduce(batch: BatchFeature) -> tuple[Any, ...]:
    sends = is_worker()
    values = {name: _Sent(it) if sends and _is_plain(it) else it for name, it in batch.items()}
    return BatchFeature, (), vars(batch) | {"data": values}


if hasattr(os, "memfd_create"):
    reduction.register(BatchFeature, _reduce)
