"""A scenario's channel file, as the links that trials take turns on."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from uwchan.channel.reader import channel_file, read_taps
from uwchan.channel.shape import channel_shape
from uwchan.experiment.channels.stages import ENERGY
from uwchan.experiment.signals.sampling import energy

# The spline is solved for this many at a time, so that its memory does not grow with the record.
SOLVED_SNAPSHOTS = 256
# What a result keeps of each link, and the channel's name for it.
PLACES = {
    "source_depth": "source_depth",
    "receiver_depth": "receiver_depth",
    "receiver_range": "receiver_range",
    "link_snr_db": "snr_db",
    "rms_delay_spread": "rms_delay_spread",
}


class Links:
    """The links of a channel file, counted in C order, each scaled to the same mean energy a hydrophone."""

    def __init__(self, path: Path) -> None:
        self.path, self.shape = path, channel_shape(path)
        with channel_file(path) as file:
            self.live = np.flatnonzero(np.isfinite(file["gain_db"][...]))
            self.tap_rate = float(file["tap_rate"][...])
            self._duration_s = np.ptp(file["time"][...]) if self.shape.moves else 0
            self.places = {name: _over_links(file, own) for name, own in PLACES.items()}
            self.places["is_heard"] = np.isfinite(file["gain_db"][...]).ravel()
            self._unit_tap_db = _over_links(file, "gain_db") + _over_links(file, "loss_db")
        self._cached = lru_cache(maxsize=1 if self.shape.moves else 1024)(self._read)

    def taps(self, link: int) -> np.ndarray:
        """Over (hydrophone, tap), or (hydrophone, time, tap) if it moves."""
        return self._cached(link)[0]

    def snr_db(self, link: int) -> float:
        """The budget's, for the energy in these taps. It may count taps or hydrophones that are not here."""
        held_db = self._unit_tap_db[link] + 10 * np.log10(self._cached(link)[1])
        return float(self.places["link_snr_db"][link] + np.nan_to_num(held_db))

    def hydrophone(self, link: int, turn: int) -> int:
        """Those that sound reaches take turns."""
        hearing = np.flatnonzero([each.any() for each in self.taps(link)])
        return int(hearing[turn % hearing.size])

    def moving(
        self, link: int, hydrophone: int, samples: range, blocks: Iterable[slice]
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """The taps and their energy in each block of `samples`, which count from the start of the record."""
        from uwchan.dsp.splines import spline_coefficients, spline_weights
        from uwchan.experiment.channels.moving import spline_rows

        snapshots = self.taps(link)[hydrophone]
        step = (len(snapshots) - 1) / (self._duration_s * self.tap_rate)
        intervals, weights = spline_weights(np.arange(samples.start, samples.stop) * step, len(snapshots))
        weights, first, stop = weights.T.copy(), 0, 0
        for block in blocks:
            if (last := intervals[block][-1]) >= stop:
                first = intervals[block.start]
                stop = min(max(last, first + SOLVED_SNAPSHOTS), intervals[-1]) + 1
                coefficients = spline_coefficients(snapshots, first, stop).view(float)
            rows, energies = spline_rows(coefficients, intervals[block] - first, weights[block])
            yield rows.view(complex), energies

    def _read(self, link: int) -> tuple[np.ndarray, float]:
        """One link's scaled taps, and the mean energy that they had."""
        with channel_file(self.path) as file:
            taps = read_taps(file, link)
        taps = np.nan_to_num(taps, copy=False).reshape(-1, *taps.shape[-1 - self.shape.moves :])
        held = energy(taps).mean()
        taps *= np.sqrt(ENERGY / held)
        return taps, float(held)


def _over_links(file: Any, name: str) -> np.ndarray:
    """A variable's value at each link, or NaN if the file has none."""
    links = file["gain_db"]
    if name not in file.variables or not set(file[name].dimensions) <= set(links.dimensions):
        return np.full(links.size, np.nan)
    spread = tuple(slice(None) if dim in file[name].dimensions else None for dim in links.dimensions)
    return np.broadcast_to(np.asarray(file[name][...], float)[spread], links.shape).ravel()
