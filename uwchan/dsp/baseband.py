"""Between passband and baseband, at any ratio of rates. A passband signal is Re(envelope × exp(jωt))."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

# Zeros after a signal, in samples of its band, so that an FFT's period does not join its end to its start.
PADDING = 512
# A cubic B-spline on a grid this much finer is within −68 dB at the band's edge.
OVERSAMPLING = 4
# Room beside the band for a Doppler shift that wanders.
BAND_MARGIN = 1.1


@dataclass(frozen=True)
class Envelope:
    """One band of a signal about its carrier, as a Fourier series: tones from `lowest` Hz, `spacing` apart.

    `share` is how much of the signal's energy lies in the band.
    """

    amplitudes: NDArray[np.complex128]
    lowest: float
    spacing: float
    duration: float
    share: float

    def at(self, times: NDArray[np.float64]) -> NDArray[np.complex128]:
        """The values at any times in seconds: summed on a fine grid by FFT, and read off it by a spline."""
        size, middle = fft.next_fast_len(OVERSAMPLING * len(self.amplitudes)), len(self.amplitudes) // 2
        below, above = np.split(self.amplitudes, [middle])
        spectrum = np.zeros(size, complex)
        # Dividing by the spline's own response makes the grid its coefficients.
        boost = 1 / np.square(np.square(np.sinc(np.arange(middle + 1) / size)))
        spectrum[: len(above)] = above * boost[: len(above)]
        spectrum[size - middle :] = below * boost[:0:-1]
        grid = fft.ifft(spectrum, norm="forward", overwrite_x=True)
        positions = times * (self.spacing * size)
        values = ndimage.map_coordinates(grid, positions[None], prefilter=False, mode="grid-wrap")
        return self._one_period(values * turns((self.lowest + middle * self.spacing) * times), times)

    def samples(self, rate: float, count: int, start: float = 0.0) -> NDArray[np.complex128]:
        """Evenly spaced values. If a whole number of them fill the series' period, one FFT is exact."""
        times, size = start + np.arange(count) / rate, round(rate / self.spacing)
        if abs(rate / self.spacing - size) > 1e-6 or size < len(self.amplitudes):
            return self.at(times)
        amplitudes = self.amplitudes
        if start:
            amplitudes = amplitudes * turns(start * self.spacing * np.arange(len(amplitudes)))
        values = np.resize(fft.ifft(amplitudes, size, norm="forward"), count)
        return self._one_period(values * turns(self.lowest * times), times)

    def _one_period(self, values: NDArray[np.complex128], times: NDArray[np.float64]) -> np.ndarray:
        """The series repeats, and the signal does not."""
        values[np.abs(times - self.duration / 2) > 0.5 / self.spacing] = 0
        return values


def envelope(signal: np.ndarray, fs: float, carrier: float, bandwidth: float) -> Envelope:
    """The part of a signal within `bandwidth` about `carrier`. A real signal is passband."""
    # Between round rates, a length that suits both lets `samples` take its exact way.
    unit = (Fraction(bandwidth) / Fraction(fs)).denominator
    unit = unit if unit <= PADDING else 1
    size = unit * fft.next_fast_len(math.ceil((len(signal) + PADDING * fs / bandwidth) / unit), real=True)
    if np.iscomplexobj(signal):
        spectrum, lowest, gain = fft.fftshift(fft.fft(signal, size, norm="forward")), -(size // 2), 1
    else:
        spectrum, lowest, gain = fft.rfft(signal, size, norm="forward"), 0, 2
    edges = (carrier + np.array([-bandwidth, bandwidth]) / 2) * size / fs - lowest
    low, high = np.clip(np.ceil(edges.round(6)), 0, len(spectrum)).astype(int)
    band = spectrum[low:high]
    share = energy(band) / total if (total := energy(spectrum)) else 1.0
    return Envelope(gain * band, (lowest + low) * fs / size - carrier, fs / size, len(signal) / fs, share)


def to_passband(
    waveform: Callable[[NDArray[np.float64]], NDArray[np.complex128]],
    count: int,
    fs: float,
    carrier: float,
    bandwidth: float,
) -> NDArray[np.float64]:
    """`count` samples of the real signal whose envelope about `carrier` is this function of time."""
    size = fft.next_fast_len(count + int(PADDING * fs / bandwidth), real=True)
    bins = fft.next_fast_len(int(BAND_MARGIN * bandwidth * size / fs) + 1)
    lowest = round(carrier * size / fs) - bins // 2
    times = np.arange(bins) * (size / (bins * fs))
    band = fft.fft(waveform(times) * turns((carrier - lowest * fs / size) * times), norm="forward")
    spectrum = np.zeros(size // 2 + 1, complex)
    low, high = max(lowest, 0), min(lowest + bins, len(spectrum))
    spectrum[low:high] = band[low - lowest : high - lowest] / 2
    return fft.irfft(spectrum, size, norm="forward")[:count]


def turns(cycles: NDArray[np.float64] | float) -> NDArray[np.complex128]:
    """exp(2πj cycles)."""
    return np.exp(2j * np.pi * (cycles - np.rint(cycles)))


def energy(values: np.ndarray) -> float:
    return float(np.vdot(values, values).real)
