"""Race the yield adapter against plain Python and numpy, and measure its peak memory.

usage: python -m race.tabular

Both sides read the same file on one thread. Our time is that of a whole process, start-up
included; Python's is that of the reading alone.
"""

import csv
import gc
import itertools
import json
import os
import platform
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from fixtures.tabular_adapters import CROP_IDS, Json, Tensors, encode, flatten, random_record

from .builds import build

RACE_RECORDS = 10_000
MEMORY_RECORDS = 100_000
DISTINCT_RECORDS = 500
ROUNDS = 5
SETTINGS: Json = {
    "K": 52,
    "eval_cutoffs": list(range(20, 53, 4)),
    "weather_vars": [f"weather{i}" for i in range(6)],
    "soil_vars": [f"property{i}_mean_{depth}cm" for i in range(11) for depth in range(6)],
}
RECORD_BYTES = 4 * (52 * 6 + 66) + 2 * 8


def join(parts: list[Tensors]) -> Tensors:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def python_json(path: Path) -> Tensors:
    return encode(json.loads(path.read_bytes()), SETTINGS)


def python_json_lines(path: Path) -> Tensors:
    """A hundred records at a time, which is faster than one or all."""
    with path.open("rb") as file:
        chunks = iter(lambda: [json.loads(line) for line in itertools.islice(file, 100)], [])
        return join([encode(chunk, SETTINGS) for chunk in chunks])


def python_csv(path: Path) -> Tensors:
    """Trusts the columns to be in the order that `flatten` gives."""
    crops, numbers = [], []
    with path.open(newline="") as file:
        for crop, *cells in itertools.islice(csv.reader(file), 1, None):
            crops.append(CROP_IDS[crop.strip().lower()])
            numbers.append(np.array(cells, np.float64))
    cutoffs, weather, soil = np.split(np.stack(numbers), [1, 1 + 6 * 52], axis=1)
    return {
        "weather": weather.reshape(-1, 6, 52).transpose(0, 2, 1).astype(np.float32, order="C"),
        "soil": soil.astype(np.float32),
        "crop_id": np.array(crops, np.int64),
        "horizon_idx": cutoffs[:, 0].astype(np.int64),
    }


RIVALS = {"json": python_json, "jsonl": python_json_lines, "csv": python_csv}


def write_records(path: Path, count: int, decimals: int) -> None:
    rng = random.Random(1)
    records = [random_record(rng, SETTINGS, decimals) for _ in range(DISTINCT_RECORDS)]
    texts = list(map(json.dumps, records))
    if path.suffix == ".csv":
        texts = [",".join(map(str, flatten(record).values())) for record in records]
    start, between, end = {
        ".json": ("[", ", ", "]"),
        ".jsonl": ("", "\n", "\n"),
        ".csv": (",".join(flatten(records[0])) + "\n", "\n", "\n"),
    }[path.suffix]
    with path.open("w") as file:
        for i in range(count):
            file.write((between if i else start) + texts[i % len(texts)])
        file.write(end)


def run(*command: str | Path) -> int:
    """Return the peak resident memory of the command, in bytes."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def memory_rows(program: str, folder: Path) -> Iterator[str]:
    yield f"| {MEMORY_RECORDS:,} records | File, MB | Tensors, MB | Peak memory, MB |"
    yield "|---|---|---|---|"
    for extension in RIVALS:
        path = folder / f"records.{extension}"
        write_records(path, MEMORY_RECORDS, decimals=17)
        sizes = [path.stat().st_size, MEMORY_RECORDS * RECORD_BYTES, run(program, folder, path)]
        path.unlink()
        yield f"| {extension} | " + " | ".join(f"{size / 1e6:.0f}" for size in sizes) + " |"


def speed_rows(program: str, folder: Path) -> Iterator[str]:
    yield "| Input | Numbers | Python, records/s | Ours, records/s | Ratio |"
    yield "|---|---|---|---|---|"
    precisions = {"full precision": 17, "2 decimals": 2}
    for (extension, rival), label in itertools.product(RIVALS.items(), precisions):
        path, out = folder / f"records.{extension}", folder / "out.safetensors"
        write_records(path, RACE_RECORDS, precisions[label])
        run(program, folder, path, out)
        np.testing.assert_equal(describe(load_file(out)), describe(rival(path)))

        jobs = [partial(rival, path), partial(run, program, folder, path)]
        rounds = [[seconds(job) for job in jobs] for _ in range(ROUNDS)]
        theirs, ours = RACE_RECORDS / np.min(rounds, axis=0)
        yield f"| {extension} | {label} | {theirs:,.0f} | {ours:,.0f} | {ours / theirs:.1f}x |"


def describe(tensors: Tensors) -> Json:
    """Everything that must be equal, with the values as bytes so that nothing is rounded."""
    return {name: (t.dtype, t.shape, t.view(np.uint8)) for name, t in tensors.items()}


def main() -> None:
    program = build("-p", "tabular-adapters", "--example", "encode_yield")
    gc.disable()  # Collections would only slow Python down: records hold no cycles.
    print(f"Python {platform.python_version()}, numpy {np.__version__}, best of {ROUNDS}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "config.json").write_text(json.dumps(SETTINGS))
        # Memory comes first, because a child's peak starts at the size of its parent.
        for table in (memory_rows, speed_rows):
            print()
            for row in table(program, folder):
                print(row, flush=True)


if __name__ == "__main__":
    main()
