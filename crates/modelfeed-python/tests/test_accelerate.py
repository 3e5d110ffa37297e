"""An accelerated processor against the one that it was made from. A notice fails a test."""

import copy
import pickle
import warnings

import modelfeed
import numpy as np
import pytest
import transformers
from PIL import Image
from support import FAMILIES, MODELS, PICTURES, ask, assert_same, opened
from transformers import AutoImageProcessor, AutoProcessor, AutoTokenizer

AS_TORCH = {"tokenize": True, "return_dict": True, "return_tensors": "pt"}
TYPED = "A typed <|im_end|> or </s>:\n\n1. Counts."


def pair(model="qwen2-vl", **options):
    plain = AutoProcessor.from_pretrained(MODELS / model, **options)
    return modelfeed.accelerate(plain), plain


def same_for(fast, plain, *chats, **keywords):
    options = AS_TORCH | {"processor_kwargs": {"padding": True, **keywords}}
    expected = plain.apply_chat_template(list(chats), **options)
    found = fast.apply_chat_template(list(chats), **options)
    assert isinstance(found, transformers.BatchFeature)
    assert_same(found, expected)
    return found


@pytest.mark.parametrize("model", [*FAMILIES, "gemma-3", "internvl", "minicpm-v", "smolvlm2"])
def test_it_gives_the_processors_results_and_not_our_defaults(model):
    fast, plain = pair(model)
    assert isinstance(fast, type(plain)) and type(fast).__name__ == type(plain).__name__
    with Image.open(PICTURES / "turned.jpg") as turned:
        same_for(fast, plain, ask(turned, TYPED), ask(opened("clear.png"), "?"))
    paths = [str(PICTURES / name) for name in ("turned.jpg", "large.jpg", "clear.png")]
    same_for(fast, plain, ask(*paths, "?"), ask(np.asarray(opened("wide.png").convert("RGB")), ""))


def test_the_work_is_modelfeeds(monkeypatch):
    fast, plain = pair()
    expected = plain(opened("wide.png"), "<|image_pad|>", return_tensors="np")
    monkeypatch.setattr(type(plain.image_processor), "_preprocess", None)
    monkeypatch.setattr(type(plain.tokenizer), "_convert_encoding", None)
    assert_same(fast(opened("wide.png"), "<|image_pad|>", return_tensors="np"), expected)


def test_it_has_the_processors_resampler():
    chat = ask(opened("large.jpg"), "?")
    pixels = [same_for(*pair("llava-1.5", backend=it), chat) for it in ("pil", "torchvision")]
    assert not pixels[0]["pixel_values"].equal(pixels[1]["pixel_values"])


def test_it_has_the_tokenizer_that_the_class_builds():
    from tokenizers.pre_tokenizers import ByteLevel, Digits, Sequence

    fast, plain = pair()
    before = same_for(fast, plain, ask("It is a picture"))["input_ids"]
    steps = [Digits(), ByteLevel(add_prefix_space=True, use_regex=False)]
    plain.tokenizer.backend_tokenizer.pre_tokenizer = Sequence(steps)
    assert not same_for(fast, plain, ask("It is a picture"))["input_ids"].equal(before)


@pytest.mark.parametrize(
    "change",
    [
        lambda it: setattr(it.tokenizer, "padding_side", "left"),
        lambda it: setattr(it.tokenizer, "pad_token", "<|im_end|>"),
        lambda it: it.tokenizer.add_tokens(["Cou"]),
        lambda it: it.tokenizer.add_tokens(["t"]),
        lambda it: setattr(it, "chat_template", "Hi " + it.chat_template),
        lambda it: setattr(it.image_processor, "max_pixels", 1024),
        lambda it: setattr(it.image_processor, "size", {"shortest_edge": 64, "longest_edge": 999}),
        lambda it: setattr(it.image_processor, "image_mean", [0.1, 0.2, 0.3]),
        lambda it: setattr(it.image_processor, "do_normalize", False),
    ],
)
def test_it_follows_what_is_set_later(change):
    fast, plain = pair()
    chats = ask(opened("large.jpg"), TYPED + " A picture."), ask("Short")
    before = same_for(fast, plain, *chats)
    change(fast)
    after = same_for(fast, plain, *chats)
    assert not all(after[name].equal(before[name]) for name in after)


def test_keywords_count_as_they_do_for_the_processor():
    fast, plain = pair(max_pixels=2048)
    chats = ask(opened("large.jpg"), "? " * 40), ask("Short")
    same_for(fast, plain, *chats, truncation=True, max_length=64, pad_to_multiple_of=16)
    same_for(fast, plain, *chats, size={"shortest_edge": 64, "longest_edge": 999})
    same_for(fast, plain, *chats, return_mm_token_type_ids=False, return_attention_mask=False)
    assert_same(*(it(text="<|image_pad|>", images=opened("wide.png")) for it in (fast, plain)))


@pytest.mark.parametrize(
    ("images", "keywords"),
    [
        (np.full((40, 50, 3), 0.5, np.float32), {}),
        (np.full((40, 50, 4), 99, np.uint8), {}),
        (Image.new("I;16", (40, 50), 300), {}),
        (Image.new("RGB", (40, 50)), {"return_offsets_mapping": True}),
        (Image.new("RGB", (40, 50)), {"return_special_tokens_mask": True}),
    ],
)
def test_another_call_goes_to_the_original_with_one_notice(images, keywords):
    fast, plain = pair()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            same_for(fast, plain, ask(images, "?"), **keywords)
    assert [it.category for it in caught].count(modelfeed.Notice) == 1


def test_what_the_original_refuses_stays_its_error():
    with pytest.raises(ValueError, match="no images were passed") as caught:
        pair()[0](text="<|image_pad|>")
    assert not isinstance(caught.value, modelfeed.Error)


def test_other_code_and_video_are_left_to_transformers():
    class Own(transformers.Qwen2VLProcessor):
        pass

    with pytest.warns(modelfeed.Notice, match="Own is not a class of transformers"):
        modelfeed.accelerate(Own.from_pretrained(MODELS / "qwen2-vl"))(text="A")
    video = {"type": "video", "video": np.zeros((4, 32, 32, 3), np.uint8)}
    with pytest.warns(modelfeed.Notice, match="it has videos"):
        same_for(*pair(), ask(video, "?"))
    with pytest.raises(TypeError, match="a processor of transformers"):
        modelfeed.accelerate("qwen2-vl")


def test_a_change_that_no_setting_describes_is_found_by_the_sample():
    fast, plain = pair()
    fast.image_token_ids = [0]
    with pytest.warns(modelfeed.Notice, match="for a sample differ"):
        same_for(fast, plain, ask(opened("wide.png"), "?"))


def test_the_sample_is_large_enough_to_be_sliced():
    fast, plain = pair("minicpm-v")
    fast.slice_mode = False
    with pytest.warns(modelfeed.Notice, match="for a sample differ"):
        same_for(fast, plain, ask(opened("large.jpg"), "?"))


def test_it_pickles_copies_and_saves(tmp_path):
    fast, plain = pair()
    fast.image_processor.max_pixels = 1024
    assert modelfeed.accelerate(fast) is fast
    for other in (pickle.loads(pickle.dumps(fast)), copy.deepcopy(fast)):
        assert type(other) is not type(plain) and other.tokenizer is not plain.tokenizer
        same_for(other, plain, ask(opened("large.jpg"), TYPED))
    copy.copy(fast).chat_template = "Another"
    assert fast.chat_template != "Another"
    fast.save_pretrained(tmp_path / "fast")
    plain.save_pretrained(tmp_path / "plain")
    for file in (tmp_path / "plain").iterdir():
        assert (tmp_path / "fast" / file.name).read_bytes() == file.read_bytes()


def test_a_tokenizer_and_an_image_processor_alone():
    plain = AutoTokenizer.from_pretrained(MODELS / "../text/qwen")
    fast, chat = modelfeed.accelerate(plain), [{"role": "user", "content": TYPED}]
    assert_same(fast.apply_chat_template(chat), plain.apply_chat_template(chat))
    found, expected = fast(TYPED, "A pair"), plain(TYPED, "A pair")
    assert_same(found, expected)
    assert found.word_ids() == pickle.loads(pickle.dumps(found)).word_ids() == expected.word_ids()

    texts = [TYPED, "A"]
    found, expected = (it(texts, padding=True) for it in (fast, plain))
    texts[1], fast.padding_side = "Changed since", "left"
    assert found.word_ids(1) == expected.word_ids(1) and fast.padding_side == "left"

    plain = AutoImageProcessor.from_pretrained(MODELS / "clip")
    images = [opened("wide.png"), opened("turned.jpg")]
    assert_same(*(it(images, return_tensors="pt") for it in (modelfeed.accelerate(plain), plain)))
