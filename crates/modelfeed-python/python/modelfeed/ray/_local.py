"""A Ray that asks nothing of any other machine."""

from __future__ import annotations

import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

# Ray keeps the first token that a process sees, so all of its local clusters must have the same.
_TOKEN = os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex()


@contextmanager
def local(**init_options: Any) -> Iterator[None]:
    """A Ray on loopback that reports nothing and ends with the block.

    `init_options` are those of `ray.init`.
    """
    with on_loopback() as guards:
        import ray

        resources = guards.pop("resources") | init_options.pop("resources", {})
        with ray.init("local", resources=resources, **guards, **init_options):
            yield


@contextmanager
def on_loopback() -> Iterator[dict[str, Any]]:
    """Keeps the nodes that start in the block from outside addresses, given these options."""
    with tempfile.TemporaryDirectory() as home:
        # Without this file in its home, Ray asks the metadata services which cloud it is in.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = {
            "HOME": home,
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_AUTH_TOKEN": _TOKEN,
            "RAY_USAGE_STATS_ENABLED": "0",
            # A cluster of several nodes would still report that it does not report.
            "RAY_USAGE_STATS_REPORT_URL": "",
            # Despite its name, this keeps Ray on loopback on Linux too.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        with (
            patch.dict(os.environ, environment),
            # Ray reads that setting on import, which may have come earlier.
            patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        ):
            # If it found a TPU, it would ask the metadata service for its type.
            yield {"include_dashboard": False, "resources": {"TPU": 0}}
