"""A moving channel between its snapshots: the cubic spline through them."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from uwchan.dsp.splines import interpolate

# Cubics follow a tone to −50 dB at six snapshots a cycle.
SNAPSHOTS_PER_CYCLE = 6


def taps_at(link: xr.Dataset, times_s: ArrayLike) -> NDArray[np.complex128]:
    """The taps (time, tap) of one moving link. Outside the record, its nearest end holds."""
    cir, times = link["cir"].values, link["time"].values
    return interpolate(cir, (np.ravel(times_s) - times[0]) * snapshot_rate(times))


def snapshot_rate(times: NDArray[np.float64]) -> float:
    return float((len(times) - 1) / (times[-1] - times[0]))
