"""The habits of each family's processor, settings for one call, and image encoders."""

import copy
import pickle
from typing import Any

import modelfeed
import pytest
from support import AS_ARRAYS, MODELS, ask, assert_same, load, opened, reference, say
from transformers import AutoImageProcessor

WIDE, TALL = opened("wide.png"), opened("tall.png")
CHATS = [ask(WIDE, "What is this?"), ask(TALL, WIDE, "And which of these two is the taller one?")]
AS_TENSORS = AS_ARRAYS | {"return_tensors": "pt"}
SETTINGS: dict[str, dict[str, Any]] = {
    "gemma-3": {"do_pan_and_scan": True, "pan_and_scan_min_crop_size": 16},
    "gemma-4": {"max_soft_tokens": 70},
    "glm-4.1v": {"size": {"shortest_edge": 128, "longest_edge": 2000}},
    "glm-5.3": {"max_image_tokens": 20},
    "pixtral": {"size": {"longest_edge": 50}},
    "kimi": {"max_patches": 60},
    "internvl": {"max_patches": 4},
    "llama-4": {"resize_to_max_canvas": True},
    "lfm2-vl": {"do_image_splitting": False},
    "paddleocr-vl": {"max_pixels": 1000},
    "minicpm-v": {"downsample_mode": "4x"},
    "granite-docling": {"do_image_splitting": False},
}


def assert_equal(ours: Any, theirs: Any) -> None:
    """As `assert_same`, for torch tensors that numpy may have no type for."""
    assert {name: it.dtype for name, it in ours.items()} == {n: t.dtype for n, t in theirs.items()}
    assert all(ours[name].equal(tensor) for name, tensor in theirs.items())


@pytest.mark.parametrize("model", SETTINGS)
def test_chats_and_finished_prompts(model: str) -> None:
    ours, theirs = load(model), reference(model)
    keywords = AS_TENSORS | {"processor_kwargs": {"padding": True}}
    chats = (it.apply_chat_template(copy.deepcopy(CHATS), **keywords) for it in (ours, theirs))
    assert_equal(*chats)
    call = {"text": ours.apply_chat_template(CHATS), "images": [[WIDE], [TALL, WIDE]]}
    assert_equal(*(it(**call, padding=True, return_tensors="pt") for it in (ours, theirs)))


@pytest.mark.parametrize(("model", "settings"), SETTINGS.items())
def test_settings_by_every_way_in(model: str, settings: dict[str, Any]) -> None:
    chat, processor = CHATS[1], load(model)
    expected = reference(model).apply_chat_template(
        copy.deepcopy(chat), **AS_TENSORS, processor_kwargs=dict(settings)
    )
    row = {"messages": chat, "add_generation_prompt": False, "mm_processor_kwargs": settings}
    prompt = {"text": processor.apply_chat_template(chat), "images": [TALL, WIDE]}
    for found in [
        processor.apply_chat_template(chat, **AS_TENSORS, **settings),
        processor.apply_chat_template(chat, **AS_TENSORS, processor_kwargs=settings),
        processor(**prompt, images_kwargs=settings, return_tensors="pt"),
        processor.encode(chat, return_tensors="pt", mm_processor_kwargs=settings),
        processor.encode(row, return_tensors="pt"),
        pickle.loads(pickle.dumps(load(model, **settings))).encode(chat, return_tensors="pt"),
    ]:
        assert_equal(found, expected)
    assert processor.plan(chat, **settings).tokens == expected["input_ids"].shape[1]
    assert processor.plan(chat).tokens != expected["input_ids"].shape[1]


def test_what_a_processors_class_assumes_of_a_call() -> None:
    texts = ["Hi", "Tell me a story."]
    calls: list[tuple[str, dict[str, Any]]] = [
        ("gemma-4", {"text": texts}),
        ("gemma-4", {"text": texts, "padding": False}),
        ("gemma-3", {"images": [WIDE, TALL], "return_tensors": "pt"}),
        ("gemma-4", {"images": [[WIDE], [TALL]], "return_tensors": "pt"}),
        ("minicpm-v", {"text": texts}),
        ("pixtral", {"text": texts[0]}),
        ("pixtral", {"text": texts, "return_tensors": None}),
        ("lfm2-vl", {"text": texts}),
        ("lfm2-vl", {"text": texts, "add_special_tokens": True}),
        ("internvl", {"text": texts, "padding": True}),
        ("llama-4", {"text": texts, "padding": True, "padding_side": "right"}),
    ]
    for model, call in calls:
        assert_same(load(model)(**call), reference(model)(**call))


def test_a_bad_setting_is_refused_by_name() -> None:
    processor = load("gemma-4")
    with pytest.raises(modelfeed.OptionError, match="max_soft_tokens is 9: it must be one of"):
        processor.plan(CHATS[0], max_soft_tokens=9)
    with pytest.raises(modelfeed.OptionError, match="max_pixles is not a setting"):
        processor.plan(CHATS[0], mm_processor_kwargs={"max_pixles": 9})
    with pytest.raises(modelfeed.RequestError, match=r"mm_processor_kwargs\.max_pixles is not"):
        processor.plan({"messages": CHATS[0], "mm_processor_kwargs": {"max_pixles": 9}})
    with pytest.warns(modelfeed.Notice, match="do_pan_and_scan has no effect"):
        processor.plan(CHATS[0], do_pan_and_scan=True)


def test_low_detail_is_a_warning() -> None:
    chat = [say("user", {"type": "image", "image": WIDE, "detail": "low"})]
    with pytest.warns(modelfeed.Notice, match='detail "low" in messages'):
        load().encode(chat)


@pytest.mark.parametrize("model", ["clip", "siglip", "vit", "dinov2", "convnext", "resnet"])
def test_an_image_encoder_takes_images_alone(model: str) -> None:
    ours, theirs = load(model), AutoImageProcessor.from_pretrained(MODELS / model)
    for images, keywords in [(WIDE, {}), ([WIDE, TALL], {}), ([[WIDE], [TALL]], {"resample": 1})]:
        for kind in ("np", "pt"):
            assert_same(
                *(it(images=images, return_tensors=kind, **keywords) for it in (ours, theirs))
            )
    assert_same(pickle.loads(pickle.dumps(ours))([WIDE]), ours([WIDE]))
    with pytest.raises(modelfeed.RequestError, match="takes images alone"):
        ours(images=WIDE, text="A cat")
