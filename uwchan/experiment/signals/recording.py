"""A WAV file as a trial's input or noise."""

from functools import lru_cache
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from uwchan.core.errors import InputError
from uwchan.core.inputs import Model, NamedFile
from uwchan.core.limits import MAX_SAMPLE_RATE_HZ, MAX_TRIAL_FRAMES
from uwchan.dsp.audio import read_header, read_tracks


class Recording(Model):
    """A stretch of one track of a sound file, in any sample format."""

    file: NamedFile
    track: int = Field(1, ge=1, description="Which of the file's channels to use, counted from 1")
    start_s: float = Field(0, ge=0, description="Where in the file to start")
    rate_hz: int | None = Field(None, ge=1, le=MAX_SAMPLE_RATE_HZ, description="Resample to this rate")
    carrier_hz: float | None = Field(None, gt=0, description="The centre of the band, for complex signals")

    @model_validator(mode="after")
    def _fits_the_file(self) -> Self:
        header = read_header(self.file)
        if self.track > header.tracks:
            raise InputError(f"{self.file.name} has {header.tracks} track(s); lower `track`")
        if self.start_s * header.rate >= header.frames:
            raise InputError(f"{self.file.name} ends at {header.frames / header.rate:g} s; lower `start_s`")
        return self

    def check(self, is_complex: bool) -> None:
        """Refuse a band that the file does not hold."""
        if not is_complex and self.carrier_hz is not None:
            raise InputError("carrier_hz makes a complex signal; add `signals: complex`, or remove it")
        file_rate, rate = read_header(self.file).rate, self._rate(is_complex)
        low = 0 if self.carrier_hz is None else self.carrier_hz - rate / 2
        high = low + rate if is_complex else rate / 2
        if low < 0 or high > file_rate / 2:
            raise InputError(
                f"{self.file.name} holds 0 to {file_rate / 2:g} Hz, not {low:g} to {high:g} Hz; lower rate_hz"
            )

    def length(self, is_complex: bool) -> int:
        """How many samples `waveform` gives."""
        header = read_header(self.file)
        frames = min(header.frames - int(self.start_s * header.rate), MAX_TRIAL_FRAMES)
        return frames * self._rate(is_complex) // header.rate

    def waveform(self, is_complex: bool) -> np.ndarray:
        """The samples without their offset, relative to full scale. Complex ones are a band at baseband."""
        return _waveform(self, is_complex, self.file.stat().st_mtime_ns)

    def _rate(self, is_complex: bool) -> int:
        # Complex samples hold the file's whole band at half its rate.
        return self.rate_hz or read_header(self.file).rate // (2 if is_complex else 1)


@lru_cache(maxsize=2)
def _waveform(recording: Recording, is_complex: bool, modified: int) -> np.ndarray:
    file_rate, rate = read_header(recording.file).rate, recording._rate(is_complex)
    track, start = slice(recording.track - 1, recording.track), int(recording.start_s * file_rate)
    samples = read_tracks(recording.file, track, start, MAX_TRIAL_FRAMES)[:, 0]
    if not np.isfinite(samples).all() or samples.min() == samples.max():
        raise InputError(
            f"{recording.file}: track {recording.track} is silent or holds NaN; choose another `track`"
        )
    samples -= samples.mean()
    if is_complex:
        from uwchan.dsp.baseband import envelope

        band = envelope(samples, file_rate, recording.carrier_hz or rate / 2, rate)
        # An envelope has twice the power of its signal, and absolute noise must keep the file's.
        return band.samples(rate, recording.length(is_complex)) / np.sqrt(2)
    if rate != file_rate:
        from scipy.signal import resample_poly

        samples = resample_poly(samples, rate, file_rate)
    return samples[: recording.length(is_complex)]
