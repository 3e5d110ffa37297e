"""The images of a call, in a form in which modelfeed sees the pixels that transformers sees."""

from __future__ import annotations

import os
from typing import Any

from .._images import ORIENTATION, AsStored
from .state import Unequal

_CONVERTED_ALIKE = ("RGBA", "L", "LA", "P", "1", "CMYK")


def as_seen(images: Any, loader: Any, converts: bool) -> Any:
    """`loader` is the image processor, which `converts` to RGB or does not."""
    from PIL.Image import Image

    if isinstance(images, list | tuple):
        return [as_seen(image, loader, converts) for image in images]
    if isinstance(images, str):
        if _is_plain_jpeg(images):
            return os.path.abspath(images)
        images = loader.fetch_images(images)
    if isinstance(images, Image):
        if images.mode == "RGB" and "transparency" not in images.info:
            return AsStored(images)
        if converts and images.mode in ("RGB", *_CONVERTED_ALIKE):
            return AsStored(images)
        raise Unequal(f"an image has the mode {images.mode}")
    shape = tuple(getattr(images, "shape", ()))
    # Where both ends could be the channels, the first is.
    is_rgb = len(shape) == 3 and (shape[0] if shape[0] in (1, 3, 4) else shape[2]) == 3
    if is_rgb and str(getattr(images, "device", "cpu")) == "cpu":
        return images
    raise Unequal("an image is no path, Pillow image or array of three channels on the CPU")


def _is_plain_jpeg(path: str) -> bool:
    """Whether every decoder that transformers may use gives the same pixels as ours."""
    from PIL import Image

    if not os.path.isfile(path):
        return False
    try:
        with Image.open(path, formats=["JPEG"]) as image:
            return image.mode in ("RGB", "L") and image.getexif().get(ORIENTATION, 1) == 1
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
