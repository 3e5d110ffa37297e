"""What a server needs: items by key, streamed text, a model's facts, downloads and cancellation."""

import dataclasses
import gc
import json
import pickle
import shutil
import socket
import subprocess
import threading

import modelfeed
import numpy as np
import pytest
import torch
from support import COMMAND, MODELS, PICTURES, TOKENIZERS, ask, assert_same, load, opened

WIDE, TALL = PICTURES / "wide.png", PICTURES / "tall.png"
CHAT = ask(WIDE, "Which?", TALL)
URL = "https://example.com/a b.png"


def test_an_item_has_the_key_and_range_that_the_command_gives():
    command = [COMMAND, "plan", "--json", "--model", MODELS / "gemma-3", "--image", WIDE]
    (expected,) = json.loads(subprocess.check_output(command))["images"]
    processor = load("gemma-3")
    (image,) = processor.plan({"messages": ask(WIDE.read_bytes())}).images
    assert [image.key, image.offset, image.length] == [
        expected[name] for name in ("key", "offset", "length")
    ]
    assert len(image.embedding_mask) == image.length > sum(image.embedding_mask)
    assert pickle.loads(pickle.dumps(image)) == image
    assert json.loads(json.dumps(dataclasses.asdict(image)))["key"] == image.key

    sources = [opened("wide.png"), np.asarray(opened("wide.png")), modelfeed.Size(101, 44)]
    from_pillow, from_array, bare = (it.key for it in processor.plan(ask(*sources)).images)
    assert from_pillow == from_array != bare is None


def test_the_parts_make_the_whole():
    frames = np.arange(4 * 24 * 32 * 3, dtype=np.uint8).reshape(4, 24, 32, 3)
    chat = ask({"type": "video", "video": frames}, WIDE, "Which?", TALL)
    processor = load(positions=True)
    prepared, whole = processor.prepare(chat), processor.encode(chat)
    video, *images = (prepared.encode_item(item) for item in prepared.items)
    joined = {name: np.concatenate([it[name] for it in images]) for name in images[0]}
    assert_same({**prepared.encode_tokens(), **video, **joined}, whole)
    assert_same(prepared.encode(), whole)
    assert prepared.input_ids == whole.input_ids[0].tolist()
    assert prepared.plan == processor.plan(chat)
    with pytest.raises(modelfeed.OptionError, match="not an item"):
        prepared.encode_item(processor.plan(ask(TALL)).images[0])
    with pytest.raises(modelfeed.RequestError, match="one chat"):
        processor.prepare([CHAT, CHAT])


def test_nothing_can_write_to_the_cache():
    processor = load(cache_bytes=1 << 24)
    prepared, expected = processor.prepare(CHAT), load().encode(CHAT)
    shared = prepared.encode_item(prepared.items[0]).pixel_values
    with pytest.raises(ValueError, match="read-only"):
        shared[0] = 0
    with pytest.raises(ValueError, match="WRITEABLE"):
        shared.flags.writeable = True
    prepared.encode_item(prepared.items[0], "pt").pixel_values.zero_()
    processor.encode(CHAT, return_tensors="pt").pixel_values.zero_()
    processor.chat_template = processor.chat_template
    assert_same(processor.encode(CHAT), expected)
    stats = processor.cache_stats
    assert (stats.hits, stats.misses, stats.items) == (4, 2, 2)

    assert pickle.loads(pickle.dumps(processor)).cache_stats == modelfeed.CacheStats(0, 0, 0, 0)
    del processor, prepared
    gc.collect()
    np.testing.assert_array_equal(shared, expected.pixel_values[: len(shared)])
    assert load().cache_stats is None
    with pytest.raises(modelfeed.OptionError, match="cache_bytes"):
        load(cache_bytes=-1)


@pytest.mark.parametrize("name", ["qwen", "llama", "qwen-vl"])
def test_a_stream_adds_up_to_decode(name):
    tokenizer = modelfeed.Tokenizer.from_pretrained(TOKENIZERS / name)
    ids = tokenizer.ids("the picture 图片 👩‍👧 is red</s><|im_end|>")
    for skip in (False, True):
        stream = tokenizer.decode_stream(skip_special_tokens=skip)
        pieces = [stream.step(it) for id in ids for it in (np.int64(id), 10**6, 2**40)]
        assert "".join(pieces) == tokenizer.decode(ids, skip)
        assert stream.finish() == ""
    stream = tokenizer.decode_stream(torch.tensor(ids[:2]))
    rest = "".join(map(stream.step, torch.tensor(ids[2:])))
    assert tokenizer.decode(ids[:2]) + rest == tokenizer.decode(ids)
    with pytest.raises(modelfeed.RequestError, match="negative"):
        stream.step(-100)
    with pytest.raises(modelfeed.RequestError, match="one row"):
        tokenizer.decode_stream([ids])


def test_a_models_facts_need_no_vocabulary(tmp_path):
    folder = shutil.copytree(MODELS / "qwen2-vl", tmp_path / "model")
    (folder / "tokenizer.json").unlink()
    (folder / "generation_config.json").write_text('{"eos_token_id": [5, 3]}')
    (folder / "config.json").write_text('{"model_type": "qwen2_vl", "max_position_embeddings": 99}')
    info = pickle.loads(pickle.dumps(modelfeed.ModelInfo.from_pretrained(folder)))
    assert (info.stop_ids, info.context_length) == ([5, 3], 99)
    for settings in ({}, {"max_pixels": 640}):
        images = load().plan(CHAT, **settings).images
        sizes = [modelfeed.Size(it.width, it.height) for it in images]
        assert info.image_tokens(sizes, **settings) == [sum(it.embedding_mask) for it in images]
    with pytest.raises(modelfeed.RequestError, match="sizes"):
        info.image_tokens([(-1, 5)])
    (folder / "generation_config.json").write_text("{")
    with pytest.raises(modelfeed.ModelError, match=r"generation_config\.json"):
        modelfeed.ModelInfo.from_pretrained(folder)


def test_a_caller_hands_in_its_own_downloads():
    processor, part = load(media_root=False), {"type": "image", "url": URL}
    chat = ask(part, opened("tall.png"), part)
    assert processor.urls(chat) == processor.urls([chat, chat]) == [URL]
    found = processor.encode(chat, downloads={URL: bytearray(WIDE.read_bytes())})
    assert_same(found, load().encode(ask(WIDE, TALL, WIDE)))
    with pytest.raises(modelfeed.ImageError):
        processor.encode(chat)
    with pytest.raises(modelfeed.OptionError, match="URLs to bytes"):
        processor.encode(chat, downloads={URL: "text"})
    with pytest.raises(modelfeed.LimitError) as refusal:
        processor.plan(chat, downloads={URL: WIDE.read_bytes()}, limits={"max_media_bytes": 9})
    assert refusal.value.limit == "max_media_bytes"


def test_another_thread_or_a_deadline_stops_a_call():
    processor, cancel = load(fetch=True, fetch_private=True), modelfeed.Cancel()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        chat = ask({"type": "image", "url": f"http://127.0.0.1:{silent.getsockname()[1]}/a.png"})
        held = []
        threading.Thread(target=lambda: (held.append(silent.accept()[0]), cancel.cancel())).start()
        for stop, kind in [(cancel, "cancelled"), (modelfeed.Cancel(timeout=0.1), "deadline")]:
            with pytest.raises(modelfeed.CancelledError) as refusal:
                processor.apply_chat_template(chat, tokenize=True, cancel=stop)
            assert refusal.value.kind == kind
            assert not isinstance(refusal.value, modelfeed.RequestError)
        held[0].close()
    cancel = modelfeed.Cancel(float("inf"))
    prepared = processor.prepare(CHAT, cancel=cancel)
    cancel.cancel()
    with pytest.raises(modelfeed.CancelledError):
        prepared.encode_item(prepared.items[0])
    with pytest.raises(modelfeed.OptionError, match="Cancel"):
        processor.plan(CHAT, cancel=5)
