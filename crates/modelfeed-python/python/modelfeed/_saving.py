"""Writes a model's files to a folder."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

_MODEL = "config.json"
_TOKENIZER = "tokenizer_config.json"
_OLDER_TOKENS = "special_tokens_map.json"


def with_tokenizer_settings(files: Mapping[str, str], changed: dict[str, Any]) -> dict[str, str]:
    """The files with what has been assigned on the tokenizer."""
    tokens = {name: value for name, value in changed.items() if name.endswith("_token")}
    edits = {_TOKENIZER: changed, _OLDER_TOKENS: tokens if _OLDER_TOKENS in files else {}}
    texts = {
        name: json.dumps(json.loads(files.get(name, "{}")) | keys, indent=2, ensure_ascii=False)
        for name, keys in edits.items()
        if keys
    }
    return {**files, **texts}


def save(
    folder: str | os.PathLike[str], files: Mapping[str, str], kinds: Iterable[str]
) -> list[str]:
    """Writes `files`, each whole or not at all, and removes those of `kinds` that would hide them.

    The `config.json` of a checkpoint is its model's, and one beside an adapter would make that
    look like a whole model.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    has_model = (folder / _MODEL).exists() or (folder / "adapter_config.json").exists()
    names = [name for name in files if name != _MODEL or not has_model]
    with TemporaryDirectory(prefix=".modelfeed-partial-", dir=folder) as scratch:
        for number, name in enumerate(names):
            Path(scratch, str(number)).write_bytes(files[name].encode())
            if (folder / name).is_file():
                shutil.copymode(folder / name, Path(scratch, str(number)))
        for number, name in enumerate(names):
            (folder / name).parent.mkdir(exist_ok=True)
            Path(scratch, str(number)).replace(folder / name)
    for stale in set(kinds) - {*files, _MODEL}:
        (folder / stale).unlink(missing_ok=True)
    return [str(folder / name) for name in names]
