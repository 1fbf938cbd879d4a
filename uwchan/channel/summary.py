"""Figures that sum up a channel's links: a table, coherence time and the scattering function."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.budget import with_budget
from uwchan.channel.dataset import link_taps, per_link
from uwchan.channel.fading import fading
from uwchan.channel.taps.pulses import row_blocks

COLUMNS = (
    "member",
    "source_depth",
    "receiver_depth",
    "receiver_range",
    "frequency",
    "loss_db",
    "noise_db",
    "snr_db",
    "gain_db",
    "travel_time",
    "sparsity",
    "energy_kept",
    "rms_delay_spread",
    "path_count",
    "settled",
    "tap_engine",
    "ray_level_gap_db",
    "ray_response_gap_db",
    "doppler",
    "doppler_spread",
)
COHERENCE_LEVEL = 0.5
LAGS_PER_STEP = 4
SCATTERING_SNAPSHOTS = 512
FLOOR_DB = -120


def link_table(channel: xr.Dataset) -> list[dict[str, Any]]:
    """A row for each link, in C order, with those of the columns that the channel has."""
    if "doppler_spread" not in channel:
        channel = with_budget(channel)
    if "hydrophone" in channel.dims:
        channel = channel.assign(
            path_count=channel["path_count"].max("hydrophone"), settled=channel["settled"].min("hydrophone")
        )
    columns = {name: per_link(channel, name) for name in COLUMNS if name in channel.variables}
    if "path_count" in columns:
        columns["paths"] = columns.pop("path_count")
    if "tap_engine" in columns:
        columns["tap_engine"] = np.where(columns["tap_engine"], "modes", "rays")
    if "time" in channel.dims:
        links, times = link_taps(channel), channel["time"].values
        columns["coherence_time"] = np.array([coherence_time(np.hstack(taps), times) for taps in links])
        columns["fading_share"], columns["fading_rate"] = np.array([fading(taps, times) for taps in links]).T
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def coherence_time(cir: NDArray[np.complex128], times: NDArray[np.float64]) -> float:
    """The lag at which the taps' correlation first falls to a half; infinite if not in half the record."""
    if np.isnan(cir[0, 0]):
        return np.nan
    correlation = _correlation(cir)
    below = np.flatnonzero(correlation < COHERENCE_LEVEL)
    if not len(below):
        return np.inf
    crossing = [below[0], below[0] - 1]
    return float(
        np.interp(COHERENCE_LEVEL, correlation[crossing], crossing) / LAGS_PER_STEP * (times[1] - times[0])
    )


def _correlation(cir: NDArray[np.complex128]) -> NDArray[np.float64]:
    """The magnitude of the normalised correlation of the taps (snapshot, tap), to half the record."""
    size = 2 ** int(np.ceil(np.log2(2 * len(cir))))
    spectrum, energy = np.zeros(size), np.zeros(len(cir))
    for taps in row_blocks(cir.shape[1], size):
        spectrum += (np.abs(np.fft.fft(cir.T[taps], size)) ** 2).sum(axis=0)
        energy += (np.abs(cir.T[taps]) ** 2).sum(axis=0)
    lags = np.arange(LAGS_PER_STEP * (len(cir) // 2) + 1) / LAGS_PER_STEP
    sums = LAGS_PER_STEP * np.abs(np.fft.ifft(np.fft.fftshift(spectrum), LAGS_PER_STEP * size)[: len(lags)])
    overlap = np.sqrt(np.cumsum(energy) * np.cumsum(energy[::-1]))[::-1]
    return sums / np.interp(lags, np.arange(len(cir)), overlap).clip(np.finfo(float).tiny)


def scattering(link: xr.Dataset) -> xr.DataArray:
    """One moving link's power over (doppler, delay), in dB below its peak, by Welch's method."""
    cir, times = link["cir"].values, link["time"].values
    length = min(len(times), SCATTERING_SNAPSHOTS)
    taper = np.hanning(length + 2)[1:-1, None]
    starts = np.linspace(0, len(times) - length, -(-2 * len(times) // length) - 1).astype(int)
    power = sum(np.abs(np.fft.fft(taper * cir[start : start + length], axis=0)) ** 2 for start in starts)
    level = 10 * np.log10(np.maximum(power / np.max(power), 10 ** (FLOOR_DB / 10)))
    doppler = np.fft.fftshift(np.fft.fftfreq(length, times[1] - times[0]))
    return xr.DataArray(
        np.fft.fftshift(level, axes=0),
        {
            "doppler": ("doppler", doppler, {"units": "Hz"}),
            "delay": ("delay", link["delay"].values, {"units": "s"}),
        },
        name="scattering",
        attrs={"units": "dB"},
    )
