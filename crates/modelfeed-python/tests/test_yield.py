"""The yield adapter, against the expected tensors of its crate."""

import json
import pickle
from typing import Any

import modelfeed
import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from support import CRATES, assert_same

FIXTURES = CRATES / "tabular-adapters/tests/fixtures"
TEXT = (FIXTURES / "records.json").read_text()
RECORDS = json.loads(TEXT)
EXPECTED = load_file(FIXTURES / "plain.safetensors")
FIRST = {name: array[:1] for name, array in EXPECTED.items()}
ADAPTER = modelfeed.YieldAdapter.from_pretrained(FIXTURES / "model")
FIELDS = {key: RECORDS[0][key] for key in RECORDS[0].keys() & {"weather", "soil", "crop", "cutoff"}}


def test_every_form_of_a_record() -> None:
    for batch in [RECORDS, TEXT, [json.dumps(record) for record in RECORDS]]:
        assert_same(ADAPTER(batch, return_tensors="np"), EXPECTED)
    for one in [RECORDS[0], json.dumps(RECORDS[0]), json.dumps(json.dumps(RECORDS[0]))]:
        assert_same(ADAPTER(one, return_tensors="np"), FIRST)
    assert_same(ADAPTER(**FIELDS, return_tensors="np"), FIRST)
    arrays = {name: np.array(weeks, float) for name, weeks in FIELDS["weather"].items()}
    assert_same(ADAPTER(**FIELDS | {"weather": arrays}, return_tensors="np"), FIRST)


def test_it_passes_for_a_tokenizer() -> None:
    inputs = ADAPTER(text=TEXT, padding=True, truncation=True, max_length=5, return_tensors="pt")
    assert_same(inputs, {name: torch.from_numpy(array) for name, array in EXPECTED.items()})
    assert ADAPTER(TEXT)["horizon_idx"] == EXPECTED["horizon_idx"].tolist()
    assert ADAPTER.model_input_names == list(inputs)
    assert (ADAPTER.get_vocab(), ADAPTER.vocab_size) == ({"[PAD]": 0, "[UNK]": 1}, 2)
    with pytest.raises(TypeError, match="'cutof'"):
        ADAPTER(TEXT, cutof=28)


def test_normalising_survives_a_pickle() -> None:
    adapter = modelfeed.YieldAdapter.from_pretrained(FIXTURES / "model", normalize=True)
    inputs = pickle.loads(pickle.dumps(adapter))(RECORDS, return_tensors="np")
    assert_same(inputs, load_file(FIXTURES / "normalized.safetensors"))


def test_a_near_miss_is_a_warning() -> None:
    with pytest.warns(modelfeed.Notice, match="cutof"):
        ADAPTER({"weather": FIELDS["weather"], "soil": FIELDS["soil"], "cutof": 28})


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        (FIELDS | {"crop": "rice"}, "^record 1: crop.*rice"),
        (FIELDS | {"cutoff": True}, "^record 1: cutoff"),
        ({"text": [FIELDS, FIELDS | {"soil": object()}]}, "^record 2: soil .*not object"),
        ({"text": TEXT, "cutoff": 28}, "cutoff cannot go with a record"),
        ({}, "weather is missing"),
    ],
)
def test_refusals(keywords: dict[str, Any], words: str) -> None:
    with pytest.raises(modelfeed.RequestError, match=words):
        ADAPTER(**keywords)
