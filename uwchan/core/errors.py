"""Bad input is an InputError that says where it arose. Any other exception is a bug."""

from collections.abc import Iterator
from contextlib import contextmanager

from estimators.errors import InputError, nearest, suggest

__all__ = ["InputError", "about", "nearest", "suggest"]


@contextmanager
def about(*where: object) -> Iterator[None]:
    """Start any complaint from this block with where it arose: in which file, under which key."""
    try:
        yield
    except InputError as error:
        raise InputError(": ".join(map(str, [*where, error]))) from None
