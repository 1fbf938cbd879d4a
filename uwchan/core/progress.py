"""Showing how far long work has come, and the time left."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(what: str, total: float) -> Iterator[Callable[[float], None]]:
    """A function that any thread calls with the work it has just done, in the units of `total`."""
    from tqdm.auto import tqdm

    lock = threading.Lock()
    shape = "{desc}: {percentage:3.0f}% {bar} {remaining} left"
    with tqdm(desc=what, total=total, delay=5, leave=False, bar_format=shape) as bar:

        def advance(done: float) -> None:
            with lock:
                bar.update(min(done, total - bar.n))

        yield advance
