"""What both replay formats hold of a channel: each hydrophone's record of snapshots, and its Doppler."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy import fft

from uwchan.channel.arrays import array_numbers, per_hydrophone
from uwchan.channel.dataset import link_taps, tap_rate
from uwchan.channel.snapshots import snapshot_rate
from uwchan.channel.taps.pulses import HALF_WIDTH
from uwchan.channel.taps.window import check_size
from uwchan.core.errors import InputError
from uwchan.propagation.links import LINK_DIMS

# Both tools play a signal only as long as the record, so a still channel is written as one this long.
STILL_RECORD_S = 60
STILL_SNAPSHOTS = 4

Contents = tuple[NDArray[np.complex128], float, dict[str, NDArray[np.float64]]]
"""Taps (receiver, snapshot, tap), the common Doppler shift over the carrier, and any tracked phase."""


@dataclass(frozen=True)
class Record:
    """Every hydrophone of every link is a receiver. Those of one array share a scale and a first tap."""

    taps: NDArray[np.complex128]  # (receiver, snapshot, tap); zeros in a shadow
    per_second: float
    doppler: NDArray[np.float64]
    notes: dict[str, np.ndarray]  # each one's level, delay and position, for which neither format has a place


def record_of(channel: xr.Dataset) -> Record:
    if not channel["frequency"].all():
        raise InputError("a replay file needs a carrier, and this channel has none; export to mat")
    notes = {
        name: per_hydrophone(channel, name) for name in (*LINK_DIMS, "hydrophone") if name in channel.coords
    }
    gain_db, start = per_hydrophone(channel, "gain_db"), per_hydrophone(channel, "travel_time")
    arrays = array_numbers(channel)
    loudest, earliest = np.full((2, arrays.max() + 1), np.nan)
    np.fmax.at(loudest, arrays, gain_db)
    np.fmin.at(earliest, arrays, start)

    taps = np.nan_to_num(np.concatenate(link_taps(channel)), copy=False)
    taps *= 10 ** (np.nan_to_num(gain_db - loudest[arrays])[:, None, None] / 20)
    lags, lead = np.nan_to_num(start - earliest[arrays]) * tap_rate(channel), 0
    if lags.any():
        taps, lead = _delayed(taps, lags), HALF_WIDTH
    first_tap = channel["delay"].values[0] - lead / tap_rate(channel)
    notes |= {"gain_db": loudest[arrays], "delay": earliest[arrays] + first_tap}
    doppler = per_hydrophone(channel, "doppler") if "doppler" in channel else np.zeros(len(taps))
    if taps.shape[1] > 1:
        return Record(taps, snapshot_rate(channel["time"].values), doppler, notes)
    return Record(
        taps.repeat(STILL_SNAPSHOTS, axis=1), (STILL_SNAPSHOTS - 1) / STILL_RECORD_S, doppler, notes
    )


def _delayed(taps: NDArray[np.complex128], lags: NDArray[np.float64]) -> NDArray[np.complex128]:
    """Each receiver's taps, later by its lag, with room for a pulse's skirt at both ends."""
    length = taps.shape[2] + int(np.ceil(lags.max())) + 2 * HALF_WIDTH
    check_size(len(taps), taps.shape[1], length)
    spectra = fft.fft(taps, length)
    spectra *= np.exp(-2j * np.pi * np.outer(HALF_WIDTH + lags, fft.fftfreq(length)))[:, None]
    return fft.ifft(spectra, overwrite_x=True)
