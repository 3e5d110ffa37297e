"""Encodes JSON Lines or Parquet with Ray Data, sets bad rows aside, and writes Parquet.

    python ray_data.py MODEL CHATS OUT [--media-root FOLDER] [--address auto]

OUT/status=encoded gets each row's `id` and, for each tensor, its values and its `_shape`.
OUT/status=refused gets the `id` and the `error`.
"""

import argparse
import json
import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import modelfeed
import numpy as np
import pyarrow as pa

LINE = "json_line"
# Ray keeps the first token that a process sees, so all of its local clusters must have the same.
TOKEN = os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex()


class Encode:
    """One worker. It gets the processor by pickle, so it needs no model folder and no Hub."""

    def __init__(self, processor: modelfeed.Processor) -> None:
        self.processor = processor
        # Every block needs the same columns, also one without a picture or a good row.
        picture = {"type": "image", "image": np.zeros((64, 64, 3), np.uint8)}
        sample: list[Any] = [
            {"role": "user", "content": [picture] if processor.image_token else "Which colour?"},
            {"role": "assistant", "content": "Black."},
        ]
        columns = {"id": pa.string(), "status": pa.string(), "error": pa.string()}
        for name, array in processor.encode(sample).items():
            columns[name] = pa.large_list(pa.from_numpy_dtype(array.dtype))
            columns[f"{name}_shape"] = pa.list_(pa.int64())
        self.schema = pa.schema(columns)

    def __call__(self, batch: pa.Table) -> pa.Table:
        return pa.Table.from_pylist([self.row(row) for row in batch.to_pylist()], self.schema)

    def row(self, row: dict[str, Any]) -> dict[str, Any]:
        """A line that is not a JSON object has no `id`, so its start stands for one."""
        result: dict[str, Any] = {"id": row.get(LINE, b"")[:100].decode(errors="replace")}
        try:
            request = json.loads(row[LINE]) if LINE in row else row
            if isinstance(request, dict) and "id" in request:
                result["id"] = str(request["id"])
            for name, array in self.processor.encode([request]).items():
                result |= {name: array.ravel(), f"{name}_shape": array.shape}
        except (modelfeed.RequestError, json.JSONDecodeError, UnicodeDecodeError) as error:
            return result | {"status": "refused", "error": str(error)}
        return result | {"status": "encoded"}


def lines(file: dict[str, Any]) -> list[dict[str, bytes]]:
    """Ray's own readers end the job at one bad line, or break a good one at a typed U+2028."""
    return [{LINE: line} for line in file["bytes"].splitlines() if line.strip()]


def run(
    processor: modelfeed.Processor, chats: str, out: str, worker: type[Encode] = Encode
) -> None:
    """Ray restarts a worker that dies and repeats its blocks, so each row comes out once."""
    import ray.data

    if chats.rstrip("/").endswith(".parquet"):
        rows = ray.data.read_parquet(chats)
    else:
        rows = ray.data.read_binary_files(chats).flat_map(lines)
        rows = rows.repartition(target_num_rows_per_block=256)
    rows.map_batches(
        worker,
        fn_constructor_args=(processor,),
        batch_size=8,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(min_size=1),
    ).write_parquet(out, partition_cols=["status"], mode=ray.data.SaveMode.ERROR)


@contextmanager
def local_ray(**init_options: Any) -> Iterator[None]:
    """A Ray on loopback that reports nothing and ends with the block."""
    with tempfile.TemporaryDirectory() as home:
        # Without this file in its home, Ray asks the metadata services which cloud it is in.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = {
            "HOME": home,
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_AUTH_TOKEN": TOKEN,
            "RAY_USAGE_STATS_ENABLED": "0",
            # Despite its name, this keeps Ray on loopback on Linux too.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        with patch.dict(os.environ, environment):
            import ray

            with (
                # Ray reads that setting on import, which may have come earlier.
                patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
                # If it found a TPU, it would ask the metadata service for its type.
                ray.init("local", include_dashboard=False, resources={"TPU": 0}, **init_options),
            ):
                yield


def cluster(address: str) -> Any:
    """The connection to a running cluster."""
    import ray

    return ray.init(address=address)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "chats", "out", "--media-root", "--address"):
        parser.add_argument(name)
    args = parser.parse_args()
    processor = modelfeed.Processor.from_pretrained(
        args.model, threads=1, labels=True, media_root=args.media_root or False
    )
    with cluster(args.address) if args.address else local_ray():
        run(processor, args.chats, args.out)
