"""A processor of transformers whose `__call__` modelfeed answers.

Only that method is replaced. `apply_chat_template` still renders the chat and then calls it, so
whatever transformers does with messages stays as it is.
"""

from __future__ import annotations

import copy
import inspect
import warnings
from functools import wraps
from typing import Any, TypeVar, cast

from .._errors import Error, Notice, RequestError
from .state import Unequal, state_of
from .twins import Twin, twin_of

T = TypeVar("T")


def accelerate(processor: T) -> T:
    """A processor, image processor or tokenizer of transformers, with the work done by modelfeed.

    The result is an instance of the same class, shares the attributes of `processor`, and gives
    what that gives. A call that modelfeed cannot do equally goes to transformers, with one
    `Notice` for each cause. It pickles.
    """
    from transformers import BaseImageProcessor, PreTrainedTokenizerBase, ProcessorMixin

    if not isinstance(processor, ProcessorMixin | BaseImageProcessor | PreTrainedTokenizerBase):
        raise TypeError(f"accelerate takes a processor of transformers, not {type(processor)}")
    if isinstance(getattr(type(processor), "_modelfeed", None), _Engine):
        return cast(T, processor)
    fast = _wrapped(processor)
    # Workers that are forked later need not each build it.
    type(fast)._modelfeed.refresh(processor)
    return cast(T, fast)


class _Engine:
    """Keeps a twin of the processor as it is now, or the reason why there is none."""

    def __init__(self) -> None:
        self._current: tuple[Any, Twin | str] = (None, "")
        self._told: set[object] = set()

    def refresh(self, original: Any) -> Twin | str:
        state, (known, twin) = state_of(original), self._current
        if state != known:
            try:
                twin = twin_of(original)
            except (Unequal, Error) as cause:
                twin = str(cause)
            # Checking the twin has called the original, which may have noted something.
            self._current = state_of(original), twin
        return twin

    def call(self, original: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        twin = self.refresh(original)
        try:
            if isinstance(twin, str):
                raise Unequal(twin)
            return twin.call(original, _by_name(original, args, kwargs))
        except (Unequal, Error, TypeError) as error:
            # The words of a refused row have its own numbers.
            cause, why = type(error) if isinstance(error, RequestError) else str(error), str(error)
        result = original(*args, **kwargs)
        if cause not in self._told:
            self._told.add(cause)
            warnings.warn(f"transformers does this call, not modelfeed: {why}", Notice, 3)
        return result


def _wrapped(processor: Any) -> Any:
    """Python finds `__call__` on the class, so it takes a subclass, under the same name."""
    base, engine = type(processor), _Engine()

    @wraps(base.__call__)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        return engine.call(_as(base, self), args, kwargs)

    def reduce(self: Any, protocol: int) -> tuple[Any, ...]:
        return _wrapped, (_as(base, self),)

    def shallow_copy(self: Any) -> Any:
        return _as(type(self), copy.copy(_as(base, self)))

    names = {name: getattr(base, name) for name in ("__module__", "__qualname__", "__doc__")}
    members = {
        "__call__": call,
        "__reduce_ex__": reduce,
        "__copy__": shallow_copy,
        "_modelfeed": engine,
    }
    return _as(type(base.__name__, (base,), names | members), processor)


def _as(kind: type[Any], other: Any) -> Any:
    """An instance of `kind` that shares the attributes of `other`."""
    instance = object.__new__(kind)
    object.__setattr__(instance, "__dict__", vars(other))
    return instance


def _by_name(original: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    if not args:
        return dict(kwargs)
    named = inspect.signature(original).bind(*args, **kwargs)
    return dict(zip(named.arguments, args, strict=False)) | kwargs
