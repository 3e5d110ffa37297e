"""Large outputs leave their memory to later ones, and nothing else."""

import gc
import multiprocessing
import threading
from collections.abc import Callable, Iterator
from typing import Any

import modelfeed
import numpy as np
import pytest
from modelfeed import pool
from support import FAMILIES, PICTURES, ask, assert_same, load

MIB = 1 << 20
# They differ in their images' number and shape, so the outputs have padding.
CHATS = [
    ask(*((PICTURES / name).read_bytes() for name in names), "What?")
    for names in [("large.jpg", "strip.png", "tall.png"), ("wide.png",)]
] * 48


@pytest.fixture(autouse=True)
def empty_pool() -> Iterator[None]:
    # Arrays that earlier tests left in cycles would reach the pool at any time.
    gc.collect()
    limit = pool.limit()
    pool.set_limit(0)
    pool.set_limit(limit)
    yield
    pool.set_limit(limit)


def copied(batch: modelfeed.BatchFeature) -> dict[str, Any]:
    return {name: array.copy() for name, array in batch.items()}


@pytest.mark.parametrize("model", FAMILIES)
def test_an_output_overwrites_what_the_last_one_was_left_with(model: str) -> None:
    processor = load(model)
    first = processor.encode(CHATS)
    expected, address = copied(first), first["pixel_values"].ctypes.data
    for name in first:
        first[name].view(np.uint8).fill(0xA5)
    del first
    assert pool.held() >= expected["pixel_values"].nbytes
    second = processor.encode(CHATS)
    assert (second["pixel_values"].ctypes.data, pool.held()) == (address, 0)
    assert_same(second, expected)


@pytest.mark.parametrize(
    ("tensors", "dtype", "view"),
    [
        ("np", "f32", lambda array: array[1:].T),
        ("np", "f16", memoryview),
        ("np", "u8", np.from_dlpack),
        ("pt", "f32", lambda tensor: tensor[1:].numpy()),
        ("pt", "bf16", lambda tensor: tensor.flatten()[5:]),
    ],
)
def test_memory_comes_back_only_with_the_last_view(
    tensors: str, dtype: str, view: Callable[[Any], Any]
) -> None:
    pixels = load(dtype=dtype).encode(CHATS * 2, return_tensors=tensors)["pixel_values"]
    size, last = pixels.nbytes, view(pixels)
    del pixels
    assert pool.held() == 0
    del last
    assert pool.held() == size


def test_a_smaller_output_shows_none_of_the_rest_of_its_buffer() -> None:
    processor = load()
    size = processor.encode(CHATS)["pixel_values"].nbytes
    assert pool.held() == size
    pixels = processor.encode(CHATS[:64], return_tensors="pt")["pixel_values"]
    assert pool.held() == 0
    assert pixels.untyped_storage().nbytes() == pixels.nbytes < size
    del pixels
    with pytest.raises(TypeError):
        memoryview(processor.encode(CHATS[:64])["pixel_values"].base)


def test_the_limit_bounds_the_pool_and_zero_switches_it_off() -> None:
    assert pool.limit() == 512 * MIB
    processor = load()
    outputs = [processor.encode(CHATS)["pixel_values"] for _ in range(3)]
    size = outputs[0].nbytes
    pool.set_limit(2 * size)
    del outputs
    assert (pool.limit(), pool.held()) == (2 * size, 2 * size)
    pool.set_limit(0)
    assert pool.held() == 0
    processor.encode(CHATS)
    assert pool.held() == 0


@pytest.mark.parametrize("limit", [-1, 1.5, "1", None, 1 << 64])
def test_a_limit_is_a_number_of_bytes(limit: Any) -> None:
    with pytest.raises(modelfeed.OptionError):
        pool.set_limit(limit)


def test_children_that_are_forked_while_threads_use_the_pool_give_the_same_tensors() -> None:
    processor, done = load(threads=1), threading.Event()
    expected = copied(processor.encode(CHATS))

    def churn() -> None:
        while not done.is_set():
            processor.encode(CHATS)["pixel_values"].fill(np.nan)

    def check() -> None:
        assert pool.held() == 0
        for _ in range(2):
            assert_same(processor.encode(CHATS), expected)

    threads = [threading.Thread(target=churn) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(8):
            child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
            child.start()
            child.join(120)
            assert child.exitcode == 0
    finally:
        done.set()
        for thread in threads:
            thread.join()


def test_a_data_loaders_workers_recycle_without_touching_the_batches_they_sent() -> None:
    from torch.utils.data import DataLoader

    processor = load(threads=1)

    def encode(chats: list[Any]) -> modelfeed.BatchFeature:
        return processor.encode(chats, return_tensors="pt")

    def collate(chats: list[Any]) -> tuple[modelfeed.BatchFeature, int]:
        encode(chats)["pixel_values"].fill_(np.nan)
        held = pool.held()
        return encode(chats), held

    batches: Any = [CHATS[start:] for start in range(6)]
    expected = [encode(chats) for chats in batches]
    encode(CHATS)
    loader = DataLoader(
        batches,
        batch_size=None,
        num_workers=2,
        collate_fn=collate,
        multiprocessing_context="fork",
        timeout=120,
    )
    for (found, held), wanted in zip(list(loader), expected, strict=True):
        assert held > 0
        assert_same(found, wanted)
