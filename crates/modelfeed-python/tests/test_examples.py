"""The examples, each against the same work done in this process."""

import shutil
from pathlib import Path

import modelfeed
import numpy as np
import pytest
from PIL import Image, ImageDraw
from support import MODELS, PICTURES, assert_same, load, training_rows, write_lines

ROWS = training_rows(10)


@pytest.fixture
def chats(tmp_path: Path) -> Path:
    return write_lines(Path(shutil.copytree(PICTURES, tmp_path / "data"), "chats.jsonl"), ROWS)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_data_loader(chats: Path, start: str) -> None:
    from data_loader import batches

    collate = load(media_root=PICTURES).collator()
    loader = batches(MODELS / "qwen2-vl", chats, multiprocessing_context=start)
    for first, batch in zip(range(0, len(ROWS), 4), loader, strict=True):
        assert_same(batch, collate(ROWS[first : first + 4]))


def test_datasets_map(chats: Path, tmp_path: Path) -> None:
    from datasets_map import encoded

    processor = load(media_root=PICTURES, labels=True)
    dataset = encoded(MODELS / "qwen2-vl", chats, str(tmp_path / "cache"))
    for row, found in zip(ROWS, dataset.with_format("numpy"), strict=True):
        assert found.pop("id") == row["id"]
        assert_same(found, processor.encode(row))


@pytest.mark.weights
def test_smolvlm_generates_the_same_tokens(tmp_path: Path) -> None:
    from generate import MODEL, answer
    from transformers import AutoModelForImageTextToText, AutoProcessor

    drawing = Image.fromarray(np.full((300, 400, 3), 255, np.uint8))
    ImageDraw.Draw(drawing).ellipse((100, 50, 300, 250), fill="red")
    drawing.save(picture := tmp_path / "circle.jpg")
    model = AutoModelForImageTextToText.from_pretrained(MODEL, dtype="float32")
    ours = modelfeed.Processor.from_pretrained(MODEL)
    theirs = AutoProcessor.from_pretrained(MODEL)
    ids = answer(model, ours, picture, "Describe the picture.")
    assert ids == answer(model, theirs, Image.open(picture), "Describe the picture.")
    assert "red" in ours.decode(ids)
