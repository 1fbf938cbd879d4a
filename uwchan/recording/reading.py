"""Reading one signal from a sound file or a .npy."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from uwchan.core.errors import InputError

MAX_SAMPLES = 60_000_000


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
    if path.suffix.lower() == ".raw":
        raise InputError(f"{path}: bare samples say nothing of their format; give a WAV or a .npy file")
    try:
        if is_array_file(path):
            table, rate = _array(path), _stated_rate(path, sample_rate)
            samples = _joined(
                table[:, _columns(path, table.shape, track, option, iq and np.isrealobj(table))]
            )
        else:
            with soundfile.SoundFile(path) as file:
                columns = _columns(path, (file.frames, file.channels), track, option, iq)
                samples, rate = np.concatenate([[], *_blocks(file, columns)]), file.samplerate
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: {error.error_string} Give a WAV or a .npy file") from None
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


def _stated_rate(path: Path, sample_rate: float | None) -> float:
    if sample_rate is None:
        raise InputError(f"{path}: a .npy file has no sample rate; give --sample-rate in Hz")
    return sample_rate


def _columns(path: Path, shape: tuple[int, ...], track: int | None, option: str, iq: bool) -> slice:
    frames, columns = shape
    if frames > MAX_SAMPLES:
        raise InputError(
            f"{path}: {frames:,} samples are over the limit of {MAX_SAMPLES:,}; give a part of it"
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


def _blocks(file: soundfile.SoundFile, columns: slice) -> Iterator[np.ndarray]:
    """A block at a time, so that an array's other hydrophones never fill the memory."""
    while len(block := file.read(2**16, always_2d=True)):
        yield _joined(block[:, columns])


def _joined(columns: np.ndarray) -> np.ndarray:
    values = np.array(columns, complex if np.iscomplexobj(columns) else float, order="C")
    return (values.view(complex) if values.shape[1] == 2 else values).ravel()
