"""Running a batch: every method on the same draws, trial after trial."""

import copy
import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import estimators
from uwchan.core.errors import InputError, about
from uwchan.experiment.channels import MAX_TAPS
from uwchan.experiment.draws import Draws, Stream, Stretch, Trial
from uwchan.experiment.links import Links
from uwchan.experiment.methods import ORACLE, Method
from uwchan.experiment.own import OwnTracker
from uwchan.experiment.parts import write_part
from uwchan.experiment.plan import Batch, Task
from uwchan.experiment.tally import Outcome, Tally

MAX_OPTIONAL_TAPS = 768
# Filters that are alive at once hold about this many values, in their matrices and curves.
ALIVE_VALUES = 2**22


def run_batch(batch: Batch, channels: Mapping[str, Path], output: Path) -> None:
    """Run a batch on the channel files of its scenarios, and write a part for `collect`."""
    links = {name: Links(Path(channels[name])) for name in batch.scenarios}
    with about(batch.source):
        tallies = [tally for task in batch.tasks for tally in _run_task(task, links)]
    write_part(output, batch.key, tallies)


def _run_task(task: Task, links: Mapping[str, Links]) -> list[Tally]:
    if task.optional and (reason := _reason_to_leave_out(links)):
        taps = max(each.length for each in links.values())
        return [Tally(Outcome(taps=taps, left_out=reason)) for _ in task.methods]
    _check_links(task, links)
    draws = Draws(task.setting, links)
    methods, reports = zip(*(_tuned(method, draws) for method in task.methods), strict=True)
    numbers = task.trial_numbers(draws.trials)
    tallies = _run_trials(methods, draws, numbers)
    taken = [draws.link(number, next(iter(links))) if links else -1 for number in numbers]
    nonzero_share = draws.nonzero_share()
    for tally, report in zip(tallies, reports, strict=True):
        tally.outcome = replace(tally.outcome, tuned=report, links=taken, nonzero_share=nonzero_share)
    return tallies


def _reason_to_leave_out(links: Mapping[str, Links]) -> str:
    for name, each in links.items():
        fix = f"To run it, copy this experiment and give the copy `channel: {name}`."
        if not each.live.size:
            return f"No sound reaches any link of {name}. Move its receiver, or widen source.angles_deg."
        if each.moves:
            return f"{name} moves, which makes its trials slow. {fix}"
        if each.length > MAX_OPTIONAL_TAPS:
            return f"{name} has {each.length} taps, and over {MAX_OPTIONAL_TAPS} make trials slow. {fix}"
    return ""


def _check_links(task: Task, links: Mapping[str, Links]) -> None:
    for name, each in links.items():
        if not each.live.size:
            raise InputError(f"channel: no sound reaches any link of {name}; move its receiver")
        if each.length > MAX_TAPS:
            raise InputError(
                f"channel: {name} has {each.length} taps, over the limit of {MAX_TAPS}; "
                "lower its taps.bandwidth_hz, or set taps.count with `truncate: true`"
            )
        if each.moves and task.setting.drift:
            raise InputError(f"drift: {name} moves already; remove `drift`")
        if each.moves and any(method.full_name == ORACLE for method in task.methods):
            raise InputError(f"estimators: {name} moves, so no fixed taps matter; remove the oracle")


def _tuned(method: Method, draws: Draws) -> tuple[Method, str]:
    """The grid's point with the lowest mean steady state, on draws that the results never see."""
    if not method.grid:
        return method, ""
    candidates = method.candidates()
    numbers = range(min(draws.trials, draws.setting.tuning_trials))
    tuning = Draws(draws.setting, draws.links, for_tuning=True)
    scores = [np.mean(tally.outcome.steady_db) for tally in _run_trials(candidates, tuning, numbers)]
    best = candidates[int(np.argmin(scores))]
    return best, ", ".join(_report(name, best.parameters[name], tried) for name, tried in method.grid.items())


def _report(name: str, best: Any, tried: list[Any]) -> str:
    is_range = len(tried) > 2 and all(type(value) in (int, float) for value in tried)
    return f"{name}={best}" + (" (edge of the grid)" if is_range and best in (min(tried), max(tried)) else "")


def _run_trials(methods: Sequence[Method], draws: Draws, numbers: range) -> list[Tally]:
    size = max(1, ALIVE_VALUES // (2 * draws.length**2 + draws.samples))
    groups = (methods[start : start + size] for start in range(0, len(methods), size))
    return [tally for group in groups for tally in _run_side_by_side(group, draws, numbers)]


def _run_side_by_side(methods: Sequence[Method], draws: Draws, numbers: range) -> list[Tally]:
    """Every method follows each stretch of taps before the next is made."""
    runners = [Runner(method, draws) for method in methods]
    curves = np.empty((len(runners), draws.samples))
    steady_samples = draws.setting.steady_samples(draws.samples)
    for number in numbers:
        trial = draws.trial(number)
        followers = [runner.start(trial, number) for runner in runners]
        with np.errstate(all="ignore"):
            for stretch in trial.stretches():
                for runner, follow, curve in zip(runners, followers, curves, strict=True):
                    started = time.thread_time()
                    deviations = follow(stretch)
                    runner.tally.outcome.seconds += time.thread_time() - started
                    np.divide(deviations, stretch.energy, out=curve[stretch.span])
        for runner, curve in zip(runners, curves, strict=True):
            runner.tally.add_trial(curve, steady_samples)
    return [runner.tally for runner in runners]


class Runner:
    """Starts one method afresh for each trial, and holds its tally."""

    def __init__(self, method: Method, draws: Draws) -> None:
        self._method, self._draws = method, draws
        with about(f"estimators.{method.name}"):
            parameters = json.dumps(method.resolved_parameters(draws.length), default=str)
        self.tally = Tally(Outcome(taps=draws.length, samples=draws.samples, parameters=parameters))
        if method.is_built_in:
            self._unused = estimators.create(method.name, draws.length, **method.parameters)
            self.tally.outcome.flops_per_sample = float(self._unused.flops_per_sample)
        if not method.file:
            self._load_kernel()

    def _load_kernel(self) -> None:
        """Run one sample, so that loading the kernel does not count as its time."""
        taps = np.ones(self._draws.length, complex if self._draws.setting.is_complex else float)
        stretch = Stretch(slice(0, 1), taps, np.ones(()), taps)
        self.start(Trial(taps[:1], taps[:1], 1.0, [stretch].copy), 0)(stretch)

    def start(self, trial: Trial, number: int) -> Callable[[Stretch], np.ndarray]:
        """A function that gives ‖h − ĥ‖² after each sample of the trial's next stretch."""
        method, draws = self._method, self._draws
        tracker: Any
        if method.file:
            seed = int(draws.rng(number, Stream.ESTIMATOR).integers(2**32))
            tracker = OwnTracker(method.file, method.name, draws.length, method.parameters, seed)
            self.tally.outcome.flops_per_sample = tracker.flops_per_sample
        elif method.name == ORACLE:
            from uwchan.experiment.oracle import Oracle

            changes = [first - 1 for first in draws.setting.channel]
            return Oracle(trial, draws.length, draws.setting.drift, changes).follow
        else:
            tracker = copy.copy(self._unused)  # it gets arrays of its own, faster than from `create`
        return lambda stretch: tracker.track(trial.x[stretch.span], trial.d[stretch.span], stretch.taps)
