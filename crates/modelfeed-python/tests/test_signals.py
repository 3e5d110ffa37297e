"""Ctrl-C during a call. Each call here would never end, or would raise, if the signal were missed."""

import os
import signal
import socket
import subprocess
import sys
import threading
from collections import UserDict
from contextlib import contextmanager

import modelfeed
import psutil
import pytest
from support import CRATES, MODELS, PICTURES, ask, load, write_lines

CLIPS = CRATES / "video-frames/tests/clips"
VIDEO = {"type": "video", "video": str(CLIPS / "plain.mp4")}


@pytest.fixture(autouse=True)
def usual_handler():
    # A process that was started in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@contextmanager
def interrupted():
    with pytest.raises(KeyboardInterrupt) as raised:
        yield
    assert raised.value.__context__ is None


def stuck(folder, name, then="exec sleep 1000"):
    """A stand-in for one of FFmpeg's programs, which presses Ctrl-C and then hangs."""
    (folder / name).symlink_to(CLIPS.parent / "stand-in.sh")
    (folder / f"{name}.sh").write_text(f"kill -INT $PPID; {then}")
    return folder / name


def children():
    return set(psutil.Process().children())


def test_while_a_video_is_measured(tmp_path):
    processor, before = load(ffprobe=stuck(tmp_path, "ffprobe")), children()
    rows = write_lines(tmp_path / "rows.jsonl", [{"messages": ask(VIDEO)}])
    for call in [
        lambda: processor.plan(ask(VIDEO)),
        lambda: processor.encode([ask("a"), ask(VIDEO)]),
        lambda: processor(text=processor.video_token, videos=[VIDEO["video"]]),
        lambda: modelfeed.ChatDataset(rows, processor, labels=False, skip_bad=True),
    ]:
        with interrupted():
            call()
        psutil.wait_procs(children() - before)


def test_that_stops_ffmpeg_too(tmp_path):
    with interrupted():
        load(ffprobe=stuck(tmp_path, "ffprobe", "exit 255")).plan(ask(VIDEO))


def test_a_prepared_chat_and_a_cancel_outlive_it(tmp_path):
    ffmpeg, cancel = stuck(tmp_path, "ffmpeg"), modelfeed.Cancel()
    prepared = load(ffmpeg=ffmpeg, ffprobe="ffprobe").prepare(ask(VIDEO), cancel=cancel)
    with interrupted():
        prepared.encode()
    (tmp_path / "ffmpeg.sh").write_text('exec ffmpeg "$@"')
    assert "pixel_values_videos" in prepared.encode()
    assert load().plan(ask("a"), cancel=cancel).tokens


def test_while_a_download_stalls():
    with socket.create_server(("127.0.0.1", 0)) as server:
        kept = []

        def stall():
            kept.append(server.accept()[0])
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=stall).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.png"
        processor = load(fetch=True, fetch_private=True, fetch_timeout=1000)
        with interrupted():
            processor.encode(ask({"type": "image", "url": url}))
        kept[0].close()


class Pressing(UserDict):
    def items(self):
        signal.raise_signal(signal.SIGINT)


class PressingArray:
    def tolist(self):
        signal.raise_signal(signal.SIGINT)

    __index__ = __float__ = __iter__ = __repr__ = tolist


def test_while_python_values_are_read():
    processor = load()
    tabular = modelfeed.YieldAdapter.from_pretrained(
        CRATES / "tabular-adapters/tests/fixtures/model"
    )
    for call in [
        lambda: processor.encode([Pressing()]),
        lambda: processor.encode([{"role": "user", "content": [Pressing()]}]),
        lambda: processor.encode({"messages": ask("a"), "tools": [{"a": PressingArray()}]}),
        lambda: processor.encode(ask("a"), max_tokens=PressingArray()),
        lambda: processor.encode(ask("a"), allow_special=PressingArray()),
        lambda: processor.encode(ask("a"), mm_processor_kwargs=Pressing()),
        lambda: processor.encode(ask("a"), downloads=Pressing()),
        lambda: processor(text="a", images=[Pressing()]),
        lambda: modelfeed.Cancel(PressingArray()),
        lambda: tabular({"crop": PressingArray()}),
    ]:
        with interrupted():
            call()
    with pytest.raises(modelfeed.RequestError):
        processor.encode([object()])


SCRIPT = """
import random, signal, sys, modelfeed

class Alarm(Exception if sys.argv[3] == "alarm" else KeyboardInterrupt): pass
def ring(*_): raise Alarm
signal.signal(signal.SIGALRM, ring)
processor = modelfeed.Processor.from_pretrained(sys.argv[1])
chats = [[{"role": "user", "content": [{"type": "image", "image": sys.argv[2]}]}]] * 8
for _ in range(300):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 3e-3))
        while True:
            processor.encode(chats)
    except Alarm:
        pass
"""


@pytest.mark.parametrize("kind", ["interrupt", "alarm"])
def test_at_any_moment_from_the_first_call_on(kind):
    arguments = [MODELS / "qwen2-vl", PICTURES / "large.jpg", kind]
    command = [sys.executable, "-c", SCRIPT, *arguments]
    run = subprocess.run(command, check=False, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
