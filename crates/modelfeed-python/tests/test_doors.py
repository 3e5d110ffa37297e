"""The same rows through `encode`, `dataset encode`, the collator and the Ray job."""

import json
import subprocess

import modelfeed
import numpy as np
import pyarrow.parquet as pq
import pytest
import ray_data
from safetensors.numpy import load_file
from support import CRATES, MODELS, PICTURES, assert_same, say, write_lines
from test_ray import local_ray  # noqa: F401

COMMAND = CRATES.parent / "target/release/modelfeed"
QUESTION = {"role": "user", "content": "What is this?"}
ANSWER = {"role": "assistant", "content": "A picture."}
SPOKEN = [{"from": "human", "value": "<image>\nAnd <image>?"}, {"from": "gpt", "value": "Two."}]
TEXT_ROWS = [
    {"system": "Be kind.", "messages": [QUESTION, ANSWER]},
    {"messages": [say("developer", "Be brief."), say("user", "One", "Two"), ANSWER]},
    {"conversations": [{"from": "human", "value": "Hi"}, SPOKEN[1]], "system": "", "image": None},
    {"messages": [QUESTION, ANSWER | {"weight": 0}]},
]
IMAGE_ROWS = [
    {"system": "Be kind.", "image": "wide.png", "messages": [QUESTION, ANSWER]},
    {"images": ["tall.png", "turned.jpg"], "conversations": SPOKEN},
    {"images": [{"path": "wide.png"}], "messages": [say("user", {"type": "image"}), ANSWER]},
    {"images": ["wide.png"], "conversations": SPOKEN},
]


def stored(folder):
    """Each row of a dataset of one shard, by its number in the input."""
    shard = load_file(folder / "shard-00000.safetensors")
    rows = [{} for _ in shard["input_ids.index"]]
    for name in (key.removesuffix(".index") for key in shard if key.endswith(".index")):
        for row, (start, *shape) in zip(rows, shard[f"{name}.index"], strict=True):
            if start >= 0:
                row[name] = shard[name][start : start + np.prod(shape)].reshape(shape)
    return {row["_origin"][0] - 1: {k: v for k, v in row.items() if k[0] != "_"} for row in rows}


def from_ray(folder):
    table = pq.read_table(folder / "status=encoded")

    def tensor(row, name):
        dtype = table.schema.field(name).type.value_type.to_pandas_dtype()
        return np.array(row[name], dtype).reshape(row[f"{name}_shape"])

    def names(row):
        return [key.removesuffix("_shape") for key in row if key.endswith("_shape") and row[key]]

    return {int(row["id"]): {n: tensor(row, n) for n in names(row)} for row in table.to_pylist()}


@pytest.mark.parametrize(
    ("model", "accepted"), [("qwen2-vl", {0, 1, 2, 4, 5, 6}), ("../text/llama", {0, 1, 2})]
)
def test_every_door_gives_the_same_bytes_and_refuses_the_same_rows(model, accepted, tmp_path):
    def command(*words):
        flags = ["--model", MODELS / model, "--labels", "--media-root", PICTURES]
        return subprocess.run(
            [COMMAND, *words, *flags], check=False, cwd=tmp_path, capture_output=True
        )

    rows = [row | {"id": number} for number, row in enumerate(TEXT_ROWS + IMAGE_ROWS)]
    chats = write_lines(tmp_path / "rows.jsonl", rows)
    processor = modelfeed.Processor.from_pretrained(
        MODELS / model, labels=True, media_root=PICTURES
    )

    encoded, collated = {}, {}
    for number, row in enumerate(rows):
        (tmp_path / "row.json").write_text(json.dumps(row))
        run = command("encode", "row.json", "--out", f"{number}.safetensors")
        try:
            collated[number] = processor.collator(return_tensors="np")([row])
            encoded[number] = load_file(tmp_path / f"{number}.safetensors")
        except modelfeed.RequestError as error:
            assert run.stderr.decode() == f"error: row.json: {error}\n"
    command("dataset", "encode", chats, "--skip-bad", "--out", "shards").check_returncode()
    ray_data.run(processor, str(chats), str(tmp_path / "ray"))

    for door in (encoded, collated, stored(tmp_path / "shards"), from_ray(tmp_path / "ray")):
        assert door.keys() == accepted
        for number, tensors in door.items():
            assert_same(tensors, encoded[number])
    assert "Be kind." in processor.decode(encoded[0]["input_ids"][0])
