"""What one job makes, and how to tell that it is there and is right.

A product lives in a folder that is named by the fingerprint of all its inputs, so it cannot be stale. The
results that users read have fixed paths instead. For those, the folder holds a receipt with their checksums:
they count only while they are the very bytes that these inputs gave.
"""

import json
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from uwchan.core.errors import InputError
from uwchan.core.files import scratch_folder
from uwchan.core.fingerprints import file_digest

RECEIPT = "receipt.json"
PROGRESS = ".progress"
_VERSION = re.compile(r"[0-9a-f]{16}(?=(-\d+)?$)")


@dataclass(frozen=True)
class Product:
    job: tuple[str, ...]  # a function of jobs.py, and its arguments
    folder: Path
    needs: tuple["Product", ...] = field(default=(), compare=False, repr=False)
    public: tuple[Path, ...] = ()

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def outputs(self) -> tuple[Path, ...]:
        return self.public or (self.folder / RECEIPT,)

    def is_current(self) -> bool:
        try:
            receipt = self.receipt()
            kept = _sizes(self.folder) == receipt["sizes"]
            return kept and self._checksums(receipt["beside"]) == receipt["checksums"]
        except (OSError, json.JSONDecodeError):
            return False

    def receipt(self) -> dict[str, Any]:
        return json.loads((self.folder / RECEIPT).read_bytes())

    @contextmanager
    def drafted(self, changed: Callable[[], list[Path]] = list) -> Iterator["Draft"]:
        """A draft that takes this product's place if the block finishes, and no input has `changed`."""
        with scratch_folder(self.folder.parent, f"{self.key}-") as scratch:
            public = [scratch / f"{number}{path.suffix}" for number, path in enumerate(self.public)]
            draft = Draft(scratch / "work", public, scratch / PROGRESS)
            draft.folder.mkdir()
            draft.tell(0.01)
            yield draft
            if files := changed():
                raise InputError(f"{files[0]} changed during the run; run again")
            for made, path in zip(public, self.public, strict=True):
                _replace(path, made)
            beside = [path.as_posix() for path in draft.beside]
            receipt = {"sizes": _sizes(draft.folder), "checksums": self._checksums(beside), "beside": beside}
            (draft.folder / RECEIPT).write_text(
                json.dumps(receipt | {"news": draft.news, "flags": draft.flags})
            )
            _replace(self.folder, draft.folder)

    def share_done(self) -> float:
        """From 0 to 1, as far as its job has told."""
        if (self.folder / RECEIPT).exists():
            return 1.0
        told = self.folder.parent.glob(f".partial-{self.key}-*/{PROGRESS}")
        try:
            return max((file.stat().st_size / 100 for file in told), default=0.0)
        except FileNotFoundError:  # it has just ended
            return 1.0

    def _checksums(self, beside: list[str]) -> list[dict[str, str]]:
        return [
            {name: file_digest(file) for name, file in _files(path).items()}
            for path in (*self.public, *map(Path, beside))
        ]


@dataclass
class Draft:
    """Where a job writes, and what it has to say at the end of the run."""

    folder: Path
    public: list[Path]  # one for each of the product's
    progress: Path
    threads: int = 1
    beside: list[Path] = field(default_factory=list)  # files that the job put in place itself
    news: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    def tell(self, share: float) -> None:
        """The file's size is the percentage, so a reader on another machine never sees half a number."""
        with self.progress.open("ab") as file:
            file.write(b"." * (int(min(100 * share, 99)) - file.tell()))


def prune(products: Iterable[Product], keep_all: Collection[str] = ()) -> None:
    """Delete what killed jobs left, and of these products' other versions all but the latest."""
    homes: dict[Path, list[Product]] = {}
    for product in products:
        homes.setdefault(product.folder.parent, []).append(product)
    for home, wanted in homes.items():
        versions = {path: match[0] for path in home.glob("*") if (match := _VERSION.match(path.name))}
        kept = {versions.get(product.folder) for product in wanted}
        others = [path for path in versions if versions[path] not in kept]
        if others and wanted[0].job[0] not in keep_all:
            kept.add(versions[max(others, key=lambda path: path.stat().st_mtime)])
            for path in others:
                if versions[path] not in kept:
                    shutil.rmtree(path)
        for path in home.glob(".partial-*"):
            shutil.rmtree(path)


def _files(path: Path) -> dict[str, Path]:
    """A file, or those in a folder but for hidden ones, which Snakemake and file managers add."""
    if not path.is_dir():
        return {"": path}
    return {file.relative_to(path).as_posix(): file for file in path.rglob("[!.]*") if file.is_file()}


def _sizes(folder: Path) -> dict[str, int]:
    return {name: file.stat().st_size for name, file in _files(folder).items() if name != RECEIPT}


def _replace(path: Path, made: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir():
        shutil.rmtree(path)
    shutil.move(made, path)
