"""The values that each parameter may take. A name means the same in every algorithm."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

from estimators.errors import InputError

LONGEST = 16384  # P then takes 2 GiB
_HUGE = 1e100  # keeps squares and reciprocals finite


class Range(NamedTuple):
    wanted: str
    holds: Callable[[float], bool] = lambda _: False
    kind: type = float
    also: tuple[str | None, ...] = ()


def _between(low: float, high: float, *also: str | None) -> Range:
    return Range(f"a number from {low:g} to {high:g}", lambda value: low <= value <= high, also=also)


def _whole(low: int, high: int, *also: str | None) -> Range:
    return _between(low, high, *also)._replace(wanted=f"a whole number from {low} to {high}", kind=int)


def _positive(*also: str | None) -> Range:
    return Range("a finite number above 0", lambda value: 1 / _HUGE <= value <= _HUGE, also=also)


_FORGETTING = Range("a number from 0.01 to 1, usually close to 1", lambda value: 0.01 <= value <= 1)

RANGES = {
    "length": _whole(1, LONGEST),
    "step": _positive(),
    "regularisation": _positive(),
    "kernel_width": _positive(),
    "risk_sensitivity": _between(0, 100),
    "window": _whole(2, 4096),
    "forgetting": _FORGETTING,
    "forgetting_min": _FORGETTING,
    "forgetting_max": _FORGETTING,
    "error_sensitivity": _between(0, _HUGE),
    "total_gain": _positive(),
    "proportionality": Range("a number from -1 up to, but not, 1", lambda value: -1 <= value < 1),
    "gain_sharpness": _positive(None),
    "penalty": Range("", also=("l0", "l1")),
    "penalty_weight": _between(0, _HUGE, "auto"),
    "penalty_sharpness": _positive(),
    "penalty_bound": _between(0, _HUGE, None),
    "nonzero": _whole(1, LONGEST, None),
    "stride": _whole(1, 10**9),
}


def checked(key: str, value: Any) -> Any:
    """The value as a plain Python one, if it is in its parameter's range."""
    allowed = RANGES[key]
    if isinstance(value, str | None) and value in allowed.also:
        return value
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number and allowed.holds(value) and (allowed.kind is float or value == int(value)):
        return allowed.kind(value)
    choices = " or ".join(filter(None, [allowed.wanted, *map(repr, allowed.also)]))
    raise InputError(f"{key} must be {choices}, not {value!r}")
