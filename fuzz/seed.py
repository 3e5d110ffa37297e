"""Fills the corpus of each target from the crates' fixtures: seed.py [CORPUS_FOLDER]."""

import gzip
import hashlib
import io
import json
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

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
    elif not isinstance(seed, bytes):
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


def parquet(records, **options):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), out, **options)
    return out.getvalue()


def fax_strip(name):
    """The generators write a lone strip first, right after the 8 bytes of the header."""
    return (PIXELS / "files" / f"fax-{name}.tiff").read_bytes()[8:]


for path in PIXELS.glob("avif/**/*"):
    if path.is_file() and path.read_bytes()[4:8] == b"ftyp":
        add("avif", path)
# The target's first bytes choose the coding, the width and the height.
for coding, name in enumerate(["rle", "1d", "2d", "g4-tiled"]):
    for height in (1, 4, 14):
        width = 128 if name == "g4-tiled" else 203
        add("fax", bytes([coding, width - 1, 0, height - 1]) + fax_strip(name))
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
text = dataset.read_text()
for seed in [dataset, *rows(dataset), gzip.compress(text.encode(), mtime=0), text.encode("utf-16")]:
    add("datasets", seed)
image = {"bytes": (VISION / "pictures/dot.png").read_bytes(), "path": None}
for row in [*rows(dataset), {"image": image, "query": "What?", "response": "A dot.", "score": 0.5}]:
    add("parquet", parquet([row, row]))
    add("parquet", parquet([row] * 3, compression="none", use_dictionary=False, store_schema=False))
for pattern in ["index.json", "*.safetensors"]:
    for path in (dataset.parent / "v1").glob(pattern):
        add("stored", path)

# The target's first byte chooses the tokenizer.
for kind in range(8):
    for text in ["It's 12345 a-b  c\r\n\n\tÉe\u0301 中文 🔴", "<|im_end|> <s>a</s>[SEP] <mask>"]:
        add("tokens", chr(kind) + text)

for path in (CRATES / "video-frames/tests/clips").iterdir():
    if path.suffix in (".mp4", ".avi", ".gif") and path.stat().st_size < 4096:
        add("videos", path)
packets = "".join(
    f"packet|stream_index=0|pts={at}|dts={at}|duration=1|flags={'_K'[at % 3 == 0]}_\n"
    for at in range(9)
)
stream = "stream|index=0|width=7680|height=4320|time_base=1/25|avg_frame_rate=25/1|bit_rate=9"
for name in ["mov,mp4", "avi"]:
    side_data = "|disposition:default=1|side_data|rotation=-90"
    add("videos", f"{packets}{stream}{side_data}\nformat|format_name={name}\n")
add("videos", "[mov @ 0x1] [error] partial file\nframe:0    pts:512     pts_time:0.03\n")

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
