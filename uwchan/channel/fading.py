"""How much of a link fades, and how fast. Taps are over (hydrophone, snapshot, tap)."""

import numpy as np
from numpy.typing import NDArray


def doppler_spread(taps: NDArray[np.complex128], times: NDArray[np.float64]) -> float:
    """The RMS width of the Doppler spectrum about its mean, in Hz: 0 if still, and NaN in a shadow."""
    if np.isnan(taps[0, 0, 0]):
        return np.nan
    return _hertz(abs(_step_correlation(taps)), times) if len(times) > 1 else 0.0


def fading(taps: NDArray[np.complex128], times: NDArray[np.float64]) -> tuple[float, float]:
    """The share of the energy that is not in the taps' mean over the record, and its RMS Doppler in Hz."""
    changes = taps - taps.mean(axis=1, keepdims=True)
    share = float(np.vdot(changes, changes).real / np.vdot(taps, taps).real)
    # Anything less is rounding.
    if not share > 1e-12:
        return 0 * share, 0 * share
    return share, _hertz(_step_correlation(changes).real, times)


def _step_correlation(taps: NDArray[np.complex128]) -> complex:
    """Between one snapshot and the next."""
    pairs = [(each[:-1], each[1:]) for each in taps]
    across, before, after = np.sum([[np.vdot(a, b), np.vdot(a, a), np.vdot(b, b)] for a, b in pairs], axis=0)
    return across / np.sqrt(before.real * after.real)


def _hertz(correlation: float, times: NDArray[np.float64]) -> float:
    """Snapshots come several times a cycle, so this cosine gives the spectrum's second moment within 5%."""
    return float(np.arccos(min(round(correlation, 13), 1)) / (2 * np.pi * (times[1] - times[0])))
