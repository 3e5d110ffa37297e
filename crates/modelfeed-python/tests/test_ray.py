"""The Ray example on a real local Ray, with a worker killed part-way."""

import os
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import modelfeed
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray_data
from support import MODELS, PICTURES, assert_same, training_rows, write_lines


@pytest.fixture(scope="module", autouse=True)
def local_ray() -> Iterator[None]:
    # Ray would lower its workers' priority, and on a busy machine they would hardly run.
    environment = {"PYTHONPATH": str(Path(ray_data.__file__).parent), "RAY_worker_niceness": "0"}
    with (
        patch.dict(os.environ, environment),
        ray_data.local_ray(num_cpus=3, object_store_memory=200 << 20),
    ):
        import ray

        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        yield


def rows_with_faults() -> list[dict[str, Any]]:
    rows = training_rows(60)
    rows[5]["messages"][0]["content"][0]["path"] = "absent.png"
    del rows[17]["messages"][1]
    del rows[23]["messages"][0]["content"][0]
    rows[40]["messages"][0]["content"][1]["text"] = "Not\u2028a new\x85line."
    return rows


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_every_row_comes_out_once(format: str, tmp_path: Path) -> None:
    rows, faults = rows_with_faults(), {"5": "absent.png: ", "17": "nothing to learn"}
    (chats := tmp_path / f"chats.{format}").mkdir()
    for first in range(0, len(rows), 20):
        part, file = rows[first : first + 20], chats / f"{first}.{format}"
        if format == "parquet":
            pq.write_table(pa.Table.from_pylist(part), file)
        else:
            write_lines(file, part)
            file.write_bytes(file.read_bytes() + b"{broken %d\n\n\xff %d" % (first, first))
            faults[f"{{broken {first}"] = "Expecting property name"
            faults[f"\ufffd {first}"] = "'utf-8' codec can't decode"
    folder = shutil.copytree(MODELS / "qwen2-vl", tmp_path / "model")
    processor = modelfeed.Processor.from_pretrained(folder, labels=True, media_root=PICTURES)
    shutil.rmtree(folder)
    killed = tmp_path / "killed"

    class Mortal(ray_data.Encode):
        def row(self, row: dict[str, Any]) -> dict[str, Any]:
            result = super().row(row)
            if result["id"] == "31" and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return result

    ray_data.run(processor, str(chats), str(tmp_path / "out"), Mortal)

    assert killed.exists()
    refused, encoded = (
        pq.read_table(tmp_path / "out" / f"status={status}").to_pylist()
        for status in ("refused", "encoded")
    )
    assert sorted(row["id"] for row in refused) == sorted(faults)
    assert all(row["error"].startswith(faults[row["id"]]) for row in refused)
    good = {str(row["id"]): row for row in rows if str(row["id"]) not in faults}
    assert sorted(row["id"] for row in encoded) == sorted(good)
    for row in encoded:
        expected = processor.encode(good[row["id"]])
        names = [key.removesuffix("_shape") for key in row if key.endswith("_shape") and row[key]]
        found = {n: np.array(row[n], expected[n].dtype).reshape(row[f"{n}_shape"]) for n in names}
        assert_same(found, expected)
