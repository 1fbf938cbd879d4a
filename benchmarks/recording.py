"""Estimating a channel from recordings: its time and memory, and the figures of docs/recordings.md."""

import tempfile
import time
import tracemalloc
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy import signal

from tests.recording.links import (
    BANDWIDTH,
    PASSBAND,
    PROBES,
    Link,
    as_arrays,
    as_wavs,
    error_db,
    noisy,
    probe,
    taps_of,
    white,
)
from uwchan.core.errors import InputError
from uwchan.recording.estimate import estimate_channel

TAPS = 128
# The SNR in dB, the Doppler scale, and the share of samples that a snap hits.
CONDITIONS = {"0 dB": (0, 0, 0), "20 dB": (20, 0, 0), "snaps": (20, 0, 0.003), "Doppler": (20, 1e-3, 0)}


def measure() -> Iterator[tuple[str, float, str, str]]:
    _cost(1)
    (short_time, short_peak), (long_time, long_peak) = _cost(10), _cost(40)
    yield f"estimate, 40 s at 48 kHz with Doppler, {TAPS} taps of 4 kHz", long_time, "s", ""
    yield "estimate, time for 4 times the recording", long_time / short_time, "×", "<= 5"
    yield "estimate, peak memory for 40 s", long_peak / 1e6, "MB", ""
    yield "estimate, memory for 4 times the recording", long_peak / short_peak, "×", "<= 4.5"
    yield "estimate, a minute of a looped m-sequence, over time", _sounding(60)[0], "s", ""


def accuracy(trials: int = 10) -> Iterator[tuple[str, str, float, float]]:
    """The table of docs/recordings.md: for each probe and condition, the median and the worst NMSD in dB."""
    rng = np.random.default_rng(77)
    for kind, (condition, (snr_db, scale, snaps)) in product(PROBES, CONDITIONS.items()):
        if kind == "chirp" and scale:
            continue
        errors = []
        for _ in range(trials):
            link, sent = Link(rng.uniform(0.1, 0.5), scale), probe(kind, 2, rng)
            received = noisy(link.hear(sent), snr_db, rng)
            received += (rng.random(len(received)) < snaps) * rng.normal(0, 0.3, len(received))
            with tempfile.TemporaryDirectory() as folder:
                channel = estimate_channel(*as_wavs(Path(folder), sent, received), **PASSBAND)
            errors.append(link.nmsd_db(channel))
        yield kind, condition, float(np.median(errors)), max(errors)


def over_time() -> Iterator[tuple[float, float]]:
    """For docs/recordings.md: the fastest path's cycles a repeat, and the NMSD in dB of the snapshots."""
    for cycles in (0.02, 0.1, 0.2, 0.3):
        yield cycles, _sounding(10, cycles)[1]


def wrong_order(trials: int = 200) -> Counter[tuple[str, str, str]]:
    """For docs/recordings.md: what becomes of short random links, given in each order."""
    rng, outcomes = np.random.default_rng(3), Counter[tuple[str, str, str]]()
    for trial in range(trials):
        count, paths, lead = rng.choice([200, 600, 3000]), rng.choice([1, 2, 3, 8, 40]), 200 * (trial % 2)
        sweep = np.exp(1j * np.pi * np.arange(-count / 2, count / 2) ** 2 / count)
        sent = [white(count, rng), 1j ** rng.integers(4, size=count), sweep][rng.integers(3)]
        taps = np.zeros(60, complex)
        taps[np.r_[0, rng.choice(np.arange(1, 60), paths - 1, False)]] = np.r_[1, white(paths - 1, rng) / 2]
        received = noisy(
            np.pad(np.convolve(sent, np.trim_zeros(taps)), lead), rng.choice([0, 10, 20, 40]), rng, 1
        )
        kind = "with noise round it" if lead else "cut tight" if paths > 1 else "cut tight, one path"
        for order, signals in (("right", (sent, received)), ("swapped", (received, sent))):
            with tempfile.TemporaryDirectory() as folder:
                try:
                    estimate_channel(*as_arrays(Path(folder), *signals), sample_rate_hz=BANDWIDTH)
                    outcomes[kind, order, "estimated"] += 1
                except InputError:
                    outcomes[kind, order, "refused"] += 1
    return outcomes


def _sounding(seconds: float, cycles: float = 0.1) -> tuple[float, float]:
    """CPU seconds and NMSD in dB, for one steady path and two that turn, at 20 dB."""
    one = 2.0 * signal.max_len_seq(9)[0] - 1 + 0j
    played = np.tile(one, round(seconds * BANDWIDTH / len(one)))
    lags, sizes, turning = [0, 9, 63], np.array([1, 0.6, 0.3]), np.array([0, 1, -0.7]) * cycles / len(one)

    def gains(rows: np.ndarray) -> np.ndarray:
        return sizes * np.exp(2j * np.pi * np.outer(rows, turning))

    echoes = np.transpose([np.pad(played, (lag, lags[-1] - lag)) for lag in lags])
    clean = np.pad((gains(np.arange(len(echoes))) * echoes).sum(axis=1), 300)
    with tempfile.TemporaryDirectory() as folder:
        paths = as_arrays(Path(folder), one, noisy(clean, 20, np.random.default_rng(0), 1))
        start = time.process_time()
        channel = estimate_channel(*paths, sample_rate_hz=BANDWIDTH)
        elapsed = time.process_time() - start
    truth = np.zeros(channel["cir"].shape, complex)
    truth[:, np.isin(np.rint(channel["delay"] * BANDWIDTH), lags)] = gains(channel["time"].values * BANDWIDTH)
    return elapsed, error_db(taps_of(channel)[1:-2], truth[1:-2])


def _cost(seconds: float) -> tuple[float, int]:
    """CPU seconds and peak bytes, from separate runs, since tracing memory takes time."""
    rng = np.random.default_rng(0)
    sent = probe("qpsk", seconds, rng)
    with tempfile.TemporaryDirectory() as folder:
        paths = as_wavs(Path(folder), sent, noisy(Link(scale=3e-4).hear(sent), 20, rng))
        run = partial(estimate_channel, *paths, taps=TAPS, **PASSBAND)
        start = time.process_time()
        run()
        elapsed = time.process_time() - start
        tracemalloc.start()
        run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return elapsed, peak
