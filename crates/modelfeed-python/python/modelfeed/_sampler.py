"""Batches of rows that fill a budget of tokens."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from typing import SupportsIndex

from . import _native
from ._errors import OptionError


class PackingSampler:
    """A `batch_sampler` whose batches have at most `max_tokens` together, and nearly so many.

    An epoch has each row once. Every rank gets as many batches, and so does every epoch. For that,
    a row is repeated only if there are too few to go round.
    """

    def __init__(
        self,
        lengths: Iterable[SupportsIndex],
        max_tokens: int,
        *,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        """Takes the `lengths` of a dataset. All ranks must give the same, and the same `seed`."""
        self._lengths = [operator.index(length) for length in lengths]
        if not 0 <= rank < world_size:
            raise OptionError(f"rank must be from 0 to below world_size {world_size}, not {rank}")
        if max_tokens < 1 or min(self._lengths, default=0) < 0:
            raise OptionError("max_tokens must be positive, and no length negative")
        self._max_tokens, self._seed = max_tokens, seed
        self._rank, self._world_size = rank, world_size
        self.set_epoch(0)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the batches. Until it is called again, each pass gives the same."""
        batches = _native.packed_batches(
            self._lengths, self._max_tokens, self._world_size, self._seed % 2**64, epoch % 2**64
        )
        self._batches = batches[self._rank :: self._world_size]

    @property
    def sampler(self) -> PackingSampler:
        """Itself. Where accelerate shares out the batches, it looks here for `set_epoch`."""
        return self

    def __iter__(self) -> Iterator[list[int]]:
        return map(list, self._batches)

    def __len__(self) -> int:
        return len(self._batches)
