"""Running a named adaptive estimator on a recording, in place of least squares."""

import math
from collections.abc import Callable

import numpy as np
from scipy import fft

import estimators
from uwchan.recording.fit import Frame
from uwchan.recording.matching import misses_frequencies, random_phases

# A short record is played again until the estimator has had this many rows a tap, and in all.
SETTLING = (20, 5000)


def adaptive_taps(method: str, frame: Frame, progress: Callable[[int, int], None]) -> np.ndarray:
    """The taps with which the estimator ends."""
    length, end = len(frame.lags), np.flatnonzero(frame.recorded)[-1] + 1
    x, d = np.pad(frame.x, (0, length - 1)), frame.heard
    running = np.cumsum(np.abs(x) ** 2)
    if misses_frequencies(frame.x, frame.x[running.searchsorted(0.75 * running[-1]) :]):
        # An estimator forgets, and would know only the end of a sweep. One all-pass filter on both signals
        # spreads every frequency over the whole record, and leaves the channel between them as it was.
        both = fft.ifft(fft.fft([x, d]) * random_phases(len(x), np.iscomplexobj(x)))
        (x, d), end = both if np.iscomplexobj(x) else both.real, len(x)
    replays = math.ceil(max(SETTLING[0] * length, SETTLING[1]) / len(x))
    x, d = np.tile([x, d], replays)[:, : (replays - 1) * len(x) + end]
    return estimators.estimate(x, d, length, method, progress=progress)
