"""Race a DataLoader of ChatDataset against the same loader on transformers' processor.

usage: python -m race.training MODEL_DIR... --pictures FILE...

It also measures how well the sampler fills its budget, and the memory of `dataset check` on Parquet.
"""

import argparse
import io
import itertools
import math
import multiprocessing
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from .builds import build, install_package
from .datasets import MEMORY_ROWS, TEXT
from .tabular import run

PYARROW = "pyarrow==27.0.0"
LOADER_ROWS = 384
BATCH_ROWS = 4
ROUNDS = 3
# As the Hub's datasets of images have them.
GROUP_ROWS = 100

Row = dict[str, Any]


def rows(count: int, images: list[bytes]) -> Iterator[Row]:
    """Each image ends in other bytes, so that Parquet stores every one."""
    rng, words = random.Random(1), TEXT.split()
    for number, image in zip(range(count), itertools.cycle(images)):
        question, answer = (
            {"type": "text", "text": " ".join(rng.choices(words, k=rng.randint(*span)))}
            for span in ((5, 15), (50, 150))
        )
        messages = [
            {"role": "user", "content": [{"type": "image"}, question]},
            {"role": "assistant", "content": [answer]},
        ]
        yield {"messages": messages, "images": [{"bytes": image + b"%d" % number, "path": ""}]}


def write_parquet(path: Path, count: int, images: list[bytes], group_rows: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.Table.from_pylist(list(rows(count, images)))
    pq.write_table(table, path, row_group_size=group_rows)


@dataclass
class Rival:
    """A collator as TRL's, but for the decoder. Its rows are in memory, and its labels cost little."""

    processor: Any
    decoder: str

    def __call__(self, batch: list[Row]) -> Any:
        chats = [self.chat(row) for row in batch]
        options = {"tokenize": True, "return_dict": True, "return_tensors": "pt"}
        inputs = self.processor.apply_chat_template(
            chats, **options, processor_kwargs={"padding": True}
        )
        inputs["labels"] = inputs["input_ids"].masked_fill(inputs["attention_mask"] == 0, -100)
        return inputs

    def chat(self, row: Row) -> list[Row]:
        import torch
        from torchvision.io import decode_image

        data, (question, answer) = row["images"][0]["bytes"], row["messages"]
        image = (
            Image.open(io.BytesIO(data))
            if self.decoder == "Pillow"
            else decode_image(torch.frombuffer(bytearray(data), dtype=torch.uint8), "RGB")
        )
        content = [{"type": "image", "image": image}, *question["content"][1:]]
        return [question | {"content": content}, answer]


def rows_a_second(loader: Any) -> float:
    start = time.perf_counter()
    for _ in loader:
        pass
    return LOADER_ROWS / (time.perf_counter() - start)


def loader_rows(ours: Any, models: list[Path], images: list[bytes], folder: Path) -> Iterator[str]:
    import torch
    from torch.utils.data import DataLoader
    from transformers import AutoProcessor

    yield "| Model | Workers | transformers, rows/s | modelfeed, rows/s | Ratio |"
    yield "|---|--:|--:|--:|--:|"
    write_parquet(folder / "train.parquet", LOADER_ROWS, images, GROUP_ROWS)
    in_memory = list(rows(LOADER_ROWS, images))
    for model, workers in itertools.product(models, (0, 2)):
        processor, theirs = (
            ours.Processor.from_pretrained(model),
            AutoProcessor.from_pretrained(model),
        )
        dataset = ours.ChatDataset(folder / "train.parquet", processor, cache_dir=folder)
        sides = [(in_memory, Rival(theirs, decoder)) for decoder in ("Pillow", "torchvision")]
        order = random.Random(2).sample(range(LOADER_ROWS), LOADER_ROWS)
        loaders = [
            DataLoader(data, BATCH_ROWS, sampler=order, collate_fn=collate, num_workers=workers)
            for data, collate in (*sides, (dataset, processor.collator()))
        ]
        *expected, found = (next(iter(loader)) for loader in loaders)
        for batch in expected:
            names = batch.keys() - {"labels"}
            if batch.keys() != found.keys() or not all(
                torch.equal(batch[it], found[it]) for it in names
            ):
                raise SystemExit(f"the tensors differ for {model.name}")
        rounds = [[rows_a_second(loader) for loader in loaders] for _ in range(ROUNDS)]
        *rivals, own = map(max, zip(*rounds, strict=True))
        rival = max(rivals)
        yield f"| {model.name} | {workers} | {rival:.1f} | {own:.1f} | {own / rival:.1f} |"


def fill_rows(ours: Any) -> Iterator[str]:
    rng, budgets = random.Random(3), (4096, 8192)
    kinds: dict[str, Callable[[], int]] = {
        "Even from 50 to 4,096": lambda: rng.randint(50, 4096),
        "Log-normal around 700": lambda: min(round(rng.lognormvariate(math.log(700), 0.8)), 4096),
        "Short texts, and images of 1,000 to 3,000": lambda: rng.randint(
            *rng.choice([(20, 400), (1000, 3000)])
        ),
        "All from 1,300 to 1,500": lambda: rng.randint(1300, 1500),
    }
    yield "| 10,000 lengths, 8 ranks | " + " | ".join(f"Of {it:,}" for it in budgets) + " |"
    yield "|---" + "|--:" * len(budgets) + "|"
    for kind, draw in kinds.items():
        lengths = [draw() for _ in range(10_000)]
        slots = (8 * it * len(ours.PackingSampler(lengths, it, world_size=8)) for it in budgets)
        yield f"| {kind} | " + " | ".join(f"{sum(lengths) / it:.1%}" for it in slots) + " |"


def memory_rows(model: Path, image: bytes, folder: Path) -> Iterator[str]:
    program, path = build("-p", "modelfeed-cli"), folder / "rows.parquet"
    small = io.BytesIO()
    Image.open(io.BytesIO(image)).resize((160, 120)).save(small, "JPEG")
    yield "| Rows in a row group | " + " | ".join(f"{it:,} rows" for it in MEMORY_ROWS) + " |"
    yield "|---" * (1 + len(MEMORY_ROWS)) + "|"
    for label, group_rows in (
        (f"{GROUP_ROWS}", GROUP_ROWS),
        ("1,000", 1000),
        ("All", max(MEMORY_ROWS)),
    ):
        cells = []
        for count in MEMORY_ROWS:
            # Another process writes it, because a child's peak memory starts at its parent's size.
            arguments = (path, count, [small.getvalue()], group_rows)
            writer = multiprocessing.get_context("fork").Process(
                target=write_parquet, args=arguments
            )
            writer.start()
            writer.join()
            peak = run(program, "dataset", "check", "--model", model, "--labels", path)
            cells.append(f"{peak / 1e6:.0f} MB of a file of {path.stat().st_size / 1e6:.0f} MB")
        yield f"| {label} | " + " | ".join(cells) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--pictures", type=Path, nargs="+", required=True)
    args = parser.parse_args()
    models, images = args.models, [path.read_bytes() for path in args.pictures]
    ours = install_package(PYARROW)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for table in (
            memory_rows(models[0], images[-1], folder),
            fill_rows(ours),
            loader_rows(ours, models, images, folder),
        ):
            print()
            for row in table:
                print(row, flush=True)


if __name__ == "__main__":
    main()
