"""Snapshots of a channel whose ends and surface move, from one set of arrivals."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.drift import arrays_of, delay_at, delay_rate, rays_of
from uwchan.channel.paths import Paths
from uwchan.channel.pulses import add_pulses, pulse_span
from uwchan.channel.response import Block, Response, row_blocks
from uwchan.channel.snapshots import SNAPSHOTS_PER_CYCLE
from uwchan.channel.validity import check_travel, check_waves, check_work
from uwchan.channel.waves import Sea
from uwchan.dsp.splines import interpolate
from uwchan.ocean.motion import Motion

# Enough to draw, and to measure the Doppler of, a channel that hardly changes.
MIN_SNAPSHOTS = 33


class MovingPaths:
    """The kept paths of every link over time, with the Doppler common to each array taken out."""

    def __init__(self, arrivals: xr.Dataset, paths: Paths, motion: Motion, bandwidth: float) -> None:
        check_travel(arrivals, motion)
        self._paths, self._motion, self._bandwidth = paths, motion, bandwidth
        every_ray = rays_of(arrivals)
        self._rays = every_ray.take(paths.row)
        self._sea = Sea(self._rays, arrivals, motion)
        check_waves(arrivals, motion, np.sqrt(np.nanmax(paths.mean(self._sea.jitter**2))), bandwidth)

        self.path_doppler = 0 - delay_rate(every_ray, motion, 0) * every_ray.frequency
        self.doppler = _mean_of_arrays(paths.mean(self.path_doppler[paths.row]), arrays_of(arrivals))
        self._common_rate = -self.doppler[paths.link] / self._rays.frequency
        self._lowest_rate = delay_rate(self._rays, motion, 0) - self._common_rate
        self._highest_rate = delay_rate(self._rays, motion, motion.duration_s) - self._common_rate
        self.times = self._snapshot_times()

    def response(self) -> Response:
        paths, duration = self._paths, self._motion.duration_s
        earliest = (paths.delay + np.minimum(self._lowest_rate, 0) * duration).min()
        latest = (paths.delay + np.maximum(self._highest_rate, 0) * duration).max()
        # One tap more each way, for rounding.
        span = pulse_span(earliest * self._bandwidth - 1, latest * self._bandwidth + 1)
        return Response(paths.link_count, len(self.times), self._bandwidth, span, lambda: self._blocks(span))

    def _snapshot_times(self) -> NDArray[np.float64]:
        band_top = self._rays.frequency + self._bandwidth / 2
        shift = np.maximum(-self._lowest_rate, self._highest_rate) * band_top
        rate = SNAPSHOTS_PER_CYCLE * (shift + self._sea.reach).max()
        count = max(int(np.ceil(rate * self._motion.duration_s)) + 1, MIN_SNAPSHOTS)
        check_work(rate, self._bandwidth, count, len(shift))
        return np.linspace(0, self._motion.duration_s, count)

    def _blocks(self, span: range) -> Iterator[Block]:
        for link in np.unique(self._paths.link):
            own = self._paths.of(link)
            rays, fading = self._rays.take(own), self._sea.factors(own)
            for snapshots in row_blocks(len(self.times), max(len(span), len(rays.delay))):
                time = self.times[snapshots, None]
                delay = delay_at(rays, self._motion, time)
                drift = delay - rays.delay - self._common_rate[own] * time
                gains = (
                    self._paths.gain[own]
                    * np.exp(-2j * np.pi * rays.frequency * drift)
                    * (rays.delay / delay)
                )
                if self._sea.rate:
                    gains *= interpolate(fading, time.ravel() * self._sea.rate)
                positions = (self._paths.delay[own] + drift) * self._bandwidth
                yield slice(link, link + 1), snapshots, add_pulses(positions, gains, span)[None]


def _mean_of_arrays(doppler: NDArray[np.float64], array: NDArray[np.intp]) -> NDArray[np.float64]:
    """A modem resamples all the hydrophones of its array alike. A link in a shadow stays NaN."""
    heard = np.isfinite(doppler)
    means = np.bincount(array, np.nan_to_num(doppler)) / np.bincount(array, heard).clip(1)
    return np.where(heard, means[array], np.nan)
