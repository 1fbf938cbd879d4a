"""The paths of an arrivals table that are strong enough to go into taps."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.core.errors import InputError


@dataclass(frozen=True)
class Paths:
    """The kept paths of every link, link after link. Each array but the last two has a value a path."""

    row: NDArray[np.intp]  # in the arrivals table
    link: NDArray[np.intp]
    delay: NDArray[np.float64]  # after the link's first kept path
    gain: NDArray[np.complex128]
    bounds: NDArray[np.intp]  # link i has the paths from bounds[i] up to bounds[i + 1]
    travel_time: NDArray[np.float64]  # NaN for a link with no path

    @property
    def link_count(self) -> int:
        return len(self.travel_time)

    def of(self, link: int) -> slice:
        return slice(self.bounds[link], self.bounds[link + 1])

    def mean(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each link's mean of `values`, weighted by path energy; NaN for a link with no path."""
        power = np.abs(self.gain) ** 2
        total = np.bincount(self.link, power, self.link_count)
        return np.bincount(self.link, power * values, self.link_count) / np.where(total > 0, total, np.nan)

    def rms_delay_spread(self) -> NDArray[np.float64]:
        return np.sqrt(self.mean(np.square(self.delay - self.mean(self.delay)[self.link])))

    def sparsity(self, rate: float, window: range) -> NDArray[np.float64]:
        """Each link's share of the taps in `window` that are the nearest tap to one of its paths."""
        tap = np.rint(self.delay * rate).astype(int) - window.start
        inside = (tap >= 0) & (tap < len(window))
        hit = np.unique(self.link[inside] * len(window) + tap[inside])
        share = np.bincount(hit // len(window), minlength=self.link_count) / len(window)
        return np.where(np.isnan(self.travel_time), np.nan, share)


def keep_paths(arrivals: xr.Dataset, dynamic_range_db: float) -> Paths:
    """The paths within `dynamic_range_db` of their link's strongest."""
    counts = arrivals["path_count"].values.ravel()
    link = np.repeat(np.arange(len(counts)), counts)
    gain = arrivals["path_gain_real"].values + 1j * arrivals["path_gain_imag"].values
    level = np.abs(gain)
    strongest = np.zeros(len(counts))
    np.maximum.at(strongest, link, level)
    # A path whose energy underflows is no path.
    row = np.flatnonzero((level >= strongest[link] * 10 ** (-dynamic_range_db / 20)) & (level**2 > 0))
    if not len(row):
        raise InputError("no sound reaches any receiver; move it out of the shadow or lower frequency_hz")
    link, delay = link[row], arrivals["path_delay"].values[row]
    travel_time = np.full(len(counts), np.nan)
    np.fmin.at(travel_time, link, delay)
    bounds = np.searchsorted(link, np.arange(len(counts) + 1))
    return Paths(row, link, delay - travel_time[link], gain[row], bounds, travel_time)
