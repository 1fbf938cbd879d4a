"""Writing a channel for the field's replay tools, uwa-channels and Watermark."""

from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.layout import per_link, tap_rate
from uwchan.channel.measured import WATERMARK_SOUND_SPEED
from uwchan.channel.snapshots import interpolate, snapshot_rate
from uwchan.channel.window import check_size
from uwchan.core.errors import InputError
from uwchan.core.files import atomic
from uwchan.readers.matfile import write_v5, write_v73

# Both tools play a signal only as long as the record, so a still channel is written as one this long.
STILL_RECORD_S = 60
STILL_SNAPSHOTS = 4
MAX_WATERMARK_ERROR_DB = -10


def write_uwa_channels(channel: xr.Dataset, output: Path) -> list[Path]:
    """One file, with every link as a receiver."""
    carriers = np.unique(channel["frequency"])
    if len(carriers) > 1:
        raise InputError("a uwa-channels file has one carrier, and these members differ; export to mat")
    rate = tap_rate(channel)
    taps, per_second = _record(channel)
    samples = int(np.ceil(round(taps.shape[1] * rate / per_second, 6)))
    check_size(len(taps), samples, 1)
    content = {
        "h_hat": np.nan_to_num(taps).transpose(2, 0, 1),
        "params": {"fs_delay": rate, "fs_time": per_second, "fc": carriers[0]},
        "version": 1.0,
        "uwchan": _taken_out(channel),
        **_tracking(channel, carriers[0], samples),
    }
    with atomic(output) as draft:
        write_v73(draft, content)
    return [output]


def _tracking(channel: xr.Dataset, carrier: float, samples: int) -> dict[str, Any]:
    """The common Doppler: one resampling for all receivers, and a phase for what each has beyond it."""
    doppler = _doppler(channel)
    # The reader rounds the factor to this fraction.
    factor = float(Fraction(1 / (1 + float(np.nanmean(doppler)) / carrier)).limit_denominator())
    beyond = np.nan_to_num((carrier + doppler) * factor - carrier)
    times = np.arange(samples) / tap_rate(channel)
    phases = 2 * np.pi * np.outer(np.where(np.abs(beyond) * times[-1] > 1e-4, beyond, 0), times)
    for name in {"tracked_phase", "tracked_drift"} & set(channel.data_vars):
        phases += channel[name].values.reshape(len(doppler), -1).take(np.arange(samples), axis=1, mode="clip")
    tracking: dict[str, Any] = {"theta_hat": phases}
    if "tracked_drift" in channel or np.nanmax(doppler) > np.nanmin(doppler):
        tracking["phi_hat"] = phases
    return tracking if factor == 1 else tracking | {"f_resamp": factor}


def write_watermark(channel: xr.Dataset, output: Path) -> list[Path]:
    """A file for each link that sound reaches, numbered from 001 if there are several."""
    if "tracked_drift" in channel:
        raise InputError("Watermark has no place for this channel's tracked delay; export to uwa-channels")
    # Watermark steps one snapshot for each block of taps, whatever fs_t says.
    rate, length = tap_rate(channel), channel.sizes["tap"]
    taps, per_second = _record(channel)
    count = max(int(round((taps.shape[1] - 1) / per_second * rate / length, 6)) + 1, 2)
    check_size(len(taps), count, length)
    carriers, doppler, taken_out = per_link(channel, "frequency"), _doppler(channel), _taken_out(channel)
    files = _file_of_each_link(output, np.isfinite(taken_out["gain_db"]))
    with ExitStack() as drafts:
        for link, file in files.items():
            h = _block_snapshots(taps[link], count, per_second * length / rate)
            if "tracked_phase" in channel:
                phase = channel["tracked_phase"].values.reshape(len(taps), -1)[link]
                h = h * np.exp(1j * phase.take(np.arange(count) * length, mode="clip"))[:, None]
            content = {
                "h": h,
                "fs_t": rate / length,
                "fs_tau": rate,
                "fc": carriers[link],
                "V0": 0.0 - WATERMARK_SOUND_SPEED * doppler[link] / carriers[link],
                "meta": {"bandwidth": rate},
                "uwchan": {name: values[link] for name, values in taken_out.items()},
            }
            write_v5(drafts.enter_context(atomic(file)), content)
    return list(files.values())


def _file_of_each_link(output: Path, heard: NDArray[np.bool_]) -> dict[int, Path]:
    """The user did not name the numbered files, so none of them is replaced."""
    if len(heard) == 1:
        return {0: output}
    files = [output.with_stem(f"{output.stem}_{link + 1:03}") for link in range(len(heard))]
    if taken := next(filter(Path.exists, files), None):
        raise InputError(f"{taken} exists, and each link needs such a file; remove it, or give another name")
    return {link: file for link, file in enumerate(files) if heard[link]}


def _block_snapshots(taps: NDArray[np.complex128], count: int, step: float) -> NDArray[np.complex128]:
    """`count` snapshots `step` of the old ones apart, if straight lines between them follow the channel."""
    if (taps == taps[0]).all():
        return np.repeat(taps[:1], count, axis=0)
    snapshots = interpolate(taps, np.arange(count) * step)
    halfway = interpolate(taps, (np.arange(count - 1) + 0.5) * step)
    error = np.linalg.norm((snapshots[1:] + snapshots[:-1]) / 2 - halfway) / np.linalg.norm(halfway)
    if step > 1 + 1e-6 and error > 10 ** (MAX_WATERMARK_ERROR_DB / 20):
        raise InputError(
            f"Watermark takes one snapshot for each {taps.shape[1]} samples, too few for this channel: its "
            f"error would be {20 * np.log10(error):.0f} dB. Export to uwa-channels, or use fewer taps"
        )
    return snapshots


def _record(channel: xr.Dataset) -> tuple[NDArray[np.complex128], float]:
    """The taps (link, snapshot, tap), and the snapshots per second."""
    if not channel["frequency"].all():
        raise InputError("a replay file needs a carrier, and this channel has none; export to mat")
    taps = channel["cir"].values.reshape(channel["gain_db"].size, -1, channel.sizes["tap"])
    if taps.shape[1] > 1:
        return taps, snapshot_rate(channel["time"].values)
    return np.repeat(taps, STILL_SNAPSHOTS, axis=1), (STILL_SNAPSHOTS - 1) / STILL_RECORD_S


def _doppler(channel: xr.Dataset) -> NDArray[np.float64]:
    return per_link(channel, "doppler") if "doppler" in channel else np.zeros(channel["gain_db"].size)


def _taken_out(channel: xr.Dataset) -> dict[str, NDArray[np.float64]]:
    """Each link's level, and the delay of its first tap, for which neither format has a place."""
    first_tap = per_link(channel, "travel_time") + channel["delay"].values[0]
    return {"gain_db": per_link(channel, "gain_db"), "delay": first_tap}
