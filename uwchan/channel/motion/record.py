"""Snapshots of a channel whose ends and surface move, from one set of arrivals."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from uwchan.channel.arrays import array_numbers
from uwchan.channel.motion.delays import delay_at, delay_rate, rays_of
from uwchan.channel.motion.validity import check_travel, check_waves, check_work
from uwchan.channel.motion.waves import Sea
from uwchan.channel.snapshots import SNAPSHOTS_PER_CYCLE
from uwchan.channel.taps.kept import Kept
from uwchan.channel.taps.pulses import NODES, Pulses, between_nodes, row_blocks
from uwchan.channel.taps.response import Block, Response
from uwchan.dsp.splines import interpolate
from uwchan.ocean.motion import Motion

# Enough to draw, and to measure the Doppler of, a channel that hardly changes.
MIN_SNAPSHOTS = 33


class MovingPaths:
    """The kept paths of every link over time, with the Doppler common to each array taken out."""

    def __init__(self, arrivals: xr.Dataset, kept: Kept, motion: Motion, bandwidth: float) -> None:
        check_travel(arrivals, motion)
        self._kept, self._motion, self._bandwidth = kept, motion, bandwidth
        self._pulses = Pulses(kept.paths, kept.spectra, bandwidth)
        every_ray = rays_of(arrivals)
        self._rays = every_ray.take(kept.rows)
        self._sea = Sea(self._rays, arrivals, motion)
        check_waves(arrivals, motion, np.sqrt(np.nanmax(kept.mean(self._sea.jitter**2))), bandwidth)

        self.path_doppler = 0 - delay_rate(every_ray, motion, 0) * every_ray.frequency
        self.doppler = _mean_of_arrays(kept.mean(self.path_doppler[kept.rows]), array_numbers(arrivals))
        self._common_rate = -self.doppler[kept.paths.link] / self._rays.frequency
        self._lowest_rate = delay_rate(self._rays, motion, 0) - self._common_rate
        self._highest_rate = delay_rate(self._rays, motion, motion.duration_s) - self._common_rate
        self.times = self._snapshot_times()

    def response(self) -> Response:
        kept, duration = self._kept, self._motion.duration_s
        earliest = (kept.delay + np.minimum(self._lowest_rate, 0) * duration).min()
        latest = (kept.delay + np.maximum(self._highest_rate, 0) * duration).max()
        # One tap more each way, for rounding.
        span = self._pulses.span(earliest * self._bandwidth - 1, latest * self._bandwidth + 1)
        return Response(kept.link_count, len(self.times), self._bandwidth, span, lambda: self._blocks(span))

    def _snapshot_times(self) -> NDArray[np.float64]:
        band_top = self._rays.frequency + self._bandwidth / 2
        shift = np.maximum(-self._lowest_rate, self._highest_rate) * band_top
        rate = SNAPSHOTS_PER_CYCLE * (shift + self._sea.reach).max()
        count = max(int(np.ceil(rate * self._motion.duration_s)) + 1, MIN_SNAPSHOTS)
        check_work(rate, self._bandwidth, count, len(shift))
        return np.linspace(0, self._motion.duration_s, count)

    def _blocks(self, span: range) -> Iterator[Block]:
        for link in np.unique(self._kept.paths.link):
            links = slice(link, link + 1)
            own = self._kept.of(links)
            rays, fading, pulses = self._rays.take(own), self._sea.factors(own), self._pulses(own, NODES)
            for snapshots in row_blocks(len(self.times), max(len(span), len(rays.delay))):
                time = self.times[snapshots, None]
                delay = delay_at(rays, self._motion, time)
                shift = delay - rays.delay - self._common_rate[own] * time
                factors = np.exp(-2j * np.pi * rays.frequency * shift) * (rays.delay / delay)
                if self._sea.rate:
                    factors *= interpolate(fading, time.ravel() * self._sea.rate)
                starts = (self._kept.delay[own] + shift) * self._bandwidth - self._pulses.lead - span.start
                yield links, snapshots, _added(pulses, starts, factors, len(span))[None]


def _added(pulses: np.ndarray, starts: np.ndarray, factors: np.ndarray, width: int) -> NDArray[np.complex128]:
    """Taps (snapshot, tap), from `pulses` (path, node, tap) and their starts and factors (snapshot, path)."""
    taps = np.zeros((len(starts), width), complex)
    windows = sliding_window_view(taps, pulses.shape[-1], axis=1, writeable=True)
    snapshots = np.arange(len(starts))
    # One path at a time, so that no two additions land on the same tap.
    for at_nodes, whole, fraction, factor in zip(pulses, *np.divmod(starts.T, 1), factors.T, strict=True):
        windows[snapshots, whole.astype(int)] += factor[:, None] * between_nodes(fraction, at_nodes)
    return taps


def _mean_of_arrays(doppler: NDArray[np.float64], array: NDArray[np.intp]) -> NDArray[np.float64]:
    """A modem resamples all the hydrophones of its array alike. A link in a shadow stays NaN."""
    heard = np.isfinite(doppler)
    means = np.bincount(array, np.nan_to_num(doppler)) / np.bincount(array, heard).clip(1)
    return np.where(heard, means[array], np.nan)
