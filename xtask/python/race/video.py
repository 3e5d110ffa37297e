"""Race modelfeed against transformers with torchcodec on a chat with a video, at 2 fps.

The method is that of `cargo xtask race chats`, but both sides have every core. The clips are
FFmpeg's test pattern at 30 fps, from x264 with its defaults, and are kept under target/.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

import torch
from transformers import logging

from .builds import WORKSPACE, build, install_package
from .chats import heading, row
from .contest import Call, Job, Race, chat, reference

MODELS = ["qwen2.5-vl", "qwen3-vl"]
CLIPS = {"10 s of 720p": ("1280x720", 10), "60 s of 1080p": ("1920x1080", 60)}
MEGABYTE = 1e6


def clip(size: str, seconds: int) -> str:
    path = WORKSPACE / "target" / "race-video" / f"{size}-{seconds}.mp4"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        source = f"-f lavfi -i testsrc2=size={size}:rate=30:duration={seconds}"
        options = f"-nostdin -loglevel error -y {source} -c:v libx264 -pix_fmt yuv420p -f mp4"
        subprocess.run(["ffmpeg", *options.split(), path.with_suffix(".part")], check=True)
        path.with_suffix(".part").rename(path)
    return str(path)


def cells(race: Race, jobs: dict[tuple[str, str], Job]) -> None:
    figures = ["transformers, s", "modelfeed, s", "Ratio", *["From Python"] * bool(race.package)]
    heading("From a file to the tensors:", ["Model", "Clip"], figures)
    table = []
    for names, job in jobs.items():
        theirs, *ours = race.against_transformers(job)
        table.append([theirs / seconds for seconds in ours])
        row(*names, theirs, ours[0], *table[-1])
    row("Geometric mean", "", "", "", *map(geometric_mean, zip(*table, strict=True)))


def plans(race: Race, jobs: dict[tuple[str, str], Job]) -> None:
    """transformers has no way to a video's tokens but to process it."""
    heading("The ids alone:", ["Model", "Clip"], ["transformers, s", "`plan`, s", "Ratio"])
    for names, job in jobs.items():
        encode = chat(reference(job.model, job.resampler), job, lambda: None)

        def ids(encode: Call = encode) -> list[int]:
            return list(encode()["input_ids"][0].tolist())

        theirs, ours = race.against(replace(job, plan=True), [ids])
        row(*names, theirs, ours, theirs / ours)


def peaks(*command: object) -> list[float]:
    """The most resident megabytes of a command, and of its largest child. It needs Linux."""
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    found = {"modelfeed": 0.0, "ffmpeg": 0.0}
    while process.poll() is None:
        with suppress(OSError):
            threads = Path(f"/proc/{process.pid}/task").glob("*/children")
            for pid in [process.pid, *(pid for it in threads for pid in it.read_text().split())]:
                status = Path(f"/proc/{pid}/status").read_text()
                if seen := re.search(r"Name:\s+(modelfeed|ffmpeg)\n(?s:.*)VmHWM:\s+(\d+)", status):
                    found[seen[1]] = max(found[seen[1]], int(seen[2]) * 1024 / MEGABYTE)
        time.sleep(0.002)
    assert process.returncode == 0
    return list(found.values())


def memory(model: Path) -> None:
    figures = ["Output, MB", "`modelfeed encode` beyond that, MB", "FFmpeg, MB"]
    heading(f"Peak resident memory for 20 frames of 720p, {model.name}:", ["Clip"], figures)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        encode = [build("-p", "modelfeed-cli"), "encode", "--model", model, "--out", out]
        for seconds in (10, 100):
            ours, ffmpeg = peaks(*encode, "--video", clip("1280x720", seconds), "--num-frames", 20)
            output = out.stat().st_size / MEGABYTE
            row(f"{seconds} s", *map(round, [output, ours - output, ffmpeg]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask race video", description=__doc__)
    parser.add_argument("models", type=Path, help=f"a folder with the folders {MODELS}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python", action="store_true", help="race our Python package too")
    args = parser.parse_args()
    logging.set_verbosity_error()
    cores = len(os.sched_getaffinity(0))
    torch.set_num_threads(cores)
    race = Race(args.rounds, install_package() if args.python else None)
    jobs = {
        (model, name): Job(
            str(args.models / model), "What happens?", video=clip(*it), threads=cores
        )
        for model in MODELS
        for name, it in CLIPS.items()
    }
    cells(race, jobs)
    plans(race, {names: job for names, job in jobs.items() if names[1] == list(CLIPS)[-1]})
    memory(args.models / MODELS[0])


if __name__ == "__main__":
    main()
