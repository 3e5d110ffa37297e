"""The same call to our processor and to transformers' gives the same result."""

import copy
import inspect
import pickle
from typing import Any

import modelfeed
import numpy as np
import pytest
import torch
from support import AS_ARRAYS, FAMILIES, ask, assert_same, load, opened, reference, say
from transformers import ProcessorMixin

WIDE, TALL = opened("wide.png"), opened("tall.png")
CHATS = [ask(WIDE, "What is this?"), ask(TALL, WIDE, "And which of these two is the taller one?")]
TEXTS = [ask("Hello"), ask("Tell me a long story about a picture that nobody has seen.")]


def both(model: str, chats: Any, **keywords: Any) -> tuple[Any, Any]:
    processors = load(model), reference(model)
    ours, theirs = (it.apply_chat_template(copy.deepcopy(chats), **keywords) for it in processors)
    return ours, theirs


@pytest.mark.parametrize("name", ["apply_chat_template", "__call__"])
def test_signatures_and_defaults(name: str) -> None:
    def parameters(cls: type) -> list[Any]:
        listed = inspect.signature(getattr(cls, name)).parameters.values()
        return [(it.name, it.kind, it.default) for it in listed]

    assert parameters(modelfeed.Processor) == parameters(ProcessorMixin)


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("chats", [CHATS[0], CHATS], ids=["one", "batch"])
def test_prompts_ids_and_tensors(model: str, chats: Any) -> None:
    for keywords in [{}, {"add_generation_prompt": True}, {"tokenize": True}]:
        ours, theirs = both(model, chats, **keywords)
        assert ours == theirs
    for kind in ["np", "pt"]:
        keywords = AS_ARRAYS | {"return_tensors": kind, "processor_kwargs": {"padding": True}}
        assert_same(*both(model, chats, add_generation_prompt=True, **keywords))


@pytest.mark.parametrize("model", FAMILIES)
def test_finished_prompts(model: str) -> None:
    ours, theirs = load(model), reference(model)
    text = theirs.apply_chat_template(copy.deepcopy(CHATS), add_generation_prompt=True)
    for keywords in [
        {"text": text[0], "images": WIDE},
        {"text": text, "images": [WIDE, TALL, WIDE], "padding": True, "videos": None},
        {"text": text, "images": [[WIDE], [TALL, WIDE]], "text_kwargs": {"padding": "longest"}},
        {"text": text[0], "images": [WIDE], "add_special_tokens": False},
        {"text": f"no picture{ours.tokenizer.eos_token}"},
        {"images": [WIDE, TALL]},
        {"images": [[WIDE], [TALL, WIDE]]},
    ]:
        assert_same(ours(**keywords, return_tensors="pt"), theirs(**keywords, return_tensors="pt"))


@pytest.mark.parametrize("model", ["qwen2-vl", "llava-next"])
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"padding": True},
        {"padding": "do_not_pad", "pad_to_multiple_of": 16},
        {"padding": "longest", "padding_side": "left", "pad_to_multiple_of": 16},
        {"padding": "max_length", "max_length": 200},
        {"padding": "max_length", "max_length": 30, "padding_side": "left"},
        {"padding": "max_length", "max_length": 30, "truncation": True, "padding_side": "left"},
        {"padding": True, "max_length": 32, "truncation": True, "pad_to_multiple_of": 8},
        {"padding": True, "max_length": 500, "truncation": "longest_first"},
        {"max_length": 30},
        {"max_length": 30, "truncation": False},
        {"return_attention_mask": False, "return_mm_token_type_ids": False},
    ],
    ids=str,
)
def test_padding_and_truncation(model: str, keywords: dict[str, Any]) -> None:
    ours, theirs = both(model, TEXTS, tokenize=True, return_dict=True, processor_kwargs=keywords)
    assert_same(ours, theirs)
    if len({len(row) for row in theirs["input_ids"]}) == 1:
        assert_same(*both(model, TEXTS, **AS_ARRAYS, **keywords))
    else:
        with pytest.raises(ValueError, match="pass padding=True"):
            load(model).apply_chat_template(TEXTS, **AS_ARRAYS, **keywords)


def test_truncation_cuts_text_but_never_an_image() -> None:
    end = load().plan(CHATS[0]).images[0].end
    assert_same(*both("qwen2-vl", CHATS[0], **AS_ARRAYS, truncation=True, max_length=end))
    with pytest.raises(modelfeed.BudgetError, match=rf"max_length of {end - 1} would cut image"):
        load().apply_chat_template(CHATS[0], **AS_ARRAYS, truncation=True, max_length=end - 1)


def test_sides_set_on_the_tokenizer() -> None:
    ours, theirs = load(), copy.deepcopy(reference("qwen2-vl"))
    for processor in (ours, theirs):
        processor.tokenizer.padding_side = processor.tokenizer.truncation_side = "left"
    keywords = {"text": ["a b", "a b c d e f g h i"], "padding": True, "truncation": True}
    assert_same(ours(**keywords, max_length=5), theirs(**keywords, max_length=5))
    assert ours.encode(TEXTS)["attention_mask"][0, 0] == 0


def test_truncation_that_would_differ_is_refused() -> None:
    processor = load("llava-next")
    with pytest.raises(modelfeed.BudgetError, match="spoil the labels or positions"):
        processor(text="a b c d e f", max_length=3, positions=True)
    processor.tokenizer.truncation_side = "left"
    with pytest.raises(modelfeed.BudgetError, match="drop the token"):
        processor(text="a b c d e f", max_length=3)


def test_without_return_tensors_tokens_are_lists_and_pixels_arrays() -> None:
    ours, theirs = both("qwen2-vl", CHATS, tokenize=True, return_dict=True)
    assert_same(ours, {k: v if isinstance(v, list) else v.numpy() for k, v in theirs.items()})


def test_template_arguments() -> None:
    def weather(city: str) -> None:
        """Tells the weather.

        Args:
            city: Where.
        """

    started = [*CHATS[0], say("assistant", "It is a")]
    tools = [weather, {"type": "function", "function": {"name": "now"}}]
    first_text = "{{ messages[0].content[0].text }}"
    custom = "{{ greeting }}{{ documents[0].title }}" + first_text
    cases: list[tuple[Any, dict[str, Any]]] = [
        (CHATS[0], {"add_generation_prompt": True, "enable_thinking": False}),
        (CHATS[0], {"add_generation_prompt": True, "enable_thinking": True}),
        (TEXTS[0], {"chat_template": "{{ tools | tojson }}" + first_text, "tools": tools}),
        (started, {"continue_final_message": True}),
        (started, {"continue_final_message": "content"}),
        (TEXTS[0], {"chat_template": custom, "greeting": "Hi", "documents": [{"title": "T"}]}),
        (ask("typed <|im_end|>"), {"sanitize_control_tokens": False}),
        (ask({"type": "image"}, "Hm?"), {"processor_kwargs": {"images": [WIDE]}}),
    ]
    for chat, keywords in cases:
        assert_same(*both("qwen3.5", chat, **AS_ARRAYS, **keywords))


def test_the_template_can_be_replaced() -> None:
    processor = load()
    assert processor.chat_template == reference("qwen2-vl").chat_template
    processor.chat_template = "[{{ messages[0].content[0].text }}]"
    assert processor.apply_chat_template(ask("Hello")) == "[Hello]"
    with pytest.raises(modelfeed.OptionError, match="^chat template: unexpected end"):
        processor.chat_template = "{% if %}"
    again = pickle.loads(pickle.dumps(processor))
    assert again.apply_chat_template(ask("Hello")) == "[Hello]"
    loaded = pickle.loads(pickle.dumps(load("qwen-vl", chat_template=again.chat_template)))
    assert loaded.apply_chat_template(ask("Hello")) == "[Hello]"


def test_assistant_masks_are_the_labelled_tokens() -> None:
    chat = [*CHATS[0], say("assistant", "A picture.")]
    inputs = load().apply_chat_template(chat, **AS_ARRAYS, return_assistant_tokens_mask=True)
    assert "labels" not in inputs
    assert load().decode(inputs.input_ids[inputs.assistant_masks == 1]) == "A picture.<|im_end|>"


@pytest.mark.parametrize("model", ["qwen2-vl", "llava-next"])
@pytest.mark.parametrize("skip", [False, True])
def test_decoding(model: str, skip: bool) -> None:
    ours, theirs = load(model), reference(model)
    ids = ours.encode(CHATS, return_tensors="pt")["input_ids"]
    for given in [ids, ids[0], ids[0, 5], ids.numpy(), ids.tolist(), ids[0].tolist(), 7, []]:
        assert ours.decode(given, skip) == theirs.decode(given, skip)
    for given in [ids, [ids[0, 3:], ids[1, 9:]], ids[0], []]:
        keywords = {"skip_special_tokens": skip, "clean_up_tokenization_spaces": False}
        assert ours.batch_decode(given, **keywords) == theirs.batch_decode(given, **keywords)


@pytest.mark.parametrize(
    ("args", "keywords"),
    [
        (("meta",), {}),
        ((torch.float16,), {}),
        (("meta", torch.bfloat16), {}),
        ((), {"device": "meta"}),
    ],
    ids=str,
)
def test_to_moves_all_and_casts_floats(args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    def moved(inputs: Any) -> Any:
        return {k: (v.device, v.dtype) for k, v in dict(**inputs.to(*args, **keywords)).items()}

    ours, theirs = both("qwen2-vl", CHATS[0], **AS_ARRAYS | {"return_tensors": "pt"})
    assert moved(ours) == moved(theirs)


@pytest.mark.parametrize(("name", "dtype"), [("bf16", torch.bfloat16), ("f16", torch.float16)])
def test_half_precision_is_the_rounded_float(name: Any, dtype: torch.dtype) -> None:
    ours = load().encode(CHATS[0], dtype=name, return_tensors="pt")["pixel_values"]
    theirs = both("qwen2-vl", CHATS[0], **AS_ARRAYS)[1]["pixel_values"]
    assert ours.dtype == dtype
    assert torch.equal(ours, torch.from_numpy(np.asarray(theirs)).to(dtype))
