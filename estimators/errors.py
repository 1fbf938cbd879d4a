"""The error for bad input, and help with a mistyped name. uwchan shares both."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the cause and the fix."""


def nearest(word: object, known: Iterable[str]) -> str | None:
    """The known name that `word` was probably meant to be."""
    by_case = {name.casefold(): name for name in known}
    typed = str(word).casefold()
    near = [name for name in by_case if name.startswith(f"{typed}_")]
    near = near or [name for name in by_case if sorted(name) == sorted(typed)]  # swapped letters
    near = near or difflib.get_close_matches(typed, by_case, n=1)
    return by_case[near[0]] if near else None


def suggest(word: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or else all of them."""
    known = list(known)
    guess = nearest(word, known)
    return f"did you mean {guess!r}?" if guess else f"use one of: {', '.join(dict.fromkeys(known))}"
