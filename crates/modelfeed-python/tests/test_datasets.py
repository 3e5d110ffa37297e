"""Datasets by index, in the files that pyarrow and `datasets` write."""

import copy
import datetime
import gzip
import json
import pickle
import subprocess
import zlib
from pathlib import Path

import modelfeed
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import (
    COMMAND,
    CRATES,
    MODELS,
    PICTURES,
    assert_same,
    load,
    say,
    training_rows,
    with_image_bytes,
    write_lines,
)
from torch.utils.data import DataLoader

ROWS = training_rows(10)


def command(*words, **options):
    arguments = [COMMAND, "dataset", *words, "--model", MODELS / "qwen2-vl", "--labels"]
    return subprocess.run(arguments, capture_output=True, check=False, **options)


def assert_rows(dataset, rows):
    processor = load(media_root=PICTURES, labels=True)
    assert dataset.lengths == [processor.plan(row).tokens for row in rows]
    for item, row in zip(dataset, rows, strict=True):
        assert_same(item, processor.encode(row, return_tensors="pt"))


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_parquet_has_the_rows_that_json_has(tmp_path, compression):
    table = pa.Table.from_pylist([with_image_bytes(row) for row in ROWS])
    file = tmp_path / "rows.parquet"
    pq.write_table(table, file, compression=compression, row_group_size=3, data_page_version="2.0")
    assert_rows(modelfeed.ChatDataset(file, load()), ROWS)


def test_what_arrow_adds_to_a_row_does_not_reach_the_prompt(tmp_path):
    def row(name, arguments):
        call = {"type": "function", "function": {"name": name, "arguments": arguments}}
        tool = {"name": name, "parameters": {key: {"type": "string"} for key in arguments}}
        answer = say("assistant", "Wait.") | {"tool_calls": [call]}
        return {"tools": [tool], "messages": [say("user", "When?"), answer]}

    rows = [row("tide", {"port": "Cork"}), row("moon", {"phase": 0.5})]
    unused = {"score": float("nan"), "at": datetime.time(1), "kind": "a", "blob": b"\xff"}
    table = pa.Table.from_pylist([it | unused for it in rows])
    table = table.append_column("source", table["kind"].dictionary_encode())
    pq.write_table(table, tmp_path / "rows.parquet")
    assert_rows(modelfeed.ChatDataset(tmp_path, load()), rows)


def test_a_file_of_datasets_and_its_clean_copy_open_on_both_sides(tmp_path):
    import datasets

    rows = [with_image_bytes(row) for row in ROWS[:4]]
    rows[1]["messages"][1]["content"] = "A string among lists."
    del rows[2]["messages"][1]
    message = {"role": datasets.Value("large_string"), "content": datasets.Json()}
    features = {"id": datasets.Value("int8"), "messages": [message], "images": [datasets.Image()]}
    written = datasets.Dataset.from_list(rows, datasets.Features(features))
    written.to_parquet(file := tmp_path / "rows.parquet")

    checked = command("check", "-", "--accepted", tmp_path / "clean", input=file.read_bytes())
    assert checked.stdout.startswith(b"row 3: nothing to learn")
    assert_rows(modelfeed.ChatDataset(tmp_path / "clean", load()), [*rows[:2], rows[3]])
    clean = datasets.Dataset.from_parquet(str(tmp_path / "clean"), cache_dir=tmp_path / "cache")
    assert (clean.features, list(clean["id"])) == (written.features, [0, 1, 3])


def test_a_refused_row_is_named_or_skipped(tmp_path):
    (tmp_path / "wide.png").write_bytes((PICTURES / "wide.png").read_bytes())
    file = write_lines(tmp_path / "rows.jsonl", ROWS[:4])
    with pytest.raises(modelfeed.ImageError, match=r"rows.jsonl: row 2 \(line 2\): .*tall.png"):
        modelfeed.ChatDataset(file, load())
    with pytest.warns(modelfeed.Notice, match="skipped 2 rows"):
        dataset = modelfeed.ChatDataset([file], load(), skip_bad=True)
    assert [(row.file, row.row) for row in dataset.refused] == [(file, 2), (file, 3)]
    assert_rows(dataset, [ROWS[0], ROWS[3]])
    assert_same(dataset[-1], dataset[1])
    with pytest.raises(IndexError):
        dataset[2]
    (tmp_path / "wide.png").unlink()
    with pytest.raises(modelfeed.ImageError, match=r"rows.jsonl: row 4 \(line 4\): "):
        dataset._processor.collator()([dataset[1], dataset[0]])


@pytest.fixture
def both(tmp_path):
    """The same rows on the fly and stored."""
    text = write_lines(tmp_path / "rows.jsonl", ROWS).read_bytes()
    (file := tmp_path / "rows.jsonl.gz").write_bytes(gzip.compress(text))
    stored = command("encode", file, "--media-root", PICTURES, "--out", tmp_path / "out")
    assert stored.returncode == 0, stored.stderr
    processor = load(media_root=PICTURES)
    datasets = modelfeed.ChatDataset(file, processor), modelfeed.EncodedDataset(tmp_path / "out")
    return processor, datasets


@pytest.mark.parametrize("pack", [False, True, "transformers"])
def test_the_collator_takes_their_items(both, pack):
    processor, datasets = both
    collate = processor.collator(pack=pack, pad_to_multiple_of=16)
    for dataset in datasets:
        assert_same(collate([dataset[at] for at in (3, 1, 2)]), collate([ROWS[3], *ROWS[1:3]]))
        items = [dict(dataset[0]), pickle.loads(pickle.dumps(dataset[1]))]
        assert_same(collate(items), collate(ROWS[:2]))
        assert_rows(pickle.loads(pickle.dumps(dataset)), ROWS)
    with pytest.raises(modelfeed.RequestError, match="both chats and rows"):
        collate([datasets[1][0], ROWS[0]])


def test_verify_finds_overwritten_bytes(both, tmp_path):
    dataset, shard = both[1][1], tmp_path / "out/shard-00000.safetensors"
    listed = json.loads((tmp_path / "out/index.json").read_text())["shards"][0]
    assert dataset.verify() and listed["crc32"] == f"{zlib.crc32(shard.read_bytes()):08x}"
    with shard.open("r+b") as file:
        file.seek(shard.stat().st_size // 2)
        file.write(b"\x55" * 64)
    with pytest.raises(modelfeed.Error, match="shard-00000.safetensors is damaged"):
        dataset.verify()


def test_a_change_to_an_item_reaches_the_batch(both):
    processor, (dataset, _) = both
    item = dataset[0]
    item["labels"][0, -2] = -100
    assert processor.collator()([item])["labels"].equal(item["labels"])
    assert not dataset[0]["labels"].equal(item["labels"])


def test_looking_at_an_item_never_gives_another_batch(both, tmp_path):
    processor, (_, stored) = both
    options = {"positions": True, "padding_side": "left", "max_pixels": 1024}
    dataset = modelfeed.ChatDataset(tmp_path / "rows.jsonl", processor, **options)
    items = [dataset[0], dataset[1]]
    expected = processor.collator()(items)
    assert_same(copy.copy(items[0]), dataset[0])
    assert_same(processor.collator(max_pixels=1024)(items), expected)
    for rows in (items, [stored[0]]):
        with pytest.raises(modelfeed.OptionError, match="label_turns cannot change"):
            processor.collator(label_turns="last")(rows)


def test_a_worker_hands_over_whatever_is_added_to_a_batch():
    import torch

    def collate(rows):
        batch = load(media_root=PICTURES).collator()(rows)
        ids = batch["input_ids"]
        batch.update(last=ids[:, -1], sum=ids.sum(), none=ids[:0], odd=ids[:, ::2], name="a")
        return batch

    (found,) = DataLoader(ROWS[:1], num_workers=1, collate_fn=collate, timeout=60)
    torch.testing.assert_close(
        {**found, "name": 0}, {**collate(ROWS[:1]), "name": 0}, rtol=0, atol=0
    )
    assert found["name"] == "a"


def test_accelerate_reshuffles_the_batches_that_it_shares_out():
    from accelerate.data_loader import prepare_data_loader

    sampler = modelfeed.PackingSampler([10 + it % 7 for it in range(99)], 40)
    loader = DataLoader(range(99), batch_sampler=sampler, collate_fn=list)
    shared = prepare_data_loader(loader, num_processes=2, process_index=1)
    assert list(shared) != list(shared)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_they_work_in_the_workers_of_a_data_loader(both, start):
    from torch.utils.data import ConcatDataset

    processor, datasets = both
    collate, lengths = processor.collator(pack="transformers"), datasets[0].lengths * 2
    sampler = modelfeed.PackingSampler(lengths, 3 * max(lengths))
    options = {"collate_fn": collate, "num_workers": 1, "multiprocessing_context": start}
    loader = DataLoader(ConcatDataset(datasets), batch_sampler=sampler, **options)
    for batch, indices in zip(loader, sampler, strict=True):
        assert_same(batch, collate([ROWS[at % 10] for at in indices]))


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
def test_a_workers_memory_is_used_again_only_once_no_view_of_it_is_left(dtype):
    rows = [ROWS[number % 10] for number in range(60)]
    collate = load(media_root=PICTURES).collator(
        min_pixels=150_000, max_pixels=200_000, dtype=dtype
    )
    kept, files = {}, set()
    for number, batch in enumerate(DataLoader(rows, num_workers=1, collate_fn=collate)):
        assert batch["pixel_values"].equal(collate([rows[number]])["pixel_values"])
        if number % 3 == 0:
            kept[number] = batch["pixel_values"][1:]
        maps = Path("/proc/self/maps").read_text().splitlines()
        files |= {line.split()[4] for line in maps if "memfd:modelfeed" in line}
    assert len(kept) < len(files) < len(kept) + 15
    assert all(view.equal(collate([rows[at]])["pixel_values"][1:]) for at, view in kept.items())


def test_shards_of_the_first_release_open_whole():
    import torch

    folder = CRATES / "modelfeed/tests/data/dataset/v1"
    dataset = modelfeed.EncodedDataset(folder)
    assert len(dataset) == json.loads((folder / "index.json").read_text())["rows"]
    assert dataset.lengths == [item["input_ids"].shape[1] for item in dataset]
    assert dataset.verify() is False
    packed = load().collator(pack="transformers")(list(dataset))
    assert packed["position_ids"].shape == (4, 1, sum(dataset.lengths))
    for name in ("input_ids", "pixel_values"):
        parts = [item[name].flatten() for item in dataset if name in item]
        assert packed[name].flatten().equal(torch.cat(parts))
    with pytest.raises(modelfeed.Error, match="index.json"):
        modelfeed.EncodedDataset(Path(__file__).parent)


def test_the_ranks_share_out_an_epoch():
    lengths = [20 + number * 37 % 400 for number in range(500)]
    ranks = [
        modelfeed.PackingSampler(lengths, 1024, seed=3, rank=it, world_size=3) for it in range(3)
    ]
    first = [list(rank) for rank in ranks]
    assert len({len(rank) for rank in ranks}) == 1
    assert sorted(row for rank in first for batch in rank for row in batch) == list(range(500))
    ranks[0].set_epoch(1)
    assert list(ranks[0]) != first[0] and list(pickle.loads(pickle.dumps(ranks[1]))) == first[1]
    for options in ({"max_tokens": 100}, {"max_tokens": 1024, "rank": 1}):
        with pytest.raises(modelfeed.OptionError):
            modelfeed.PackingSampler(lengths, **options)
