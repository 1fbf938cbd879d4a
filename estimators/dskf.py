"""DSKF: the estimator for long channels that move."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from estimators.base import Complex, Estimator, Real
from estimators.catalogue import algorithm
from estimators.costs import Cost, vector_seconds
from estimators.kernels import aligned
from estimators.kernels.dskf.forecast import moving_change
from estimators.kernels.dskf.state import (
    KEPT,
    STILL,
    SUMS,
    TOTAL_PRECISION,
    WEIGHTS,
    State,
    initial_state,
    refit_ages,
)


@algorithm("DSKF")
def dskf(length: int) -> Estimator:
    """Doppler sparse Kalman filter. It costs O(L) a sample, and learns how each path turns and fades.

    Each block of errors gives every tap a measurement. A bank of small Kalman filters follows it in a frame
    that turns at the tap's Doppler, while its mean under a sparse prior serves a channel that is still. Their
    likelihoods choose among them. Scaling x or d only scales the taps. docs/dskf.md derives it.

    >>> x = np.random.default_rng(0).choice([-1, 1], 4000)
    >>> estimator = dskf(2)
    >>> errors = estimator.update(x, x * np.exp(2j * np.pi * np.arange(1, 4001) / 1000))
    >>> [complex(estimator.predict(ahead)[0].round(1) + 0) for ahead in (0, 125, 250)]
    [(1+0j), (0.7+0.7j), 1j]
    """
    return DopplerSparseKalmanFilter(length)


class DopplerSparseKalmanFilter(Estimator):
    """Holds the state that `kernels.dskf.loop` works on, and refits its still model when that is due."""

    kernel = "dskf"

    def cost(self, is_complex: bool = True) -> Cost:
        """The flops are those of a settled filter. The time also allows for the refits of its start."""
        flops = 80 * self.length + 500
        return Cost(flops, 3e-7 + vector_seconds(flops), 1700 * self.length + 16000)

    def _allocate(self) -> None:
        for name, array in initial_state(self.length)._asdict().items():
            setattr(self, f"_{name}", array)  # `Estimator` copies arrays that are attributes

    @property
    def _state(self) -> State:
        return State(*(getattr(self, f"_{name}") for name in State._fields))

    def _run(self, x: Complex, d: Complex, truth: Complex, errors: Complex, deviations: Real) -> None:
        from estimators.kernels.dskf.loop import filter_block

        state, done, ages = self._state, 0, refit_ages(self.length)
        scalars = state.scalars[0]
        while done < len(x):
            done = filter_block(x, d, truth, errors, deviations, *state, done, ages[0], self.is_complex)
            if (age := scalars["age"]) == scalars["refit_age"]:
                scalars["refit_age"] = next((later for later in ages if later > age), -1)
                # While the errors keep their level, the samples have had their due weights already.
                if abs(scalars["log_level"] - scalars["first_log_level"]) > math.log(2):
                    slots = np.arange(1 - self.length - age, 0) + scalars["recorded"]
                    sent, heard, _ = state.record.take(slots, axis=0, mode="wrap").T
                    self._refit(sent, heard[self.length - 1 :], scalars["moving_share"], is_final=False)

    def _fit_record(self, x: NDArray[Any], d: NDArray[Any], progress: Callable[[int, int], None]) -> None:
        """To a tracker, a sweep through a still channel looks like a moving one. So it only gives a start."""
        super()._fit_record(x, d, progress)
        self._refit(np.r_[np.zeros(self.length - 1), x], d, 0.0, is_final=True)

    def _refit(self, x: NDArray[Any], d: NDArray[Any], moving_share: float, is_final: bool) -> None:
        from estimators.kernels.dskf.refit import fit_still

        state, length = self._state, self.length
        if fit := fit_still(x, d, self._taps(), self.is_complex, is_final):
            measured = np.array([fit.measured.real, -fit.measured.imag])
            vectors = state.vectors[:, :, :length]
            replaced = vectors[WEIGHTS if is_final else STILL]
            vectors[WEIGHTS] += (1 - moving_share) * (fit.kept * measured - replaced)
            vectors[STILL], vectors[SUMS] = fit.kept * measured, fit.precision * measured
            state.rows[TOTAL_PRECISION, :length], state.rows[KEPT, :length] = fit.precision, fit.kept
            state.tap_mixture[:] = fit.mixture

    def _taps(self) -> Complex:
        return aligned.conjugate(self._state.vectors[WEIGHTS], self.length)

    def _taps_ahead(self, samples_ahead: float) -> Complex:
        state = self._state
        share = state.scalars["moving_share"][0]
        return self._taps() + share * moving_change(state, samples_ahead) if share else self._taps()
