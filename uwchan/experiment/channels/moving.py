"""Compiled loops over taps that change at every sample. NumPy's take several times an estimator's time."""

import numpy as np
from numba import njit

_compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})


@_compiled
def spline_rows(
    coefficients: np.ndarray, intervals: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A real spline's value at each sample, and that row's energy."""
    rows, energies = np.empty((intervals.size, coefficients.shape[1])), np.empty(intervals.size)
    for n, i in enumerate(intervals):
        a, b, c, d = coefficients[i], coefficients[i + 1], coefficients[i + 2], coefficients[i + 3]
        wa, wb, wc, wd = weights[n]
        row, total = rows[n], 0.0
        for k in range(row.size):
            value = wa * a[k] + wb * b[k] + wc * c[k] + wd * d[k]
            row[k] = value
            total += value * value
        energies[n] = total
    return rows, energies


@_compiled
def received(newest_first: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Σ taps[n, k] x(n − k) for each row n, given x backwards from the last row's sample."""
    samples, length = taps.shape
    outputs = np.zeros(samples, taps.dtype)
    for n in range(samples):
        sent, row, total = newest_first[samples - 1 - n :], taps[n], outputs[n]
        for k in range(length):
            total += row[k] * sent[k]
        outputs[n] = total
    return outputs
