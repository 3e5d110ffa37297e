"""Fills the corpus of each target from the crates' fixtures: seed.py [CORPUS_FOLDER]."""

import hashlib
import json
import sys
from pathlib import Path

CRATES = Path(__file__).resolve().parent.parent / "crates"
CORPUS = Path(sys.argv[1]) if sys.argv[1:] else CRATES.parent / "fuzz/corpus"
JPEG, PIXELS, TABULAR, TEXT, VISION = (
    CRATES / name / "tests/fixtures"
    for name in ["exact-jpeg", "pixel-ops", "tabular-adapters", "text-encoder", "vlm-processors"]
)


def add(target, seed):
    if isinstance(seed, Path):
        seed = seed.read_bytes()
    elif isinstance(seed, str):
        seed = seed.encode()
    else:
        seed = json.dumps(seed, ensure_ascii=False).encode()
    (CORPUS / target).mkdir(parents=True, exist_ok=True)
    (CORPUS / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines() if line]


def folder(path):
    return {
        file.name: json.loads(file.read_bytes()) if file.suffix == ".json" else file.read_text()
        for file in path.iterdir()
    }


def encoding(*tokens):
    places = range(len(tokens))
    return {
        "ids": list(places),
        "type_ids": [0] * len(tokens),
        "tokens": tokens,
        "words": [at // 2 for at in places],
        "offsets": [[2 * at, 2 * at + 2] for at in places],
        "special_tokens_mask": [0] * len(tokens),
        "attention_mask": [1] * len(tokens),
        "overflowing": [],
        "sequence_ranges": {"0": {"start": 0, "end": len(tokens)}},
    }


for path in (PIXELS / "files").iterdir():
    add("decode", path)
    add("kernels", path)
# The target makes its own long files, and a long seed would slow every mutation of it.
for path in (JPEG / "files").iterdir():
    if path.stat().st_size < 8192:
        add("jpeg", path)

for path in [*VISION.glob("models/*"), *VISION.glob("saved/*"), TABULAR / "model"]:
    add("configs", folder(path))
for path in TEXT.glob("*/tokenizer.json"):
    tokenizer = json.loads(path.read_bytes())
    for processor in [tokenizer["post_processor"], "[CLS] $A:0 [SEP]"]:
        seed = {"processor": processor, "pair": "$A [SEP] $B:1", "specials": True}
        seed["truncation"] = {"max_length": 7, "stride": 1, "strategy": "LongestFirst"}
        seed["truncation"]["side"] = "left" if isinstance(processor, str) else "right"
        pair = {"first": encoding("Ġa", "Ã©", "Ġ", "b ", "c"), "second": encoding("ĠÃ©", "d", "e")}
        add("encodings", seed | pair)
for path in TABULAR.glob("*.safetensors"):
    add("encodings", path)

for case in rows(VISION / "cases.jsonl"):
    add("requests", case["requests"])
    add("datasets", case["requests"])
    if case["edits"]:
        files = folder(VISION / "models" / case["model"])
        add("configs", files | {k: files.get(k, {}) | v for k, v in case["edits"].items()})
dataset = CRATES / "modelfeed/tests/data/dataset/rows.jsonl"
for seed in [dataset, *rows(dataset)]:
    add("datasets", seed)

for path in VISION.glob("saved/*/chat_template.jinja"):
    add("templates", path)
for path in TEXT.glob("templates/*.jsonl"):
    for case in rows(path):
        add("templates", case if isinstance(case, str) else case["template"])

for path in [*TABULAR.glob("records.*"), TABULAR / "strings.json"]:
    add("tables", path)
table = (TABULAR / "records.csv").read_text()
add("tables", "\ufeffA title\r\n" + table.replace(",", ";").replace(".", ","))

add("grounding", "A <ref>dog</ref><box>(50,50),(450,700)</box> <box>(0, 0),(1000,9)</box>.")
add("grounding", "<quad>(1,2),(3,4),(5,6),(7,8)</quad>")
