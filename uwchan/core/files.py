"""Writing files whole or not at all."""

import csv
import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FULL_DISK_BYTES = 1_000_000


def check_room(folder: Path) -> None:
    """Raise an OSError that says so plainly, if nothing more can be written in `folder`."""
    if not os.access(folder, os.W_OK):
        raise OSError(errno.EACCES, "there is something to write, and this folder is read-only", folder)
    if shutil.disk_usage(folder).free < FULL_DISK_BYTES:
        raise OSError(errno.ENOSPC, "the disk is full; make room, and run again", folder) from None


@contextmanager
def scratch_folder(inside: Path, label: str = "") -> Iterator[Path]:
    """A hidden folder for drafts, which is gone after the block."""
    inside.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=inside, prefix=f".partial-{label}") as scratch:
        try:
            yield Path(scratch)
        except Exception:
            # HDF5 and Fortran each have their own words for a full disk, and neither says so.
            check_room(inside)
            raise


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` only if the block finishes."""
    with scratch_folder(path.parent) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


def write_text(path: str | Path, text: str) -> None:
    with atomic(Path(path)) as draft:
        draft.write_text(text, encoding="utf-8")


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]], columns: Iterable[str]) -> None:
    """Write a table in which text stays text when a spreadsheet opens it."""
    names = list(columns)
    with atomic(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_inert, names))
        writer.writerows([_inert(row.get(name, "")) for name in names] for row in rows)


def _inert(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
