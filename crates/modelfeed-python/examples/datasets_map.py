"""Encodes a dataset in several processes: python datasets_map.py MODEL CHATS.jsonl"""

import sys
from pathlib import Path
from typing import Any

import modelfeed
from datasets import Dataset


def encoded(model: str | Path, chats: Path, cache_dir: str | None = None) -> Any:
    """A column for each tensor. Every chat must have a picture, or the columns would differ."""
    processor = modelfeed.Processor.from_pretrained(model, threads=1, media_root=chats.parent)
    dataset = Dataset.from_json(str(chats), cache_dir=cache_dir)
    return dataset.map(
        processor.encode, fn_kwargs={"labels": True}, num_proc=2, remove_columns=["messages"]
    )


if __name__ == "__main__":
    print(encoded(sys.argv[1], Path(sys.argv[2])))
