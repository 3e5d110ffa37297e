"""What a call returns."""

from __future__ import annotations

from collections import UserDict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import OptionError


class BatchFeature(UserDict[str, Any]):
    """A model's inputs by name, also as attributes: `model.generate(**inputs.to(device))`."""

    def __getattr__(self, name: str) -> Any:
        if name == "data" or name.startswith("_") or name not in self.data:
            raise AttributeError(name)
        return self.data[name]

    def to(self, *args: Any, **kwargs: Any) -> BatchFeature:
        """Moves the torch tensors as `Tensor.to` does, but casts only floating-point ones."""
        import torch

        device = torch.empty(0).to(*args, **kwargs).device
        names_device = "device" in kwargs or (args and not isinstance(args[0], torch.dtype))
        for name, value in self.data.items():
            if not isinstance(value, torch.Tensor):
                continue
            if value.is_floating_point():
                self.data[name] = value.to(*args, **kwargs)
            elif names_device:
                self.data[name] = value.to(device, non_blocking=kwargs.get("non_blocking", False))
        return self


def as_batch(values: Mapping[str, Any], return_tensors: str | None) -> BatchFeature:
    """Hands the native arrays over in the framework asked for, sharing their memory."""
    if return_tensors == "pt":
        return BatchFeature({name: _as_torch(array) for name, array in values.items()})
    if return_tensors not in ("np", None):
        raise OptionError(f"return_tensors must be np, pt or None, not {return_tensors!r}")
    if any(map(_is_bf16, values.values())):
        raise OptionError(
            'bf16 needs return_tensors="pt", since numpy has no such type; or set dtype'
        )
    return BatchFeature(values)


def as_array(tensor: Any) -> NDArray[Any]:
    """The other way: a tensor of either framework as the native module takes it."""
    if str(getattr(tensor, "dtype", "")) == "torch.bfloat16":
        import torch

        return np.asarray(tensor.view(torch.int16)).view(np.uint16)
    return np.asarray(tensor)


def _is_bf16(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.uint16


def _as_torch(array: Any) -> Any:
    import torch

    if not isinstance(array, np.ndarray):
        return array
    # torch has no read-only tensors.
    array = array if array.flags.writeable else array.copy()
    if _is_bf16(array):
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
