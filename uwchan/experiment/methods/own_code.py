"""Running a user's Python file, and finding the other files of theirs that it depends on."""

import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType

from uwchan.core.errors import InputError
from uwchan.core.fingerprints import fingerprint

LIBRARY_FOLDERS = frozenset({"site-packages", "dist-packages"})
OUR_PACKAGES = ("uwchan", "estimators")


@dataclass(frozen=True)
class Code:
    """A file as it ran, the user's files that it imports (itself among them), and their fingerprint then."""

    module: ModuleType
    files: list[Path]
    version: str

    @property
    def is_current(self) -> bool:
        return all(file.is_file() for file in self.files) and fingerprint(self.files) == self.version


# The latest file, and what it added to `sys.modules` and `sys.path`. The next file replaces all three.
_LOADED: dict[Path, Code] = {}
_ADDED_MODULES: list[str] = []
_ADDED_FOLDERS: list[str] = []
_REFUSING = ContextVar("refusing", default=False)


@contextmanager
def refusing_code() -> Iterator[None]:
    """In this block no user's file is run, however an experiment names it."""
    before = _REFUSING.set(True)
    try:
        yield
    finally:
        _REFUSING.reset(before)


def load(file: Path) -> Code:
    """Run the file, unless it was the last to run and neither it nor what it imports has changed since."""
    if _REFUSING.get():
        raise InputError(f"{file.name} is code, which is not run here")
    key = file.resolve()
    if key not in _LOADED or not _LOADED[key].is_current:
        _LOADED.clear()
        _LOADED[key] = _run(file)
    return _LOADED[key]


@contextmanager
def blamed_on(file: Path) -> Iterator[None]:
    """Turn whatever the user's code raises into one message with its file and line."""
    try:
        yield
    except SyntaxError as error:
        raise InputError(f"{error.filename or file}, line {error.lineno}: {error.msg}") from None
    except (Exception, SystemExit) as error:
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(".py")
        ]
        theirs = [frame for frame in frames if Path(frame.filename).resolve().parent == file.resolve().parent]
        place = f"{theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else file
        raise InputError(f"{place}: {type(error).__name__}: {error}") from None


def _run(file: Path) -> Code:
    name = f"own_{fingerprint(file)}"
    loader = SourceFileLoader(name, str(file))
    module = sys.modules[name] = module_from_spec(spec_from_loader(name, loader))  # type: ignore[arg-type]
    # ModuleFinder also sees imports inside functions, which have not run yet.
    finder = ModuleFinder([str(file.parent)])
    with blamed_on(file):
        finder.run_script(str(file))
        beside = finder.modules.keys() - {"__main__"}
        with _own_imports(file.resolve().parent, beside):
            loader.exec_module(module)
    found = [*finder.modules.values(), *(sys.modules[each] for each in set(_ADDED_MODULES) - beside)]
    files = sorted({Path(source).resolve() for each in found if (source := vars(each)["__file__"])})
    return Code(module, files, fingerprint(files))


@contextmanager
def _own_imports(folder: Path, beside: set[str]) -> Iterator[None]:
    """Import afresh, from `folder` first: an earlier file may have had other modules of the same names."""
    for name in filter(_is_the_users, [*_ADDED_MODULES, *beside]):
        del sys.modules[name]
    path = [entry for entry in sys.path if entry not in _ADDED_FOLDERS]
    modules, was_unwritten = set(sys.modules), sys.dont_write_bytecode
    # Python's bytecode cache would miss a second edit within one second.
    sys.path[:], sys.dont_write_bytecode = [str(folder), *path], True
    try:
        yield
    finally:
        _ADDED_MODULES[:] = [*beside, *filter(_is_the_users, sys.modules.keys() - modules)]
        _ADDED_FOLDERS[:] = [entry for entry in sys.path if entry not in path]
        sys.path[:], sys.dont_write_bytecode = [*path, *_ADDED_FOLDERS], was_unwritten


def _is_the_users(name: str) -> bool:
    file = Path(getattr(sys.modules.get(name), "__dict__", {}).get("__file__") or "")
    is_installed = LIBRARY_FOLDERS & set(file.parts) or file.is_relative_to(sysconfig.get_path("stdlib"))
    return file.is_file() and not is_installed and name.partition(".")[0] not in OUR_PACKAGES
