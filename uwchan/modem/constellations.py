"""The modulations. A symbol's number indexes its point, and that number's binary digits are its bits."""

import numpy as np


def _gray_coded(in_order: np.ndarray) -> np.ndarray:
    """Numbered so that neighbours differ in one bit."""
    places = np.arange(in_order.size)
    return in_order[np.argsort(places ^ (places >> 1))]


def _square(side: int) -> np.ndarray:
    levels = _gray_coded(np.arange(1 - side, side, 2))
    points = np.add.outer(levels, 1j * levels).ravel()
    return points / np.sqrt(np.mean(np.abs(points) ** 2))


CONSTELLATIONS = {
    "bpsk": np.array([1, -1], complex),
    "qpsk": _square(2),
    "8psk": _gray_coded(np.exp(2j * np.pi * np.arange(8) / 8)),
    "16qam": _square(4),
}


def bit_table(points: np.ndarray) -> np.ndarray:
    """A row of bits for each point."""
    return (np.arange(points.size)[:, None] >> np.arange(points.size.bit_length() - 1) & 1).astype(bool)
