"""The ways in which an experiment names its channel."""

import cmath
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from uwchan.core.errors import InputError, suggest
from uwchan.core.inputs import Model
from uwchan.core.limits import MAX_TRIAL_TAPS

EVERY_SCENARIO = "all"
# Scenario I's own ‖h‖², which is the level that the papers' parameters assume.
ENERGY = 2.7


def _tap(typed: Any) -> tuple[float, float]:
    try:
        tap = complex(str(typed).replace(" ", "").replace("i", "j"))
    except ValueError:
        raise InputError(f"{typed!r:.40} is not a tap; write a number such as 0.5 or 0.5-0.2j") from None
    if not cmath.isfinite(tap) or abs(tap) > 1e30:
        raise InputError(f"{typed!r} is out of range; keep taps below 1e30")
    return tap.real, tap.imag


class GivenTaps(Model):
    """Taps that are used as they stand."""

    taps: list[Annotated[tuple[float, float], BeforeValidator(_tap, json_schema_input_type=float | str)]] = (
        Field(min_length=1, max_length=MAX_TRIAL_TAPS)
    )

    @model_validator(mode="after")
    def _not_silent(self) -> Self:
        if max(abs(complex(*tap)) for tap in self.taps) < 1e-30:
            raise InputError("every tap is zero, so NMSD has no meaning; make one non-zero")
        return self

    @property
    def length(self) -> int:
        return len(self.taps)

    @property
    def nonzero(self) -> int:
        return sum(map(any, self.taps))


class RandomShape(Model):
    """Gaussian taps at random places, drawn anew for each trial."""

    length: int = Field(64, ge=1, le=MAX_TRIAL_TAPS)
    nonzero: int | None = Field(
        None, ge=1, description="How many taps are not zero; all of them unless given"
    )
    energy: float = Field(ENERGY, ge=1e-30, le=1e30, description="‖h‖²")


class RandomTaps(Model):
    random: RandomShape

    @property
    def length(self) -> int:
        return self.random.length

    @property
    def nonzero(self) -> int:
        return self.random.nonzero or self.random.length


Stage = str | GivenTaps | RandomTaps
_KINDS: dict[str, type[GivenTaps | RandomTaps]] = {"taps": GivenTaps, "random": RandomTaps}


def _stage(typed: Any, info: ValidationInfo) -> Stage:
    if isinstance(typed, list):
        raise InputError(
            "a list goes under `sweep: {channel: [...]}`, or in `{taps: [...]}` if it holds taps"
        )
    if typed in (None, {}):
        raise InputError("is empty; give a scenario's name, `taps` or `random`")
    if not isinstance(typed, Mapping):
        return str(typed).strip()
    kind = str(next(iter(typed))).strip().lower()
    if kind not in _KINDS:
        raise InputError(f"unknown key {kind!r}; {suggest(kind, _KINDS)}")
    return _KINDS[kind].model_validate(typed, context=info.context)


def _by_first_sample(typed: Any, info: ValidationInfo) -> dict[int, Any]:
    if not isinstance(typed, Mapping) or not any(str(key).isdecimal() for key in typed):
        return {1: _stage(typed, info)}
    if not all(str(key).isdecimal() for key in typed) or min(map(int, typed)) != 1:
        raise InputError(
            "key each stage by its first sample, from 1, as in {1: scenario-2, 2501: scenario-1}"
        )
    return {int(first): _stage(typed[first], info) for first in sorted(typed, key=int)}


_Stages = Annotated[
    dict[Annotated[str, Field(pattern="^[0-9]+$")], Stage],
    Field(json_schema_extra={"additionalProperties": False}),
]
Channel = Annotated[
    dict[int, Stage],
    BeforeValidator(_by_first_sample, json_schema_input_type=Stage | _Stages),
]
"""A channel's stages by their first sample. One that never changes has a single stage."""
