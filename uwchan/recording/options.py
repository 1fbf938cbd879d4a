"""What a user can say about a pair of recordings. Messages use the names of the command's options."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

import estimators
from uwchan.core.errors import InputError, about
from uwchan.core.limits import MAX_RECORDED_TAPS


@dataclass
class Options:
    carrier_hz: float | None
    bandwidth_hz: float | None
    sample_rate_hz: float | None
    taps: int | None
    method: str | None
    track: int | None
    sent_track: int | None
    iq: bool

    def __post_init__(self) -> None:
        self.carrier_hz = None if self.carrier_hz == 0 else _frequency("--carrier", self.carrier_hz)
        self.bandwidth_hz = _frequency("--bandwidth", self.bandwidth_hz)
        self.sample_rate_hz = _frequency("--sample-rate", self.sample_rate_hz)
        self.taps = _count("--taps", self.taps)
        self.track, self.sent_track = _count("--track", self.track), _count("--sent-track", self.sent_track)
        if self.taps and self.taps > MAX_RECORDED_TAPS:
            raise InputError(f"--taps: {self.taps:,} is over the limit of {MAX_RECORDED_TAPS:,}; give fewer")
        with about("--method"):
            self.method = self.method and estimators.create(self.method, 1).name


def _frequency(option: str, value: float | None) -> float | None:
    if value is not None and not (isinstance(value, Real) and 0 < value < math.inf):
        raise InputError(f"{option}: give a number of Hz above zero, not {value!r}")
    return value and float(value)


def _count(option: str, value: int | None) -> int | None:
    if value is not None and not (isinstance(value, Integral) and value >= 1):
        raise InputError(f"{option}: give a whole number from 1 up, not {value!r}")
    return value and int(value)
