"""The impulse responses that modes gave, and their taps at any bandwidth up to their own."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.taps.kept import Kept
from uwchan.channel.taps.pulses import row_blocks
from uwchan.channel.taps.response import band_limited_response
from uwchan.propagation.paths import Paths

# A weaker peak than this, beside the strongest, may be the solution's error and not an arrival.
_FIRST_ARRIVAL_DB = 30
_FINER = 8


@dataclass(frozen=True)
class Impulses:
    """A row for each link. Sample n is a path of baseband gain `gains[n]` at the time `start + n / rate`."""

    start: NDArray[np.float64]  # NaN for a link that was not solved
    gains: NDArray[np.complex64]
    rate: float

    @classmethod
    def of(cls, arrivals: xr.Dataset) -> "Impulses":
        start = arrivals["modes_start"].values.ravel()
        gains = arrivals["modes_gain_real"].values + 1j * arrivals["modes_gain_imag"].values
        return cls(start, gains.reshape(len(start), -1), float(arrivals.attrs["modes_rate_hz"]))

    def __getitem__(self, links: np.ndarray) -> "Impulses":
        return Impulses(self.start[links], self.gains[links], self.rate)

    def taps(self, origins: NDArray[np.float64], bandwidth: float) -> tuple[range, NDArray[np.complex128]]:
        """A span and the taps (link, tap) in it, with each link's tap 0 at the time of its origin."""
        links, samples = np.nonzero(self.gains)
        unused = np.broadcast_to(0, len(links))
        delays, gains = self.start[links] + samples / self.rate, self.gains[links, samples]
        paths = Paths(links, delays, gains, *[unused] * 5)
        # Samples begin before the origin, and paths may not.
        lead = int(np.max(origins - self.start) * bandwidth) + 2
        response = band_limited_response(
            Kept(paths, unused, unused, origins - lead / bandwidth, None), bandwidth
        )
        span = range(response.span.start - lead, response.span.stop - lead)
        return span, np.concatenate([taps[:, 0] for _, _, taps in response.blocks()])

    def timing(self, bandwidth: float, dynamic_range_db: float) -> NDArray[np.float64]:
        """Two rows: the time of each link's first arrival, and its RMS delay spread."""
        size = self.gains.shape[1]
        offsets = np.fft.fftshift(np.fft.fftfreq(size, 1 / self.rate))
        # Blackman's window gives a pulse with no side lobes to be taken for arrivals.
        turn = 2 * np.pi * np.clip(offsets / bandwidth, -0.5, 0.5)
        window = 0.42 + 0.5 * np.cos(turn) + 0.08 * np.cos(2 * turn)
        pulse_variance = np.sum(np.gradient(window, 2 * np.pi * offsets) ** 2) / np.sum(window**2)
        times = np.arange(_FINER * size) / (_FINER * self.rate)
        floor = 10 ** (-min(dynamic_range_db, _FIRST_ARRIVAL_DB) / 10)
        timing = np.zeros((2, len(self.start)))
        for links in row_blocks(len(self.start), len(times)):
            spectrum = np.fft.fftshift(np.fft.fft(self.gains[links].astype(complex)), axes=1)
            power = abs(np.fft.ifft(spectrum * window, len(times))) ** 2
            peaks = (power >= floor * power.max(axis=1, keepdims=True)) & (
                power >= np.roll(power, -1, axis=1)
            )
            shares = power / power.sum(axis=1, keepdims=True)
            variance = shares @ times**2 - (shares @ times) ** 2 - pulse_variance
            timing[:, links] = self.start[links] + times[peaks.argmax(axis=1)], np.sqrt(variance.clip(0))
        return timing
