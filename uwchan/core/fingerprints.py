"""Fingerprints of what a result depends on."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

TOOLS = ("uwchan", "arlpy", "pelagic", "gsw", "numpy", "scipy", "numba", "xarray", "netCDF4")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*parts: Any) -> str:
    """A short hash of JSON-like values, in which a `Path` stands for its file's content."""
    text = json.dumps(parts, default=file_digest)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def tool_versions() -> dict[str, str]:
    """The versions of the packages that a result's numbers depend on."""
    return {tool: version(tool) for tool in TOOLS}
