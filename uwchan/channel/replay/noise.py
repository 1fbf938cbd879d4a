"""Endless passband noise in a channel's band, a block at a time."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from uwchan.ocean.ambient import Ambient

Kind = Literal["ambient", "impulsive", "none"]

# Impulsive noise: a snap in this share of the band's samples, and this share of the power in the snaps.
SNAP_SHARE, SNAP_POWER_SHARE = 0.01, 0.9
# The filter's length in samples of the band. Its edges then take under 1% of the band.
_FILTER_SAMPLES = 512


class BandNoise:
    """Noise with the spectrum of `ambient`. `share` is the part of its band that the sample rate can hold."""

    def __init__(
        self, ambient: Ambient, wind_m_s: float, carrier: float, bandwidth: float, fs: float
    ) -> None:
        length = fft.next_fast_len(int(_FILTER_SAMPLES * fs / bandwidth), real=True)
        frequencies = fft.rfftfreq(length, 1 / fs)
        gains = np.sqrt(ambient.density(frequencies, wind_m_s)) * (
            abs(frequencies - carrier) <= bandwidth / 2
        )
        self._filter = fft.fftshift(fft.irfft(gains, length)) * np.hanning(length)
        self._snap_chance = SNAP_SHARE * bandwidth / fs
        low, high = carrier - bandwidth / 2, min(carrier + bandwidth / 2, fs / 2)
        held_db = ambient.level_db((low + high) / 2, high - low, wind_m_s)
        self.share = 10 ** ((held_db - ambient.level_db(carrier, bandwidth, wind_m_s)) / 10)

    def blocks(self, kind: Kind, tracks: int, seed: int) -> Iterator[NDArray[np.float64]]:
        """Over (sample, track), at no particular level. The tracks are independent."""
        random, overlap = np.random.default_rng(seed), len(self._filter) - 1
        size = 8 * len(self._filter)
        response = fft.rfft(self._filter, size)
        white = self._white(kind, (tracks, size), random)
        while True:
            yield fft.irfft(fft.rfft(white) * response, size)[:, overlap:].T
            white = np.hstack([white[:, -overlap:], self._white(kind, (tracks, size - overlap), random)])

    def _white(self, kind: Kind, shape: tuple[int, int], random: np.random.Generator) -> NDArray[np.float64]:
        white = random.standard_normal(shape)
        if kind == "impulsive":
            snap_variance = SNAP_POWER_SHARE / (1 - SNAP_POWER_SHARE) / self._snap_chance
            white[random.random(shape) < self._snap_chance] *= np.sqrt(snap_variance)
        return white
