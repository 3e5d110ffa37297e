"""One job, timed for us and for its rivals in turn, once their tensors are found equal."""

import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from safetensors.torch import load_file
from torchvision.io import decode_image

from fixtures.vlm_processors.reference import from_folder

from .builds import build

Call = Callable[[], Any]


@dataclass(frozen=True)
class Job:
    """One line for benches/race_runner.rs."""

    model: str
    text: str = "Describe this image."
    """Empty for an image encoder."""
    picture: str | None = None
    video: str | None = None
    plan: bool = False
    decoded: bool = False
    bare: bool = False
    resampler: str = "torchvision"
    copies: int = 1
    threads: int = 1
    backend: str | None = None
    pool: bool = True
    save: str | None = None


class Race:
    def __init__(self, rounds: int, package: Any) -> None:
        runner = build("-p", "modelfeed-benches", "--bin", "race-runner")
        self.runner = subprocess.Popen(
            runner, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.rounds, self.package = rounds, package
        self.pool_limit = package and package.pool.limit()

    def ours(self, job: Job) -> float:
        assert self.runner.stdin and self.runner.stdout
        print(json.dumps(asdict(job)), file=self.runner.stdin, flush=True)
        return float(self.runner.stdout.readline())

    def check(self, job: Job, calls: list[Call]) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            self.ours(replace(job, save=f"{scratch}/ours"))
            ours = load_file(f"{scratch}/ours")
            for theirs in (call() for call in calls):
                theirs = {"input_ids": torch.tensor(theirs)} if job.bare or job.plan else theirs
                if set(ours) != set(theirs) or not all(
                    ours[name].dtype == theirs[name].dtype and ours[name].equal(theirs[name])
                    for name in ours
                ):
                    sys.exit(f"the tensors differ for {job.model} and {job.picture or job.video}")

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
        return self.against(job, rivals, self.python(job) if self.has_python(job) else None)

    def has_python(self, job: Job) -> bool:
        return bool(self.package) and job.resampler == "torchvision" and not job.decoded

    def python(self, job: Job) -> Call:
        """Sets our package up for this job, as the runner sets itself up."""
        if not self.package._native.cap_backend(job.backend):
            sys.exit(f"this CPU lacks the backend {job.backend}")
        self.package.pool.set_limit(self.pool_limit if job.pool else 0)
        data = job.picture and Path(job.picture).read_bytes()
        return chat(our_processor(self.package, job.model, job.threads), job, lambda: data)

    def among_ours(self, *jobs: Job) -> list[float]:
        """Seconds for each job, from Rust."""
        return self.best(*(partial(self.ours, job) for job in jobs))


def timed(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


@cache
def our_processor(package: Any, model: str, threads: int) -> Any:
    return package.Processor.from_pretrained(model, threads=threads)


@cache
def reference(model: str, resampler: str) -> Any:
    return from_folder(Path(model), "pil" if resampler == "pillow" else resampler)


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
        if not job.text:
            return processor(images=picture(), return_tensors="pt")
        image = [{"type": "image", "image": picture()}] if job.picture else []
        video = [{"type": "video", "path": job.video}] if job.video else []
        messages = [
            {"role": "user", "content": [*image, *video, {"type": "text", "text": job.text}]}
        ]
        return processor.apply_chat_template(
            messages,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"fps": 2} if job.video else None,
        )

    return call
