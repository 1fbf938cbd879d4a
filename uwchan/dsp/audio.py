"""Sound files, in any format that libsndfile reads. Integer samples count from full scale."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uwchan.core.errors import InputError

BLOCK_FRAMES = 2**16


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
