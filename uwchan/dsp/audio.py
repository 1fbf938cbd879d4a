"""Sound files, in any format that libsndfile reads. Integer samples count from full scale."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uwchan.core.errors import InputError

BLOCK_FRAMES = 2**16
_SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
# A plain WAV counts its bytes in 32 bits.
_MOST_WAV_BYTES = 2**32 - 2**16


class Header(NamedTuple):
    frames: int
    tracks: int
    rate: int


def read_header(path: Path) -> Header:
    with _opened(path) as file:
        return Header(file.frames, file.channels, file.samplerate)


def read_tracks(path: Path, tracks: slice, start: int = 0, frames: int | None = None) -> NDArray[np.float64]:
    """Samples (frame, track), read a block at a time so that the other tracks never fill the memory."""
    with _opened(path) as file:
        if start:
            file.seek(start)
        left = file.frames - start if frames is None else frames
        blocks = [np.empty((0, file.channels))[:, tracks]]
        while len(block := file.read(min(left, BLOCK_FRAMES), always_2d=True)):
            blocks.append(block[:, tracks].copy())
            left -= len(block)
    return np.concatenate(blocks)


def read_subtype(path: Path) -> str:
    """The file's kind of sample, or 16 bits in place of a coarse or compressed one."""
    with _opened(path) as file:
        return str(file.subtype) if file.subtype in _SAMPLE_BYTES else "PCM_16"


def write_wav(
    path: Path, blocks: Iterable[np.ndarray], frames: int, tracks: int, rate: int, subtype: str
) -> None:
    """From blocks over (frame, track), which make `frames` in all."""
    import soundfile

    kind = "WAV" if frames * tracks * _SAMPLE_BYTES[subtype] <= _MOST_WAV_BYTES else "RF64"
    with soundfile.SoundFile(path, "w", rate, tracks, subtype, format=kind) as file:
        for block in blocks:
            file.write(block)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import soundfile

    if path.suffix.lower() == ".raw":
        raise InputError(f"{path}: bare samples say nothing of their format. Save it as a WAV file")
    try:
        with soundfile.SoundFile(path) as file:
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: {error.error_string} Save it as a WAV file") from None
