"""The MAT files of the Watermark benchmark."""

from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.arrays import per_hydrophone
from uwchan.channel.dataset import tap_rate
from uwchan.channel.formats.record import Contents, record_of
from uwchan.channel.taps.window import check_size
from uwchan.core.errors import InputError
from uwchan.core.files import scratch_folder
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
    """For `bay.mat`, BAY/mat/BAY_001.mat onward: a file for each hydrophone that sound reaches."""
    if "tracked_drift" in channel:
        raise InputError("Watermark has no place for this channel's tracked delay; export to uwa-channels")
    name = output.name.upper().removesuffix(".MAT")
    folder = output.parent / name / "mat"
    # The user did not name the files in it, so none of them is replaced.
    if folder.exists():
        raise InputError(f"{folder} exists, and is where Watermark looks; remove it, or give another name")
    # Watermark steps one snapshot for each block of taps, whatever fs_t says.
    rate, record, carriers = tap_rate(channel), record_of(channel), per_hydrophone(channel, "frequency")
    receivers, snapshots, length = record.taps.shape
    count = max(int(round((snapshots - 1) / record.per_second * rate / length, 6)) + 1, 2)
    check_size(receivers, count, length)
    heard = np.flatnonzero(record.taps.any(axis=(1, 2)))
    files = [folder / f"{name}_{number + 1:03}.mat" for number in range(len(heard))]
    with scratch_folder(output.parent) as scratch:
        (draft := scratch / "mat").mkdir()
        for receiver, file in zip(heard, files, strict=True):
            h = _block_snapshots(record.taps[receiver], count, record.per_second * length / rate)
            if "tracked_phase" in channel:
                phase = channel["tracked_phase"].values.reshape(receivers, -1)[receiver]
                h = h * np.exp(1j * phase.take(np.arange(count) * length, mode="clip"))[:, None]
            content = {
                "h": h,
                "fs_t": rate / length,
                "fs_tau": rate,
                "fc": carriers[receiver],
                "V0": 0.0 - SOUND_SPEED * record.doppler[receiver] / carriers[receiver],
                "meta": {"bandwidth": rate},
                "uwchan": {key: values[receiver] for key, values in record.notes.items()},
            }
            write_v5(draft / file.name, content)
        folder.parent.mkdir(exist_ok=True)
        draft.replace(folder)
    return files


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
