"""`modelfeed.ray` on a real cluster of three nodes on loopback, of which one is killed part-way."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import modelfeed
import modelfeed.ray
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray_data
from modelfeed.ray._local import on_loopback
from modelfeed.ray._workers import Encode
from support import MODELS, PICTURES, assert_same, load, say, training_rows, write_lines

NODE = {"num_cpus": 3, "object_store_memory": 150 << 20, "node_ip_address": "127.0.0.1"}


@pytest.fixture(scope="module")
def cluster():
    # Ray would lower its workers' priority, and on a busy machine they would hardly run.
    environment = {"RAY_worker_niceness": "0", "RAY_health_check_period_ms": "500"}
    with patch.dict(os.environ, environment), on_loopback() as guards:
        import ray
        from ray.cluster_utils import Cluster

        cluster = Cluster(initialize_head=True, head_node_args=NODE | guards | {"num_cpus": 0})
        try:
            for _ in range(2):
                cluster.add_node(**NODE, **guards)
            with ray.init(cluster.address):
                assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"] * 3
                yield cluster
        finally:
            cluster.shutdown()


def rows_with_faults():
    rows = training_rows(60)
    rows[5]["messages"][0]["content"][0]["path"] = "absent.png"
    del rows[17]["messages"][1]
    del rows[23]["messages"][0]["content"][0]
    rows[40]["messages"][0]["content"][1]["text"] = "Not\u2028a new\x85line."
    return rows, {"5": "absent.png: ", "17": "nothing to learn"}


def assert_each_once(out, rows, faults):
    refused, encoded = (
        pq.read_table(out, filters=[("status", "=", it)]).to_pylist()
        for it in ("refused", "encoded")
    )
    assert sorted(row["id"] for row in refused) == sorted(faults)
    assert all(faults[row["id"]] in row["error"] for row in refused)
    good = {str(row["id"]): row for row in rows if str(row["id"]) not in faults}
    assert sorted(row["id"] for row in encoded) == sorted(good)
    processor = load(labels=True, media_root=PICTURES)
    for row in encoded:
        assert_same(modelfeed.ray.tensors(row, "np"), processor.encode(good[row["id"]]))


def test_json_lines_with_broken_lines_and_odd_ids(cluster, tmp_path):
    rows, faults = rows_with_faults()
    file = write_lines(tmp_path / "chats.jsonl", rows)
    odd = ['"\\ud83d"', "NaN", "[1, {}]", "1" * 30]
    lines = [f'{{"id": {it}, "messages": {json.dumps(rows[0]["messages"])}}}' for it in odd]
    file.write_bytes(file.read_bytes() + "\n".join(lines).encode() + b"\n{broken\n\n\xff 1")
    rows += [rows[0] | {"id": it} for it in ("\\ud83d", "nan", "[1, {}]", "1" * 30)]
    faults |= {"{broken": "not valid JSON at line 65", "\ufffd 1": "not UTF-8"}
    folder = shutil.copytree(MODELS / "qwen2-vl", tmp_path / "model")
    processor = modelfeed.Processor.from_pretrained(folder, labels=True, media_root=PICTURES)
    shutil.rmtree(folder)
    ray_data.run(processor, str(file), str(tmp_path / "out"))
    assert_each_once(tmp_path / "out", rows, faults)


def test_any_dataset_is_checked_and_keeps_its_columns(cluster):
    import ray.data

    def row(id, arguments):
        call = {"function": {"name": "f", "arguments": arguments}}
        return {"id": id, "messages": [say("assistant", "A") | {"tool_calls": [call]}]}

    rows = [row(0, {"a": 1}), row(2**62, {"b": 2}), row(None, {"a": 1}) | {"messages": []}]
    table = pa.Table.from_pylist(rows)
    table = table.set_column(0, "id", table["id"].cast(pa.timestamp("us")))
    processor = load(labels=True)
    checked = modelfeed.ray.check(ray.data.from_arrow(table), processor, decode=True)
    (found,) = checked.iter_batches(batch_format="pyarrow")
    assert found.select(table.column_names).equals(table)
    assert found["status"].to_pylist() == ["accepted", "accepted", "refused"]
    assert found["tokens"].to_pylist() == [*(processor.plan(it).tokens for it in rows[:2]), None]
    encoded = modelfeed.ray.encode(ray.data.from_arrow(table), processor).take_all()
    assert [it["id"] for it in encoded] == ["1970-01-01 00:00:00", "(unreadable)", None]


@pytest.mark.parametrize("model", ["qwen2-vl", "smolvlm2", "gemma-4", "llama-4"])
def test_there_are_columns_for_videos_and_for_each_type(model):
    processor = load(model, labels=True, positions=True, media_root=PICTURES)
    video = {"type": "video", "video": ["wide.png"] * 4}
    part = video if processor.video_token else {"type": "image", "path": "wide.png"}
    row = {"messages": [say("user", part), say("assistant", "A")]}
    (found,) = Encode(processor, {})(pa.Table.from_pylist([row])).to_pylist()
    found, expected = modelfeed.ray.tensors(found), processor.encode(row, return_tensors="pt")
    assert list(found) == list(expected)
    assert all(
        found[it].dtype == expected[it].dtype and found[it].equal(expected[it]) for it in found
    )


def test_each_row_comes_out_once_though_a_node_is_killed(cluster, tmp_path):
    import ray.data

    rows, faults = rows_with_faults()
    (chats := tmp_path / "chats").mkdir()
    for first in range(0, len(rows), 6):
        pq.write_table(pa.Table.from_pylist(rows[first : first + 6]), chats / f"{first}.parquet")
    doomed, out = tmp_path / "doomed", tmp_path / "out"

    class Mortal(Encode):
        def _result(self, native, row):
            if row["id"] == 31 and not doomed.exists():
                (tmp_path / "id").write_text(ray.get_runtime_context().get_node_id())
                (tmp_path / "id").rename(doomed)
                time.sleep(600)
            return super()._result(native, row)

    def kill():
        deadline = time.monotonic() + 300
        while not doomed.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        (node,) = (it for it in cluster.worker_nodes if it.node_id == doomed.read_text())
        cluster.remove_node(node, allow_graceful=False)

    with patch("modelfeed.ray.Encode", Mortal), ThreadPoolExecutor() as pool:
        killed = pool.submit(kill)
        encoded = modelfeed.ray.encode(
            ray.data.read_parquet(str(chats)), load(media_root=PICTURES), labels=True
        )
        encoded.write_parquet(str(out), partition_cols=["status"])
    killed.result()
    assert sorted(node["Alive"] for node in ray.nodes()) == [False, True, True]
    assert_each_once(out, rows, faults)
