"""The same rows through `encode`, `dataset encode`, the collator and the Ray job."""

import json
import os
import subprocess
from unittest.mock import patch

import modelfeed
import modelfeed.ray
import numpy as np
import pyarrow.parquet as pq
import pytest
import ray_data
from safetensors.numpy import load_file
from support import COMMAND, MODELS, PICTURES, assert_same, say, write_lines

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


@pytest.fixture(scope="module", autouse=True)
def local_ray():
    # Ray would lower its workers' priority, and on a busy machine they would hardly run.
    with (
        patch.dict(os.environ, {"RAY_worker_niceness": "0"}),
        modelfeed.ray.local(num_cpus=3, object_store_memory=200 << 20),
    ):
        import ray

        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        yield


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
    rows = pq.read_table(folder, filters=[("status", "=", "encoded")]).to_pylist()
    return {int(row["id"]): modelfeed.ray.tensors(row, "np") for row in rows}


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
