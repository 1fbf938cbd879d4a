"""DSKF's time, against RLS from SciPy's BLAS and against its own at other lengths."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import signal
from scipy.linalg import blas
from threadpoolctl import threadpool_limits

import estimators

LENGTHS = 16, 128, 1024, 8192


def measure() -> Iterator[tuple[str, float, str, str]]:
    with threadpool_limits(1):
        times = {length: _times(length) for length in LENGTHS}
        theirs = _least_seconds(_scipy_rls(1024, 20)) / 20
    for length, (whole, settled, forecast) in times.items():
        yield f"DSKF, {length} complex taps, from the first sample", whole * 1e6, "µs a sample", ""
        yield f"DSKF, {length} complex taps, settled", settled * 1e6, "µs a sample", ""
        yield f"DSKF, {length} complex taps, predict", forecast * 1e6, "µs", ""
    for label, ours in zip(("from the first sample", "settled"), times[1024], strict=False):
        yield f"DSKF against a loop of zhemv and zher, 1024 taps, {label}", theirs / ours, "×", ">= 100"
    for length in LENGTHS[1:]:
        yield (
            f"DSKF, {length} taps over {length // 8}",
            times[length][0] / times[length // 8][0],
            "×",
            "<= 10",
        )


def _times(length: int) -> tuple[float, float, float]:
    """For a sample of a run of 20 a tap, for one after it, and for a forecast. Half of the taps turn."""
    random, count = np.random.default_rng(0), max(5000, 20 * length)
    x, noise = random.standard_normal((2, count + 5000, 2)) @ [1, 1j]
    still, turning = (signal.fftconvolve(x, taps)[: len(x)] for taps in random.standard_normal((2, length)))
    d = still + turning * np.exp(0.1j * np.arange(len(x)) / length) + 0.1 * np.sqrt(length) * noise
    rounds = 5 if length < 2000 else 2
    fresh = [estimators.dskf(length) for _ in range(rounds)]
    estimator, waiting, later = fresh[0], iter(fresh), iter(np.split(np.arange(count, len(x)), 5))
    whole = _least_seconds(lambda: next(waiting).update(x[:count], d[:count]), rounds)
    settled = _least_seconds(lambda: estimator.update(x[(block := next(later))], d[block]))
    return whole / count, settled / 1000, _least_seconds(lambda: estimator.predict(length), 20)


def _scipy_rls(length: int, samples: int) -> Callable[[], None]:
    """Only the two calls on the matrix, which flatters it."""
    matrix, u = np.eye(length, dtype=complex, order="F"), np.full(length, 0.1 + 0.1j)

    def run() -> None:
        for _ in range(samples):
            gain = blas.zhemv(1, matrix, u)
            blas.zher(-1 / (1 + np.vdot(u, gain).real), gain, a=matrix, overwrite_a=True)

    return run


def _least_seconds(job: Callable[[], Any], rounds: int = 5) -> float:
    times = []
    for _ in range(rounds):
        start = time.thread_time()
        job()
        times.append(time.thread_time() - start)
    return min(times)
