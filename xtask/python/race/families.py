"""Race each family, and image encoders, against transformers on one picture.

The method is that of `cargo xtask race chats`, from the bytes of the file and on one thread.
"""

import argparse
from pathlib import Path

from .builds import install_package
from .chats import heading, on_one_thread, row
from .contest import Job, Race


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask race families", description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of model folders")
    parser.add_argument("picture", type=Path, help="an upright RGB picture")
    parser.add_argument("names", nargs="+", metavar="MODEL", help="the folders to take, in order")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--python", action="store_true", help="race our Python package too")
    args = parser.parse_args()
    on_one_thread()
    race = Race(args.rounds, install_package() if args.python else None)
    figures = ["transformers, ms", "modelfeed, ms", "Ratio", *["From Python"] * args.python]
    heading(f"{args.picture.name}, on one thread:", ["Model"], figures)
    for model in (args.models / name for name in args.names):
        text = Job.text if (model / "tokenizer.json").exists() else ""
        theirs, *ours = race.against_transformers(Job(str(model), text, str(args.picture)))
        row(model.name, theirs * 1e3, ours[0] * 1e3, *(theirs / time for time in ours))


if __name__ == "__main__":
    main()
