"""Text-only models, Python's own values in a chat, and what an error tells a program."""

import pickle

import modelfeed
import numpy as np
import pytest
from support import AS_ARRAYS, MODELS, PICTURES, ask, assert_same, load, opened
from transformers import AutoTokenizer

LLAMA, QWEN = "../text/llama", "../text/qwen"
HELLO = [{"role": "user", "content": "Hello"}]
CHATS = [HELLO, [{"role": "system", "content": "Be brief."}, *HELLO]]
TOOLS = [{"type": "function", "function": {"name": "now"}}]


@pytest.mark.parametrize("model", [LLAMA, QWEN])
@pytest.mark.parametrize(
    "keywords",
    [
        {"add_generation_prompt": True},
        {"tools": TOOLS},
        {"chat_template": "rag", "documents": [{"text": "Facts"}]},
        {"truncation": True, "max_length": 9},
    ],
    ids=str,
)
def test_a_text_only_model_equals_its_tokenizer(model, keywords):
    ours, theirs = load(model), AutoTokenizer.from_pretrained(MODELS / model)
    for tokenizer in (ours.tokenizer, theirs):
        tokenizer.pad_token = tokenizer.eos_token
    ours = pickle.loads(pickle.dumps(ours))
    keywords = keywords | AS_ARRAYS | {"padding": True}
    assert_same(
        ours.apply_chat_template(CHATS, **keywords), theirs.apply_chat_template(CHATS, **keywords)
    )


def test_values_that_json_lacks_reach_the_template():
    values = {"big": [2**63, -(2**70)], "odd": [float("inf"), float("nan")], True: {None: 1, 2: 3}}
    template = "{{ values_ | tojson }}{{ values_ }}{{ messages[0].content }}"
    keywords = {"chat_template": template, "values_": values, "tokenize": False}
    theirs = AutoTokenizer.from_pretrained(MODELS / QWEN).apply_chat_template(HELLO, **keywords)
    assert load(QWEN).apply_chat_template(HELLO, **keywords) == theirs


def test_a_bare_list_keeps_its_roles_and_a_row_gets_those_of_datasets():
    chat = [{"role": "human", "content": "Hi"}]
    assert load(QWEN).apply_chat_template(chat).startswith("<|im_start|>human")
    assert load(QWEN).apply_chat_template({"messages": chat}).startswith("<|im_start|>user")


def test_a_row_of_pandas_is_read():
    image = np.empty(1, object)
    image[0] = opened("wide.png")
    row = {"messages": np.array(HELLO), "images": image, "system": float("nan")}
    assert_same(load().encode(row), load().encode({"messages": ask(image[0], "Hello")}))


def test_a_prompt_comes_with_its_notices():
    with pytest.warns(modelfeed.Notice, match="documents") as warned:
        load(QWEN).apply_chat_template(HELLO, documents=[{"text": "Facts"}])
    assert warned[0].filename == __file__


@pytest.mark.parametrize(
    ("chat", "options", "error", "kind", "limit"),
    [
        (ask("\ud83d"), {}, modelfeed.RequestError, "request", None),
        (ask(PICTURES / "absent.png"), {}, modelfeed.ImageError, "media", None),
        (ask("Hello " * 99), {"max_tokens": 99}, modelfeed.BudgetError, "budget", None),
        (
            ask("a" * 99),
            {"limits": {"max_text_bytes": 99}},
            modelfeed.LimitError,
            "limit",
            "max_text_bytes",
        ),
        (
            ask(opened("wide.png")),
            {"limits": {"max_image_side": 9}},
            modelfeed.ImageError,
            "limit",
            "max_image_side",
        ),
    ],
)
def test_an_error_has_a_kind_and_an_index(chat, options, error, kind, limit):
    with pytest.raises(error) as caught:
        load().encode([HELLO, chat], **options)
    for it in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (type(it), it.kind, it.limit, it.index) == (error, kind, limit, 1)


@pytest.mark.parametrize(
    ("template", "error"),
    [("{{ raise_exception('No') }}", modelfeed.RequestError), ("{{ a.b }}", modelfeed.ModelError)],
)
def test_a_template_blames_the_caller_or_the_model(template, error):
    with pytest.raises(error):
        load(QWEN).apply_chat_template(HELLO, chat_template=template)
