"""The values that each parameter may take. A name means the same in every algorithm."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

from estimators.errors import InputError

_HUGE = 1e100  # keeps squares and reciprocals finite


class Range(NamedTuple):
    wanted: str
    holds: Callable[[float], bool] = lambda _: False
    kind: type = float
    also: tuple[str | None, ...] = ()

    def checked(self, key: str, value: Any) -> Any:
        """The value as a plain Python one, if it is in the range."""
        if isinstance(value, str | None) and value in self.also:
            return value
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if is_number and self.holds(value) and (self.kind is float or value == int(value)):
            return self.kind(value)
        choices = " or ".join(filter(None, [self.wanted, *map(repr, self.also)]))
        raise InputError(f"{key} must be {choices}, not {value!r}")


def between(low: float, high: float, *also: str | None) -> Range:
    return Range(f"a number from {low:g} to {high:g}", lambda value: low <= value <= high, also=also)


def whole(low: int, high: int, *also: str | None) -> Range:
    return between(low, high, *also)._replace(wanted=f"a whole number from {low} to {high}", kind=int)


def positive(*also: str | None) -> Range:
    return Range("a finite number above 0", lambda value: 1 / _HUGE <= value <= _HUGE, also=also)


_FORGETTING = Range("a number from 0.01 to 1, usually close to 1", lambda value: 0.01 <= value <= 1)

RANGES = {
    "step": positive(),
    "regularisation": positive(),
    "kernel_width": positive(),
    "risk_sensitivity": between(0, 100),
    "window": whole(2, 4096),
    "forgetting": _FORGETTING,
    "forgetting_min": _FORGETTING,
    "forgetting_max": _FORGETTING,
    "error_sensitivity": between(0, _HUGE),
    "total_gain": positive(),
    "proportionality": Range("a number from -1 up to, but not, 1", lambda value: -1 <= value < 1),
    "gain_sharpness": positive(None),
    "penalty": Range("", also=("l0", "l1")),
    "penalty_weight": between(0, _HUGE, "auto"),
    "penalty_sharpness": positive(),
    "penalty_bound": between(0, _HUGE, None),
}
