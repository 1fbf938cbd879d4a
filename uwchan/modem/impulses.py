"""An equaliser would spread an impulse over many symbols, so impulses are taken out before it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Gaussian samples exceed this many times their power once in 3,000.
IMPULSE_POWER = 8.0
LEVEL_SAMPLES, LEVEL_STEP = 256, 64


def impulses(samples: np.ndarray, least_level: np.ndarray | float = 0) -> np.ndarray:
    """What to take off each row. The further a sample stands above those around it, the less is left."""
    power = samples.real**2 + samples.imag**2
    limit = IMPULSE_POWER * np.maximum(_levels(power), least_level)
    return samples * (1 - np.divide(limit, power, out=np.ones_like(power), where=power > limit))


def mended(raw: np.ndarray, used: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """The `raw` samples, with each that an impulse struck drawn towards what a receiver made of it.

    The receiver heard `used`. An impulse left in that has misled its decisions, and to copy them would
    confirm their errors. So the worse they fit a sample, the nearer it is put to zero.
    """
    misfit = np.abs(used - explained) ** 2
    found = impulses(raw - explained, misfit.mean(axis=1, keepdims=True))
    trust = 1 / (1 + misfit / (2 * np.mean(np.abs(used) ** 2)))
    return np.where(found == 0, raw, (raw - found) * trust)


def _levels(power: np.ndarray) -> np.ndarray:
    """The mean power around each sample, were it Gaussian, from the upper quartile.

    A median would not do: with BPSK, two equal paths cancel in half of the samples.
    """
    count, width = power.shape[1], min(LEVEL_SAMPLES, power.shape[1])
    starts = (np.arange(0, count, LEVEL_STEP) + (LEVEL_STEP - width) // 2).clip(0, count - width)
    quartiles = np.sort(sliding_window_view(power, width, axis=1)[:, starts])[..., 3 * width // 4]
    return quartiles.repeat(LEVEL_STEP, axis=1)[:, :count] / np.log(4)
