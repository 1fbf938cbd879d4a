"""Two files as a probe and a recording at one baseband rate."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uwchan.core.errors import InputError
from uwchan.recording.band import choose_band
from uwchan.recording.baseband import Baseband, Timing
from uwchan.recording.cleaning import clipped_share, impulses, without_offset
from uwchan.recording.options import Options
from uwchan.recording.reading import Signal, is_array_file, read_signal

MIN_BASEBAND_SAMPLES = 64
MAX_BASEBAND_SAMPLES = 4_200_000
# The probe lasts from the first to the last sample above this share of its peak, and a little beyond.
SILENCE = 0.02
FADE_SAMPLES = 64


@dataclass(frozen=True)
class Pair:
    """The probe `x` begins at baseband sample `start` of its file. `gain` restores the files' levels."""

    x: np.ndarray
    start: int
    received: Baseband
    gain: float
    clipped_share: float


def read_pair(sent_path: Path, received_path: Path, options: Options) -> Pair:
    rate, iq = options.sample_rate_hz, options.iq
    sent = without_offset(read_signal(sent_path, rate, options.sent_track, "--sent-track", iq))
    received = without_offset(read_signal(received_path, rate, options.track, "--track", iq))
    if rate and not any(is_array_file(each.path) or each.rate == rate for each in (sent, received)):
        raise InputError(
            f"{sent.path}: its header says {sent.rate:g} Hz, not {rate:g}; leave out --sample-rate"
        )
    band = choose_band(sent, received, options.carrier_hz, options.bandwidth_hz)
    for signal in (sent, received):
        _check_length(signal, band.rate)

    blanked = impulses(received, sent, band.rate)
    clipped = clipped_share(received, blanked)
    received.samples[blanked] = 0

    probe = Baseband(sent, band)
    x = probe.read(probe.held(Timing()), Timing())
    loud = np.flatnonzero(np.abs(x) >= SILENCE * np.abs(x).max())
    start, stop = max(int(loud[0]) - FADE_SAMPLES, 0), loud[-1] + 1 + FADE_SAMPLES
    return Pair(x[start:stop], start, Baseband(received, band), received.level / sent.level, clipped)


def _check_length(signal: Signal, tap_rate: float) -> None:
    count = round(len(signal.samples) / signal.rate * tap_rate)
    amount = f"{signal.path}: it makes {count:,} samples at the bandwidth of {tap_rate:g} Hz"
    if count < MIN_BASEBAND_SAMPLES:
        raise InputError(f"{amount}; give a signal of at least {MIN_BASEBAND_SAMPLES}")
    if count > MAX_BASEBAND_SAMPLES:
        raise InputError(
            f"{amount}, over the limit of {MAX_BASEBAND_SAMPLES:,}; give a part of it, or a lower --bandwidth"
        )
