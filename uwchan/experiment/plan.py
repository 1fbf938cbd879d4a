"""Cutting an experiment into batches, each worth a job of its own."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import estimators
from uwchan.core.errors import InputError
from uwchan.core.fingerprints import fingerprint
from uwchan.experiment.methods import Method
from uwchan.experiment.model import Experiment, Point
from uwchan.experiment.setting import Setting

BATCH_SECONDS = 20.0
MAX_BATCHES = 2000
# Nominal speeds. They only size batches, and being fixed they give the same plan on every machine.
FLOPS_PER_SECOND = 4e10
SECONDS_PER_SAMPLE = {"draw": 0.15e-6, "kernel": 0.12e-6, "oracle": 0.5e-6, "own": 10e-6}


@dataclass(frozen=True)
class Task:
    """Some methods on one setting's draws, for one of `shares` equal parts of its trials."""

    setting: Setting
    optional: bool
    methods: tuple[Method, ...]
    share: int = 0
    shares: int = 1

    def trial_numbers(self, trials: int) -> range:
        return range(trials * self.share // self.shares, trials * (self.share + 1) // self.shares)

    @property
    def seconds(self) -> float:
        taps = self.setting.planned_taps
        trials = self.setting.trials_for(taps)
        seconds = SECONDS_PER_SAMPLE["draw"] * trials
        for method in self.methods:
            candidates = method.candidates()
            tuning = len(candidates) * min(trials, self.setting.tuning_trials) if method.grid else 0
            seconds += (trials + tuning) * _seconds_per_sample(candidates[0], self.setting)
        return seconds * self.setting.samples_for(taps) / self.shares


@dataclass(frozen=True)
class Batch:
    """The tasks of one job. `source` is the experiment's file, for messages."""

    source: Path
    tasks: tuple[Task, ...]

    @property
    def scenarios(self) -> list[str]:
        return list(self.tasks[0].setting.scenarios)

    @cached_property
    def key(self) -> str:
        """A hash of everything in the experiment that this batch's numbers depend on."""
        return fingerprint(
            [
                [task.setting.identity(), task.optional, task.share, task.shares]
                + [method.identity() for method in task.methods]
                for task in self.tasks
            ]
        )


def draws_key(holder: Point | Task) -> str:
    """Equal for points and tasks that see the same draws."""
    return json.dumps([holder.setting.identity(), holder.optional], default=str)


def plan(experiment: Experiment) -> list[Batch]:
    """The batches. None mixes scenarios or users' files, so an edit to one reruns only its own."""
    kinds: dict[object, list[Task]] = defaultdict(list)
    tasks = list(_tasks(experiment))
    if (seconds := sum(task.seconds for task in tasks)) > MAX_BATCHES * BATCH_SECONDS:
        raise InputError(
            f"{experiment.source}: this would take about {seconds / 3600:,.0f} hours of one core, over "
            f"the limit of {MAX_BATCHES * BATCH_SECONDS / 3600:.0f}; lower `trials`, or split the sweep"
        )
    for task in tasks:
        kinds[task.setting.scenarios, task.methods[0].file] += _split(task)
    return [Batch(experiment.source, batch) for kind in kinds.values() for batch in _packed(kind)]


def _tasks(experiment: Experiment) -> Iterator[Task]:
    """Each distinct method once on each distinct setting, however many points ask for it."""
    groups: dict[object, tuple[Point, dict[str, Method]]] = {}
    for point in experiment.points:
        draws = draws_key(point)
        for method in point.methods.values():
            group = (draws, method.file, method.key if method.grid else None)
            groups.setdefault(group, (point, {}))[1][method.key] = method
    for point, methods in groups.values():
        yield Task(point.setting, point.optional, tuple(methods.values()))


def _split(task: Task) -> list[Task]:
    if task.methods[0].grid:  # every share would have to tune again
        return [task]
    shares = min(math.ceil(task.seconds / BATCH_SECONDS), task.setting.trials_for(task.setting.planned_taps))
    return [replace(task, share=share, shares=shares) for share in range(shares)]


def _packed(tasks: list[Task]) -> Iterator[tuple[Task, ...]]:
    """Runs of tasks of about equal cost, so that no job is left with a scrap."""
    costs = [task.seconds for task in tasks]
    target = sum(costs) / math.ceil(sum(costs) / BATCH_SECONDS)
    batches: dict[int, list[Task]] = defaultdict(list)
    spent = 0.0
    for task, cost in zip(tasks, costs, strict=True):
        batches[int((spent + cost / 2) / target)].append(task)
        spent += cost
    yield from map(tuple, batches.values())


def _seconds_per_sample(method: Method, setting: Setting) -> float:
    if not method.is_built_in:
        return SECONDS_PER_SAMPLE["own" if method.file else "oracle"]
    flops = estimators.flops_per_sample(method.name, method.planned_taps(setting), **method.parameters)
    return SECONDS_PER_SAMPLE["kernel"] + flops / (1 if setting.is_complex else 3) / FLOPS_PER_SECOND
