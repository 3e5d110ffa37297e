"""Our side of a race: ordinary release builds."""

import importlib
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

WORKSPACE = Path(__file__).parents[3]


def build(*selection: str) -> str:
    """Builds the one executable that these cargo arguments select, and returns its path."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics"]
    messages = map(json.loads, subprocess.check_output([*command, *selection]).splitlines())
    return str(next(filter(None, (message.get("executable") for message in messages))))


def install_package(*others: str) -> Any:
    """Builds our Python package, installs it with these other ones, and imports it."""
    folder = WORKSPACE / "target" / "race-package"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--upgrade"]
    subprocess.run([*pip, "--target", folder, WORKSPACE, *others], check=True)
    sys.path.insert(0, str(folder))
    return importlib.import_module("modelfeed")
