"""Tokenizers, encodings and post-processors, beside those of tokenizers."""

import pickle
from collections.abc import Callable
from inspect import isgetsetdescriptor
from typing import Any

import modelfeed
import pytest
import tokenizers
from modelfeed import Encoding, Tokenizer, processors
from support import TOKENIZERS

TEXT, PAIR = "The café is  open, 猫 or no cat.", "Is the picture of a cat?"
COLUMNS = {name for name, it in vars(tokenizers.Encoding).items() if isgetsetdescriptor(it)}
LOOKUPS = ["token_to_chars", "token_to_sequence", "token_to_word"]
SEQUENCE_LOOKUPS = ["char_to_token", "char_to_word", "word_to_chars", "word_to_tokens"]

pytestmark = pytest.mark.filterwarnings("ignore:Deprecated in 0.9.4")


def both(name: str) -> tuple[Tokenizer, Any]:
    theirs = tokenizers.Tokenizer.from_file(str(TOKENIZERS / name / "tokenizer.json"))
    return Tokenizer.from_pretrained(TOKENIZERS / name), theirs


def bare(text: str) -> tuple[Encoding, Any]:
    ours, theirs = (it.encode(text, add_special_tokens=False) for it in both("qwen"))
    return ours, theirs


def assert_alike(ours: Encoding, theirs: Any) -> None:
    assert len(ours) == len(theirs)
    assert {"ids", "words", "overflowing"} < COLUMNS
    for name in COLUMNS - {"overflowing", "__dict__"}:
        assert getattr(ours, name) == getattr(theirs, name), name
    assert [it.ids for it in ours.overflowing] == [it.ids for it in theirs.overflowing]


@pytest.mark.parametrize("name", ["bert", "roberta", "llama", "qwen"])
def test_encoding_and_decoding(name: str) -> None:
    ours, theirs = both(name)
    found, expected = ours.encode(TEXT, PAIR), theirs.encode(TEXT, PAIR)
    assert_alike(found, expected)
    for index in range(len(found)):
        for lookup in LOOKUPS:
            assert getattr(found, lookup)(index) == getattr(expected, lookup)(index), lookup
        for lookup in SEQUENCE_LOOKUPS:
            for keywords in [{}, {"sequence_index": 1}]:
                answers = [getattr(it, lookup)(index, **keywords) for it in (found, expected)]
                assert answers[0] == answers[1], lookup
    assert ours.ids(TEXT) == theirs.encode(TEXT).ids
    assert ours.decode(found.ids, skip_special_tokens=True) == theirs.decode(found.ids)
    assert ours.token_to_id(ours.id_to_token(9) or "") == 9


def test_windows() -> None:
    ours, theirs = both("bert")
    theirs.enable_truncation(20, stride=2, strategy="only_second")
    found = ours.encode("A cat", TEXT * 3, max_length=20, stride=2, strategy="only_second")
    assert_alike(found, theirs.encode("A cat", TEXT * 3))
    assert found.overflowing and found.windows == [found, *found.overflowing]


def test_encoding_has_every_name_of_tokenizers() -> None:
    assert {name for name in dir(tokenizers.Encoding) if name[0] != "_"} <= set(dir(Encoding))


@pytest.mark.parametrize(
    "change",
    [
        lambda it: it.pad(40),
        lambda it: it.pad(40, direction="left", pad_id=3, pad_type_id=1, pad_token="_"),
        lambda it: it.truncate(5),
        lambda it: it.truncate(max_length=5, stride=2, direction="left"),
    ],
)
def test_changes(change: Callable[[Any], None]) -> None:
    ours, theirs = bare(TEXT)
    change(ours)
    change(theirs)
    assert_alike(ours, theirs)
    assert ours == Encoding.from_json(ours.to_json())
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert pickle.loads(pickle.dumps(ours, protocol)) == ours


@pytest.mark.parametrize("keywords", [{}, {"growing_offsets": False}])
def test_merging(keywords: dict[str, bool]) -> None:
    ours, theirs = bare(TEXT)
    merged = Encoding.merge([ours, ours], **keywords)
    assert_alike(merged, tokenizers.Encoding.merge([theirs, theirs], **keywords))
    ours.append(ours, **keywords)
    assert ours == merged


def test_the_tokens_of_another_tokenizer() -> None:
    in_bytes = Encoding([5, 6], ["é", "猫"], [(0, 2), (2, 5)], [0, 1])
    encoding = in_bytes.into_char_offsets(["é猫"])
    assert encoding.offsets == [(0, 1), (1, 2)]
    encoding.edit_offsets(lambda index, token, span: (span[0] + 10, span[1] + 10))
    encoding.set_type_id(2)
    encoding.set_sequence_id(1)
    encoding.push_special(9, "[END]")
    assert encoding.offsets == [(10, 11), (11, 12), (0, 0)]
    assert (encoding.type_ids, encoding.sequence_ids) == ([2, 2, 0], [1, 1, None])
    assert repr(encoding) == "Encoding(tokens=3, sequences=1, overflowing=0)"


@pytest.mark.parametrize(
    "make",
    [
        lambda module: module.BertProcessing(("[SEP]", 2), ("[CLS]", 1)),
        lambda module: module.RobertaProcessing(("</s>", 2), ("<s>", 1), add_prefix_space=False),
        lambda module: module.ByteLevel(trim_offsets=True),
        lambda module: module.TemplateProcessing(
            single=["[CLS]", "$A", "end"],
            pair="[CLS] $A [SEP] $B:1 end:1",
            special_tokens=[
                ("[CLS]", 1),
                (2, "[SEP]"),
                {"id": "end", "ids": [3, 4], "tokens": ["e", "nd"]},
            ],
        ),
        lambda module: module.Sequence(
            [module.ByteLevel(), module.BertProcessing(("[SEP]", 2), ("[CLS]", 1))]
        ),
    ],
)
def test_post_processors(make: Callable[[Any], Any]) -> None:
    ours, theirs = make(processors), make(tokenizers.processors)
    (our_first, first), (our_second, second) = bare(TEXT), bare(PAIR)
    assert_alike(ours.process(our_first), theirs.process(first))
    assert_alike(ours.process(our_first, our_second), theirs.process(first, second))
    assert ours.process(our_first, add_special_tokens=False).ids == first.ids
    assert ours.num_special_tokens_to_add(True) == theirs.num_special_tokens_to_add(True)
    for name in {"sep", "cls", "trim_offsets", "add_prefix_space", "use_regex"} & set(dir(theirs)):
        assert getattr(ours, name) == getattr(theirs, name)
    assert processors.PostProcessor.from_json(theirs.__getstate__().decode()) == ours
    again = pickle.loads(pickle.dumps(ours))
    assert (again, type(again)) == (ours, type(ours))


def test_a_tokenizer_names_its_post_processor() -> None:
    processor = both("roberta")[0].post_processor
    assert isinstance(processor, processors.RobertaProcessing) and processor.kind == "roberta"


def test_qwen_vl() -> None:
    tokenizer = pickle.loads(pickle.dumps(Tokenizer.from_pretrained(TOKENIZERS / "qwen-vl")))
    assert len(tokenizer) == max(tokenizer.special_tokens.values()) + 1
    text, tags = "<img>a.jpg</img>", tokenizer.special_tokens
    slots = [*b"a.jpg", *[tags["<imgpad>"]] * 251]
    assert tokenizer.ids(text, image_pad=True) == [tags["<img>"], *slots, tags["</img>"]]
    assert tokenizer.decode(tokenizer.ids(text, image_pad=True), image_pad=True) == text
    assert tokenizer.decode(tokenizer.ids(text)) == text
    assert tags["<img>"] not in tokenizer.ids(text, allowed_special={"</img>"})
    with pytest.raises(modelfeed.RequestError, match="disallowed special token <img>"):
        tokenizer.encode(text, allowed_special=(), disallowed_special="all")

    half = tokenizer.ids("\U0001f9a9")[0]
    assert tokenizer.decode_bytes(half) == b"\xf0"
    assert [tokenizer.decode(half, errors=it) for it in ("replace", "ignore")] == ["\ufffd", ""]
    with pytest.raises(modelfeed.RequestError, match="not valid UTF-8"):
        tokenizer.decode(half, errors="strict")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: bare(TEXT)[0].truncate(3, stride=3), "stride 3 must be less than 3"),
        (lambda: bare(TEXT)[0].pad(50, "up"), "use left or right"),
        (lambda: Encoding([1, 2], ["a"]), "tokens has 1 entries for 2 ids"),
        (lambda: processors.TemplateProcessing("[CLS] $A"), r"\[CLS\]"),
        (lambda: both("bert")[0].decode([5, -100]), "-100 is negative"),
        (lambda: both("bert")[0].decode([10**6]), "not in the vocabulary"),
        (lambda: both("bert")[0].decode([2**40]), "not in the vocabulary"),
    ],
)
def test_refusals(call: Callable[[], Any], words: str) -> None:
    with pytest.raises(modelfeed.Error, match=words):
        call()
