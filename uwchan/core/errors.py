"""Bad input is an InputError that says where it arose. Any other exception is a bug."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from estimators.errors import InputError, nearest, suggest

__all__ = ["InputError", "about", "nearest", "plain_errors", "suggest"]


@contextmanager
def about(*where: object) -> Iterator[None]:
    """Start any complaint from this block with where it arose: in which file, under which key."""
    try:
        yield
    except InputError as error:
        raise InputError(": ".join(map(str, [*where, error]))) from None


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the program with one message for bad input, or for a file that the system will not give."""
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
