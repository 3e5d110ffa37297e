"""Feeds training batches from worker processes: python data_loader.py MODEL CHATS.jsonl"""

import sys
from pathlib import Path
from typing import Any

import modelfeed
from torch.utils.data import DataLoader


def batches(model: str | Path, chats: Path, **loader_options: Any) -> DataLoader[Any]:
    """Padded batches with labels. Image paths start at the folder of `chats`."""
    processor = modelfeed.Processor.from_pretrained(model)
    dataset = modelfeed.ChatDataset(chats, processor)
    return DataLoader(
        dataset, batch_size=4, num_workers=2, collate_fn=processor.collator(), **loader_options
    )


if __name__ == "__main__":
    for batch in batches(sys.argv[1], Path(sys.argv[2]), shuffle=True):
        print({name: tuple(tensor.shape) for name, tensor in batch.items()})
