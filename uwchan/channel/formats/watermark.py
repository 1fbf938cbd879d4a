"""The MAT files of the Watermark benchmark."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.formats.record import Contents, doppler_of, snapshots_of, taken_out_of
from uwchan.channel.layout import per_link, tap_rate
from uwchan.channel.window import check_size
from uwchan.core.errors import InputError
from uwchan.core.files import atomic
from uwchan.dsp.splines import interpolate
from uwchan.readers.matfile import numbers, read_mat, scalar, write_v5

NAME = "Watermark"
TAPS, AXES = "h", ("time", "delay")
RATES = ("fs_tau", "fs_t", "fc")
# What its replay divides V0 by.
SOUND_SPEED = 1500.0
MAX_ERROR_DB = -10


def read(path: Path) -> Contents:
    content = read_mat(path, ("h", "V0"))
    range_rate = scalar(path, content, "V0") if "V0" in content else 0.0
    return np.atleast_2d(numbers(path, content, "h"))[None], 0.0 - range_rate / SOUND_SPEED, {}


def write(channel: xr.Dataset, output: Path) -> list[Path]:
    """A file for each link that sound reaches, numbered from 001 if there are several."""
    if "tracked_drift" in channel:
        raise InputError("Watermark has no place for this channel's tracked delay; export to uwa-channels")
    # Watermark steps one snapshot for each block of taps, whatever fs_t says.
    rate, length = tap_rate(channel), channel.sizes["tap"]
    taps, per_second = snapshots_of(channel)
    count = max(int(round((taps.shape[1] - 1) / per_second * rate / length, 6)) + 1, 2)
    check_size(len(taps), count, length)
    carriers, doppler, taken_out = per_link(channel, "frequency"), doppler_of(channel), taken_out_of(channel)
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
                "V0": 0.0 - SOUND_SPEED * doppler[link] / carriers[link],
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
    if step > 1 + 1e-6 and error > 10 ** (MAX_ERROR_DB / 20):
        raise InputError(
            f"Watermark takes one snapshot for each {taps.shape[1]} samples, too few for this channel: its "
            f"error would be {20 * np.log10(error):.0f} dB. Export to uwa-channels, or use fewer taps"
        )
    return snapshots
