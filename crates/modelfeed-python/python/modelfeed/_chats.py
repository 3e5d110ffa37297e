"""Chats with the keywords of a call, as the native module takes them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from . import _native
from ._errors import RequestError

Conversation = Sequence[Mapping[str, Any]]
Request = Mapping[str, Any]
Chats = Conversation | Request | Sequence[Conversation | Request]
Chat = tuple[Any, list[tuple[str, Any]]]


def to_chats(chats: Chats, images: Any = None, **keywords: Any) -> tuple[list[Chat], bool]:
    """Each chat with the `keywords` that are not `None`, and whether there is a batch of them."""
    batch = _native.split_batch(chats)
    if batch is None:
        return [_chat(chats, images=images, **keywords)], False
    groups: Any = [None] * len(batch) if images is None else images
    if not hasattr(groups, "__len__"):
        raise RequestError("images must have a list for each conversation")
    if len(groups) != len(batch):
        raise RequestError(f"images has {len(groups)} lists for {len(batch)} conversations")
    pairs = zip(batch, groups, strict=True)
    return [_chat(chat, images=own, **keywords) for chat, own in pairs], True


def _chat(chat: Any, images: Any, tools: Any = None, **keywords: Any) -> Chat:
    if tools is None and isinstance(chat, Mapping):
        tools = chat.get("tools")
    if isinstance(tools, list | tuple):
        tools = [_schema(tool) if callable(tool) else tool for tool in tools]
    if isinstance(images, list | tuple) and not images:
        images = None
    keywords |= {"images": images, "tools": tools}
    return chat, [(name, value) for name, value in keywords.items() if value is not None]


def _schema(function: Any) -> Any:
    try:
        from transformers.utils.chat_template_utils import get_json_schema
    except ImportError:
        raise RequestError("tools must be JSON schemas unless transformers is installed") from None
    return get_json_schema(function)
