"""What the receiver knows of the channel: an estimator's taps, or the true ones."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

# True taps are kept this many samples apart, and forecast at this many horizons.
TRUTH_STEP, TRUE_HORIZONS = 8, 9


class Follower(Protocol):
    def learn(self, sent: np.ndarray, heard: np.ndarray) -> None:
        """Take the next symbols, and a row of samples for each hydrophone."""

    def horizons(self, block: int, taps: int) -> np.ndarray:
        """How many samples after the last its forecasts lie, rising from 1."""

    def forecasts(self, horizons: np.ndarray) -> np.ndarray:
        """Taps over horizon, hydrophone and delay. Those of the first horizon alone, if nothing moves."""


class Estimates:
    """An estimator for each hydrophone, with `update` and `predict`."""

    def __init__(self, estimators: Sequence[Any]) -> None:
        self._estimators = estimators

    def learn(self, sent: np.ndarray, heard: np.ndarray) -> None:
        for estimator, row in zip(self._estimators, heard, strict=True):
            estimator.update(sent, row)

    def horizons(self, block: int, taps: int) -> np.ndarray:
        """Close together at first, where forecasts are best and the strong paths usually lie."""
        return np.unique([1, block + 1, block + 1 + taps // 3, block + taps])

    def forecasts(self, horizons: np.ndarray) -> np.ndarray:
        def at(horizon: int) -> np.ndarray:
            return np.array([estimator.predict(horizon) for estimator in self._estimators], np.complex64)

        first, last = at(horizons[0]), at(horizons[-1])
        return first[None] if (first == last).all() else np.array([first, *map(at, horizons[1:-1]), last])


class TrueTaps:
    """The taps at some `times` of the packet, over time, hydrophone and delay, joined by straight lines."""

    def __init__(self, times: np.ndarray, taps: np.ndarray) -> None:
        self._times, self._taps, self._latest = times, taps, -1

    def learn(self, sent: np.ndarray, heard: np.ndarray) -> None:
        self._latest += sent.size

    def horizons(self, block: int, taps: int) -> np.ndarray:
        return np.unique(np.linspace(1, block + taps, TRUE_HORIZONS).astype(int))

    def forecasts(self, horizons: np.ndarray) -> np.ndarray:
        times = self._latest + horizons
        later = self._times.searchsorted(times).clip(1, self._times.size - 1)
        share = (times - self._times[later - 1]) / (self._times[later] - self._times[later - 1])
        before, after = self._taps[later - 1], self._taps[later]
        taps = before + (after - before) * share.astype(np.float32)[:, None, None]
        return taps[:1] if (taps == taps[0]).all() else taps
