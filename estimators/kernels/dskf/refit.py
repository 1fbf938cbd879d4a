"""DSKF's fit of still taps to a whole record, by FFTs. docs/dskf.md derives it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.fft import fft, ifft
from numpy.typing import NDArray

from estimators.kernels import aligned
from estimators.kernels.dskf.measure import FAINTEST, LEAST_SLOPE, MEMORY, UPPER_QUARTILE
from estimators.kernels.dskf.mixture import weigh
from estimators.kernels.dskf.state import BLOCK_SIZE, MEAN_INVERSE, SCALE, VALUE, noise_mixture, tap_mixture

Complex = NDArray[np.complex128]
Real = NDArray[np.float64]

ROUNDS, STEPS, TOL, EM = 2, 8, 0.01, 4


class Fit(NamedTuple):
    """What a record says of each tap."""

    measured: Complex  # without the tap's own prior
    precision: Real
    kept: Real  # the share of `measured` that the prior leaves
    mixture: Any  # that prior


class Convolution:
    """The matrix X with a row of L inputs for each sample. x starts L − 1 samples before the first."""

    def __init__(self, x: Any, length: int) -> None:
        self.length, self.count = length, len(x) - length + 1
        size = 2 ** max((len(x) - 1).bit_length() - 3, 0)
        self.spectrum = fft(
            x, size * min(factor for factor in (1, 2, 3, 4, 5, 6, 8) if size * factor >= len(x))
        )

    def times(self, taps: Any) -> Complex:
        """X taps"""
        return ifft(self.spectrum * fft(taps, len(self.spectrum)))[self.length - 1 :][: self.count]

    def adjoint_times(self, values: Any) -> Complex:
        """Xᴴ values"""
        placed = np.zeros(len(self.spectrum), np.complex128)
        placed[self.length - 1 :][: self.count] = values
        return ifft(self.spectrum.conj() * fft(placed))[: self.length]

    def colour(self) -> Real:
        """The input's spectrum as L taps resolve it, with a mean of 1: nearly the eigenvalues of XᴴX."""
        lags = ifft(np.abs(self.spectrum) ** 2)[: self.length] * np.linspace(
            1, 0, self.length, endpoint=False
        )
        return np.maximum(2 * fft(lags).real / lags[0].real - 1, 1e-12)


def fit_still(x: Complex, d: Complex, taps: Complex, is_complex: bool, is_final: bool) -> Fit | None:
    """Starting from `taps`, weigh the samples, solve for the taps and learn their prior, in turn."""
    length = len(taps)
    is_heard = np.repeat(np.add.reduceat(d != 0, np.arange(0, len(d), BLOCK_SIZE)) > 0, BLOCK_SIZE)[: len(d)]
    powers = np.abs(x) ** 2
    if not is_heard.any() or not powers.any() or powers.max() > 1e8 * np.median(powers[powers > 0]):
        return None
    matrix, power_matrix = Convolution(x, length), Convolution(powers, length)
    colour, noise, prior = matrix.colour(), noise_mixture(), tap_mixture()
    prior[:, 1] = 1 / 8
    errors = d - matrix.times(taps)
    weights, slope = _weights(errors, d, is_heard, noise, is_complex)
    variances = np.abs(taps) ** 2 + 1 / (length * powers.mean() * weights[is_heard].mean())
    freedom = 1.0
    for _ in range(ROUNDS * (4 if is_final else 1)):
        full = np.maximum(power_matrix.adjoint_times(weights).real, 0)
        taps, errors = _solve(matrix, colour, freedom * weights, freedom * full, variances, taps, errors)
        decided = float(np.mean(1 - 1 / (1 + variances * freedom * full)))
        freedom = max(1 - decided * length / is_heard.sum(), 0.1)
        weights, slope = _weights(errors, d, is_heard, noise, is_complex)
        full = np.maximum(power_matrix.adjoint_times(weights).real, 0)
        full += 1e-9 * full.max()
        precision = full * (slope * freedom**2 * _left_by_others(colour, decided))
        measured = taps + freedom * matrix.adjoint_times(weights * errors) / precision
        if not is_complex:
            measured.imag = 0
        kept = (
            1
            - _mean_inverse(
                prior, np.abs(measured) ** 2 * precision, precision / precision.max(), 1, is_complex
            )[0]
        )
        variances = np.maximum(kept, 1e-6) / (np.maximum(1 - kept, 1e-12) * precision)
    return Fit(measured, precision, kept, prior)


def _mean_inverse(
    mixture: Any, powers: Real, scales: Any, base: float, is_complex: bool
) -> tuple[Real, float]:
    values = aligned.zeros(3, aligned.padded(len(powers)))
    values[VALUE, : len(powers)], values[SCALE, : len(powers)] = powers, scales
    for _ in range(EM):
        slope = weigh(mixture, values, base, 0.0, is_complex)
    return values[MEAN_INVERSE, : len(powers)], slope


def _weights(
    errors: Complex, d: Complex, is_heard: Any, mixture: Any, is_complex: bool
) -> tuple[Real, float]:
    powers = np.abs(errors) ** 2 + FAINTEST * np.abs(d) ** 2
    blocks = np.zeros((-(-len(d) // BLOCK_SIZE), BLOCK_SIZE))
    blocks.flat[: len(d)] = powers * is_heard
    blocks.sort()
    levels = np.where(blocks[:, -4] > 0, blocks[:, -4], blocks[:, -1]) / UPPER_QUARTILE
    counts, logs = (
        np.convolve(row, np.ones(2 * MEMORY + 1))[MEMORY:-MEMORY]
        for row in (levels > 0, np.log(levels + (levels == 0)))
    )
    unit = np.repeat(np.exp(-logs / np.maximum(counts, 1)), BLOCK_SIZE)[: len(d)]
    weights, slope = _mean_inverse(mixture, powers * unit * is_heard, is_heard, 0, is_complex)
    return weights * is_heard * unit, max(slope, LEAST_SLOPE)


def _left_by_others(colour: Real, decided: float) -> float:
    """The share of a tap's precision that is left when it has to be told from the taps correlated with it."""
    left = 1.0
    for _ in range(4):
        prior = left * (1 - decided) / decided
        left = 1 / float(np.mean(1 / (colour + prior))) - prior
    return left


def _solve(
    matrix: Convolution,
    colour: Real,
    weights: Real,
    full: Real,
    variances: Real,
    taps: Complex,
    errors: Complex,
) -> tuple[Complex, Complex]:
    """Minimise Σ weights |errors|² + Σ |taps|²/variances by preconditioned conjugate gradients."""
    spread = np.sqrt(1 / (full + 1 / variances))
    decided = float(np.mean(full * spread**2))
    shape = 1 / (decided * colour + 1 - decided)
    direction, last = np.zeros_like(taps), np.inf
    for _ in range(STEPS):
        gradient = matrix.adjoint_times(weights * errors) - taps / variances
        descent = spread * ifft(shape * fft(spread * gradient))
        gain = np.vdot(gradient, descent).real
        if gain < TOL * decided * len(taps):
            break
        direction, last = descent + gain / last * direction, gain
        change = matrix.times(direction)
        step = gain / (
            np.vdot(change, weights * change).real + np.vdot(direction, direction / variances).real
        )
        taps, errors = taps + step * direction, errors - step * change
    return taps, errors
