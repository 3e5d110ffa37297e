"""Every form of a picture gives the tensors of its file."""

import base64
import io
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

import modelfeed
import numpy as np
import pytest
import torch
from PIL import Image
from support import PICTURES, ask, assert_same, load, opened, reference

FILE = PICTURES / "wide.png"
RGBA = np.random.default_rng(0).integers(0, 256, (300, 250, 4), np.uint8)


def saved(image: Image.Image, format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def test_every_form_of_one_picture() -> None:
    processor, data, pixels = load(), FILE.read_bytes(), np.array(opened("wide.png"))
    text = base64.b64encode(data).decode()
    planes = torch.from_numpy(pixels).permute(2, 0, 1)
    upside_down = pixels[::-1].copy()
    forms = [FILE, data, bytearray(data), memoryview(data), opened("wide.png"), pixels]
    forms += [upside_down[::-1], np.asfortranarray(pixels), planes, planes.contiguous()]
    forms += [{"bytes": data, "path": None}, {"bytes": None, "path": str(FILE)}]
    parts = [
        {"type": "image", "path": str(FILE)},
        {"type": "image", "url": FILE.as_uri(), "image": None},
        {"type": "image", "base64": text},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{text}"}},
    ]
    expected = reference("qwen2-vl")(images=opened("wide.png"), return_tensors="np")
    for form in [*forms, str(FILE), planes[None]]:
        assert_same(processor(images=form), expected)
    for form in [*forms, *parts]:
        assert_same(processor.encode(ask(form)), processor.encode(ask(FILE)))


@pytest.mark.parametrize("channels", [0, slice(1), slice(3), slice(4)], ids=str)
def test_an_array_is_read_as_its_pillow_image(channels: Any) -> None:
    array = RGBA[..., channels]
    expected = reference("qwen2-vl")(images=Image.fromarray(array.squeeze()), return_tensors="np")
    assert_same(load()(images=[array]), expected)


@pytest.mark.parametrize(
    "mode", ["1", "L", "LA", "P", "PA", "RGBA", "RGBX", "CMYK", "YCbCr", "I", "F"]
)
def test_pillow_modes_are_read_as_transformers_reads_them(mode: str) -> None:
    image = Image.fromarray(RGBA).convert(mode)
    assert_same(load()(images=image), reference("qwen2-vl")(images=image, return_tensors="np"))


def files() -> Iterator[bytes]:
    colour = Image.fromarray(RGBA)
    deep = Image.fromarray(RGBA.view(np.uint16)[..., 0].copy())
    yield from (saved(colour.convert(mode), "PNG") for mode in ["1", "L", "LA", "P", "RGBA"])
    yield saved(colour.convert("L"), "PNG", transparency=128)
    yield saved(colour.convert("RGB"), "PNG", transparency=tuple(RGBA[0, 0, :3].tolist()))
    yield saved(colour.convert("RGB").quantize(8), "GIF", transparency=3)
    yield saved(deep, "PNG")
    yield saved(deep, "PNG", transparency=deep.getpixel((0, 0)))
    yield saved(colour.convert("CMYK"), "JPEG")
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        for format in ["JPEG", "PNG", "WEBP", "TIFF"]:
            yield saved(colour.convert("RGB"), format, exif=exif)


@pytest.mark.parametrize("alpha", ["white", "drop"])
def test_a_pillow_image_takes_the_route_of_its_file(alpha: str) -> None:
    processor = load(alpha=alpha, max_pixels=10**6)
    for data in files():
        assert_same(processor(images=Image.open(io.BytesIO(data))), processor(images=data))


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_large_pillow_image_is_read_whole(mode: str) -> None:
    pixels = np.tile(RGBA[..., : len(mode)], (4, 4, 1))
    assert_same(load()(images=Image.fromarray(pixels)), load()(images=pixels))


def test_messages_are_left_as_they_were() -> None:
    image = opened("wide.png")
    chat = ask(image, "Well?")
    load().encode(chat)
    assert chat == ask(image, "Well?")


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (np.zeros((9, 9, 3)), "must hold uint8 from 0 to 255, not float64"),
        (torch.zeros(3, 9, 9, dtype=torch.bfloat16), "not torch.bfloat16"),
        (np.zeros((9, 9, 5), np.uint8), r"not the shape \(9, 9, 5\)"),
        (np.zeros((0, 9, 3), np.uint8), "9x0"),
        (np.broadcast_to(np.uint8(0), (10**6, 10**6, 3)), "raise max_image_pixels"),
        (Image.new("RGB", (0, 9)), "0x9"),
        (Image.new("I", (9, 9), 300), "outside 0 to 255"),
        (Image.open(io.BytesIO(FILE.read_bytes()[:200])), "truncated"),
        (b"<html>", ""),
        (3.5, "not float"),
        (modelfeed.Size(90, 90), "no image is given"),
        (modelfeed.Size(-1, 90), "the size -1x90"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_pictures_are_named(image: Any, words: str) -> None:
    with pytest.raises(
        modelfeed.ImageError, match=rf"^request \[1\]: image \[1\]: .*{words}"
    ) as caught:
        load().encode([ask("Fine."), ask(FILE, image)])
    assert caught.value.index == 1


def test_two_pictures_in_one_part_are_refused() -> None:
    with pytest.raises(modelfeed.RequestError, match="second image"):
        load().encode(ask({"type": "image", "image": opened("wide.png"), "path": FILE}))


def test_paths_start_at_the_working_directory_or_stay_in_the_root(
    monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    expected = load()(images=FILE)
    assert_same(load(media_root=PICTURES)(images="wide.png"), expected)
    assert_same(load(media_root=tmp_path, unconfined=True)(images=FILE), expected)
    with pytest.raises(modelfeed.ImageError, match="outside the media root"):
        load(media_root=tmp_path)(images=FILE)
    with pytest.raises(modelfeed.ImageError, match="only if the processor has a media source"):
        load(media_root=False)(images=FILE)
    with pytest.raises(modelfeed.OptionError, match="media_root .*absent"):
        load(media_root=tmp_path / "absent")
    monkeypatch.chdir(PICTURES)
    assert_same(load()(images="wide.png"), expected)


def test_urls_are_fetched_only_on_request() -> None:
    handler = partial(SimpleHTTPRequestHandler, directory=PICTURES)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/wide.png"
        with pytest.raises(modelfeed.ImageError, match="fetching is off"):
            load()(images=url)
        with pytest.raises(modelfeed.ImageError, match="private address"):
            load(fetch=True)(images=url)
        with pytest.raises(modelfeed.OptionError, match="fetch_timeout must be a positive"):
            load(fetch=True, fetch_timeout=-1)
        # The server is a Python thread, so it can answer only because the call released the GIL.
        fetched = load(fetch=True, fetch_private=True, fetch_timeout=20)(images=url)
        server.shutdown()
    assert_same(fetched, load()(images=FILE))
