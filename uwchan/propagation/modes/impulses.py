"""The impulse responses of a plan's links, each with its measured error."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from uwchan.core.limits import MAX_MODES_VALUES
from uwchan.propagation.modes.band import Band, Map
from uwchan.propagation.modes.column import Column
from uwchan.propagation.modes.continuum import whole_field
from uwchan.propagation.modes.plan import CHECKS, GUARD_SAMPLES, Complexes, Floats, Plan
from uwchan.propagation.modes.roots import find_modes

# The share of a link's power that its error is meant to stay under.
_GOAL = 1e-3
_DOUBLINGS = 3
# The response is exact to this many bandwidths from the carrier, and then fades to the edge of its rate.
_FLAT = 0.55


@dataclass(frozen=True)
class Impulses:
    """Over (source, receiver, range). Sample n is a path of gain `gains[n]` at `start + n / rate`."""

    gains: Complexes
    start: Floats
    error: Floats  # as a share of the link's power

    def or_better(self, other: "Impulses") -> "Impulses":
        better, length = other.error < self.error, max(self.gains.shape[-1], other.gains.shape[-1])
        return Impulses(
            np.where(better[..., None], padded(other.gains, length), padded(self.gains, length)),
            np.where(better, other.start, self.start),
            np.where(better, other.error, self.error),
        )


def padded(gains: np.ndarray, length: int) -> np.ndarray:
    return np.pad(gains, [(0, 0)] * (gains.ndim - 1) + [(0, length - gains.shape[-1])])


class Solver:
    """Sums modes. Where the continuous spectrum matters too, integrates at every frequency instead.

    Either result is compared with the integral at frequencies that played no part in it. Work stops when
    its nominal time would pass `seconds`. `each` maps over frequencies, and may use threads.
    """

    def __init__(self, plan: Plan, seconds: float, each: Map = map) -> None:
        self._plan, self._seconds, self._each = plan, seconds, each
        self._column = Column(plan)
        # Steps of the golden ratio stay clear of every grid.
        places = (np.arange(CHECKS) + (0.5 + 0.618034 * np.arange(1, CHECKS + 1)) % 1) / CHECKS
        self._checks = plan.carrier_hz + plan.bandwidth_hz * 0.98 * (places - 0.5)
        exact, summed = zip(*each(self._both_ways, self._checks), strict=True)
        self._exact = np.stack(exact, axis=-1)
        self.power = np.mean(abs(self._exact) ** 2, axis=-1) + np.finfo(float).tiny
        self._modal = self._error(np.stack(summed, axis=-1)) < 3 * _GOAL

    def impulses(self) -> Impulses:
        plan = self._plan
        best = Impulses(
            np.zeros((*plan.shape, 0), complex), np.zeros(plan.shape), np.full(plan.shape, np.inf)
        )
        if self._modal.any():
            band = Band(
                self._column, plan, np.where(self._modal, self.power, np.inf), self._afford, self._each
            )
            best = self._sampled(band.field, plan.summing_seconds(), self._modal, band.error)
        wanting = best.error > _GOAL
        seconds = plan.samples * plan.integral_seconds(plan.carrier_hz)
        if wanting.any() and self._afford(seconds):
            at = cache(lambda f: whole_field(self._column.rigid_modes(f, plan.terms(f)), plan))
            whole = self._sampled(
                lambda band: np.stack(list(self._each(at, band)), axis=-1), seconds, wanting, 0
            )
            best = best.or_better(whole)
        return best

    def _both_ways(self, frequency_hz: float) -> tuple[Complexes, Complexes]:
        rigid = self._column.rigid_modes(frequency_hz, self._plan.terms(frequency_hz))
        return whole_field(rigid, self._plan), find_modes(rigid, self._plan).own_field(self._plan.ranges)

    def _afford(self, seconds: float) -> bool:
        """Spends that time, if it is left."""
        if seconds > self._seconds:
            return False
        self._seconds -= seconds
        return True

    def _error(self, found: Complexes) -> Floats:
        return np.mean(abs(found - self._exact) ** 2, axis=-1) / self.power

    def _sampled(
        self, field: Callable[[Floats], Complexes], seconds: float, wanted: np.ndarray, known: Floats | float
    ) -> Impulses:
        """Sound outside the planned time wraps round and fails the check, so the time is then doubled."""
        plan = self._plan
        unwrapped = field(self._checks)
        first = plan.ranges / plan.guide.speeds.max()
        for doubling in range(_DOUBLINGS + 1):
            samples = plan.samples * 2**doubling
            # Head waves run ahead through the seabed.
            lead = np.minimum((samples - plan.samples) / plan.rate / 2, 0.8 * first)
            start = first - lead - GUARD_SAMPLES / plan.rate
            offsets = (np.arange(samples) / samples - 0.5) * plan.rate
            sounding = plan.carrier_hz + offsets >= plan.band[0]
            spectrum = np.zeros((*plan.shape, samples), complex)
            spectrum[..., sounding] = field(plan.carrier_hz + offsets[sounding])
            flat = _FLAT * plan.bandwidth_hz
            fade = np.cos(np.pi / 2 * np.maximum(abs(offsets) - flat, 0) / (plan.rate / 2 - flat)) ** 2
            spectrum *= fade * np.exp(2j * np.pi * np.outer(start, offsets))
            gains = np.fft.ifft(np.fft.ifftshift(spectrum, axes=-1))

            turns = -2j * np.pi * (self._checks - plan.carrier_hz)
            found = gains @ np.exp(np.outer(np.arange(samples) / plan.rate, turns))
            found *= np.exp(np.outer(start, turns))
            wrapped = np.mean(abs(found - unwrapped) ** 2, axis=-1) / self.power
            too_long = 2 * gains.size > MAX_MODES_VALUES
            if np.all(wrapped[wanted] < _GOAL) or too_long or not self._afford(seconds * 2**doubling):
                break
        error = np.maximum(self._error(found), known)
        return Impulses(gains, np.broadcast_to(start, plan.shape), error)
