"""Race modelfeed against tokenizers 1.0 and fastokens on the ids of long texts, from Python.

Each contender loads a vocabulary in a fresh process, then makes a list of ids for each of up to 30
distinct pieces of 100 KB, on one thread. That is the first pass; in the second it has seen every
word. They take turns, each one's best CPU time counts, and all ids must equal tokenizers 0.23's.
"""

import argparse
import hashlib
import json
import os
import pydoc_data.topics
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

WORKSPACE = Path(__file__).parents[3]
# tokenizers 1.0 cannot share an environment with the reference's 0.23.
ENVIRONMENT = WORKSPACE / "target" / "race-text"
PEERS = {"tokenizers": "1.0.1", "fastokens": "0.3.5"}
PIECES, PIECE_BYTES = 30, 100_000


class Result(NamedTuple):
    """Milliseconds to load, milliseconds a MB for each pass, and a digest of the ids."""

    load: float
    first: float
    second: float
    digest: str


def load(contender: str, model: Path) -> Callable[[str], list[int]]:
    module = sys.modules[contender]
    if contender == "modelfeed":
        ours = module.Tokenizer.from_pretrained(model)
        return lambda text: ours.ids(text, add_special_tokens=False)
    theirs = module.Tokenizer.from_file(str(model / "tokenizer.json"))
    if hasattr(theirs, "compile"):
        module.set_max_threads(1)
        theirs = theirs.compile()
    return lambda text: theirs.encode(text, add_special_tokens=False).ids


def measure(contender: str, model: str, pieces: list[str]) -> Result:
    """Runs in the contender's own process."""
    __import__(contender)
    start = time.process_time()
    ids = load(contender, Path(model))
    ids("fastokens finishes loading in its first call.")
    times = [(time.process_time() - start) * 1e3]
    megabytes = sum(len(piece.encode()) for piece in pieces) / 1e6
    for _ in range(2):
        start = time.process_time()
        for piece in pieces:
            ids(piece)
        times.append((time.process_time() - start) * 1e3 / megabytes)
    digest = hashlib.sha256(repr([ids(piece) for piece in pieces]).encode()).hexdigest()
    return Result(times[0], times[1], times[2], digest)


def run(python: Path, contender: str, model: Path, pieces: list[str]) -> Result:
    job = json.dumps([contender, str(model), pieces])
    program = (
        "import json, sys, race.text as it; print(json.dumps(it.measure(*json.load(sys.stdin))))"
    )
    one_thread = {"FASTOKENS_BPE_THREADS": "1", "RAYON_NUM_THREADS": "1"}
    output = subprocess.check_output(
        [python, "-c", program], input=job, text=True, env=os.environ | one_thread
    )
    return Result(*json.loads(output))


def install(package: Path) -> Path:
    """Sets up the environment of the contenders, and returns its Python."""
    python = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    pip = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "numpy", *map("==".join, PEERS.items())], check=True)
    subprocess.run([*pip, "--no-deps", "--force-reinstall", package], check=True)
    return python


def cut(text: str) -> list[str]:
    data = text.encode()[: PIECES * PIECE_BYTES]
    starts = range(0, len(data), PIECE_BYTES)
    return [data[start : start + PIECE_BYTES].decode(errors="ignore") for start in starts]


def corpora(files: list[Path]) -> dict[str, list[str]]:
    """Two that every Python has, and one for each file."""
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    texts = {
        "Python source": "".join(path.read_text("utf-8", "ignore") for path in library),
        "English": "".join(dict.fromkeys(pydoc_data.topics.topics.values())),
        **{path.name: path.read_text("utf-8") for path in files},
    }
    return {name: cut(text) for name, text in texts.items()}


def race(python: Path, model: Path, corpus: str, pieces: list[str], rounds: int) -> None:
    expected = run(Path(sys.executable), "tokenizers", model, pieces).digest
    results: dict[str, list[Result]] = {name: [] for name in ["modelfeed", *PEERS]}
    for _ in range(rounds):
        for name, so_far in results.items():
            so_far.append(run(python, name, model, pieces))
            if so_far[-1].digest != expected:
                sys.exit(f"the ids of {name} differ for {model.name} and {corpus}")
    for label, field in [("First pass", "first"), ("Second pass", "second"), ("Load", "load")]:
        ours, *peers = (min(getattr(it, field) for it in each) for each in results.values())
        times = (f"{figure:.1f}" for figure in (ours, *peers))
        row(model.name, corpus, label, *times, f"{ours / min(peers):.2f}")


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask race text", description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", help="folders with a tokenizer.json")
    parser.add_argument("--texts", type=Path, nargs="+", default=[], help="more UTF-8 corpora")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--wheel", type=Path, default=WORKSPACE, help="our package, if it is already built"
    )
    args = parser.parse_args()
    texts = corpora(args.texts)
    python = install(args.wheel)

    peers = map(" ".join, PEERS.items())
    header = ["Model", "Text", "ms a MB, or ms", "modelfeed", *peers, "Ours to the best"]
    row(*header)
    row(*["---"] * len(header))
    for model in args.models:
        for corpus, pieces in texts.items():
            race(python, model, corpus, pieces, args.rounds)


if __name__ == "__main__":
    main()
