"""Shortening the step and adding beams until an ocean's links stop changing."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from uwchan.propagation.bellhop.convergence import (
    CLOSE_ENERGY_DB,
    SETTLED_ENERGY_DB,
    SETTLED_TAPS_DB,
    Changes,
    quantile,
)
from uwchan.propagation.bellhop.setups import Setup
from uwchan.propagation.bellhop.tracer import Tracer
from uwchan.propagation.paths import Paths

FACTOR = 4
MOST_REFINEMENTS = 4
# Work is counted in ray points, not seconds, so that results do not depend on the machine.
POINTS_TO_SETTLE = 1e8
POINTS_TO_POLISH = 6e7
POINTS_TO_AUDIT = 2e7
LINKS_TO_AUDIT = 100
TRIALS_FOLDER = "refinement"


@dataclass(frozen=True)
class Traced:
    paths: Paths
    beam_count: int
    step_m: float
    stem: Path
    changes: Changes


def converge(tracer: Tracer, stem: Path, members: float) -> Traced:
    """The paths of every link. The last run's files go to `stem`, and earlier ones to a folder beside it."""
    shot = tracer.setup.shot
    beams = len(shot.angles)
    step = tracer.step_for(beams, shot.step_m)
    tracer.check_limits(beams, step, members)
    trials = stem.parent / TRIALS_FOLDER / stem.name
    trials.mkdir(parents=True, exist_ok=True)
    stems = (trials / f"run-{number}" for number in count(1))

    traced = _start(tracer, beams, step, next(stems))
    if tracer.free_step:
        traced = _shorten_step(tracer, traced, beams, stems)
    if tracer.free_beams:
        traced = _add_beams(tracer, traced, stems)
    if members * shot.links <= LINKS_TO_AUDIT:
        traced = _audit(tracer, traced)

    for file in trials.glob(f"{traced.stem.name}[.-]*"):
        file.replace(stem.with_name(file.name.replace(traced.stem.name, stem.name)))
    with suppress(OSError):
        trials.rmdir()  # if there was only one run
    return traced


def _start(tracer: Tracer, beams: int, step_m: float, stem: Path) -> Traced:
    """One rung below the first choice, so that checking that choice adds little to its cost."""
    if tracer.free_beams:
        beams = math.ceil(beams / FACTOR)
    if tracer.free_step:
        step_m *= FACTOR
    unknown = np.full(tracer.setup.shot.links, np.nan)
    return Traced(tracer.run(beams, step_m, stem), beams, step_m, stem, Changes(unknown, unknown))


def _shorten_step(tracer: Tracer, traced: Traced, final_beams: int, stems: Iterator[Path]) -> Traced:
    """A step's error is the same at any number of beams, so it is measured with few."""
    for _ in range(MOST_REFINEMENTS):
        step, stem = traced.step_m / FACTOR, next(stems)
        paths = tracer.run(traced.beam_count, step, stem)
        change = tracer.tap_change(traced.paths, paths)
        traced = Traced(paths, traced.beam_count, step, stem, replace(traced.changes, step_db=change))
        is_rough = quantile(change, 0.5) > SETTLED_TAPS_DB
        if not is_rough or tracer.work(final_beams, step / FACTOR) > _points_to_settle(tracer.setup):
            break
    return traced


def _add_beams(tracer: Tracer, traced: Traced, stems: Iterator[Path]) -> Traced:
    worth = np.inf
    for _ in range(MOST_REFINEMENTS):
        beams = traced.beam_count * FACTOR
        step = tracer.step_for(beams, traced.step_m)
        if tracer.work(beams, step) > worth:
            break
        paths = tracer.run(beams, step, stem := next(stems))
        change = tracer.energy_change(traced.paths, paths)
        traced = Traced(paths, beams, step, stem, replace(traced.changes, beam_db=change))
        worth = _worth(change, tracer.setup)
    return traced


def _worth(change_db: np.ndarray, setup: Setup) -> float:
    """How many ray points another run deserves. The finer of two runs is far closer than their gap."""
    if quantile(change_db, 0.95) > SETTLED_ENERGY_DB:
        return _points_to_settle(setup)
    is_close = quantile(change_db, 0.5 if setup.section.refracts else 0.95) <= CLOSE_ENERGY_DB
    return 0 if is_close else POINTS_TO_POLISH


def _points_to_settle(setup: Setup) -> float:
    """One link of up to 2 km should be quick. Longer ones and grids may take up to four times as long."""
    return POINTS_TO_SETTLE * float(np.clip(max(setup.reach / 2000, setup.shot.links / 2), 1, 4))


def _audit(tracer: Tracer, traced: Traced) -> Traced:
    """Measure the error of what the user fixed, by finer runs that are thrown away, where those are quick."""
    changes = traced.changes
    more_beams = traced.beam_count * FACTOR, traced.step_m
    shorter_step = traced.beam_count, traced.step_m / FACTOR
    with tempfile.TemporaryDirectory() as scratch:
        if not tracer.free_beams and tracer.work(*more_beams) <= POINTS_TO_AUDIT:
            finer = tracer.run(*more_beams, Path(scratch, "beams"))
            changes = replace(changes, beam_db=tracer.energy_change(traced.paths, finer))
        if not tracer.free_step and tracer.work(*shorter_step) <= POINTS_TO_AUDIT:
            finer = tracer.run(*shorter_step, Path(scratch, "step"))
            changes = replace(changes, step_db=tracer.tap_change(traced.paths, finer))
    return replace(traced, changes=changes)
