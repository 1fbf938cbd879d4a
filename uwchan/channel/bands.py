"""Moving a waveform between the user's sample rate and a channel's band, at any ratio of rates."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from uwchan.channel.snapshots import spline_weights
from uwchan.core.errors import InputError

# Zeros after a waveform, in taps, so that an FFT's period does not join its end to its start.
PAD_TAPS = 512
# A cubic B-spline on a grid this much finer is within −68 dB at the band's edge.
OVERSAMPLING = 4
# Room beside the band for a Doppler shift that wanders.
BAND_MARGIN = 1.1
MIN_SHARE_IN_BAND = 0.5

Waveform = Callable[[NDArray[np.float64]], NDArray[np.complex128]]
"""A complex envelope as a function of time in seconds."""


def to_baseband(signal: np.ndarray, fs: float, carrier: float, rate: float) -> NDArray[np.complex128]:
    """The envelope, at `rate`, of the part of a real passband or complex baseband signal in the band."""
    size = fft.next_fast_len(len(signal) + int(PAD_TAPS * fs / rate), real=True)
    if np.iscomplexobj(signal):
        spectrum, lowest = fft.fftshift(fft.fft(signal, size, norm="forward")), -(size // 2) * fs / size
        scale, fix = 1, "centre it on 0 Hz"
    else:
        spectrum, lowest = fft.rfft(signal, size, norm="forward"), -carrier
        scale, fix = 2, "a real signal is passband, so put it on the carrier, or make it complex for baseband"
    low, high = np.maximum(np.ceil((np.array([-rate, rate]) / 2 - lowest) * size / fs), 0).astype(int)
    band = spectrum[low:high]
    if np.vdot(band, band).real < MIN_SHARE_IN_BAND * np.vdot(spectrum, spectrum).real:
        raise InputError(
            f"signal: most of it is outside the channel's band, {carrier:g} ± {rate / 2:g} Hz; "
            f"check fs, filter it, or widen taps.bandwidth_hz; {fix}"
        )
    times = np.arange(np.ceil(len(signal) * rate / fs)) / rate
    return _sum_of_tones(scale * band, lowest + low * fs / size, fs / size, times)


def between_samples(
    samples: NDArray[np.complex128], rate: float, times: NDArray[np.float64]
) -> NDArray[np.complex128]:
    """The band-limited waveform through `samples`, at any times."""
    size = fft.next_fast_len(len(samples) + PAD_TAPS)
    spectrum = fft.fftshift(fft.fft(samples, size, norm="forward"))
    values = _sum_of_tones(spectrum, -(size // 2) * rate / size, rate / size, times)
    values[np.abs(times * rate - len(samples) / 2) > size / 2] = 0
    return values


def to_passband(
    envelope: Waveform, count: int, fs: float, carrier: float, bandwidth: float
) -> NDArray[np.float64]:
    """`count` samples of the real signal whose envelope about `carrier` this is."""
    size = fft.next_fast_len(count + int(PAD_TAPS * fs / bandwidth), real=True)
    bins = fft.next_fast_len(int(BAND_MARGIN * bandwidth * size / fs) + 1)
    lowest = round(carrier * size / fs) - bins // 2
    times = np.arange(bins) * (size / (bins * fs))
    band = fft.fft(envelope(times) * turns((carrier - lowest * fs / size) * times), norm="forward")
    spectrum = np.zeros(size // 2 + 1, complex)
    low, high = max(lowest, 0), min(lowest + bins, len(spectrum))
    spectrum[low:high] = band[low - lowest : high - lowest] / 2
    return fft.irfft(spectrum, size, norm="forward")[:count]


def turns(cycles: NDArray[np.float64]) -> NDArray[np.complex128]:
    """exp(2πj cycles)."""
    return np.exp(2j * np.pi * (cycles - np.rint(cycles)))


def _sum_of_tones(
    amplitudes: NDArray[np.complex128], lowest: float, spacing: float, times: NDArray[np.float64]
) -> NDArray[np.complex128]:
    """Evenly spaced tones, summed on a fine grid by FFT and read off it by a cubic B-spline."""
    size = fft.next_fast_len(OVERSAMPLING * len(amplitudes))
    middle = len(amplitudes) // 2
    bins = np.arange(len(amplitudes)) - middle
    spectrum = np.zeros(size, complex)
    # Dividing by the spline's own response makes the grid its coefficients.
    spectrum[bins] = amplitudes / np.square(np.square(np.sinc(bins / size)))
    grid = fft.ifft(spectrum, norm="forward", overwrite_x=True)
    interval, weights = spline_weights(times * spacing % 1 * size, size + 1)
    values = sum(weight * grid.take(interval + step, mode="wrap") for step, weight in enumerate(weights, -1))
    return values * turns((lowest + middle * spacing) * times)
