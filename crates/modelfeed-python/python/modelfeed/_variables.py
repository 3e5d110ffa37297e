"""Tells a call's variables for the chat template from its other keywords."""

from __future__ import annotations

import difflib
import warnings
from typing import Any

from ._call import KEYWORDS
from ._errors import Notice
from ._model import Model

# The arguments of a processor's methods and the keys of a request that are not among `KEYWORDS`.
_ARGUMENTS = frozenset(
    {
        "add_generation_prompt",
        "audio",
        "chat_template",
        "chat_template_kwargs",
        "continue_final_message",
        "documents",
        "images",
        "load_audio_from_video",
        "pack",
        "processor_kwargs",
        "return_assistant_tokens_mask",
        "return_dict",
        "sanitize_control_tokens",
        "text",
        "tokenize",
        "tools",
        "videos",
    }
)


def take_variables(keywords: dict[str, Any], model: Model, stacklevel: int) -> dict[str, Any]:
    """Takes the variables out of `keywords`, and leaves the options and the settings.

    One that this model's template does not read gets a notice, so that one script can serve models
    with different templates. A near miss of a keyword of ours is a `TypeError`.
    """
    names = [name for name in keywords if name not in KEYWORDS]
    # Rust says whether the template shows the documents.
    read = {it: keywords.pop(it) for it in names if it in model.variables or it == "documents"}
    for name in names:
        if name in read or name in model.settings:
            continue
        # A whole word more, as in `max_soft_tokens`, is no slip of the hand.
        ours = [it for it in KEYWORDS | _ARGUMENTS | model.settings if abs(len(it) - len(name)) < 3]
        if near := difflib.get_close_matches(name, ours, n=1, cutoff=0.8):
            hint = "" if near == [name] else f"; did you mean {near[0]!r}?"
            raise TypeError(f"unexpected keyword argument {name!r}{hint}")
        del keywords[name]
        unread = "the chat template does not read it, and it is no setting of this model"
        warnings.warn(f"{name} has no effect: {unread}", Notice, stacklevel + 1)
    return read
