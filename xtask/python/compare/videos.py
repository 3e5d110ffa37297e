"""Random chats with videos, and what transformers gives for them."""

import subprocess
from pathlib import Path
from random import Random
from typing import Any

from fixtures.files import Json
from fixtures.vlm_processors import video_reference
from fixtures.vlm_processors.reference import Tensors

from . import draws

CODINGS = [
    ("mp4", "-pix_fmt yuv420p -preset ultrafast -bf 2"),
    ("mkv", "-pix_fmt yuv444p -preset ultrafast -colorspace bt709"),
    ("mov", "-c:v mjpeg"),
    ("webm", "-c:v libvpx -deadline realtime -pix_fmt yuv420p"),
]
AREAS: draws.Choices = {"size": draws.BOUNDS, "cap_pixels_per_frame": [True]}
SETTINGS: dict[str, draws.Choices] = {
    "Qwen2VL": {**AREAS, "max_pixels": [9000, 50000], "max_video_tokens": [100], "max_frames": [7]},
    "Qwen3VL": {**AREAS, "max_video_tokens": [9]},
    "Glm4v": {"size": draws.BOUNDS},
    "Gemma4": {"max_soft_tokens": [140]},
    "InternVL": {"size": draws.SIZES[:2], "initial_shift": [False, 1]},
    "LlavaOnevision": {"size": draws.SIZES[:2]},
    "SmolVLM": {"size": [{"longest_edge": 300}]},
}


def clip(random: Random, folder: Path) -> Json:
    width, height = (2 * random.randint(4, random.choice([30, 250])) for _ in range(2))
    rate, (suffix, coding) = random.choice(["30", "25", "30000/1001", "7"]), random.choice(CODINGS)
    path = folder / f"{random.getrandbits(32):x}-{width}x{height}.{suffix}"
    source = f"testsrc=size={width}x{height}:rate={rate},noise=alls=30:allf=t"
    options = f"-loglevel error -f lavfi -i {source} -frames:v {random.randint(1, 90)} {coding}"
    subprocess.run(["ffmpeg", *options.split(), path], stdin=subprocess.DEVNULL, check=True)
    return {"type": "video", "path": str(path)}


def draw(random: Random, processor: Any, scratch: Path) -> list[Json]:
    name = type(processor.video_processor).__name__.removesuffix("VideoProcessor")

    def messages() -> list[Json]:
        parts = [clip(random, scratch) for _ in range(random.choice([1, 1, 1, 2]))]
        # SmolVLM overwrites the pixels of images with those of videos.
        if name != "SmolVLM" and random.random() < 0.3:
            parts.append(draws.image(random, scratch, aspect=10))
        parts.append(draws.text(random))
        random.shuffle(parts)
        return [{"role": "user", "content": parts}]

    paces: list[Json] = [{}, {"fps": random.choice([0.5, 2, 3.3])}]
    settings = random.choice(paces + [{"num_frames": random.randint(1, 12)}] * (name != "Glm4v"))
    if random.random() < 0.5:
        settings["videos_kwargs"] = draws.some_of(random, SETTINGS[name])
    rows = range(random.choice([1, 1, 2]))
    return [{"messages": messages(), "mm_processor_kwargs": settings} for _ in rows]


def expected(processor: Any, requests: list[Json]) -> Tensors:
    return video_reference.encode(processor, requests, {}, Path())
