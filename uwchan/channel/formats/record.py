"""What both replay formats hold of a channel: a record of snapshots, and its Doppler."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.layout import per_link
from uwchan.channel.snapshots import snapshot_rate
from uwchan.core.errors import InputError

# Both tools play a signal only as long as the record, so a still channel is written as one this long.
STILL_RECORD_S = 60
STILL_SNAPSHOTS = 4

Contents = tuple[NDArray[np.complex128], float, dict[str, NDArray[np.float64]]]
"""Taps (receiver, snapshot, tap), the common Doppler shift over the carrier, and any tracked phase."""


def snapshots_of(channel: xr.Dataset) -> tuple[NDArray[np.complex128], float]:
    """The taps (link, snapshot, tap), and the snapshots per second."""
    if not channel["frequency"].all():
        raise InputError("a replay file needs a carrier, and this channel has none; export to mat")
    taps = channel["cir"].values.reshape(channel["gain_db"].size, -1, channel.sizes["tap"])
    if taps.shape[1] > 1:
        return taps, snapshot_rate(channel["time"].values)
    return np.repeat(taps, STILL_SNAPSHOTS, axis=1), (STILL_SNAPSHOTS - 1) / STILL_RECORD_S


def doppler_of(channel: xr.Dataset) -> NDArray[np.float64]:
    return per_link(channel, "doppler") if "doppler" in channel else np.zeros(channel["gain_db"].size)


def taken_out_of(channel: xr.Dataset) -> dict[str, NDArray[np.float64]]:
    """Each link's level, and the delay of its first tap, for which neither format has a place."""
    first_tap = per_link(channel, "travel_time") + channel["delay"].values[0]
    return {"gain_db": per_link(channel, "gain_db"), "delay": first_tap}
