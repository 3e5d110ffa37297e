"""Chats made of pydantic models and dataclasses, against the same chats made of dicts."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import modelfeed
import pytest
from openai.types.chat import ChatCompletionMessage
from pydantic import BaseModel, ConfigDict, Field, HttpUrl, RootModel
from support import AS_ARRAYS, ask, assert_same, load, opened, reference

TEMPLATE = "{{ tools | tojson }}{% for message in messages %}{{ message | tojson }}{% endfor %}"
CALL = {"id": "c1", "function": {"arguments": '{"at": 1}', "name": "look"}, "type": "function"}


@dataclass
class Text:
    text: str
    type: str = "text"


@dataclass(slots=True)
class Picture:
    image: Any
    type: str = "image"


@dataclass
class Message:
    content: Any
    role: str = "user"
    name: str | None = None


@dataclass
class Row:
    messages: list
    tools: list = field(default_factory=list)


class Model(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    role: str = "user"
    content: list[dict[str, Any]]


class Tool(BaseModel):
    name: str
    schema_: dict = Field(alias="schema")
    strict: bool | None = None


def test_messages_and_parts_may_be_objects():
    image = opened("wide.png")
    chat = ask(image, "What is it?")
    expected = reference("qwen2-vl").apply_chat_template(chat, **AS_ARRAYS)
    for messages in [
        [Message([Picture(image), Text("What is it?")])],
        [Model(content=chat[0]["content"])],
    ]:
        assert_same(load().apply_chat_template(messages, **AS_ARRAYS), expected)
        assert_same(load().encode([messages] * 2), load().encode([chat] * 2))
        assert_same(load().encode(Row(messages)), load().encode({"messages": chat}))
        assert_same(load().encode([Row(messages)] * 2), load().encode([{"messages": chat}] * 2))


def test_an_answer_of_the_openai_package_can_be_appended():
    answer = {"role": "assistant", "content": None, "tool_calls": [CALL]}
    tool = {"name": "look", "schema": {"default": None}}
    found = load().apply_chat_template(
        [*ask("Look."), ChatCompletionMessage(**answer)], TEMPLATE, [Tool(**tool)]
    )
    assert found == load().apply_chat_template([*ask("Look."), answer], TEMPLATE, [tool])
    assert '"arguments": {"at": 1}' in found


def test_the_fields_of_a_model_are_read_as_they_are():
    class Kind(Enum):
        TEXT = "text"

    class Part(BaseModel):
        type: Kind = Kind.TEXT

    class Words(Part):
        text: str
        secret: str = Field("hidden", exclude=True)

    class Turn(BaseModel, extra="allow"):
        role: str = "user"
        content: RootModel[list[Part]]
        source: HttpUrl

    turn = Turn(content=[Words(text="Hi")], source="https://example.com/a", name="Tom")
    parts = [{"type": "text", "text": "Hi"}]
    plain = {"role": "user", "content": parts, "source": "https://example.com/a", "name": "Tom"}
    expected = load().apply_chat_template([plain], TEMPLATE)
    for message in [turn, RootModel[Turn](turn), RootModel[dict](plain)]:
        assert load().apply_chat_template([message], TEMPLATE) == expected


def test_a_size_stays_an_image():
    chat = ask(modelfeed.Size(64, 32))
    for messages in [chat, [Model(content=chat[0]["content"])]]:
        assert load().plan(messages).images[0].width == 64


def test_other_objects_are_still_rejected():
    for message in [object(), Message]:
        with pytest.raises(modelfeed.RequestError, match=r"messages\[0\]"):
            load().encode([message])
