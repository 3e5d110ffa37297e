"""Race modelfeed against transformers on chats with a picture, and on a long text.

Every contender's tensors are first checked to be equal. They then take turns, and each one's best
time counts. transformers gets the quickest of its routes to the same tensors.
"""

import argparse
import base64
import importlib
import io
import json
import os
import pydoc_data.topics
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import tiktoken
import torch
from PIL import Image
from safetensors.torch import load_file
from torchvision.io import decode_image
from transformers import AutoImageProcessor, AutoProcessor, logging

from fixtures.vocabularies import QWEN_PATTERN

from .builds import build

Call = Callable[[], Any]
WORKSPACE = Path(__file__).parents[3]
# Technical English with some code in it, which every Python has.
PROSE = "".join(pydoc_data.topics.topics.values()).encode()[:100_000].decode(errors="ignore")


@dataclass(frozen=True)
class Job:
    """One line for benches/race_runner.rs."""

    model: str
    text: str = "Describe this image."
    picture: str | None = None
    decoded: bool = False
    bare: bool = False
    resampler: str = "torchvision"
    copies: int = 1
    threads: int = 1
    save: str | None = None


class Race:
    def __init__(self, rounds: int, package: Any) -> None:
        runner = build("-p", "modelfeed-benches", "--bin", "race-runner")
        self.runner = subprocess.Popen(
            runner, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.rounds, self.package = rounds, package

    def ours(self, job: Job) -> float:
        assert self.runner.stdin and self.runner.stdout
        print(json.dumps(asdict(job)), file=self.runner.stdin, flush=True)
        return float(self.runner.stdout.readline())

    def check(self, job: Job, calls: list[Call]) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            self.ours(replace(job, save=f"{scratch}/ours"))
            ours = load_file(f"{scratch}/ours")
            for theirs in (call() for call in calls):
                theirs = {"input_ids": torch.tensor(theirs)} if job.bare else theirs
                if set(ours) != set(theirs) or not all(
                    ours[name].dtype == theirs[name].dtype and ours[name].equal(theirs[name])
                    for name in ours
                ):
                    sys.exit(f"the tensors differ for {job.model} and {job.picture}")

    def best(self, *timers: Callable[[], float]) -> list[float]:
        rounds = [[timer() for timer in timers] for _ in range(self.rounds)]
        return [min(times) for times in zip(*rounds, strict=True)]

    def against(self, job: Job, rivals: list[Call], python: Call | None = None) -> list[float]:
        """Seconds for the quickest rival, for Rust and, if given, for our Python package."""
        calls = [*rivals, *filter(None, [python])]
        self.check(job, calls)
        rust, *others = self.best(
            partial(self.ours, job), *(partial(timed, call) for call in calls)
        )
        return [min(others[: len(rivals)]), rust, *others[len(rivals) :]]

    def against_transformers(self, job: Job) -> list[float]:
        rivals = [chat(reference(job.model, job.resampler), job, route) for route in routes(job)]
        python = None
        if self.package and job.resampler == "torchvision" and not job.decoded:
            data = job.picture and Path(job.picture).read_bytes()
            python = chat(
                self.package.Processor.from_pretrained(job.model, threads=1), job, lambda: data
            )
        return self.against(job, rivals, python)

    def two_threads(self, job: Job) -> float:
        one, two = self.best(partial(self.ours, job), partial(self.ours, replace(job, threads=2)))
        return one / two


def timed(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


@cache
def reference(model: str, resampler: str) -> Any:
    processor = AutoProcessor.from_pretrained(model)
    if resampler == "pillow":
        processor.image_processor = AutoImageProcessor.from_pretrained(model, backend="pil")
    return processor


def routes(job: Job) -> list[Call]:
    """The ways to hand transformers the picture: decoded by Pillow, or by torchvision."""
    if job.picture is None:
        return [lambda: None]
    data = Path(job.picture).read_bytes()
    raw = torch.frombuffer(bytearray(data), dtype=torch.uint8)
    decoders: list[Call] = [lambda: Image.open(io.BytesIO(data)), lambda: decode_image(raw, "RGB")]
    if not job.decoded:
        return decoders
    pillow, tensor = decoders[0]().convert("RGB"), decoders[1]().contiguous()
    return [lambda: pillow, lambda: tensor]


def chat(processor: Any, job: Job, picture: Call) -> Call:
    def call() -> Any:
        image = [{"type": "image", "image": picture()}] if job.picture else []
        messages = [{"role": "user", "content": [*image, {"type": "text", "text": job.text}]}]
        return processor.apply_chat_template(
            messages,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        )

    return call


def tiktoken_call(folder: Path) -> Call:
    lines = (line.split() for line in (folder / "qwen.tiktoken").read_text().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    encoding = tiktoken.Encoding(
        "qwen", pat_str=QWEN_PATTERN, mergeable_ranks=ranks, special_tokens={}
    )
    return lambda: encoding.encode_ordinary(unicodedata.normalize("NFC", PROSE))


def install_package() -> Any:
    folder = WORKSPACE / "target" / "race-package"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--upgrade"]
    subprocess.run([*pip, "--target", folder, WORKSPACE], check=True)
    sys.path.insert(0, str(folder))
    return importlib.import_module("modelfeed")


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells) + " |",
        flush=True,
    )


def race_pictures(race: Race, models: list[Path], pictures: list[Path]) -> None:
    memory = build("-p", "modelfeed-benches", "--bin", "peak-memory")
    ratios = ["From bytes", *["From Python"] * bool(race.package), "From pixels", "Pillow profile"]
    header = ["Model", "Picture", "transformers, ms", "modelfeed, ms", *ratios, "Memory"]
    row(*header)
    row(*["---"] * len(header))
    table = []
    for model in models:
        for picture in pictures:
            job = Job(str(model), picture=str(picture))
            theirs, *ours = race.against_transformers(job)
            others = map(
                race.against_transformers,
                [replace(job, decoded=True), replace(job, resampler="pillow")],
            )
            table.append(
                [*(theirs / time for time in ours), *(rival / rust for rival, rust in others)]
            )
            peak = float(subprocess.check_output([memory, model, picture]))
            row(model.name, picture.name, theirs * 1e3, ours[0] * 1e3, *table[-1], peak)
    row("Geometric mean", "", "", "", *map(geometric_mean, zip(*table, strict=True)), "")


def race_the_rest(race: Race, model: Path, pictures: list[Path], qwen_vl: Path) -> None:
    by_area = sorted(pictures, key=lambda path: Image.open(path).width * Image.open(path).height)
    small, large = (Job(str(model), picture=str(path)) for path in (by_area[0], by_area[-1]))
    print(f"\nFor {model.name}, as ratios:")
    print(
        f"32 of {by_area[0].name}, two threads to one: {race.two_threads(replace(small, copies=32)):.2f}"
    )
    print(
        f"{by_area[-1].name} decoded, two threads to one: {race.two_threads(replace(large, decoded=True)):.2f}"
    )
    theirs, rust, *_ = race.against_transformers(Job(str(model), text=PROSE))
    print(f"100 KB of text: {theirs / rust:.2f} ({theirs * 1e3:.1f} ms to {rust * 1e3:.1f} ms)")
    if (qwen_vl / "qwen.tiktoken").exists():
        theirs, rust = race.against(
            Job(str(qwen_vl), text=PROSE, bare=True), [tiktoken_call(qwen_vl)]
        )
        print(
            f"Qwen-VL against tiktoken: {theirs / rust:.2f} ({theirs * 1e3:.1f} ms to {rust * 1e3:.1f} ms)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask race chats", description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of model folders")
    parser.add_argument("pictures", type=Path, help="a folder of upright RGB pictures")
    parser.add_argument("--only", nargs="+", metavar="MODEL", help="the folders to take, in order")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--python", action="store_true", help="build our Python package and race it too"
    )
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

    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    logging.set_verbosity_error()
    race = Race(args.rounds, install_package() if args.python else None)
    race_pictures(race, models, pictures)
    race_the_rest(race, models[0], pictures, args.models / "qwen-vl")


if __name__ == "__main__":
    main()
