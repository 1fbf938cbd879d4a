"""Reading one signal from a sound file or a .npy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uwchan.core.errors import InputError
from uwchan.core.limits import MAX_RECORDED_FRAMES
from uwchan.dsp.audio import read_header, read_tracks


@dataclass(frozen=True)
class Signal:
    """Real or complex samples over their `level`, so that no level overflows."""

    path: Path
    samples: np.ndarray
    rate: float
    level: float


def is_array_file(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def read_signal(path: Path, sample_rate: float | None, track: int | None, option: str, iq: bool) -> Signal:
    """One track of a file. `option` names the way to choose it, and `iq` pairs real tracks as I and Q."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if is_array_file(path):
        if sample_rate is None:
            raise InputError(f"{path}: a .npy file has no sample rate; give --sample-rate in Hz")
        table, rate = _array(path), sample_rate
        table = table[
            :, _columns(path, len(table), table.shape[1], track, option, iq and np.isrealobj(table))
        ]
    else:
        frames, columns, rate = read_header(path)
        table = read_tracks(path, _columns(path, frames, columns, track, option, iq))
    table = np.array(table, complex if np.iscomplexobj(table) else float, order="C")
    samples = (table.view(complex) if table.shape[1] == 2 else table).ravel()
    if not (finite := np.isfinite(samples)).all():
        raise InputError(f"{path}: sample {finite.argmin() + 1:,} is NaN or infinite; mend it or cut it out")
    if (samples == samples[:1]).all():
        raise InputError(f"{path}: the signal is empty or silent; check the file and {option}")
    level = float(np.abs(samples).max())
    samples /= level
    return Signal(path, samples, float(rate), level)


def _array(path: Path) -> np.ndarray:
    """The file's numbers with a column for each track, of which there are fewer than samples."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError:
        raise InputError(
            f"{path}: this is not a whole .npy file of numbers; save one array with numpy.save"
        ) from None
    table = np.atleast_2d(array.squeeze())
    if table.dtype.kind not in "biufc" or table.ndim > 2 or not table.size:
        raise InputError(
            f"{path}: it holds {array.dtype} of shape {array.shape}; save a vector of real or complex numbers"
        )
    return table if len(table) > table.shape[1] else table.T


def _columns(path: Path, frames: int, columns: int, track: int | None, option: str, iq: bool) -> slice:
    if frames > MAX_RECORDED_FRAMES:
        raise InputError(
            f"{path}: {frames:,} samples are over the limit of {MAX_RECORDED_FRAMES:,}; give a part of it"
        )
    width = 2 if iq and columns > 1 else 1
    if columns % width:
        raise InputError(f"{path}: its {columns} tracks are not pairs of I and Q; leave out --iq")
    tracks, kind = columns // width, "I/Q pair" if width == 2 else "track"
    if track is None and tracks > 1:
        paired = ", or give --iq if they are I and Q" if columns == 2 else ""
        raise InputError(f"{path}: it has {tracks} {kind}s; choose one with {option}, from 1{paired}")
    if track is not None and track > tracks:
        raise InputError(f"{path}: it has {tracks} {kind}(s), so there is no {option} {track}; lower it")
    start = ((track or 1) - 1) * width
    return slice(start, start + width)
