"""Encodes JSON Lines or Parquet with Ray Data, sets bad rows aside, and writes Parquet.

    python ray_data.py MODEL CHATS OUT [--media-root FOLDER] [--address auto]

OUT/status=encoded gets each row's `id` and, for each tensor, its values and its `_shape`.
OUT/status=refused gets the `id` and the `error`.
"""

import argparse

import modelfeed
import modelfeed.ray


def run(processor: modelfeed.Processor, chats: str, out: str) -> None:
    """Ray repeats the work of a node that is lost, so each row comes out once."""
    import ray.data

    is_parquet = chats.rstrip("/").endswith(".parquet")
    rows = ray.data.read_parquet(chats) if is_parquet else modelfeed.ray.read_json(chats)
    encoded = modelfeed.ray.encode(rows, processor)
    encoded.write_parquet(out, partition_cols=["status"], mode=ray.data.SaveMode.ERROR)


def main() -> None:
    """Without an address, a Ray of its own that stays on this machine."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "chats", "out", "--media-root", "--address"):
        parser.add_argument(name)
    args = parser.parse_args()
    processor = modelfeed.Processor.from_pretrained(
        args.model, labels=True, media_root=args.media_root or False
    )
    if args.address:
        import ray

        connection = ray.init(address=args.address)
    else:
        connection = modelfeed.ray.local()
    with connection:
        run(processor, args.chats, args.out)


if __name__ == "__main__":
    main()
