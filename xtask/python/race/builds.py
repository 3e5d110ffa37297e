"""Our side of a race: ordinary release builds."""

import json
import subprocess


def build(*selection: str) -> str:
    """Builds the one executable that these cargo arguments select, and returns its path."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics"]
    messages = map(json.loads, subprocess.check_output([*command, *selection]).splitlines())
    return str(next(filter(None, (message.get("executable") for message in messages))))
