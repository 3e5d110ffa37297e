"""Compare `modelfeed encode` with transformers on random sizes, chats and settings.

Half of the cases have settings of their own, and a third use Pillow where transformers can. A case
that transformers fails on is drawn again.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import torch
from PIL import Image, ImageOps
from safetensors.torch import load_file
from transformers import logging

from fixtures.files import Json
from fixtures.vlm_processors.reference import conversation, from_folder
from race.builds import build

from . import draws, videos

# Of a setting, and of an image that is not resized to what the model takes.
REFUSALS = ["mm_processor_kwargs.", "is not a whole number of squares"]


def image_processor(processor: Any) -> str:
    return type(getattr(processor, "image_processor", processor)).__name__


def for_template(processor: Any, messages: list[Json]) -> list[Json]:
    """Some templates print an assistant's parts as a list, where we give them a string."""
    part = {"type": "text", "text": "A"}
    probe = [{"role": role, "content": [part]} for role in ("user", "assistant")]
    if str(part) in processor.apply_chat_template(probe):
        for answer in (it for it in messages if it["role"] == "assistant"):
            answer["content"] = answer["content"][0]["text"]
    return messages


def expected(processor: Any, requests: list[Json]) -> dict[str, torch.Tensor]:
    keywords = {**requests[0]["mm_processor_kwargs"], "return_tensors": "pt"}
    if not hasattr(processor, "tokenizer"):
        parts = (part for request in requests for part in request["messages"][0]["content"])
        images = [ImageOps.exif_transpose(Image.open(part["path"])) for part in parts]
        return dict(processor(images, **keywords))
    return dict(
        processor.apply_chat_template(
            [for_template(processor, conversation(it, Path(), None)) for it in requests],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={**keywords, "padding": True},
        )
    )


def draw(random: Random, processor: Any, scratch: Path) -> list[Json]:
    def messages() -> list[Json]:
        if hasattr(processor, "tokenizer"):
            return draws.chat(random, scratch)
        # Thin images that are enlarged, not cropped, and padded to each other take gigabytes.
        return [{"role": "user", "content": [draws.image(random, scratch, aspect=10)]}]

    own = draws.settings(random, image_processor(processor)) if random.random() < 0.5 else {}
    rows = range(random.choice([1, 1, 2]))
    return [{"messages": messages(), "mm_processor_kwargs": own} for _ in rows]


def difference(ours: dict[str, torch.Tensor], theirs: dict[str, torch.Tensor]) -> str | None:
    def form(tensors: dict[str, torch.Tensor]) -> Json:
        return {name: (it.dtype, list(it.shape)) for name, it in tensors.items()}

    def raw(tensor: torch.Tensor) -> torch.Tensor:
        return tensor.flatten().contiguous().view(torch.uint8)

    if form(ours) != form(theirs):
        return f"{form(ours)}, not {form(theirs)}"
    return next((name for name in ours if not raw(ours[name]).equal(raw(theirs[name]))), None)


def compare(program: str, model: Path, cases: int, random: Random, video: bool) -> Counter[str]:
    """Counts the outcomes. A refusal counts as a difference, unless it is one of `REFUSALS`."""
    backends = {"torchvision": from_folder(model), "pillow": from_folder(model, "pil")}
    choices = ["torchvision"] * 2 + ["pillow"] * image_processor(backends["pillow"]).endswith("Pil")
    make, answer = (videos.draw, videos.expected) if video else (draw, expected)
    outcomes: Counter[str] = Counter()
    while outcomes["equal"] + outcomes["different"] < cases and outcomes.total() < 10 * cases:
        with tempfile.TemporaryDirectory() as scratch:
            resampler, out = random.choice(choices), Path(scratch, "out")
            requests = make(random, backends[resampler], Path(scratch))
            try:
                theirs = answer(backends[resampler], requests)
            except (
                ValueError,
                RuntimeError,
                TypeError,
                LookupError,
                AttributeError,
                ArithmeticError,
            ):
                outcomes["failed in transformers"] += 1
                continue
            call = [program, "encode", "--model", str(model), "--resampler", resampler]
            done = subprocess.run(
                [*call, "-", "--out", out],
                input=json.dumps(requests),
                capture_output=True,
                text=True,
                check=False,
            )
            fault = done.stderr if done.returncode else difference(load_file(out), theirs)
            is_named = done.returncode == 1 and any(it in done.stderr for it in REFUSALS)
            outcomes["refused" if is_named else "different" if fault else "equal"] += 1
            if fault:
                case = "" if is_named else f"{resampler} {json.dumps(requests)}"
                print(f"{model.name}: {fault.strip()} {case}", file=sys.stderr)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask compare", description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of model folders")
    parser.add_argument("--only", nargs="+", metavar="MODEL", help="the folders to take")
    parser.add_argument("--cases", type=int, default=50, help="for each model")
    parser.add_argument("--video", action="store_true", help="draw chats with videos")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    names = args.only or sorted({it.parent.name for it in args.models.glob("*/*ssor_config.json")})
    logging.set_verbosity_error()
    warnings.simplefilter("ignore")
    program, is_equal = build("-p", "modelfeed-cli"), bool(names)
    for name in names:
        random = Random(f"{name}{args.seed}")
        outcomes = compare(program, args.models / name, args.cases, random, args.video)
        print(name, dict(outcomes), flush=True)
        is_equal &= outcomes["equal"] == args.cases
    sys.exit(not is_equal)


if __name__ == "__main__":
    main()
