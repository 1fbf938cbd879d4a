"""RSKF: the estimator with nothing to tune."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from estimators.base import LONGEST_WITH_MATRIX, Complex, Estimator, Real
from estimators.catalogue import algorithm
from estimators.costs import Cost, matrix_seconds, vector_seconds
from estimators.kernels import aligned
from estimators.kernels.rskf.state import PENDING, WEIGHTS, State, initial_state
from estimators.least_squares import likelier_taps


@algorithm("RSKF", "robust sparse Kalman filter")
def rskf(length: int) -> Estimator:
    """Robust sparse Kalman filter. It learns the noise, the sparsity and the rate of change from x and d.

    The noise and the taps are each a mixture of Gaussians whose shares are fitted as it runs. Every sample,
    and every tap's prior, enters one Kalman recursion as the Gaussian that best stands in for it. Errors that
    the input foretells speed up the taps' random walk, or reopen P. Scaling x or d only scales the taps.
    docs/rskf.md derives it.

    >>> x = np.random.default_rng(0).standard_normal(200)
    >>> estimator = rskf(4)
    >>> errors = estimator.update(x, np.convolve(x, [0, 300, 0, -100])[:200])
    >>> (estimator.cir.round(2) + 0).tolist()
    [0.0, 300.0, 0.0, -100.0]
    """
    return RobustSparseKalmanFilter(length)


class RobustSparseKalmanFilter(Estimator):
    """Holds the state that `kernels.rskf.loop` works on."""

    kernel = "rskf"
    longest = LONGEST_WITH_MATRIX

    def cost(self, is_complex: bool = True) -> Cost:
        """The flops are those of a settled filter: the shared pass, and a tap's site every fourth sample.

        The time is that of a run of 20 samples a tap, whose start takes several passes for each sample.
        """
        length = self.length
        matrix_flops, vector_flops = 13 * length**2, 110 * length + 600
        seconds = vector_seconds(vector_flops) + 1.7 * matrix_seconds(length, matrix_flops, 1.25, is_complex)
        return Cost(matrix_flops + vector_flops, seconds, 8 * length**2 + 900 * length + 4000)

    def _allocate(self) -> None:
        # An attribute for each array, which is how `Estimator` copies them.
        vars(self).update(
            {f"_state_{name}": array for name, array in initial_state(self.length)._asdict().items()}
        )

    def finish(self) -> None:
        """Run a pause, in which a filter that has seen only a few samples a tap weighs them all again."""
        scalars = self._state.scalars[0]
        silent, pause = int(scalars["silent"]), np.zeros(scalars["settling"])
        scalars["silent"] = self.length
        self.update(pause, pause)
        scalars["silent"] = silent

    def _fit_record(self, x: NDArray[Any], d: NDArray[Any], progress: Callable[[int, int], None]) -> None:
        """Hold the taps still, since a sweep visits each frequency once and drift would erase the first.

        Then check against least squares, because a large tap that few samples met can pass for impulses.
        """
        state, length = self._state, self.length
        state.scalars["is_still"] = True
        super()._fit_record(x, d, progress)
        variances = np.diag(state.matrix)[:length] - np.sum(state.vectors[PENDING, :, :length] ** 2, axis=0)
        freedom = np.clip(1 - state.taps["precision"] * variances, 0, 1).sum()
        taps = likelier_taps(x, d, self.cir, freedom)
        state.vectors[WEIGHTS, :, :length] = taps.real, -taps.imag

    @property
    def _state(self) -> State:
        return State(*(getattr(self, f"_state_{name}") for name in State._fields))

    def _run(self, x: Complex, d: Complex, truth: Complex, errors: Complex, deviations: Real) -> None:
        from estimators.kernels.rskf.loop import filter_block

        filter_block(x, d, truth, errors, deviations, *self._state, self.is_complex)

    def _taps(self) -> Complex:
        return aligned.conjugate(self._state.vectors[WEIGHTS], self.length)
