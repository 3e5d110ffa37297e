"""Race modelfeed against transformers on chats with a picture, and on a long text.

Every contender's tensors are first checked to be equal. They then take turns, and each one's best
time counts. transformers gets the quickest of its routes to the same tensors.
"""

import argparse
import base64
import os
import pydoc_data.topics
import subprocess
import tempfile
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import tiktoken
import torch
from PIL import ExifTags, Image, ImageOps
from transformers import logging

from fixtures.vocabularies import QWEN_PATTERN

from .builds import build, install_package
from .contest import Call, Job, Race, chat, reference

TABLES = ["cells", "photos", "memory", "text"]
# Technical English with some code in it, which every Python has.
PROSE = "".join(pydoc_data.topics.topics.values()).encode()[:100_000].decode(errors="ignore")


def row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def heading(title: str, names: Sequence[str], figures: Sequence[str]) -> None:
    print(f"\n{title}\n")
    row(*names, *figures)
    print("|" + "---|" * len(names) + "--:|" * len(figures))


def summary(table: list[list[float]], blanks: int, worst: Sequence[Callable[..., float]]) -> None:
    """The last rows of a table, with `blanks` cells before the ratios."""
    columns = list(zip(*table, strict=True))
    row("Geometric mean", *[""] * blanks, *map(geometric_mean, columns))
    worst_cells = (pick(column) for pick, column in zip(worst, columns, strict=True))
    row("Worst cell", *[""] * blanks, *worst_cells)


def on_one_thread() -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    logging.set_verbosity_error()


def is_jpeg(path: Path) -> bool:
    with Image.open(path) as image:
        return image.format == "JPEG"


def area(path: Path) -> int:
    with Image.open(path) as image:
        return image.width * image.height


@contextmanager
def turned(photo: Path) -> Iterator[Path]:
    """The same coded data behind an EXIF segment with orientation 6, as a phone held upright saves."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    payload, data = exif.tobytes(), photo.read_bytes()
    segment = b"\xff\xe1" + (len(payload) + 2).to_bytes(2, "big") + payload
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"{photo.name}, orientation 6")
        path.write_bytes(data[:2] + segment + data[2:])
        yield path


def race_cells(race: Race, models: list[Path], pictures: list[Path]) -> None:
    variants: dict[str, dict[str, Any]] = {
        "From bytes": {},
        "AVX2 alone": {"backend": "avx2"},
        "Pool off": {"pool": False},
        "From pixels": {"decoded": True},
        "Pillow profile": {"resampler": "pillow"},
    }
    if torch.backends.cpu.get_cpu_capability() != "AVX512":
        del variants["AVX2 alone"]
    ratios = []
    for name, changes in variants.items():
        ratios += [name, *[f"{name}, Python"] * race.has_python(Job("", **changes))]
    figures = ["transformers, ms", "modelfeed, ms", *ratios]
    heading("Times as fast as transformers, on one thread:", ["Model", "Picture"], figures)
    table = []
    for model, picture in product(models, pictures):
        jobs = (Job(str(model), picture=str(picture), **it) for it in variants.values())
        results = [race.against_transformers(job) for job in jobs]
        table.append([theirs / time for theirs, *ours in results for time in ours])
        row(model.name, picture.name, *(time * 1e3 for time in results[0][:2]), *table[-1])
    summary(table, 3, [min] * len(ratios))


def race_photos(race: Race, models: list[Path], small: Path, large: Path) -> None:
    def second_thread(job: Job) -> float:
        one, two = race.among_ours(job, replace(job, threads=2))
        return one / two

    def check(job: Job, picture: Path) -> None:
        upright = ImageOps.exif_transpose(Image.open(picture))
        race.check(job, [chat(reference(job.model, job.resampler), job, lambda: upright)])

    title = f"{large.name} unless it says otherwise. Two threads are times as fast as one:"
    ratios = [
        "Orientation 6, times the time",
        "Two threads",
        "Two threads, from pixels",
        f"Two threads, 32 of {small.name}",
    ]
    heading(title, ["Model"], ["Upright, ms", *ratios])
    table = []
    with turned(large) as on_its_side:
        for model in models:
            job = Job(str(model), picture=str(large))
            sideways, shared = replace(job, picture=str(on_its_side)), replace(job, threads=2)
            check(sideways, on_its_side)
            check(shared, large)
            upright, oriented, on_two = race.among_ours(job, sideways, shared)
            others = [replace(job, decoded=True), replace(job, picture=str(small), copies=32)]
            table.append([oriented / upright, upright / on_two, *map(second_thread, others)])
            row(model.name, upright * 1e3, *table[-1])
    summary(table, 1, [max, min, min, min])


def measure_memory(models: list[Path], pictures: list[Path], large: Path | None) -> None:
    program = build("-p", "modelfeed-benches", "--bin", "peak-memory")

    def rows(paths: list[Path]) -> None:
        columns = [subprocess.check_output([program, model, *paths]).split() for model in models]
        for path, *peaks in zip(paths, *columns, strict=True):
            row(path.name, *map(float, peaks), max(map(float, peaks)))

    title = "Peak heap beyond the model and the output, in decoded images:"
    heading(title, ["Picture"], [*(model.name for model in models), "Worst cell"])
    rows(pictures)
    if large:
        with turned(large) as on_its_side:
            rows([on_its_side])


def tiktoken_call(folder: Path) -> Call:
    lines = (line.split() for line in (folder / "qwen.tiktoken").read_text().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    encoding = tiktoken.Encoding(
        "qwen", pat_str=QWEN_PATTERN, mergeable_ranks=ranks, special_tokens={}
    )
    return lambda: encoding.encode_ordinary(unicodedata.normalize("NFC", PROSE))


def race_text(race: Race, model: Path, qwen_vl: Path) -> None:
    def report(name: str, theirs: float, rust: float, *_: float) -> None:
        row(name, theirs * 1e3, rust * 1e3, theirs / rust)

    heading("100 KB of text:", ["Job"], ["Rival, ms", "modelfeed, ms", "Ratio"])
    times = race.against_transformers(Job(str(model), text=PROSE))
    report(f"A chat for {model.name}, against transformers", *times)
    if (qwen_vl / "qwen.tiktoken").exists():
        times = race.against(Job(str(qwen_vl), text=PROSE, bare=True), [tiktoken_call(qwen_vl)])
        report("Qwen-VL's ids, against tiktoken", *times)


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask race chats", description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of model folders")
    parser.add_argument("pictures", type=Path, help="a folder of upright RGB pictures")
    parser.add_argument("--only", nargs="+", metavar="MODEL", help="the folders to take, in order")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--python", action="store_true", help="build our Python package and race it too"
    )
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    args = parser.parse_args()
    configs = sorted(args.models.glob("*/*processor_config.json"))
    models = [
        args.models / name
        for name in args.only or dict.fromkeys(path.parent.name for path in configs)
    ]
    pictures = sorted(
        path
        for path in args.pictures.iterdir()
        if path.suffix.lower() in Image.registered_extensions()
    )
    if not models or not pictures:
        parser.error("found no model or no picture")

    on_one_thread()
    race = Race(args.rounds, install_package() if args.python else None)
    photos = sorted(filter(is_jpeg, pictures), key=area)
    if "cells" in args.tables:
        race_cells(race, models, pictures)
    if "photos" in args.tables and photos:
        race_photos(race, models, photos[0], photos[-1])
    if "memory" in args.tables:
        measure_memory(models, pictures, photos[-1] if photos else None)
    if "text" in args.tables:
        race_text(race, models[0], args.models / "qwen-vl")


if __name__ == "__main__":
    main()
