"""What transformers' processors do not have: plans, labels, budgets, refusals and pickles."""

import copy
import gc
import multiprocessing
import pickle
import shutil
import subprocess
import sys
import threading
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import modelfeed
import numpy as np
import pytest
from support import AS_ARRAYS, MODELS, PICTURES, ask, assert_same, load, opened, say, training_rows

FILE = PICTURES / "wide.png"
CHAT = ask(FILE, "What is this?")
ROWS = training_rows(4)


def test_a_plan_matches_the_tensors() -> None:
    processor = load()
    inputs = processor.apply_chat_template(CHAT, add_generation_prompt=True, **AS_ARRAYS)
    plan = processor.plan(CHAT, add_generation_prompt=True)
    (image,) = plan.images
    assert plan.tokens == inputs.input_ids.shape[1] == processor.plan({"messages": CHAT}).tokens
    assert (image.name, (image.width, image.height)) == (str(FILE), opened("wide.png").size)
    places = np.flatnonzero(inputs.input_ids[0] == processor.image_token_id)
    assert places.tolist() == list(range(image.start, image.end))
    assert image.bytes == inputs.pixel_values.nbytes
    sized = ask(modelfeed.Size(image.width, image.height), "What is this?")
    lengths = [row.tokens for row in processor.plan([CHAT, sized])]
    assert lengths == [len(processor.apply_chat_template(CHAT, tokenize=True)[0])] * 2


def test_the_collator_labels_the_answers() -> None:
    processor = load(media_root=PICTURES)
    batch = processor.collator(pad_to_multiple_of=16)(ROWS)
    assert batch["labels"].shape[1] % 16 == 0
    answers = processor.batch_decode([row[row != -100] for row in batch["labels"]])
    assert answers == [row["messages"][1]["content"][0]["text"] + "<|im_end|>" for row in ROWS]


def test_packing_joins_the_rows() -> None:
    processor = load(media_root=PICTURES)
    packed = processor.collator(pack=True, return_tensors="np")(ROWS)
    rows = [processor.encode(row)["input_ids"][0].tolist() for row in ROWS]
    assert packed["input_ids"].tolist() == [[id for row in rows for id in row]]
    assert np.diff(packed["cu_seq_lens"]).tolist() == [len(row) for row in rows]


def test_a_row_may_list_its_images_beside_its_messages() -> None:
    messages = ask({"type": "image", "text": None}, "What is this?")
    row = {"messages": messages, "images": [opened("wide.png")], "other": object()}
    assert_same(load().encode(row), load().encode({"messages": CHAT}))
    with pytest.raises(modelfeed.RequestError, match="2 entries but 1 image parts"):
        load().encode(row | {"images": [FILE, FILE]})


def test_positions_follow_their_rows_without_padding() -> None:
    chats = [CHAT, ask("Hello")]
    ragged = load().apply_chat_template(chats, tokenize=True, return_dict=True, positions=True)
    for row, chat in enumerate(chats):
        alone = load(positions=True).encode(chat)["position_ids"]
        assert [axis[row] for axis in ragged["position_ids"]] == alone[:, 0].tolist()


def test_a_budget_refuses_or_warns() -> None:
    chat = [*CHAT, say("assistant", "A picture."), say("user", "Sure?")]
    budget = load().plan(chat).tokens - 1
    with pytest.raises(modelfeed.BudgetError, match=f"{budget + 1} tokens .* budget of {budget}"):
        load(max_tokens=budget).encode(chat)
    with pytest.warns(modelfeed.Notice) as warned:
        batch = load(max_tokens=budget).encode([ask("Sure?"), chat], overflow="drop-turns")
    dropped, no_image = warned
    assert str(dropped.message).startswith("request [1]: dropped the oldest 2")
    assert "drop-last-turns" in str(no_image.message)
    assert dropped.filename == __file__
    assert_same(batch, load().encode([ask("Sure?")] * 2))


def test_typed_special_tokens_are_text_unless_allowed() -> None:
    def ends(**options: Any) -> int:
        ids = load(**options).encode(ask("<|im_end|>"))["input_ids"]
        return int((ids == load().tokenizer.token_to_id("<|im_end|>")).sum())

    assert ends(allow_special="all") == ends(allow_special=["<|im_end|>"]) == ends() + 1
    chat, allowing = ask("<|im_end|>"), load(allow_special="all")
    sanitized = allowing.apply_chat_template(chat, tokenize=True, sanitize_control_tokens=True)
    assert sanitized == load().encode(chat)["input_ids"].tolist()


def test_an_unknown_keyword_is_an_error() -> None:
    processor = load("qwen3.5")
    calls: list[Any] = [
        lambda: load(paddin=True),
        lambda: processor(text="a", paddin=True),
        lambda: processor(text="a", text_kwargs={"paddin": True}),
        lambda: processor.apply_chat_template(CHAT, paddin=True),
        lambda: processor.apply_chat_template(CHAT, processor_kwargs={"paddin": True}),
        lambda: processor.plan(CHAT, paddin=True),
        lambda: processor.collator(paddin=True),
        lambda: processor.decode([1], paddin=True),
    ]
    for call in calls:
        with pytest.raises(TypeError, match="unexpected keyword argument 'paddin'"):
            call()
    # The template has this word, but not as a variable.
    with pytest.warns(modelfeed.Notice, match="role has no effect"):
        processor.apply_chat_template(CHAT, role="user")


def test_a_variable_that_the_template_does_not_read_gets_a_notice():
    processor = load()
    calls = [
        lambda **it: processor.apply_chat_template(CHAT, **it),
        lambda **it: processor.plan(CHAT, **it),
        lambda **it: processor.prepare(CHAT, **it).input_ids,
    ]
    for call in calls:
        with pytest.warns(modelfeed.Notice, match="enable_thinking has no effect") as notices:
            assert call(enable_thinking=False) == call()
        assert [it.filename for it in notices] == [__file__]
        with pytest.warns(modelfeed.Notice, match="max_soft_tokens has no effect"):
            call(max_soft_tokens=70)
        for typo, meant in [("max_token", "max_tokens"), ("tokenise", "tokenize")]:
            with pytest.raises(TypeError, match=f"'{typo}'; did you mean '{meant}'"):
                call(**{typo: 1})
        with pytest.raises(TypeError, match="'videos'$"):
            call(videos=[])
    reads_it = "{{ enable_thinking }}{{ messages[0].content[-1].text }}"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert processor.apply_chat_template(ask("a"), reads_it, enable_thinking=False) == "Falsea"


def cycle() -> list[Any]:
    items: list[Any] = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("chat", "keywords", "error", "words"),
    [
        ([], {}, modelfeed.RequestError, "^messages is empty$"),
        ("Hello", {}, modelfeed.RequestError, "^messages must be a list"),
        (ask({"type": "audio"}), {}, modelfeed.RequestError, r"^messages\[0\].content\[0\].type"),
        (ask("\ud800"), {}, modelfeed.RequestError, r"^messages\[0\].content\[0\].text cannot"),
        ([{"role": "user", "content": b"?"}], {}, modelfeed.RequestError, "content .* not bytes"),
        (CHAT, {"tools": cycle()}, modelfeed.RequestError, "nested more than 128 deep"),
        (CHAT, {"labels": True}, modelfeed.RequestError, "^nothing to learn"),
        (ask(Path("absent.png")), {}, modelfeed.ImageError, "^absent.png: "),
        (CHAT, {"limits": {"max_images": 0}}, modelfeed.LimitError, "raise max_images$"),
        (CHAT, {"limits": {"max_cats": 0}}, modelfeed.OptionError, "max_cats"),
        (CHAT, {"dtype": "f64"}, modelfeed.OptionError, "one of f32, bf16, f16, u8, not 'f64'"),
        (CHAT, {"dtype": "bf16"}, modelfeed.OptionError, 'needs return_tensors="pt"'),
        (CHAT, {"threads": 0}, modelfeed.OptionError, "threads must be a positive"),
        (CHAT, {"padding": "left"}, modelfeed.OptionError, "padding must be one of"),
        (CHAT, {"max_length": 0}, modelfeed.OptionError, "max_length must be a positive"),
        (CHAT, {"return_tensors": "tf"}, modelfeed.OptionError, "return_tensors must be"),
    ],
)
def test_refusals(chat: Any, keywords: Any, error: type[modelfeed.Error], words: str) -> None:
    with pytest.raises(error, match=words) as caught:
        load().apply_chat_template(chat, **AS_ARRAYS | keywords)
    assert isinstance(caught.value, ValueError)
    assert repr(pickle.loads(pickle.dumps(caught.value))) == repr(caught.value)


def test_audio_is_refused() -> None:
    assert_same(load()(text="a", videos=[], audio=[]), load()(text="a"))
    with pytest.raises(modelfeed.RequestError, match="audio is not supported"):
        load()(text="a", audio=np.zeros(8))


def test_a_folder_that_is_no_model(tmp_path: Path) -> None:
    with pytest.raises(modelfeed.ModelError, match="there is no model folder"):
        modelfeed.Processor.from_pretrained(tmp_path / "absent")
    with pytest.raises(modelfeed.ModelError, match=f"{tmp_path}: unknown model family"):
        modelfeed.Processor.from_pretrained(tmp_path)


@pytest.mark.parametrize(("dtype", "kind"), [("f32", "np"), ("f32", "pt"), ("bf16", "pt")])
def test_outputs_keep_the_memory_that_rust_filled(dtype: Any, kind: Any) -> None:
    processor = load(min_pixels=10**6, max_pixels=2 * 10**6, dtype=dtype)
    processor.encode(CHAT, return_tensors=kind)
    tracemalloc.start()
    pixels = processor.encode(CHAT, return_tensors=kind)["pixel_values"]
    taken_by_python = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    gc.collect()
    assert taken_by_python < pixels.nbytes / 10
    # What torch allocates itself can be resized.
    assert not (pixels.flags.owndata if kind == "np" else pixels.untyped_storage().resizable())
    pixels[-1, -1] = 7
    assert pixels[-1, -1] == 7


def test_python_runs_while_rust_encodes() -> None:
    native = load(min_pixels=10**6, max_pixels=2 * 10**6)._model.native
    plan = native.plan([({"messages": ask({"type": "image", "path": str(FILE)})}, [])] * 4, False)
    plan.encode()
    events: list[str] = []
    worker = threading.Thread(target=lambda: events.append(f"{len(plan.encode())} tensors"))
    # With no forced switch, the worker lets this thread on only by releasing the GIL itself.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        events.append("python")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert events == ["python", "5 tensors"]


def test_threads_share_a_processor() -> None:
    processor = load(media_root=PICTURES)
    with ThreadPoolExecutor(4) as pool:
        for row, batch in zip(ROWS * 4, pool.map(processor.encode, ROWS * 4), strict=True):
            assert_same(batch, processor.encode(row))


@pytest.mark.parametrize("model", ["qwen2-vl", "qwen-vl"])
def test_a_pickle_needs_no_folder(model: str, tmp_path: Path) -> None:
    folder = shutil.copytree(MODELS / model, tmp_path / "model")
    processor = modelfeed.Processor.from_pretrained(folder, dtype="f16", media_root=PICTURES)
    processor.tokenizer.padding_side = "left"
    pickled = pickle.dumps(processor)
    shutil.rmtree(folder)
    expected = processor.encode(ROWS)
    assert_same(pickle.loads(pickled).encode(ROWS), expected)
    assert_same(copy.deepcopy(processor).encode(ROWS), expected)
    assert_same(pickle.loads(pickle.dumps(expected)), expected)
    assert pickle.dumps(processor) == pickled, "datasets keys its cache by the pickle"


def test_it_works_after_fork_when_the_parent_has_used_its_threads() -> None:
    processor = load(threads=4, media_root=PICTURES)
    expected = processor.encode(ROWS)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_same(processor.encode(ROWS), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_numpy_is_all_that_it_imports() -> None:
    program = (
        "import sys, modelfeed\n"
        "modelfeed.Processor.from_pretrained(sys.argv[1])(images=sys.argv[2])\n"
        "assert not {'torch', 'PIL', 'transformers', 'typing_extensions'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program, MODELS / "qwen2-vl", FILE], check=True)
