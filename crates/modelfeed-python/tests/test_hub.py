"""Models by id, from a stand-in for the Hub, beside Python's own client."""

import hashlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import modelfeed
import pytest
from support import MODELS

MODEL = MODELS / "llava-next"
COMMIT = "a" * 40
PATIENCE = 120
LOADERS = [modelfeed.Processor, modelfeed.Tokenizer]


class Hub(ThreadingHTTPServer):
    """Serves `MODEL` as `us/toy`, to a token as `us/gated`, and in `parts` of `us/nested`."""

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.asked: list[tuple[str, str]] = []
        self.vocabulary_begun = threading.Event()
        self.vocabulary_may_end = threading.Event()
        self.vocabulary_may_end.set()
        self.vocabulary_asked_about = threading.Semaphore(0)


class Handler(BaseHTTPRequestHandler):
    server: Hub

    def do_HEAD(self) -> None:
        self.start_answer()
        if self.path.endswith("/tokenizer.json"):
            self.server.vocabulary_asked_about.release()

    def do_GET(self) -> None:
        body = self.start_answer()
        self.wfile.write(body[:100])
        if self.path.endswith("/tokenizer.json"):
            self.server.vocabulary_begun.set()
            self.server.vocabulary_may_end.wait(PATIENCE)
        self.wfile.write(body[100:])

    def start_answer(self) -> bytes:
        self.server.asked.append((self.command, self.path))
        status, headers, body = self.answer()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def answer(self) -> tuple[int, dict[str, str], bytes]:
        if not self.path.startswith("/us/"):
            return 404, {}, b""
        _, _, name, _, _, file = self.path.split("/", 5)
        if name == "gated" and self.headers["Authorization"] != "Bearer secret":
            return 401, {"X-Error-Code": "GatedRepo"}, b""
        folder = "parts/" if name == "nested" else ""
        path = MODEL / file.removeprefix(folder)
        if not (file.startswith(folder) and path.is_file()):
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT}, b""
        body = path.read_bytes()
        return 200, {"X-Repo-Commit": COMMIT, "ETag": f'"{hashlib.sha1(body).hexdigest()}"'}, body

    def log_message(self, format: str, *args: Any) -> None:
        pass


@pytest.fixture
def hub(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Hub]:
    """The only Hub that this process and its children know, with an empty cache."""
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING", "TRANSFORMERS_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with Hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", str(PATIENCE))
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.vocabulary_may_end.set()
        server.shutdown()


def start(code: str) -> subprocess.Popen[str]:
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)


def output(process: subprocess.Popen[str], timeout: float = PATIENCE) -> str:
    try:
        printed, _ = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert process.returncode == 0
    return printed.strip()


def ids(loaded: Any) -> list[int]:
    tokenizer = loaded.tokenizer if isinstance(loaded, modelfeed.Processor) else loaded
    return tokenizer("Hi there")["input_ids"]


def expected_ids() -> list[int]:
    return ids(modelfeed.Tokenizer.from_pretrained(MODEL))


OURS = """
import modelfeed
print(modelfeed.Processor.from_pretrained("us/toy").tokenizer("Hi there")["input_ids"])
"""
THEIRS = """
import os
from huggingface_hub import hf_hub_download
print(os.path.getsize(hf_hub_download("us/toy", "tokenizer.json")))
"""


@pytest.mark.parametrize("first", [OURS, THEIRS], ids=["ours first", "theirs first"])
def test_processes_of_both_clients_share_one_slow_download(hub: Hub, first: str) -> None:
    hub.vocabulary_may_end.clear()
    codes = [first, OURS, THEIRS, OURS, THEIRS, OURS]
    processes = [start(first)]
    assert hub.vocabulary_begun.wait(PATIENCE)
    processes += [start(code) for code in codes[1:]]
    for _ in processes:
        assert hub.vocabulary_asked_about.acquire(timeout=PATIENCE)
    threading.Timer(1, hub.vocabulary_may_end.set).start()

    expected = {OURS: expected_ids(), THEIRS: (MODEL / "tokenizer.json").stat().st_size}
    assert [output(it) for it in processes] == [str(expected[code]) for code in codes]
    downloads = [path for method, path in hub.asked if method == "GET"]
    assert sum(path.endswith("/tokenizer.json") for path in downloads) == 1


def test_python_reads_the_cache_that_we_wrote(hub: Hub, tmp_path: Path) -> None:
    modelfeed.Processor.from_pretrained("us/toy", cache_dir=tmp_path / "cache")
    code = f"""
from huggingface_hub import _CACHED_NO_EXIST, scan_cache_dir, try_to_load_from_cache
cache = {str(tmp_path / "cache")!r}
scan = scan_cache_dir(cache)
assert not scan.warnings and [list(repo.refs) for repo in scan.repos] == [["main"]], scan
assert try_to_load_from_cache("us/toy", "added_tokens.json", cache) is _CACHED_NO_EXIST
print(try_to_load_from_cache("us/toy", "tokenizer.json", cache))
"""
    assert Path(output(start(code))).read_bytes() == (MODEL / "tokenizer.json").read_bytes()


@pytest.mark.parametrize("loader", LOADERS)
def test_subfolder(hub: Hub, loader: Any) -> None:
    assert ids(loader.from_pretrained("us/nested", subfolder="parts")) == expected_ids()
    assert ids(loader.from_pretrained("us/toy", subfolder="")) == expected_ids()
    assert ids(loader.from_pretrained(MODELS, subfolder=MODEL.name)) == expected_ids()
    with pytest.raises(modelfeed.ModelError, match="elsewhere"):
        loader.from_pretrained("us/nested", subfolder="elsewhere")
    with pytest.raises(modelfeed.Error) as raised:
        loader.from_pretrained("us/nested", subfolder="../parts")
    assert raised.value.kind == "option"


@pytest.mark.parametrize("loader", LOADERS)
def test_token(hub: Hub, loader: Any, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    caches = (tmp_path / str(number) for number in range(100))

    def load(token: str | bool | None) -> list[int]:
        return ids(loader.from_pretrained("us/gated", token=token, cache_dir=next(caches)))

    assert load("secret") == expected_ids()
    with pytest.raises(modelfeed.Error, match="token is required"):
        load(True)
    monkeypatch.setenv("HF_TOKEN", "secret")
    assert load(None) == load(True) == expected_ids()
    for token in (False, "wrong"):
        with pytest.raises(modelfeed.ModelError, match="gated"):
            load(token)


@pytest.mark.parametrize("loader", LOADERS)
def test_cache_dir_and_local_files_only(hub: Hub, loader: Any, tmp_path: Path) -> None:
    cache = tmp_path / "cache"
    with pytest.raises(modelfeed.ModelError, match="local_files_only"):
        loader.from_pretrained("us/toy", cache_dir=cache, local_files_only=True)
    assert hub.asked == []

    loader.from_pretrained("us/toy", cache_dir=str(cache))
    assert (cache / "models--us--toy/snapshots" / COMMIT / "tokenizer.json").is_file()
    assert not (tmp_path / "home").exists()

    hub.asked.clear()
    loaded = loader.from_pretrained("us/toy", cache_dir=cache, local_files_only=True)
    assert (ids(loaded), hub.asked) == (expected_ids(), [])


@pytest.mark.parametrize("loader", LOADERS)
def test_ctrl_c_ends_a_stalled_download(hub: Hub, loader: Any) -> None:
    hub.vocabulary_may_end.clear()
    # A shell leaves SIGINT ignored in a job that it runs in the background.
    process = start(f"""
import signal, modelfeed
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    modelfeed.{loader.__name__}.from_pretrained("us/toy")
except BaseException as error:
    print(type(error).__name__)
""")
    assert hub.vocabulary_begun.wait(PATIENCE)
    process.send_signal(signal.SIGINT)
    assert output(process, timeout=PATIENCE / 4) == "KeyboardInterrupt"

    hub.vocabulary_may_end.set()
    assert ids(loader.from_pretrained("us/toy")) == expected_ids()
