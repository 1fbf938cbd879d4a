"""DSKF's fit of still taps to a whole record, by FFTs.

A filter that streams gives little weight to the samples that came while its errors were large, and it cannot
undo an input whose colour changes, such as a sweep. This fit weighs all samples again, together.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.fft import fft, ifft
from numpy.typing import NDArray

from estimators.kernels import aligned
from estimators.kernels.dskf.measure import FAINTEST, LEAST_SLOPE, MEMORY, UPPER_QUARTILE
from estimators.kernels.dskf.mixture import weigh
from estimators.kernels.dskf.state import BLOCK_SIZE, MEAN_INVERSE, SCALE, SHARE, SILENCE, VALUE, State

Complex = NDArray[np.complex128]
Real = NDArray[np.float64]

# Conjugate gradients stop after so many steps, or with this share of the taps' variance left to gain.
_QUICK, _THOROUGH = (8, 1e-2), (50, 1e-4)
_NOISE_STEPS, _PRIOR_STEPS = 2, 16  # of EM in each round
# Where the input has less of its mean power than this, the prior and not the data holds the taps.
_LEAST_COLOUR = 0.05


class Fit(NamedTuple):
    """What a record says of each tap."""

    measured: Complex  # without the tap's own prior
    precision: Real
    kept: Real  # the share of `measured` that the prior leaves


class Convolution:
    """The matrix X, with a row of L inputs for each sample. x starts L − 1 samples before the first."""

    def __init__(self, x: Any, length: int) -> None:
        self.length, self.samples = length, slice(length - 1, len(x))
        eighth = 2 ** max((len(x) - 1).bit_length() - 3, 0)
        self.size = next(eighth * factor for factor in (4, 5, 6, 8) if eighth * factor >= len(x))
        self.spectrum = fft(x, self.size)

    def times(self, taps: Any) -> Complex:
        """X taps"""
        return ifft(self.spectrum * fft(taps, self.size))[self.samples]

    def adjoint_times(self, values: Any) -> Complex:
        """Xᴴ values"""
        placed = np.zeros(self.size, np.complex128)
        placed[self.samples] = values
        return ifft(self.spectrum.conj() * fft(placed))[: self.length]

    def colour(self) -> Real:
        """The input's spectrum as L taps resolve it, with a mean of 1: nearly the eigenvalues of XᴴX."""
        lags = ifft(abs(self.spectrum) ** 2)[: self.length] * np.arange(self.length, 0, -1)
        return np.maximum(2 * fft(lags).real / lags[0].real - 1, 1e-12)


class Record:
    """The signals, and the weights that their last errors gave them."""

    def __init__(self, x: Complex, d: Complex, is_heard: Any, noise: Any, is_complex: bool) -> None:
        length = len(x) - len(d) + 1
        self.d, self.is_heard, self.noise, self.is_complex = d, is_heard, noise, is_complex
        self.matrix, self.powers = Convolution(x, length), Convolution(abs(x) ** 2, length)
        self.colour = self.matrix.colour()

    def weigh_errors(self, errors: Complex) -> None:
        """As the kernel weighs them, but against a level that takes in later blocks too."""
        powers = (abs(errors) ** 2 + FAINTEST * abs(self.d) ** 2) * self.is_heard
        blocks = np.sort(_in_blocks(powers))
        levels = np.where(blocks[:, -4] > 0, blocks[:, -4], blocks[:, -1]) / UPPER_QUARTILE
        counts, logs = (
            np.convolve(row, np.ones(2 * MEMORY + 1))[MEMORY:-MEMORY]
            for row in (levels > 0, np.log(levels + (levels == 0)))
        )
        units = np.exp(-logs / np.maximum(counts, 1)).repeat(BLOCK_SIZE)[: len(powers)] * self.is_heard
        weights, slope = _fit_mixture(
            self.noise, powers * units, self.is_heard, 0, _NOISE_STEPS, self.is_complex
        )
        self.weights, self.slope = weights * units, max(slope, LEAST_SLOPE)
        precisions = self.powers.adjoint_times(self.weights).real
        self.precisions = np.maximum(precisions, 1e-9 * precisions.max())  # of each tap, were the rest known

    def solve(
        self, variances: Real, taps: Complex, errors: Complex, effort: tuple[int, float]
    ) -> tuple[Complex, Complex]:
        """Minimise Σ weights |errors|² + Σ |taps|²/variances by preconditioned conjugate gradients."""
        spread = np.sqrt(1 / (self.precisions + 1 / variances))
        decided = self.precisions @ spread**2 / len(taps)
        shape = 1 / (decided * self.colour + 1 - decided)
        direction, last, (steps, tolerance) = np.zeros_like(taps), np.inf, effort
        for _ in range(steps):
            gradient = self.matrix.adjoint_times(self.weights * errors) - taps / variances
            descent = spread * ifft(shape * fft(spread * gradient))
            gain = np.vdot(gradient, descent).real
            if gain <= tolerance * decided * len(taps):
                break
            direction, last = descent + gain / last * direction, gain
            change = self.matrix.times(direction)
            curvature = np.vdot(change, self.weights * change) + np.vdot(direction, direction / variances)
            taps, errors = taps + gain / curvature.real * direction, errors - gain / curvature.real * change
        return taps, errors


def fits(
    state: State, x: Complex, d: Complex, taps: Complex, is_complex: bool, is_thorough: bool
) -> Iterator[Fit]:
    """Ever better fits, from rounds that weigh the samples, learn the prior and solve for the taps.

    `taps` are the first guess. A thorough fit takes only the first weights from them. There is no fit if
    nothing was heard while something was sent.
    """
    length = len(taps)
    is_heard = _in_blocks(abs(d) ** 2 > SILENCE).any(axis=1).repeat(BLOCK_SIZE)[: len(d)]
    errors = d - Convolution(x, length).times(taps)
    if 2 * np.count_nonzero(abs(errors) > abs(d)) > len(d):
        taps, errors = np.zeros_like(taps), d
    # A sample of x that should have made d far louder than it ever was is a fault.
    if (is_fault := abs(x) * np.linalg.norm(taps) > 1e3 * abs(d).max()).any():
        is_heard &= ~_is_reached(is_fault, length)
        x = x * ~is_fault
    if not (is_heard & _is_reached(abs(x) ** 2 > SILENCE, length)).any():
        return
    record, count = Record(x, d, is_heard, state.noise_mixture.copy(), is_complex), np.count_nonzero(is_heard)
    record.weigh_errors(errors)
    taps, errors, effort = (np.zeros_like(taps), d, _THOROUGH) if is_thorough else (taps, errors, _QUICK)
    # The errors may all be signal. With samples to spare a thorough fit starts wider, near least squares, or
    # the few samples that hold a short sweep's last frequencies would pass for impulses.
    hidden = record.weights @ abs(errors) ** 2 / record.precisions.sum()
    variances = abs(taps) ** 2 + hidden * (100 if is_thorough and count >= 2 * length else 1)
    taps, errors = record.solve(variances, taps, errors, effort)
    prior = state.tap_mixture
    prior[:, SHARE] = 1 / len(prior)
    while True:
        decided = float(np.mean(1 / (1 + 1 / (variances * record.precisions))))
        freedom = max(1 - decided * length / count, 0.1)  # the share of the noise that the errors still hold
        record.weigh_errors(errors)
        precision = record.precisions * (record.slope * freedom**2 * _left_by_others(record.colour, decided))
        measured = taps + freedom * record.matrix.adjoint_times(record.weights * errors) / precision
        powers, scales = abs(measured) ** 2 * precision, precision / precision.max()
        lost, _ = _fit_mixture(prior, powers, scales, 1, _PRIOR_STEPS, is_complex)
        kept = np.maximum(1 - lost, 1e-6)
        variances = freedom * kept / (lost * precision)
        taps, errors = record.solve(variances, taps, errors, effort)
        # The solution stands where the prior leaves enough of it to divide by.
        measured = np.where(kept > 0.1, taps / kept, measured)
        yield Fit(measured if is_complex else measured.real, precision, kept)


def _is_reached(is_marked: Any, length: int) -> Any:
    """Whether each sample's L inputs include a marked one."""
    counts = np.cumsum(is_marked)
    return counts[length - 1 :] > (counts - is_marked)[: len(counts) - length + 1]


def _in_blocks(values: Any) -> Any:
    blocks = np.zeros((-(-len(values) // BLOCK_SIZE), BLOCK_SIZE), values.dtype)
    blocks.ravel()[: len(values)] = values
    return blocks


def _fit_mixture(
    mixture: Any, powers: Real, scales: Any, base: float, steps: int, is_complex: bool
) -> tuple[Real, float]:
    values = np.zeros((3, aligned.padded(len(powers))))
    values[VALUE, : len(powers)], values[SCALE, : len(powers)] = powers, scales
    for _ in range(steps):
        slope = weigh(mixture, values, base, 0.0, is_complex)
    return values[MEAN_INVERSE, : len(powers)], slope


def _left_by_others(colour: Real, decided: float) -> float:
    """The share of a tap's precision that is left when it has to be told from the taps correlated with it."""
    left, colour = 1.0, np.maximum(colour, _LEAST_COLOUR)
    for _ in range(3):
        prior = left * (1 - decided) / decided
        left = len(colour) / (1 / (colour + prior)).sum() - prior
    return left
