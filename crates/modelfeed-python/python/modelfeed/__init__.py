"""Chats, images, video and records to the tensors a model takes, as transformers gives them."""

from . import _native, pool, processors
from ._batch import BatchFeature
from ._errors import (
    BudgetError,
    Error,
    ImageError,
    LimitError,
    ModelError,
    Notice,
    OptionError,
    RequestError,
    VideoError,
)
from ._images import Size
from ._native import Encoding
from ._options import Options
from ._plan import Plan, PlannedImage, PlannedVideo
from ._processor import Processor
from ._tokenizer import Tokenizer
from ._yield import YieldAdapter

__version__ = _native.VERSION
__all__ = [
    "BatchFeature",
    "BudgetError",
    "Encoding",
    "Error",
    "ImageError",
    "LimitError",
    "ModelError",
    "Notice",
    "OptionError",
    "Options",
    "Plan",
    "PlannedImage",
    "PlannedVideo",
    "Processor",
    "RequestError",
    "Size",
    "Tokenizer",
    "VideoError",
    "YieldAdapter",
    "pool",
    "processors",
]
