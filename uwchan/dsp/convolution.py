"""Convolution by FFT, with fixed taps or with taps that change from sample to sample."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from uwchan.dsp.splines import spline_coefficients, spline_weights

BLOCK_VALUES = 2**17
MIN_BLOCK_INTERVALS = 32


def convolve(signal: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """As `scipy.signal.fftconvolve`, whose import alone takes longer than a minute of sound does."""
    count = len(signal) + len(taps) - 1
    size = fft.next_fast_len(count)
    output = fft.ifft(fft.fft(signal, size) * fft.fft(taps, size))[:count]
    return output if np.iscomplexobj(signal) or np.iscomplexobj(taps) else output.real


def convolve_moving(
    signal: NDArray[np.complex128], snapshots: NDArray[np.complex128], positions: NDArray[np.float64]
) -> NDArray[np.complex128]:
    """Σ h(n, l) signal(n − l), where h(n) is the spline through `snapshots` at `positions[n]`, which rise.

    The spline is a weighted sum of fixed filters, its coefficients. Each of them reaches four intervals,
    so it is applied to that stretch alone by overlap-save, and the outputs are weighted instead of the taps.
    """
    length = snapshots.shape[1]
    output = np.empty(len(signal) + length - 1, complex)
    interval, weights = spline_weights(positions, len(snapshots))
    first, stop = interval[0], interval[-1] + 1
    coefficients = spline_coefficients(snapshots, first, stop)
    interval -= first
    # Coefficient k reaches the samples from edges[k] up to edges[k + 4].
    edges = interval.searchsorted(np.arange(-3, len(coefficients) + 1))
    size = fft.next_fast_len(int((edges[4:] - edges[:-4]).max()) + length - 1)
    stretches = sliding_window_view(np.pad(signal, (length - 1, size + length)), size)

    per_block = max(BLOCK_VALUES // size, MIN_BLOCK_INTERVALS)
    for low in range(0, stop - first, per_block):
        high = min(low + per_block, stop - first)
        spectra = fft.fft(stretches[edges[low : high + 3]], overwrite_x=True)
        spectra *= fft.fft(coefficients[low : high + 3], size)
        filtered = fft.ifft(spectra, overwrite_x=True)[:, length - 1 :]
        own = slice(edges[low + 3], edges[high + 3])
        sample = np.arange(own.start, own.stop)
        output[own] = sum(
            weight * filtered[interval[own] + offset - low, sample - edges[interval[own] + offset]]
            for offset, weight in enumerate(weights[:, own])
        )
    return output
