"""What an experiment adds to a user's NumPy estimator, and what more cores take off."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import toeplitz

from uwchan.experiment.results import run_experiment

SAMPLES, REPEATS = 5000, 3


class SignLMS:
    """The manual's example, which is about as cheap as a NumPy estimator can be."""

    def __init__(self, length: int) -> None:
        self.recent, self.cir = np.zeros(length, complex), np.zeros(length, complex)

    def update(self, x: np.ndarray, d: np.ndarray) -> None:
        for sent, received in zip(x, d):  # noqa: B905 (as the manual has it)
            self.recent = np.append(sent, self.recent[:-1])
            error = received - self.recent @ self.cir
            self.cir += 0.002 * error / (abs(error) + 1e-12) * self.recent.conj()


class BlockSignLMS(SignLMS):
    block_samples = 50


class Rls(SignLMS):
    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.inverse = np.eye(length, dtype=complex)

    def update(self, x: np.ndarray, d: np.ndarray) -> None:
        for sent, received in zip(x, d):  # noqa: B905
            self.recent = np.append(sent, self.recent[:-1])
            spread = self.inverse @ self.recent.conj()
            gain = spread / (1 + self.recent @ spread)
            self.cir += gain * (received - self.recent @ self.cir)
            self.inverse -= np.outer(gain, self.recent @ self.inverse)


class LeastSquares:
    fit_lengths = (500, 1000, 2000, SAMPLES)

    def __init__(self, length: int) -> None:
        self.length = length

    def fit(self, x: np.ndarray, d: np.ndarray) -> np.ndarray:
        return np.linalg.lstsq(toeplitz(x, np.zeros(self.length)), d, rcond=None)[0]


def measure() -> Iterator[tuple[str, float, str, str]]:
    cases = (
        (SignLMS, 64, 20),
        (SignLMS, 512, 20),
        (BlockSignLMS, 64, 10),
        (Rls, 64, 3),
        (LeastSquares, 64, 10),
    )
    for kind, taps, trials in cases:
        whole = partial(run_experiment, _experiment(kind, taps, trials), workers=1)
        own = {"in whole calls": partial(_alone, kind, taps, trials, SAMPLES)}
        if block := getattr(kind, "block_samples", hasattr(kind, "update")):
            own["in the same calls"] = partial(_alone, kind, taps, trials, int(block))
        spent, *alone = np.min([list(map(_seconds, [whole, *own.values()])) for _ in range(REPEATS)], axis=0)
        for how, seconds in zip(own, alone, strict=True):
            yield (
                f"experiment over {kind.__name__}'s own time {how}, {taps} taps",
                spent / seconds,
                "×",
                "<= 1.3",
            )
    run = partial(run_experiment, _experiment(SignLMS, 64, 400))
    one, every = (_seconds(partial(run, workers=count), time.perf_counter) for count in (1, None))
    yield f"speed of a notebook's experiment on {os.cpu_count()} cores over one", one / every, "×", ">= 1.5"


def _experiment(kind: type, taps: int, trials: int) -> dict[str, Any]:
    return {
        "channel": {"random": {"length": taps}},
        "samples": SAMPLES,
        "trials": trials,
        "estimators": [kind],
    }


def _alone(kind: Any, taps: int, trials: int, block: int) -> None:
    """The class with nothing round it. A batch one is fitted at each of its lengths."""
    x, d = np.random.default_rng(1).normal(size=(2, 2 * SAMPLES)).view(complex)
    for _ in range(trials):
        if hasattr(kind, "update"):
            update = kind(taps).update
            for sent, received in zip(x.reshape(-1, block), d.reshape(-1, block), strict=True):
                update(sent, received)
        for count in getattr(kind, "fit_lengths", ()):
            kind(taps).fit(x[:count], d[:count])


def _seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    started = clock()
    work()
    return clock() - started
