"""Fingerprints of what a result depends on."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from uwchan import __version__

TOOLS = ("arlpy", "pelagic", "gsw", "numpy", "scipy", "numba", "xarray", "netCDF4")


_watched: list[dict[Path, int]] = []


@contextmanager
def watching() -> Iterator[Callable[[], list[Path]]]:
    """A function that lists the files which were fingerprinted in this block, and have changed since."""
    seen: dict[Path, int] = {}
    _watched.append(seen)
    try:
        yield lambda: [path for path, changed in seen.items() if path.stat().st_ctime_ns != changed]
    finally:
        _watched.pop()


def file_digest(path: Path) -> str:
    for seen in _watched:
        seen.setdefault(path, path.stat().st_ctime_ns)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*parts: Any) -> str:
    """A short hash of JSON-like values, in which a `Path` stands for its file's content."""
    text = json.dumps(parts, default=file_digest)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def paths_in(value: Any) -> Iterator[Path]:
    """The files in a JSON-like value, such as `fingerprint` takes."""
    if isinstance(value, Path):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from paths_in(item)


@cache
def tool_versions() -> dict[str, str]:
    """The versions of the packages that a result's numbers depend on."""
    from importlib.metadata import version

    return {"uwchan": __version__} | {tool: version(tool) for tool in TOOLS}
