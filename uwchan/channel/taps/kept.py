"""The paths of the arrivals that are strong enough to go into taps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.arrays import earliest_of_arrays, hydrophone_count
from uwchan.channel.taps.pulses import row_blocks
from uwchan.channel.taps.spectra import Spectra
from uwchan.ocean.scenario import Taps
from uwchan.propagation.arrivals import paths_of
from uwchan.propagation.paths import Paths

# A path's level is its mean at this many frequencies. Absorption tilts the band, and layers put nulls in it.
_FOR_A_TILT, _FOR_NULLS = 5, 24


@dataclass(frozen=True)
class Kept:
    """The kept paths of every link, link after link."""

    paths: Paths
    rows: NDArray[np.intp]  # where they are in the arrivals
    power: NDArray[np.float64]  # each one's, across the band
    travel_time: NDArray[np.float64]  # of each link's first, or its array's; NaN if it has none
    spectra: Spectra | None  # None if gains are flat

    @property
    def link_count(self) -> int:
        return len(self.travel_time)

    @cached_property
    def delay(self) -> NDArray[np.float64]:
        """After the link's first."""
        return self.paths.delay - self.travel_time[self.paths.link]

    def of(self, links: slice) -> slice:
        return slice(*self.paths.link.searchsorted([links.start, links.stop]))

    def mean(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each link's mean of `values`, weighted by path energy; NaN for a link with no path."""
        total, weighted = (
            np.bincount(self.paths.link, self.power * by, self.link_count) for by in (1, values)
        )
        return weighted / np.where(total > 0, total, np.nan)

    def rms_delay_spread(self) -> NDArray[np.float64]:
        return np.sqrt(self.mean(np.square(self.delay - self.mean(self.delay)[self.paths.link])))

    def sparsity(self, rate: float, window: range) -> NDArray[np.float64]:
        """Each link's share of the taps in `window` that are the nearest tap to one of its paths."""
        tap = np.rint(self.delay * rate).astype(int) - window.start
        inside = (tap >= 0) & (tap < len(window))
        hit = np.unique(self.paths.link[inside] * len(window) + tap[inside])
        share = np.bincount(hit // len(window), minlength=self.link_count) / len(window)
        return np.where(np.isnan(self.travel_time), np.nan, share)


def keep_paths(arrivals: xr.Dataset, taps: Taps) -> Kept:
    """The paths within `taps.dynamic_range_db` of their link's strongest."""
    paths, links = paths_of(arrivals), arrivals["path_count"].size
    level: np.ndarray = abs(paths.gain)
    spectra = None
    if (
        taps.bandwidth_hz
        and taps.gains == "band"
        and (paths.absorption_db.any() or paths.grazing_angle is not None)
    ):
        spectra = Spectra(arrivals)
        level = _band_levels(paths, spectra, taps.bandwidth_hz)
    strongest = np.zeros(links)
    np.maximum.at(strongest, paths.link, level)
    # A path whose energy underflows is no path.
    rows = np.flatnonzero(
        (level >= strongest[paths.link] * 10 ** (-taps.dynamic_range_db / 20)) & (level**2 > 0)
    )
    travel_time = np.full(links, np.nan)
    np.fmin.at(travel_time, paths.link[rows], paths.delay[rows])
    travel_time = earliest_of_arrays(travel_time, hydrophone_count(arrivals))
    return Kept(paths[rows], rows, level[rows] ** 2, travel_time, spectra)


def _band_levels(paths: Paths, spectra: Spectra, bandwidth: float) -> NDArray[np.float64]:
    """Each path's RMS gain across the band."""
    count = _FOR_NULLS if spectra.layers else _FOR_A_TILT
    # Gauss's nodes are uneven, so no row of nulls can match them.
    nodes, weights = np.polynomial.legendre.leggauss(count)
    levels = np.empty(len(paths))
    for rows in row_blocks(len(paths), 8 * count):
        levels[rows] = np.sqrt(abs(spectra(paths[rows], nodes * bandwidth / 2)) ** 2 @ weights / 2)
    return levels
