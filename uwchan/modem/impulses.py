"""An equaliser would spread an impulse over many symbols, so impulses are taken out before it."""

import numpy as np

# Gaussian samples exceed this many times their power once in 3,000.
IMPULSE_POWER = 8.0
LEVEL_SAMPLES = 257


def impulses(samples: np.ndarray) -> np.ndarray:
    """What to take off each row. The further a sample stands above those around it, the less is left."""
    from scipy.ndimage import percentile_filter

    power = samples.real**2 + samples.imag**2
    # A median would not do: with BPSK, two equal paths cancel in half of the samples.
    quartiles = np.array([percentile_filter(row, 75, min(LEVEL_SAMPLES, row.size)) for row in power])
    limit = IMPULSE_POWER * quartiles / np.log(4)
    return samples * (1 - np.divide(limit, power, out=np.ones_like(power), where=power > limit))
