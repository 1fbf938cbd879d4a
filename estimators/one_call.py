"""A channel estimate in one call, at any signal level."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from estimators.base import Real, checked_signals
from estimators.catalogue import create
from estimators.errors import InputError
from estimators.least_squares import residual

_CHANNEL_ENERGY = 2.7  # the ‖h‖² that the papers' defaults suit, with input of unit power
_IMPULSE = 4.0  # times a block's upper quartile of magnitudes; Gaussian samples hardly ever pass it
_HARMLESS_EXCESS = 0.01  # taps that add no more than this share to d's energy have merely found nothing


def estimate(
    x: ArrayLike,
    d: ArrayLike,
    length: int,
    method: str = "RSKF",
    *,
    progress: Callable[[int, int], None] | None = None,
    **params: Any,
) -> NDArray[Any]:
    """The taps h for which d is close to np.convolve(x, h), whatever the levels of x and d.

    The method sees x scaled to unit power and d scaled so that ‖h‖² is about 2.7. `params` are its
    parameters at those levels. `progress` is called now and then with the samples done and their total.
    Taps that explain d worse than none are never returned: they raise an InputError.

    >>> x = 1e-5 * np.random.default_rng(0).standard_normal(2000)
    >>> estimate(x, np.convolve(x, [300, 100, -200])[:2000], length=3).round().tolist()
    [300.0, 100.0, -200.0]
    """
    estimator = create(method, length, **params)
    x, d = (signal.astype(np.result_type(signal, np.float64)) for signal in checked_signals(x, d))
    if not x.any():
        raise InputError("x is empty or all zeros, so d says nothing about the channel; pass the sent signal")
    if estimator.name in ("RSKF", "DSKF") and np.count_nonzero(x) < 3:
        raise InputError(
            f"with under 3 non-zero samples in x, {estimator.name} cannot tell taps from impulses; use OMP"
        )
    block = max(256, 4 * estimator.length)
    d_rms = _block_rms(d, block)
    x_level, d_level = _levels(_block_rms(x, block), d_rms)
    x, d = x / x_level, d / d_level
    if "penalty_weight" in estimator.parameters:
        # A pull towards zero is chaotic: it would magnify the last bits, which differ from level to level.
        x, d = _to_24_bits(x), _to_24_bits(d)
    estimator._fit_record(x, d, progress or (lambda *_: None))
    taps = estimator.cir
    excess = _excess_misfit(x, d, taps, _IMPULSE * d_rms.max() / d_level)
    if not excess <= _HARMLESS_EXCESS:
        advice = "use the default method" if estimator.name != "RSKF" else "cut them to where it holds still"
        raise InputError(
            f"{estimator.name} diverged on these signals, or the channel changed: "
            f"the taps explain d worse than no taps do; {advice}"
        )
    return taps * (d_level / x_level) if excess <= 0 else np.zeros_like(taps)


def _excess_misfit(x: NDArray[Any], d: NDArray[Any], taps: NDArray[Any], limit: float) -> float:
    """The share by which the residual's energy exceeds d's, with both clipped at the limit."""
    if not np.linalg.norm(taps, np.inf) < 1e100:
        return math.inf
    left, whole = (np.sum(np.minimum(abs(signal), limit) ** 2) for signal in (residual(x, d, taps), d))
    return float(left / whole - 1) if whole else 0.0


def _levels(x_rms: Real, d_rms: Real) -> tuple[float, float]:
    """The RMS of x where it is loudest, and what d's would be there, over √2.7.

    Pauses must not lower the first, or a fixed step would diverge. The second comes from the median gain
    over blocks, weighted by x's power, so neither pauses nor bursts of noise move it.
    """
    x_level = x_rms.max()
    heard = (x_rms > 0) & (d_rms > 0)
    if not heard.any():
        return x_level, d_rms.max() or 1.0
    gains = d_rms[heard] / x_rms[heard]
    order = np.argsort(gains)
    power = np.cumsum((x_rms[heard][order] / x_level) ** 2)
    # Just under a half, so that rounding cannot tip the choice between blocks of equal power.
    median = gains[order[np.searchsorted(power, 0.499999 * power[-1])]]
    return x_level, median * x_level / math.sqrt(_CHANNEL_ENERGY)


def _block_rms(signal: NDArray[Any], block: int) -> Real:
    """The RMS of each block, without its impulses and its exact zeros."""
    blocks = np.array_split(np.abs(signal), max(1, len(signal) // block))
    rms = np.zeros(len(blocks))
    for index, magnitudes in enumerate(blocks):
        ordered = np.sort(magnitudes[magnitudes > 0])
        if len(ordered):
            quartile = ordered[3 * (len(ordered) - 1) // 4]
            ordinary = ordered[ordered < _IMPULSE * quartile] / quartile
            rms[index] = quartile * math.sqrt(ordinary @ ordinary / len(ordinary))
    return rms


def _to_24_bits(signal: NDArray[Any]) -> NDArray[Any]:
    """Veltkamp's rounding: the precision of float32, without its narrow range."""
    spread = signal * (2.0**29 + 1)
    return spread - (spread - signal)
