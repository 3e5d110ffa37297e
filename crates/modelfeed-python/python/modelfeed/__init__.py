"""Chats, images, video and records to the tensors a model takes, as transformers gives them."""

from . import _native, pool, processors
from ._accelerate import accelerate
from ._batch import BatchFeature
from ._datasets import ChatDataset, EncodedDataset, RefusedRow
from ._errors import (
    BudgetError,
    CancelledError,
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
from ._info import ModelInfo
from ._native import Cancel, DecodeStream, Encoding
from ._options import Options
from ._plan import Plan, PlannedImage, PlannedVideo
from ._prepared import CacheStats, Prepared
from ._processor import Processor
from ._sampler import PackingSampler
from ._tokenizer import Tokenizer
from ._yield import YieldAdapter

__version__ = _native.VERSION
__all__ = [
    "BatchFeature",
    "BudgetError",
    "CacheStats",
    "Cancel",
    "CancelledError",
    "ChatDataset",
    "DecodeStream",
    "EncodedDataset",
    "Encoding",
    "Error",
    "ImageError",
    "LimitError",
    "ModelError",
    "ModelInfo",
    "Notice",
    "OptionError",
    "Options",
    "PackingSampler",
    "Plan",
    "PlannedImage",
    "PlannedVideo",
    "Prepared",
    "Processor",
    "RefusedRow",
    "RequestError",
    "Size",
    "Tokenizer",
    "VideoError",
    "YieldAdapter",
    "accelerate",
    "pool",
    "processors",
]
