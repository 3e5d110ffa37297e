"""Chats as the native module takes them: JSON-like requests, with their pictures beside them.

Nothing is checked here that Rust checks. What has an unexpected form goes on unchanged, to be
refused there by its place.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from . import _native
from ._errors import ImageError, RequestError
from ._images import to_picture

Conversation = Sequence[Mapping[str, Any]]
Request = Mapping[str, Any]
Chat = tuple[dict[str, Any], list[_native.Picture | None]]

_REQUEST_KEYS = (
    "messages",
    "add_generation_prompt",
    "continue_final_message",
    "tools",
    "documents",
    "chat_template_kwargs",
)
_OBJECT_KEYS = ("image", "path", "url")
_SOURCE_KEYS = (*_OBJECT_KEYS, "base64", "image_url")


def as_requests(chats: Any) -> tuple[list[Request], bool]:
    """One conversation or request, or several of either, and whether it was several."""
    is_batch = _is_list(chats) and len(chats) > 0 and not _is_message(chats[0])
    return [
        chat if isinstance(chat, Mapping) else {"messages": chat, "add_generation_prompt": False}
        for chat in (chats if is_batch else [chats])
    ], is_batch


def image_groups(images: Any) -> tuple[list[list[Any]], bool]:
    """The `images` of a call in groups, and whether they came so. Otherwise each is alone."""
    if images is None:
        return [], False
    items = list(images) if _holds_images(images) else [images]
    is_nested = any(map(_holds_images, items))
    return [list(item) if _holds_images(item) else [item] for item in items], is_nested


def group_request(images: Sequence[Any]) -> Request:
    """A request that holds these images and nothing else."""
    content = [{"type": "image", "image": image} for image in images]
    return {"messages": [{"role": "user", "content": content}]}


def to_chats(requests: Sequence[Request], processor: _native.Processor | None) -> list[Chat]:
    """Without a `processor` the pictures are left alone, which is enough to render a prompt."""
    chats = []
    for index, request in enumerate(requests):
        try:
            chats.append(_to_chat(request, processor))
        except RequestError as error:
            if len(requests) > 1:
                error.args, error.index = (f"request [{index}]: {error}",), index
            raise
    return chats


def _to_chat(request: Request, processor: _native.Processor | None) -> Chat:
    plain = {key: request[key] for key in _REQUEST_KEYS if key in request}
    if _is_list(plain.get("messages")):
        plain["messages"] = [_copy(message) for message in plain["messages"]]
    if _is_list(plain.get("tools")):
        plain["tools"] = [_schema(tool) if callable(tool) else tool for tool in plain["tools"]]
    parts = list(_image_parts(plain.get("messages")))
    _place(image_groups(request.get("images"))[0], parts)
    pictures = []
    for index, part in enumerate(parts):
        image = _take_object(part)
        try:
            pictures.append(
                None if image is None or not processor else to_picture(image, processor)
            )
        except ImageError as error:
            error.args = (f"image [{index}]: {error}",)
            raise
    return plain, pictures


def _copy(message: Any) -> Any:
    """A message whose parts can be changed without the caller's noticing."""
    if not (isinstance(message, Mapping) and _is_list(message.get("content"))):
        return message
    parts = [dict(part) if isinstance(part, Mapping) else part for part in message["content"]]
    return {**message, "content": parts}


def _image_parts(messages: Any) -> Iterator[dict[str, Any]]:
    for message in messages if _is_list(messages) else ():
        if isinstance(message, Mapping) and _is_list(message.get("content")):
            for part in message["content"]:
                if isinstance(part, dict) and part.get("type") in ("image", "image_url"):
                    yield part


def _place(groups: list[list[Any]], parts: list[dict[str, Any]]) -> None:
    """Gives the pictures listed beside the messages to the image parts that have none."""
    if images := [image for group in groups for image in group]:
        empty = [part for part in parts if all(_is_blank(part.get(key)) for key in _SOURCE_KEYS)]
        if len(empty) != len(images):
            raise RequestError(
                f"images has {len(images)} pictures but {len(empty)} image parts lack one"
            )
        for part, image in zip(empty, images, strict=True):
            part["image"] = image


def _take_object(part: dict[str, Any]) -> object:
    """Leaves only text in an image part, and returns the picture that was an object, if any."""
    taken = None
    for key in _OBJECT_KEYS:
        value = part.get(key)
        if isinstance(value, Mapping):
            # The form in which datasets and Parquet files keep a picture.
            value = value.get("bytes") or value.get("path") or value
        if isinstance(value, os.PathLike):
            value = os.fsdecode(value)
        if not (value is None or isinstance(value, str)):
            # A name stays behind, so that a second picture in the same part is still refused.
            taken, value = value, "in memory"
        part[key] = value
    return taken


def _schema(function: Any) -> Any:
    try:
        from transformers.utils.chat_template_utils import get_json_schema
    except ImportError:
        raise RequestError("tools must be JSON schemas unless transformers is installed") from None
    return get_json_schema(function)


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "dtype", None) == "O"


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value)


def _is_message(value: object) -> bool:
    return "messages" not in value if isinstance(value, Mapping) else not _is_list(value)


def _holds_images(value: object) -> bool:
    return _is_list(value) or getattr(value, "ndim", 0) > 3
