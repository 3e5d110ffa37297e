"""Videos in each form that Python has, against transformers with torchcodec."""

import base64
import os
import pickle

import modelfeed
import numpy as np
import pytest
import torch
from PIL import Image
from support import AS_ARRAYS, CRATES, PICTURES, ask, assert_same, load, reference, say
from transformers.video_utils import VideoMetadata

CLIPS = CRATES / "video-frames/tests/clips"
PLAIN, UNEVEN = str(CLIPS / "plain.mp4"), str(CLIPS / "uneven.mp4")
MODELS = ["qwen2-vl", "qwen3.5", "llava-onevision", "internvl", "smolvlm2", "gemma-4", "glm-4.1v"]
FRAMES = np.random.default_rng(0).integers(0, 256, (40, 20, 30, 3), np.uint8)
METADATA = {"total_num_frames": 40, "fps": 7.5, "duration": 40 / 7.5}


def video(source, **keys):
    return {"type": "video", "video": source, **keys}


def prompt(model):
    token = reference(model).video_token
    return f"A<|begin_of_video|>{token}<|end_of_video|>B" if model == "glm-4.1v" else f"A{token}B"


def both(model, call):
    assert_same(call(load(model)), call(reference(model)))


@pytest.mark.parametrize("model", MODELS)
def test_a_file_in_a_chat_and_beside_a_prompt(model):
    keywords = {**AS_ARRAYS, "return_tensors": "pt"}
    assert load(model).video_token == reference(model).video_token
    both(model, lambda it: it.apply_chat_template(ask(video(PLAIN), "Why?"), **keywords))
    both(model, lambda it: it(text=prompt(model), videos=PLAIN, return_tensors="pt"))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "frames",
    [FRAMES, torch.from_numpy(FRAMES).permute(0, 3, 1, 2), list(map(Image.fromarray, FRAMES))],
    ids=["numpy", "torch", "pillow"],
)
def test_frames_in_memory_with_their_metadata(model, frames):
    def call(processor):
        metadata = VideoMetadata(**METADATA, frames_indices=list(range(40)))
        text = prompt(model)
        return processor(text=text, videos=[frames], video_metadata=[metadata], return_tensors="pt")

    both(model, call)


@pytest.mark.parametrize("model", ["qwen2-vl", "qwen3.5"])
def test_videos_nest_as_in_transformers(model):
    one, files = "<|video_pad|>", [str(PICTURES / "wide.png")] * 3
    for text, videos, keywords in [
        (one, FRAMES, {}),
        ([one, one], np.stack([FRAMES, FRAMES[::-1]]), {}),
        ([one, f"{one} {one}"], [[PLAIN], [UNEVEN, PLAIN]], {}),
        (one, [[files]], {"do_sample_frames": False}),
    ]:
        call = {"text": text, "videos": videos, "padding": True, "return_tensors": "pt", **keywords}
        assert_same(load(model)(**call), reference(model)(**call))


def test_settings_go_to_the_kind_that_they_are_grouped_for():
    chat = ask(PICTURES.joinpath("large.jpg").read_bytes(), video(PLAIN))
    theirs = ask({"type": "image", "path": str(PICTURES / "large.jpg")}, video(PLAIN))
    for keywords in [
        {"fps": 3, "max_pixels": 900},
        {"num_frames": 6, "images_kwargs": {"max_pixels": 900}},
        {"videos_kwargs": {"max_pixels": 900, "fps": 5, "do_sample_frames": True}},
    ]:
        assert_same(
            load().apply_chat_template(chat, processor_kwargs=keywords, **AS_ARRAYS),
            reference("qwen2-vl").apply_chat_template(
                theirs, processor_kwargs=keywords, **AS_ARRAYS
            ),
        )


def test_metadata_goes_to_the_videos_of_a_batch_in_order():
    def call(processor):
        chats = [ask(video(FRAMES)), ask("No video"), ask(video(FRAMES[:30]))]
        metadata = [dict(METADATA), {"total_num_frames": 30, "fps": 2}]
        keywords = {"video_metadata": metadata, "padding": True}
        return processor.apply_chat_template(chats, processor_kwargs=keywords, **AS_ARRAYS)

    both("qwen3.5", call)


def test_bare_frames_beside_a_prompt_are_taken_as_they_are():
    call = {"text": "<|video_pad|>", "videos": [FRAMES], "fps": 2, "return_tensors": "pt"}
    with pytest.warns(modelfeed.Notice, match="fps has no effect"):
        assert_same(load()(**call), reference("qwen2-vl")(**call))


def test_every_form_of_a_file_gives_the_same():
    data, processor = (CLIPS / "plain.mp4").read_bytes(), pickle.loads(pickle.dumps(load(fps=4)))
    expected = load().encode(ask(video(PLAIN, fps=4), "Why?"), positions=True)
    url = "data:video/mp4;base64," + base64.b64encode(data).decode()
    for source in (CLIPS / "plain.mp4", data, url, {"bytes": data, "path": "gone.mp4"}):
        row = {"messages": [{"role": "user", "content": "<video>Why?"}], "video": source}
        row["add_generation_prompt"] = False
        for chat in (ask(video(source), "Why?"), row):
            assert_same(processor.encode(chat, positions=True), expected)
    alone = processor(videos=PLAIN)
    assert_same(alone, {name: expected[name] for name in ("pixel_values_videos", "video_grid_thw")})


def test_a_plan_has_the_frames_and_a_call_replaces_the_processors_choice():
    processor = load("qwen3.5", fps=10)
    chat = [say("user", video(PLAIN)), say("assistant", "Bars")]
    plan = processor.plan(chat, num_frames=3)
    (planned,) = plan.videos
    assert (planned.frame_count, planned.frames, planned.times) == (
        60,
        [0, 30, 59],
        [0, 1, 59 / 30],
    )
    assert processor.collator(num_frames=3)([chat])["labels"].shape == (1, plan.tokens)


def test_a_typed_marker_stays_text_where_it_is_no_token():
    processor = load("smolvlm2")
    ids = processor.encode(ask(video(PLAIN), "Is <video> HTML?"))["input_ids"][0]
    assert "Is <video> HTML?" in processor.decode(ids)
    assert processor.decode(processor(text="<video>")["input_ids"][0]).endswith("<video>")


@pytest.mark.parametrize(
    ("source", "options", "kind", "words"),
    [
        (b"not a video", {}, "media", r"video \[0\]: it is not a video"),
        (
            FRAMES.astype(np.float32),
            {},
            "media",
            r"^video \[0\]: frame \[0\]: an array must hold uint8",
        ),
        (PLAIN, {"limits": {"max_video_packets": 5}}, "limit", "plain.mp4.*max_video_packets"),
    ],
)
def test_a_refusal_is_a_video_error_and_leaves_no_child(source, options, kind, words):
    def children():
        tasks = os.scandir("/proc/self/task")
        return {pid for it in tasks for pid in read_or_nothing(f"{it.path}/children").split()}

    before = children()
    with pytest.raises(modelfeed.VideoError, match=words) as refusal:
        load().encode(ask(video(source)), **options)
    assert refusal.value.kind == kind
    assert children() <= before


def test_a_missing_ffmpeg_is_not_the_fault_of_the_request():
    with pytest.raises(modelfeed.Error, match="install FFmpeg") as refusal:
        load(ffmpeg=CLIPS / "absent").encode(ask(video(PLAIN)))
    assert refusal.value.kind == "system"
    assert not isinstance(refusal.value, modelfeed.RequestError)


def test_groups_within_mm_processor_kwargs_add_to_those_beside_it():
    chat = ask(PICTURES / "large.jpg", video(FRAMES))
    images, videos = {"max_pixels": 900}, {"max_pixels": 300}
    expected = load().apply_chat_template(
        chat, images_kwargs=images, videos_kwargs=videos, **AS_ARRAYS
    )
    nested = {"images_kwargs": images, "videos_kwargs": videos}
    keywords = {"mm_processor_kwargs": nested, "videos_kwargs": {"resample": 3}}
    assert_same(load().apply_chat_template(chat, **keywords, **AS_ARRAYS), expected)


def read_or_nothing(path):
    """A thread may end while it is looked at."""
    try:
        with open(path) as file:
            return file.read()
    except OSError:
        return ""


def test_placeholders_and_videos_must_agree():
    with pytest.raises(modelfeed.RequestError, match="1 video placeholders but 0 videos"):
        load()(text="<|video_pad|>")
    with pytest.raises(modelfeed.RequestError, match="is a video"):
        load("llava-1.5")(text="a", videos=PLAIN)
    with pytest.raises(modelfeed.BudgetError, match=r"cut video \[0\]"):
        load()(text="<|video_pad|>", videos=FRAMES, max_length=9)
