"""Race `dataset check` against transformers' best route to the same lengths, and measure memory.

usage: python -m race.datasets MODEL_DIR PICTURES_DIR

Both sides read the same LLaVA-style file on one thread, and neither is charged for loading the
model: our time is that of a whole process, less that of one that checks a single row. Times are
processor time, which other work on the machine disturbs less than it does the clock.
"""

import argparse
import gc
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from .builds import build
from .tabular import run

RACE_ROWS = 20_000
MEMORY_ROWS = (10_000, 100_000)
BATCH_ROWS = 256
ROUNDS = 9
TEXT = (
    "The picture shows a narrow street after rain, with two bicycles leaning against a brick wall "
    "and a woman in a yellow coat who is reading the menu outside a small restaurant. Behind her, "
    "3 children wait for the number 42 bus while their dog watches pigeons near the fountain."
)
# The least and most words of a question and of its answer.
SHAPES = {"short answers": ((5, 15), (1, 10)), "long answers": ((5, 15), (50, 150))}

Shape = tuple[tuple[int, int], tuple[int, int]]
Lengths = Callable[[list[str]], list[int]]


def clock() -> float:
    """The user and system time of this process and its children."""
    return sum(os.times()[:4])


def seconds(job: Callable[[], object]) -> float:
    start = clock()
    job()
    return clock() - start


def write_rows(path: Path, count: int, pictures: list[Path | None], shape: Shape) -> None:
    rng, words = random.Random(1), TEXT.split()
    with path.open("w") as file:
        for number, picture in zip(range(count), itertools.cycle(pictures)):
            question, answer = (" ".join(rng.choices(words, k=rng.randint(*n))) for n in shape)
            turns = [
                {"from": "human", "value": ("<image>\n" if picture else "") + question + "?"},
                {"from": "gpt", "value": answer + "."},
            ]
            row = {"id": number, "image": picture and str(picture), "conversations": turns}
            file.write(json.dumps(row) + "\n")


def rival(processor: Any, text_lengths: Lengths, path: Path) -> list[int]:
    """Pillow's header, `_get_num_multimodal_tokens` and batched tokenizing: no pixel is touched."""
    lengths: list[int] = []
    with path.open("rb") as file:
        while rows := [json.loads(line) for line in itertools.islice(file, BATCH_ROWS)]:
            sizes, chats = [], []
            for row in rows:
                with Image.open(row["image"]) as picture:
                    sizes.append((picture.height, picture.width))
                question, answer = (
                    {"type": "text", "text": turn["value"].removeprefix("<image>\n")}
                    for turn in row["conversations"]
                )
                chats.append(
                    [
                        {"role": "user", "content": [{"type": "image"}, question]},
                        {"role": "assistant", "content": [answer]},
                    ]
                )
            texts = text_lengths(processor.apply_chat_template(chats, tokenize=False))
            images = processor._get_num_multimodal_tokens(image_sizes=sizes).num_image_tokens
            lengths += (text - 1 + image for text, image in zip(texts, images, strict=True))
    return lengths


def our_lengths(check: list[str | Path], path: Path) -> list[int]:
    """With a budget of nothing, every row is refused with its length."""
    done = subprocess.run(
        [*check, path, "--json", "--max-tokens=0"], check=False, capture_output=True
    )
    errors = "\n".join(row["error"] for row in json.loads(done.stdout)["refused"])
    return list(map(int, re.findall(r"(\d+) tokens are over the budget", errors)))


def memory_rows(program: str, model: Path, pictures: list[Path], folder: Path) -> Iterator[str]:
    yield (
        "| Peak memory and processor time | "
        + " | ".join(f"{rows:,} rows" for rows in MEMORY_ROWS)
        + " |"
    )
    yield "|---" * (1 + len(MEMORY_ROWS)) + "|"
    path, out = folder / "rows.jsonl", folder / "out"
    # To spare the disk, only one row in a hundred is encoded with a picture, and that the smallest.
    sparse = [min(pictures, key=lambda picture: picture.stat().st_size), *[None] * 99]
    commands: dict[str, tuple[list[Path | None], list[str]]] = {
        "check": ([*pictures], []),
        "encode": (sparse, ["--dtype=u8", f"--out={out}"]),
    }
    for command, (used, flags) in commands.items():
        cells = []
        for rows in MEMORY_ROWS:
            write_rows(path, rows, used, SHAPES["long answers"])
            start = clock()
            peak = run(program, "dataset", command, "--model", model, path, *flags)
            cells.append(f"{peak / 1e6:.0f} MB, {clock() - start:.1f} s")
            shutil.rmtree(out, ignore_errors=True)
        yield f"| `dataset {command}` | " + " | ".join(cells) + " |"


def speed_rows(program: str, model: Path, pictures: list[Path], folder: Path) -> Iterator[str]:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    import transformers  # Late, because a child's peak memory starts at the size of its parent.

    processor = transformers.AutoProcessor.from_pretrained(model)
    tokenizer = processor.tokenizer

    def text_lengths(texts: list[str]) -> list[int]:
        has_bos = bool(tokenizer.bos_token) and texts[0].startswith(tokenizer.bos_token)
        encoded = tokenizer(texts, add_special_tokens=not has_bos, return_attention_mask=False)
        return list(map(len, encoded["input_ids"]))

    yield f"| Rows | transformers {transformers.__version__}, rows/s | Ours, rows/s | Ratio |"
    yield "|---|---|---|---|"
    check: list[str | Path] = [program, "dataset", "check", "--threads=1", "--model", model]
    path, single = folder / "rows.jsonl", folder / "single.jsonl"
    for label, shape in SHAPES.items():
        write_rows(path, RACE_ROWS, [*pictures], shape)
        write_rows(single, 1, [*pictures], shape)
        if our_lengths(check, path) != rival(processor, text_lengths, path):
            raise SystemExit(f"the lengths of the rows with {label} differ")

        jobs: list[Callable[[], object]] = [
            partial(rival, processor, text_lengths, path),
            partial(run, *check, path),
            partial(run, *check, single),
        ]
        rounds = [[seconds(job) for job in jobs] for _ in range(ROUNDS)]
        python, whole, start_up = map(min, zip(*rounds, strict=True))
        theirs, ours = RACE_ROWS / python, (RACE_ROWS - 1) / (whole - start_up)
        yield f"| {label} | {theirs:,.0f} | {ours:,.0f} | {ours / theirs:.1f}x |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("pictures", type=Path)
    args = parser.parse_args()
    program, pictures = build("-p", "modelfeed-cli"), sorted(args.pictures.resolve().iterdir())
    gc.disable()  # Collections would only slow Python down.
    print(f"{args.model.name}, {RACE_ROWS:,} rows, best of {ROUNDS}")
    with tempfile.TemporaryDirectory() as scratch:
        for table in (memory_rows, speed_rows):
            print()
            for row in table(program, args.model, pictures, Path(scratch)):
                print(row, flush=True)


if __name__ == "__main__":
    main()
