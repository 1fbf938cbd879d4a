"""The MMSE decision-feedback equaliser of an array, computed from its taps by FFTs.

With Hₘ the response of hydrophone m and σₘ² its noise, factor 1 + Σ |Hₘ|²/σₘ² = γ G G*, where G is causal,
monic and of minimum phase. The forward filters are Hₘ*/(σₘ² γ G*), the feedback filter is G − 1, and the
unbiased output has an SNR of γ − 1, which is Salz's bound.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

# The forward filters outlast the channel, by more where its spectrum has nulls that are deep at this SNR.
FEWEST_SPANS, MOST_SPANS, SHORTEST_SPAN = 3, 100, 64
# What too short an FFT may add to the noise, as a share of it.
MOST_ALIASING = 0.02


class Equalised(NamedTuple):
    """The filters are scaled so that a symbol is left with unit gain once the feedback is taken off."""

    forward: np.ndarray
    feedback: np.ndarray
    snr: float


class Equaliser:
    """Keeps the size of its FFTs, which doubles whenever the forward filters do not fit in it."""

    def __init__(self, taps: int) -> None:
        span = max(taps, SHORTEST_SPAN)
        self.size, self._largest = fft.next_fast_len(FEWEST_SPANS * span, real=True), MOST_SPANS * span

    def __call__(
        self, heard: np.ndarray, echoes: np.ndarray, taps: np.ndarray, noise: np.ndarray, count: int
    ) -> Equalised:
        """The forward filters' output for the first `count` symbols of `heard` less `echoes`."""
        size, weights = self.size, (1 / np.sqrt(noise)).astype(np.float32)[:, None]
        window = heard[:, :size] * weights
        window[:, : echoes.shape[1]] -= echoes * weights
        responses = fft.fft(taps * weights, size)
        matched = (responses.conj() * fft.fft(window, size)).sum(axis=0)
        logs = np.log1p((responses.real**2 + responses.imag**2).sum(axis=0))
        log_gamma = logs.mean()
        # The phase of G is the Hilbert transform of the log of its magnitude.
        phase = fft.irfft(0.5j * fft.rfft(logs), size)
        turn, magnitude = np.cos(phase) + 1j * np.sin(phase), np.exp((logs - log_gamma) / 2)
        forward, feedback = fft.ifft([matched * turn * (1 / magnitude), turn * magnitude])
        snr = np.expm1(float(log_gamma))
        # G is no longer than the channel, so what lies beyond is aliasing.
        aliasing = snr * np.sum(np.abs(feedback[taps.shape[1] :]) ** 2)
        if aliasing > MOST_ALIASING and 2 * size <= self._largest:
            self.size *= 2
            return self(heard, echoes, taps, noise, count)
        return Equalised(forward[:count] / snr, feedback[:count] * (1 + 1 / snr), snr)


def echoes_of(past: np.ndarray, snapshots: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """What the last L − 1 symbols add to the next L − 1 samples of each hydrophone.

    The taps at each of those samples are a mix of `snapshots`, with a row of `shares` for each.
    """
    size = fft.next_fast_len(2 * past.size + 1, real=True)
    spectra = fft.fft(snapshots, size)
    spectra *= fft.fft(past, size)
    filtered = fft.ifft(spectra, overwrite_x=True)[..., past.size : 2 * past.size]
    return (filtered * shares[:, None, : past.size]).sum(axis=0)
