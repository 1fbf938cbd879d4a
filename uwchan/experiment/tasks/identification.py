"""Identifying a channel: how far a method's taps are from the true ones after each sample."""

import copy
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

import estimators
from uwchan.experiment.draws import Stretch, Trial
from uwchan.experiment.methods.entries import Method, Reference
from uwchan.experiment.methods.own import OwnTracker
from uwchan.experiment.setting import Setting, Size
from uwchan.experiment.signals.recording import Recording
from uwchan.experiment.tasks.task import Averaging, Metric, Score, Task

# NMSD is held to ±300 dB, so that an overflow or an exact estimate still has a finite dB value.
FLOOR, CEILING, CEILING_DB = 1e-30, 1e30, 300.0
# Above this a trial is worse than no estimate. Taps that stay at zero give 0 dB, but for rounding.
DIVERGED_DB = 1e-9
STEADY_SAMPLES = 200
# Nominal seconds for each sample, and for each tap of it.
SCORING_SECONDS, CHANGING_TAP_SECONDS = 2e-8, 1e-9

STEADY_NAMES = {
    "trials": "steady_db",
    "variance": "steady_variance",
    "low": "steady_low_db",
    "high": "steady_high_db",
    "all": "steady_all_db",
    "p_value": "p_value",
    "lead": "lead_db",
}

Follower = Callable[[Stretch], np.ndarray]
"""Gives ‖h − ĥ‖² after each sample of a trial's next stretch."""


class Identification(Task):
    metrics: ClassVar[tuple[Metric, ...]] = (
        Metric("nmsd_db", "NMSD", "dB", Averaging.POWER, is_curve=True, highest_drawn=20),
        Metric("mean_db", "NMSD, mean of dB values", "dB", is_curve=True, highest_drawn=20),
        Metric("steady_mean_db", "steady-state NMSD", "dB", renamed=STEADY_NAMES),
    )
    explanation = (
        "NMSD is ‖h − ĥ‖² / ‖h‖², in dB; lower is better. A trial's steady state is the mean of its NMSD "
        f"over the last {STEADY_SAMPLES} samples, or over the second half of a short trial or a recorded "
        "input. Above 0 dB the trial has diverged. Curves show the dB of the mean over trials unless their "
        "axis says otherwise. In impulsive noise a few bad trials lift that above the tables' mean of dB."
    )
    references: ClassVar[Mapping[str, Reference]] = {
        "oracle": Reference(
            "Oracle (a bound in Gaussian noise only)",
            "The oracle is least squares that is told which taps matter. "
            "It is a bound only in Gaussian noise.",
        ),
        "bound": Reference(
            "bound",
            "The bound is the Cramér–Rao bound for known tap powers and this noise's Fisher information. "
            "It limits the mean squared error; with few taps, a mean of dB values can lie below it.",
        ),
    }

    def __init__(self, setting: Setting, size: Size) -> None:
        super().__init__(setting, size)
        self._unused: dict[str, estimators.Estimator] = {}
        # A recording may end in a pause.
        half = size.samples // 2
        self._steady_samples = half if isinstance(setting.input, Recording) else min(STEADY_SAMPLES, half)

    def measure(self, nmsd: np.ndarray) -> dict[str, Any]:
        """The metrics of one trial, from its NMSD after each sample."""
        decibels = np.log(nmsd)  # twice as fast as log10
        decibels *= 10 / np.log(10)
        steady = CEILING_DB if nmsd.max() == CEILING else decibels[-self._steady_samples :].mean()
        return {"nmsd_db": nmsd, "mean_db": decibels, "steady_mean_db": steady}

    def score(self, trial: Trial, methods: Sequence[Method]) -> list[Score]:
        """Every method follows each stretch of taps before the next is made."""
        followers, trackers = zip(*(self._start(trial, method) for method in methods), strict=True)
        curves = [np.empty(self.size.samples) for _ in methods]
        seconds = [0.0] * len(methods)
        with np.errstate(all="ignore"):
            for stretch in trial.stretches():
                for index, follow in enumerate(followers):
                    started = time.thread_time()
                    deviations = follow(stretch)
                    seconds[index] += time.thread_time() - started
                    np.divide(deviations, stretch.energy, out=curves[index][stretch.span])
        scores = []
        for nmsd, tracker, spent in zip(curves, trackers, seconds, strict=True):
            values = self.measure(np.fmin(nmsd, CEILING, out=nmsd).clip(FLOOR, out=nmsd))
            if isinstance(tracker, OwnTracker) and values["steady_mean_db"] < CEILING_DB:
                # Between its estimates, a batch or block estimator only holds an older one.
                values["steady_mean_db"] = values["mean_db"][tracker.settled(self._steady_samples)].mean()
            flops = float(getattr(tracker, "flops_per_sample", np.nan))
            scores.append(Score(values, values["steady_mean_db"] > DIVERGED_DB, spent, flops))
        return scores

    def seconds(self, method: Method) -> float:
        taps = self.size.taps
        each = OwnTracker.seconds(taps) if method.source else self._cost(method).seconds_per_sample
        return self.size.samples * (each + SCORING_SECONDS + self.size.changes * CHANGING_TAP_SECONDS * taps)

    def memory_bytes(self, method: Method) -> int:
        return 2 * self._cost(method).memory_bytes + 40 * self.size.samples

    def obstacle(self, method: Method) -> str:
        if method.is_reference and self.size.moves:
            return "it needs a model of how the taps move, and a scenario's motion has none"
        if method.name == "bound" and method.is_reference:
            return self.setting.noise.why_no_bound(self.setting.is_complex)
        return ""

    def _cost(self, method: Method) -> estimators.Cost:
        """A reference works as RLS does, on the taps that are not zero. A user's class might on all."""
        if method.is_built_in:
            return estimators.cost(method.name, self.size.taps, self.setting.is_complex, **method.parameters)
        taps = self.size.taps if method.source else self.setting.most_nonzero(self.size.taps)
        return estimators.cost("RLS", taps, self.setting.is_complex)

    def _start(self, trial: Trial, method: Method) -> tuple[Follower, Any]:
        """The method as new, and the estimator that it feeds."""
        tracker: Any
        if method.is_reference:
            return self._reference(trial, method.name), None
        if method.source:
            tracker = method.own_class(self.size.taps).tracker(trial.seed, self.size.samples)
        else:
            if method.key not in self._unused:
                estimators.precompile([method.name])  # so that loading its kernel does not count as its time
                self._unused[method.key] = estimators.create(method.name, self.size.taps, **method.parameters)
            tracker = copy.copy(self._unused[method.key])  # faster than `create`

        def follow(stretch: Stretch) -> np.ndarray:
            return tracker.track(trial.x[stretch.span], trial.d[stretch.span], stretch.taps)

        return follow, tracker

    def _reference(self, trial: Trial, name: str) -> Follower:
        from uwchan.experiment.tasks.oracle import Oracle

        if name == "oracle":
            return Oracle(trial, self.setting, self.size.taps).deviations
        variance = trial.noise_gain**2 * self._equivalent_variance
        return Oracle(replace(trial, noise_power=variance), self.setting, self.size.taps).bound

    @cached_property
    def _equivalent_variance(self) -> float:
        """The bound in any noise is that in the Gaussian noise of the same Fisher information."""
        return self.setting.noise.equivalent_variance(self.setting.is_complex)
