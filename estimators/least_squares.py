"""Plain least squares on a whole record, as a check on an estimator that can settle on a wrong answer."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Signal = NDArray[Any]

_RUNGS = 4.0 ** np.arange(8)
_FITTING_ROUNDS = 30
_SIGNIFICANT = 9.0  # variances of a tap's correction, past which it is a clear error


def residual(x: Signal, d: Signal, taps: Signal) -> Signal:
    """What the taps leave of d."""
    return d - np.convolve(x, taps)[: len(x)]


def likelier_taps(x: Signal, d: Signal, taps: Signal, freedom: float) -> Signal:
    """Whichever predicts best: `taps`, least squares, or `taps` with only their clear errors corrected.

    Each is scored by the likelihood of its residual, less the penalty of generalised cross-validation for the
    number of values that it fitted, which for `taps` is `freedom`. Least squares may not plead impulses.
    """
    is_heard, length = d != 0, len(taps)
    count = np.count_nonzero(is_heard)
    if count <= length + 1:
        return taps

    def loss(errors: Signal, fitted: float, is_robust: bool) -> float:
        powers = abs(errors[is_heard]) ** 2
        if not powers.any():
            return -math.inf
        robust = _impulsive_loss(powers, np.iscomplexobj(errors)) if is_robust else math.inf
        return min(math.log(powers.mean()), robust) - 2 * math.log(1 - min(fitted, length) / count)

    errors = residual(x, d, taps)
    correction = _correction(x, errors, length)
    left = residual(x, errors, correction)
    choices = [(loss(errors, freedom, True), taps), (loss(left, length, False), taps + correction)]
    variance = _energy(left) / (count - length) / _energy(x)
    if (worst := correction * (abs(correction) ** 2 > _SIGNIFICANT * variance)).any():
        mended = loss(residual(x, errors, worst), freedom + np.count_nonzero(worst), True)
        choices.append((mended, taps + worst))
    return min(choices, key=lambda choice: choice[0])[1]


def _energy(signal: Signal) -> float:
    return float(np.vdot(signal, signal).real)


def _correction(x: Signal, errors: Signal, length: int) -> Signal:
    """The taps that best explain the errors, by conjugate gradients on the normal equations.

    It stops when a step explains far less than chance would, so frequencies that x lacks stay as they are.
    """
    lags, gradient = (np.correlate(np.pad(each, (0, length - 1)), x, "valid") for each in (x, errors))
    lags, last = np.r_[lags[:0:-1].conj(), lags], np.pad(x[-length:], (max(length - len(x), 0), 0))

    def gram(vector: Signal) -> Signal:
        """XᴴX vector: the Toeplitz part, less the rows that would follow the end of the record."""
        beyond = np.pad(np.convolve(last, vector)[length:], (length, 0))
        return np.convolve(lags, vector, "valid") - np.correlate(beyond, last, "valid")

    correction, direction = np.zeros_like(gradient), gradient
    size, unexplained = _energy(gradient), _energy(errors)
    for _ in range(2 * length):
        product = gram(direction)
        curvature = float(np.vdot(direction, product).real)
        if not curvature > 0:
            break
        step = size / curvature
        if not step * size > 0.01 * max(unexplained, 0) / len(x):
            break
        correction, gradient = correction + step * direction, gradient - step * product
        unexplained, earlier, size = unexplained - step * size, size, _energy(gradient)
        direction = gradient + size / earlier * direction
    return correction


def _impulsive_loss(powers: Signal, is_complex: bool) -> float:
    """The errors' loss under a fitted mixture of Gaussians, in units where one Gaussian has log(variance)."""
    half = 1.0 if is_complex else 0.5
    level = np.median(powers[powers > 0]) / (0.693 if is_complex else 0.455)
    # Errors within a few percent of each other are pooled, so a long record costs the fit nothing more.
    bins = np.log2(np.maximum(powers / level, 2.0**-8)) * 16 + 128
    counts, sums = np.bincount(bins.astype(int)), np.bincount(bins.astype(int), powers / level)
    counts, values = counts[counts > 0] / len(powers), (sums[counts > 0] / counts[counts > 0])[:, None]
    variances = _RUNGS + values * (_RUNGS[-1] == _RUNGS)
    likelihoods = (np.exp(1 - values / variances) / variances) ** half
    shares = 1 / _RUNGS / np.sum(1 / _RUNGS)
    for _ in range(_FITTING_ROUNDS):
        shares = shares * (counts / (likelihoods @ shares) @ likelihoods)
    return math.log(level) - float(counts @ np.log(likelihoods @ shares)) / half
