"""The fixtures of the Rust crates, chats about them, and exact comparison."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import modelfeed
import numpy as np
from PIL import Image

CRATES = Path(__file__).parents[2]
COMMAND = CRATES.parent / "target/release/modelfeed"
MODELS = CRATES / "vlm-processors/tests/fixtures/models"
PICTURES = CRATES / "vlm-processors/tests/fixtures/pictures"
TOKENIZERS = CRATES / "text-encoder/tests/fixtures"
FAMILIES = [
    "qwen2-vl",
    "qwen3.5",
    "llava-1.5",
    "llava-next",
    "llava-onevision",
    "granite-4",
    "idefics3",
]
AS_ARRAYS: dict[str, Any] = {"tokenize": True, "return_dict": True, "return_tensors": "np"}


def load(model: str = "qwen2-vl", **options: Any) -> modelfeed.Processor:
    return modelfeed.Processor.from_pretrained(MODELS / model, **options)


@cache
def reference(model: str) -> Any:
    from transformers import AutoProcessor

    return AutoProcessor.from_pretrained(MODELS / model)


def opened(name: str) -> Image.Image:
    with Image.open(PICTURES / name) as image:
        return image.copy()


def say(role: str, *parts: Any) -> dict[str, Any]:
    """A message of texts, ready parts, and pictures of any other type."""

    def part(it: Any) -> Any:
        if isinstance(it, str):
            return {"type": "text", "text": it}
        return it if isinstance(it, dict) and "type" in it else {"type": "image", "image": it}

    return {"role": role, "content": [part(it) for it in parts]}


def ask(*parts: Any) -> list[dict[str, Any]]:
    return [say("user", *parts)]


def training_rows(count: int) -> list[dict[str, Any]]:
    """Requests that differ in length and picture. Paths start at `PICTURES`."""
    names = ["wide.png", "tall.png", "turned.jpg"]
    return [
        {
            "id": number,
            "messages": [
                say("user", {"type": "image", "path": names[number % 3]}, f"What is {number}?"),
                say("assistant", "It is a picture. " * (1 + number % 4)),
            ],
        }
        for number in range(count)
    ]


def with_image_bytes(row: dict[str, Any]) -> dict[str, Any]:
    """One of those as the Hub has it: the image in a column, and a part that marks its place."""
    question, answer = row["messages"]
    image, text = question["content"]
    images = [{"bytes": (PICTURES / image["path"]).read_bytes(), "path": "gone.png"}]
    messages = [say("user", {"type": "image"}, text), dict(answer)]
    return {"id": row["id"], "messages": messages, "images": images}


def write_lines(path: Path, rows: list[Any]) -> Path:
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def assert_same(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> None:
    """The same names and types, and for tensors the same shapes, dtypes and bytes."""
    assert sorted(ours) == sorted(theirs)
    for name, expected in theirs.items():
        assert type(ours[name]) is type(expected), name
        if isinstance(expected, list):
            assert ours[name] == expected, name
        else:
            found, expected = np.asarray(ours[name]), np.asarray(expected)
            np.testing.assert_array_equal(found, expected, name, strict=True)
            assert found.tobytes() == expected.tobytes(), name
