"""The estimator that runs the shared recursion with a choice of components."""

import functools
from typing import Any

import numpy as np

from estimators.base import LONGEST_WITH_MATRIX, Complex, Estimator, Real
from estimators.components import Component
from estimators.costs import Cost, matrix_seconds, vector_seconds
from estimators.kernels import aligned
from estimators.kernels.recursion import state


@functools.cache
def _kernel() -> Any:
    """Imported late, and only once: an import statement costs as much as a sample does."""
    from estimators.kernels.recursion.loop import adapt

    return adapt


class AdaptiveFilter(Estimator):
    """A gradient or recursive update, and any of an error weight, a per-tap gain and a sparsity pull."""

    kernel = "recursion"

    def __init__(self, length: int, *components: Component) -> None:
        super().__init__(length)
        self._flops = np.sum([component.flops for component in components], axis=0).tolist()
        self._settings = np.zeros(1, state.SETTINGS)
        settings = self._settings[0]
        settings["length"], settings["kernel_height"] = length, 1
        for component in components:
            for key, value in component.settings.items():
                settings[key] = value
        if settings["recursive"]:
            self.longest = LONGEST_WITH_MATRIX

    def cost(self, is_complex: bool = True) -> Cost:
        settings, length = self._settings[0], self.length
        matrix_flops, vector_flops = self._flops[0] * length**2, self._flops[1] * length + self._flops[2]
        seconds, numbers = vector_seconds(vector_flops), 2 * state.VECTOR_COUNT * length
        if settings["recursive"]:
            seconds += matrix_seconds(length, matrix_flops, 2 if settings["penalty"] else 1, is_complex)
            numbers += length**2
        return Cost(matrix_flops + vector_flops, seconds, 8 * (numbers + 4 * int(settings["window"])))

    def _allocate(self) -> None:
        settings, length = self._settings[0], self.length
        self._scalars = np.zeros(1, state.SCALARS)
        self._scalars["scale"] = 1
        self._vectors = aligned.vectors(length, state.VECTOR_COUNT)
        self._matrix = aligned.matrix(length if settings["recursive"] else 0)
        if settings["recursive"]:
            self._scalars["start"] = 1 / settings["regularisation"]
            np.fill_diagonal(self._matrix[:length, :length], self._scalars["start"])
        ages = np.arange(1, settings["window"])
        self._window = aligned.vectors(len(ages), 2)
        self._window[state.AGE_WEIGHTS, 0, : len(ages)] = settings["forgetting_min"] ** (ages / 2)

    def _run(self, x: Complex, d: Complex, truth: Complex, errors: Complex, deviations: Real) -> None:
        arrays = self._settings, self._scalars, self._matrix, self._vectors, self._window
        _kernel()(x, d, truth, errors, deviations, *arrays, self.is_complex)

    def _taps(self) -> Complex:
        return aligned.conjugate(self._vectors[state.WEIGHTS], self.length)
