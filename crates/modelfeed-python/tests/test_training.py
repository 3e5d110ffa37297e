"""Small random models of transformers, trained on our batches."""

import re
import shutil
from pathlib import Path

import modelfeed
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers
from support import (
    CRATES,
    MODELS,
    PICTURES,
    assert_same,
    load,
    say,
    training_rows,
    with_image_bytes,
)
from transformers import AutoModelForImageTextToText, AutoProcessor

ROWS = training_rows(8)
SMALL = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
HEADS = {"num_attention_heads": 2, "num_key_value_heads": 2, "initializer_range": 0.2}


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    """The folder of a Qwen2.5-VL."""
    folder = shutil.copytree(MODELS / "qwen2-vl", tmp_path_factory.mktemp("qwen") / "model")
    (folder / "processor_config.json").write_text('{"processor_class": "Qwen2_5_VLProcessor"}')
    tokenizer = load().tokenizer
    tokens = {"image": "image_pad", "video": "video_pad", "vision_start": "vision_start"}
    rope = {"rope_type": "default", "mrope_section": [2, 3, 3]}
    ids = {"bos_token_id": None, "eos_token_id": tokenizer.eos_token_id}
    vision = {"depth": 1, "hidden_size": 16, "num_heads": 2, "patch_size": 4, "window_size": 32}
    config = transformers.Qwen2_5_VLConfig(
        text_config=SMALL | HEADS | ids | {"vocab_size": len(tokenizer), "rope_parameters": rope},
        vision_config=vision | {"intermediate_size": 16, "out_hidden_size": 32},
        **{f"{name}_token_id": tokenizer.token_to_id(f"<|{it}|>") for name, it in tokens.items()},
    )
    torch.manual_seed(0)
    AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    return folder


@pytest.fixture
def parquet(tmp_path):
    rows = pa.Table.from_pylist([with_image_bytes(row) for row in ROWS])
    pq.write_table(rows, tmp_path / "train.parquet")
    return tmp_path / "train.parquet"


def assert_packing_keeps_the_loss(model, processor, rows):
    def loss(**options):
        return model(**processor.collator(**options)(rows)).loss.item()

    padded = loss(padding_side="right")
    for multiple in (None, 64):
        packed = loss(pack="transformers", pad_to_multiple_of=multiple)
        assert packed == pytest.approx(padded, abs=1e-4)
    # The model would notice if the examples saw each other.
    assert loss(pack=True) != pytest.approx(padded, abs=1e-2)


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_packing_keeps_the_loss_of_qwen(qwen, attention):
    model = AutoModelForImageTextToText.from_pretrained(qwen, attn_implementation=attention)
    processor = modelfeed.Processor.from_pretrained(qwen, media_root=PICTURES)
    assert_packing_keeps_the_loss(model, processor, ROWS[:4])


def test_packing_keeps_the_loss_of_a_text_model():
    processor = load("../text/qwen")
    torch.manual_seed(0)
    config = transformers.LlamaConfig(vocab_size=len(processor.tokenizer), **SMALL, **HEADS)
    rows = [{"query": "Why? " * count, "response": "So. " * (5 - count)} for count in (1, 4, 2)]
    assert_packing_keeps_the_loss(transformers.LlamaForCausalLM(config), processor, rows)


def test_sft_trainer_gets_the_same_losses_with_one_changed_line(qwen, parquet, tmp_path):
    import datasets
    from trl import SFTConfig, SFTTrainer

    rows = datasets.Dataset.from_parquet(str(parquet), cache_dir=tmp_path / "cache")
    rows = rows.cast_column("images", datasets.List(datasets.Image()))

    def losses(processor, folder):
        steps = {"max_steps": 3, "logging_steps": 1, "save_steps": 3, "learning_rate": 1e-2}
        args = SFTConfig(folder, per_device_train_batch_size=2, use_cpu=True, bf16=False, **steps)
        model = AutoModelForImageTextToText.from_pretrained(qwen)
        trainer = SFTTrainer(model, args, train_dataset=rows, processing_class=processor)
        trainer.train()
        return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]

    expected = losses(AutoProcessor.from_pretrained(qwen), tmp_path / "plain")
    fast = modelfeed.accelerate(AutoProcessor.from_pretrained(qwen))
    assert len(expected) == 3 and losses(fast, tmp_path / "fast") == expected
    checkpoint = tmp_path / "fast/checkpoint-3"
    assert type(AutoProcessor.from_pretrained(checkpoint)) is transformers.Qwen2_5_VLProcessor
    weights = [
        (it / "checkpoint-3/model.safetensors") for it in (tmp_path / "plain", checkpoint.parent)
    ]
    assert weights[0].read_bytes() == weights[1].read_bytes()
    AutoModelForImageTextToText.from_pretrained(checkpoint)


def test_a_pipeline_takes_an_accelerated_processor(qwen):
    def answer(processor):
        pipeline = transformers.pipeline("image-text-to-text", str(qwen), processor=processor)
        chat = [
            say(
                "user",
                str(PICTURES / "wide.png"),
                {"type": "image", "image": str(PICTURES / "large.jpg")},
            )
        ]
        return pipeline(text=chat, generate_kwargs={"max_new_tokens": 4, "do_sample": False})

    plain = AutoProcessor.from_pretrained(qwen)
    assert answer(modelfeed.accelerate(plain)) == answer(plain)


def test_the_recipes_of_the_manual_run(qwen, parquet, monkeypatch):
    manual = (CRATES.parent / "docs/training.md").read_text()
    recipe, packing = (
        it
        for it in re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
        if "Trainer(" in it and "SFT" not in it
    )
    monkeypatch.chdir(parquet.parent)
    names = {}
    exec(re.sub('MODEL = ".*"', f'MODEL = "{qwen}"', recipe), names)  # noqa: S102
    chat = {"messages": ROWS[0]["messages"][1:]}
    ours = modelfeed.Processor.from_pretrained("tuned").encode(chat, return_tensors="pt")
    options = {"tokenize": True, "return_dict": True, "return_tensors": "pt"}
    assert_same(
        ours,
        AutoProcessor.from_pretrained("tuned").apply_chat_template(chat["messages"], **options),
    )
    assert Path("tuned/model.safetensors").read_bytes() != (qwen / "model.safetensors").read_bytes()
    AutoModelForImageTextToText.from_pretrained("tuned")

    exec(packing, names)  # noqa: S102
    assert names["trainer"].state.global_step == len(names["sampler"])
