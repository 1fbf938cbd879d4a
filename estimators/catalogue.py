"""Estimators by name."""

import difflib
import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec

from estimators.base import Estimator
from estimators.defaults import ByLength
from estimators.errors import InputError
from estimators.ranges import checked

Arguments = ParamSpec("Arguments")

_FACTORIES: dict[str, Callable[..., Estimator]] = {}


def algorithm(name: str) -> Callable[[Callable[Arguments, Estimator]], Callable[Arguments, Estimator]]:
    """List a factory under a name. Its body gets checked arguments, with defaults fitted to the length."""

    def register(compose: Callable[..., Estimator]) -> Callable[..., Estimator]:
        defaults = {key: item.default for key, item in inspect.signature(compose).parameters.items()}
        del defaults["length"]

        @functools.wraps(compose)
        def factory(length: int, **given: Any) -> Estimator:
            try:
                length = checked("length", length)
                values = _filled(defaults, given, length)
                estimator = compose(length, **values)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            estimator.name, estimator.parameters = name, values
            return estimator

        _FACTORIES[name] = factory
        return factory

    return register


def names() -> list[str]:
    """The name of every estimator."""
    return list(_FACTORIES)


def create(name: str, length: int, **params: Any) -> Estimator:
    """A new estimator of `length` taps. The name may be in any letter case."""
    for known, factory in _FACTORIES.items():
        if _folded(known) == _folded(name):
            return factory(length, **params)
    raise InputError(f"unknown estimator {name!r}; {_suggestion(name, _FACTORIES)}")


def parameters(name: str, length: int, **params: Any) -> dict[str, Any]:
    """Every parameter of an estimator, checked, with the defaults for this length filled in."""
    return create(name, length, **params).parameters


def flops_per_sample(name: str, length: int, **params: Any) -> int:
    """Real additions and multiplications for one sample of complex data."""
    return create(name, length, **params).flops_per_sample


def precompile() -> None:
    """Fill Numba's cache on disk, so that processes which start later need not each compile."""
    for name in names():
        estimator = create(name, 1)
        estimator.update(1.0, 1.0)
        _ = estimator.cir


def _filled(defaults: dict[str, Any], given: dict[str, Any], length: int) -> dict[str, Any]:
    for key in given:
        if key not in defaults:
            raise InputError(f"unknown parameter {key!r}; {_suggestion(key, defaults)}")
    return {
        key: checked(key, value.at(length) if isinstance(value, ByLength) else value)
        for key, value in (defaults | given).items()
    }


def _folded(name: str) -> str:
    return str(name).lower().replace("_", "-")


def _suggestion(word: str, choices: Iterable[str]) -> str:
    spelling = {_folded(choice): choice for choice in choices}
    if not spelling:
        return "it takes only a length"
    nearest = difflib.get_close_matches(_folded(word), spelling, n=1)
    guess = f"did you mean {spelling[nearest[0]]!r}? The" if nearest else "the"
    return f"{guess} choices are {', '.join(spelling.values())}"
