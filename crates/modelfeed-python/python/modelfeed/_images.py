"""Bytes, Pillow images and arrays as the images that the native module takes."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import ImageError

if TYPE_CHECKING:
    from PIL.Image import Image

_CHANNELS = (1, 3, 4)
_STRIP_PIXELS = 1 << 19
ORIENTATION = 0x0112
_TURNS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}


@dataclass(frozen=True)
class Size:
    """Stands for an image in `Processor.plan`, which needs only its upright size."""

    width: int
    height: int


@dataclass(frozen=True)
class AsStored:
    """A Pillow image whose orientation is passed over, as transformers passes it over."""

    image: Image


def to_picture(image: object, intake: _native.Intake) -> _native.Picture:
    """Whoever holds a Pillow image or a tensor has imported its library, so none is imported."""
    pillow, torch = sys.modules.get("PIL.Image"), sys.modules.get("torch")
    if isinstance(image, bytes | bytearray | memoryview):
        return intake.encoded(bytes(image))
    if pillow and isinstance(image, pillow.Image):
        return _from_pillow(image, intake, upright=True)
    if isinstance(image, AsStored):
        return _from_pillow(image.image, intake, upright=False)
    if isinstance(image, np.ndarray):
        _check_bytes(image.dtype)
        return _from_array(image, intake)
    if torch and isinstance(image, torch.Tensor):
        _check_bytes(image.dtype)
        return _from_array(image.cpu().numpy(), intake)
    if isinstance(image, Size):
        if not (0 < image.width < 2**32 and 0 < image.height < 2**32):
            raise ImageError(f"no image has the size {image.width}x{image.height}")
        return intake.sized(image.width, image.height)
    kind = type(image).__name__
    raise ImageError(f"it must be a path, bytes, a Pillow image or an array, not {kind}")


def _check_bytes(dtype: object) -> None:
    if not str(dtype).endswith("uint8"):
        raise ImageError(f"an array must hold uint8 from 0 to 255, not {dtype}")


def _from_array(array: NDArray[Any], intake: _native.Intake) -> _native.Picture:
    """Where both ends could be the channels, they come first, as in transformers."""
    if array.ndim == 2:
        array = array[..., None]
    elif array.ndim == 3 and array.shape[0] in _CHANNELS:
        array = array.transpose(1, 2, 0)
    elif array.ndim != 3 or array.shape[2] not in _CHANNELS:
        raise ImageError(
            f"an array must have 1, 3 or 4 channels first or last, not the shape {array.shape}"
        )
    return intake.array(array)


def _from_pillow(image: Image, intake: _native.Intake, upright: bool) -> _native.Picture:
    from PIL.Image import Transpose

    try:
        # Loading turns a TIFF upright, so it comes before the look at the orientation.
        image.load()
        if upright and (turn := _TURNS.get(image.getexif().get(ORIENTATION, 1))):
            image = image.transpose(Transpose[turn])
        key = image.info.get("transparency")
        if image.mode.startswith("I;16"):
            return intake.grey16(np.ascontiguousarray(image, np.uint16), key)
        if image.mode in ("I", "F"):
            return intake.wide_grey(np.ascontiguousarray(image, np.float32), key)
        has_alpha = image.mode.endswith(("A", "a")) and image.mode != "LAB"
        mode = "RGBA" if has_alpha or key is not None else "RGB"
        return intake.strips(image.size, len(mode), _strips(image, mode))
    except ImageError:
        raise
    except (OSError, SyntaxError, ValueError) as error:
        raise ImageError(error) from error


def _strips(image: Image, mode: str) -> Iterator[bytes]:
    width, height = image.size
    rows = _STRIP_PIXELS // max(width, 1) + 1
    for top in range(0, height, rows):
        strip = image if rows >= height else image.crop((0, top, width, min(top + rows, height)))
        yield (strip if strip.mode == mode else strip.convert(mode)).tobytes()
