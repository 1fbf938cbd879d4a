"""The Fisher information of noise that is Gaussian given a random variance, as nearly every model here is."""

from typing import NamedTuple

import numpy as np

BINS, RADII = 1000, 2000
# A variance this many e-folds above the usual carries no information worth counting.
LOUDEST = 30


class Variances(NamedTuple):
    """A distribution of variances, as the logs of some and their weights."""

    logs: np.ndarray
    weights: np.ndarray


def equivalent_variance(variances: Variances, dimensions: int) -> float:
    """The variance of the Gaussian noise that tells as much about a shift: one over the Fisher information.

    The noise has `dimensions` real parts that share each draw of the variance, which is that of one part.
    """
    logs, weights = _binned(variances)
    # In t = log r² of the radius r, each variance v adds a bump u^(dimensions/2) exp(−u), with u = r²/2v.
    log_squares = np.linspace(logs.min() - 20, logs.max() + 5, RADII)[:, None]
    log_u = log_squares - logs - np.log(2)
    bumps = weights * np.exp(dimensions / 2 * log_u - np.exp(log_u.clip(max=6)))
    density = bumps.sum(axis=1)
    # The score at a radius is r E[1/v | r].
    scores = (bumps * np.exp(log_squares / 2 - logs)).sum(axis=1) / density
    return float(dimensions * density.sum() / (density * scores**2).sum())


def stable_variances(alpha: float, scale: float) -> Variances:
    """Those that make Gaussian noise α-stable, by quadrature over the two draws of `log_positive_stable`."""
    angles = np.pi * (np.arange(400)[:, None] + 0.5) / 400
    exponentials = np.exp(np.linspace(-16, 4.5, 400))
    logs = log_positive_stable(alpha / 2, angles, exponentials) + np.log(2 * scale**2)
    return Variances(logs.ravel(), np.broadcast_to(exponentials * np.exp(-exponentials), logs.shape).ravel())


def gamma_variances(shape: float, scale: float) -> Variances:
    logs = np.linspace(-1, 1, 4 * BINS) * 60 / np.sqrt(shape)
    return Variances(logs + np.log(shape * scale), np.exp(shape * (logs - np.expm1(logs))))


def log_positive_stable(index: float, angles: np.ndarray, exponentials: np.ndarray) -> np.ndarray:
    """The log of A with E exp(−sA) = exp(−s^index), from angles uniform on (0, π) and unit exponentials."""
    if index == 1:
        return np.zeros(np.broadcast(angles, exponentials).shape)
    tail = (1 - index) * np.log(np.sin((1 - index) * angles) / exponentials)
    return np.log(np.sin(index * angles)) + (tail - np.log(np.sin(angles))) / index


def _binned(variances: Variances) -> Variances:
    """The same distribution on fewer points."""
    logs, weights = (each[variances.weights > 1e-40] for each in variances)
    logs = logs.clip(max=np.average(logs, weights=weights) + LOUDEST)
    totals = np.histogram(logs, BINS, weights=weights)[0]
    moments = np.histogram(logs, BINS, weights=weights * logs)[0]
    return Variances(moments[totals > 0] / totals[totals > 0], totals[totals > 0])
