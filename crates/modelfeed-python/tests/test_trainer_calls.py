"""What trainers call on a processor and its tokenizer, against transformers."""

import json
import shutil

import modelfeed
import numpy as np
import pytest
import torch
from support import AS_ARRAYS, FAMILIES, MODELS, ask, assert_same, load, opened, reference
from transformers import AutoProcessor, AutoTokenizer, DataCollatorForSeq2Seq

TEXTS = ["A picture of a circle, a square and </s>", "", "Short"]


@pytest.mark.parametrize("model", ["qwen2-vl", "llava-next"])
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"add_special_tokens": False, "return_attention_mask": False},
        {"padding": True, "return_tensors": "pt", "pad_to_multiple_of": 8},
        {"padding": "max_length", "max_length": 12, "padding_side": "left"},
        {"padding": True, "truncation": True, "max_length": 5, "return_tensors": "np"},
        {"max_length": 4},
        {"padding": True, "return_special_tokens_mask": True, "return_offsets_mapping": True},
        {"text_pair": TEXTS[::-1], "max_length": 9, "return_token_type_ids": True},
    ],
)
def test_a_call(model, keywords):
    ours, theirs = load(model).tokenizer, reference(model).tokenizer
    assert_same(ours(TEXTS, **keywords), theirs(TEXTS, **keywords))
    one = keywords | ({"text_pair": "More"} if "text_pair" in keywords else {})
    assert_same(ours(TEXTS[0], **one), theirs(TEXTS[0], **one))


@pytest.mark.parametrize("keywords", [{}, {"padding": "max_length", "max_length": 40}])
def test_padding(keywords):
    ours, theirs = load("llava-next").tokenizer, reference("llava-next").tokenizer
    rows = [{**theirs(text), "label": 0.5} for text in TEXTS]
    tensors = [{"input_ids": torch.tensor(row["input_ids"])} for row in rows]
    for given in (rows, tensors, theirs(TEXTS).data, theirs(TEXTS[0]).data):
        assert_same(ours.pad(given, **keywords), theirs.pad(given, **keywords))
    assert_same(*(it.pad(rows, return_tensors="pt", **keywords) for it in (ours, theirs)))
    labelled = [{name: row["input_ids"] for name in ("input_ids", "labels")} for row in rows]
    assert_same(*(DataCollatorForSeq2Seq(it)(labelled) for it in (ours, theirs)))


def test_rows_that_make_no_tensor_are_refused():
    tokenizer = load().tokenizer
    with pytest.raises(modelfeed.OptionError, match="pass padding=True"):
        tokenizer(TEXTS, return_tensors="np")
    tokenizer.pad_token = None
    with pytest.raises(modelfeed.OptionError, match="pad_token"):
        tokenizer(TEXTS, padding=True)


@pytest.mark.parametrize("model", ["qwen2-vl", "qwen3.5", "llava-next", "granite-4", "gemma-3"])
def test_tokens_and_ids(model):
    ours, theirs = load(model).tokenizer, reference(model).tokenizer
    assert (len(ours), ours.special_tokens_map) == (len(theirs), theirs.special_tokens_map)
    assert sorted(ours.all_special_ids) == sorted(theirs.all_special_ids)
    for name in [*theirs.special_tokens_map, "mask_token"]:
        assert getattr(ours, f"{name}_id") == getattr(theirs, f"{name}_id")
    tokens = [*theirs.all_special_tokens, "a", "no such token"]
    assert ours.convert_tokens_to_ids(tokens) == theirs.convert_tokens_to_ids(tokens)
    ids = np.array([*theirs.all_special_ids, 70, len(theirs)])
    for skip in (False, True):
        assert ours.convert_ids_to_tokens(ids, skip) == theirs.convert_ids_to_tokens(ids, skip)
    assert ours.convert_tokens_to_ids(ours.convert_ids_to_tokens(70)) == 70


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        *((model, {}) for model in FAMILIES),
        ("qwen2-vl", {"max_pixels": 1024}),
        ("qwen3.5", {"size": {"shortest_edge": 64, "longest_edge": 999}}),
        ("qwen3.5", {"min_pixels": 20000, "max_pixels": 30000, "image_mean": [0.1, 0.2, 0.3]}),
        ("idefics3", {"do_image_splitting": False}),
        ("qwen3.5", {"max_pixels": 200}),
        ("gemma-3", {"do_pan_and_scan": True, "pan_and_scan_min_crop_size": 16}),
        ("internvl", {"crop_to_patches": False}),
        ("gemma-4", {"max_soft_tokens": 70}),
        ("paddleocr-vl", {"max_pixels": 2048}),
    ],
)
def test_both_sides_load_what_is_saved(model, settings, tmp_path):
    processor = load(model, **settings)
    processor.chat_template = "Saved. " + processor.chat_template
    processor.tokenizer.pad_token_id = processor.tokenizer.eos_token_id
    is_left = processor.tokenizer.padding_side == "left"
    processor.tokenizer.padding_side = "right" if is_left else "left"
    (tmp_path / "chat_template.json").write_text('{"chat_template": "Of an earlier run"}')
    processor.save_pretrained(tmp_path)

    chats = [ask(opened("large.jpg"), "What is this? " * 9), ask(opened("tall.png"), "?")]
    options = AS_ARRAYS | {"processor_kwargs": {"padding": True}}
    expected = processor.apply_chat_template(chats, **options)
    for loader in (modelfeed.Processor, AutoProcessor):
        assert_same(
            loader.from_pretrained(tmp_path).apply_chat_template(chats, **options), expected
        )


def test_a_checkpoint_keeps_its_own_config(tmp_path):
    (tmp_path / "config.json").write_text(own := '{"model_type": "qwen2_vl", "tuned": true}')
    (adapter := tmp_path / "adapter").mkdir()
    (adapter / "adapter_config.json").write_text("{}")
    for folder in (tmp_path, adapter):
        load().save_pretrained(folder)
        assert modelfeed.Processor.from_pretrained(folder).image_token == "<|image_pad|>"
    assert (tmp_path / "config.json").read_text() == own
    assert not (adapter / "config.json").exists()


def test_a_file_that_is_saved_again_keeps_its_permissions(tmp_path):
    load().save_pretrained(tmp_path)
    (tmp_path / "tokenizer.json").chmod(0o640)
    load().save_pretrained(tmp_path)
    assert (tmp_path / "tokenizer.json").stat().st_mode & 0o777 == 0o640


def test_a_text_model_is_saved_with_its_templates(tmp_path):
    folder = shutil.copytree(MODELS / "../text/llama", tmp_path / "model")
    processor = modelfeed.Processor.from_pretrained(
        folder, pad_token=load(folder).tokenizer.eos_token
    )
    processor.save_pretrained(tmp_path / "whole")
    processor.tokenizer.save_pretrained(tmp_path / "alone")
    whole, alone, source = (
        AutoTokenizer.from_pretrained(tmp_path / it) for it in ("whole", "alone", "model")
    )
    assert whole.chat_template == source.chat_template and len(whole.chat_template) > 1
    assert whole.pad_token == alone.pad_token == source.eos_token
    assert json.loads((tmp_path / "whole/config.json").read_text())
