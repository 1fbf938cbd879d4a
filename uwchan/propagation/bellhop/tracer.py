"""Tracing one ocean with a given number of beams and a given step."""

from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

import numpy as np

from uwchan.core.errors import InputError
from uwchan.core.limits import MAX_BEAMS
from uwchan.ocean.scenario import Scenario
from uwchan.propagation.bellhop.convergence import energy_change_db, tap_change_db
from uwchan.propagation.bellhop.deck import Shot
from uwchan.propagation.bellhop.errors import EngineError
from uwchan.propagation.bellhop.fan import Pilot, run_pilot, trace_fan
from uwchan.propagation.bellhop.setups import CLOSEST_CLEARANCE, SLANT, Setup
from uwchan.propagation.paths import Paths, by_delay

MAX_POINTS = 2e10
MAX_PATHS = 20_000_000


def with_pattern(paths: Paths, scenario: Scenario) -> Paths:
    """Weight each path by the source's level at its launch angle.

    Given a pattern, Bellhop would drop every ray that starts 46 dB down, and weak lobes early.
    """
    if not (scenario.source and (pattern := scenario.source.pattern_db)):
        return paths
    angles, levels = np.transpose(pattern)
    return replace(paths, gain=paths.gain * np.interp(paths.launch_angle, angles, 10 ** (levels / 20)))


class Tracer:
    """Runs one ocean at any number of beams and any step."""

    def __init__(self, scenario: Scenario, setup: Setup, pool: Executor) -> None:
        self.scenario, self.setup, self.pool = scenario, setup, pool
        self.pilot = pilot_of(setup)
        self.free_beams = not (setup.as_written or scenario.beams.count)
        self.free_step = not (setup.as_written or scenario.beams.step_m)
        self._seen: list[float] | None = None  # the outermost launch angles that arrived in the first run
        self.bandwidth_hz = setup.frequency_hz / 3

    def run(self, beams: int, step_m: float, stem: Path) -> Paths:
        shot = self._shot(beams, step_m)
        if not self.setup.as_written:
            shot = replace(shot, receiver_depths=self._clear_depths(shot))
        paths = trace_fan(self.setup.solver, shot, self.pilot, self.setup.frequency_hz, stem, self.pool)
        if self._seen is None:
            self._seen = [paths.launch_angle.min(), paths.launch_angle.max()] if len(paths) else []
        return with_pattern(self._moved_back(paths, shot), self.scenario)

    def step_for(self, beams: int, longest_m: float) -> float:
        """The step that suits this many beams, unless the user has fixed it."""
        if not self.free_step:
            return longest_m
        shot = self.setup.shot
        steady = self.pilot.steady_step_m(np.ptp(shot.angles) / beams, shot.receiver_ranges.min())
        return max(min(longest_m, float(f"{steady:.2g}")), self.pilot.shortest_step_m)

    def work(self, beams: int, step_m: float) -> float:
        """The ray points of a run, for each source; infinite if Bellhop cannot make it."""
        if beams > MAX_BEAMS or step_m < self.pilot.shortest_step_m:
            return np.inf
        return float(self.pilot.points(self._shot(beams, step_m).angles, step_m).sum())

    def energy_change(self, before: Paths, after: Paths) -> np.ndarray:
        return energy_change_db(before, after, self.setup.shot.links, self.bandwidth_hz)

    def tap_change(self, before: Paths, after: Paths) -> np.ndarray:
        return tap_change_db(before, after, self.setup.shot.links, self.bandwidth_hz)

    def check_limits(self, beams: int, step_m: float, members: float) -> None:
        is_files_step = self.setup.as_written and not self.scenario.beams.step_m
        shortest = 0.0 if is_files_step else self.pilot.shortest_step_m
        if np.isinf(shortest):
            raise InputError(
                "rays cross so many rows of the profile that they would pass Bellhop's limit of 100,000 "
                "points on a ray; average the cast into depth bins, or narrow source.angles_deg"
            )
        if step_m < shortest:
            raise InputError(
                f"beams.step_m: at {step_m:g} m, rays would end early at Bellhop's limit of 100,000 points; "
                f"give at least {1.05 * shortest:.2g} m"
            )
        shot = self._shot(beams, step_m)
        if (points := self.pilot.work(shot)) > MAX_POINTS:
            raise InputError(
                f"{beams:,} beams with a step of {step_m:g} m need about {points:.0e} ray points, over the "
                f"limit of {MAX_POINTS:.0e}; use fewer sources or beams, a longer step or a narrower fan"
            )
        if (paths := members * self.pilot.paths(shot)) > MAX_PATHS:
            raise InputError(
                f"{members * shot.links:,.0f} links would have about {paths:,.0f} paths, over the limit of "
                f"{MAX_PATHS:,}; ask for fewer links, or narrow source.angles_deg"
            )

    def _shot(self, beams: int, step_m: float) -> Shot:
        shot = self.setup.shot
        angles = shot.angles if beams == len(shot.angles) else shot.fan(beams)
        if self.free_beams and self._seen is not None:
            angles = self.pilot.arriving(angles, shot.receiver_ranges.min(), self._seen)
        return replace(shot, angles=angles, step_m=step_m)

    def _clear_depths(self, shot: Shot) -> np.ndarray:
        """Receivers moved a beam's width from the surface and seabed, where they would lose up to 6 dB."""
        seabed = self.setup.section.seabed_at(shot.receiver_ranges).min()
        width = SLANT * np.radians(shot.angles[1] - shot.angles[0]) * self.setup.reach
        # Our own beams end up narrower than the closest clearance; only the first, coarse runs need more.
        clearance = min(width, seabed * (0.3 if self.free_beams else CLOSEST_CLEARANCE))
        return np.clip(shot.receiver_depths, clearance, seabed - clearance)

    def _moved_back(self, paths: Paths, traced: Shot) -> Paths:
        """Carry each path, as a spherical wave, from where its receiver was traced to where it is."""
        drops = self.setup.shot.receiver_depths - traced.receiver_depths
        if not drops.any():
            return paths
        speeds = self.setup.section.speed_at(traced.receiver_depths, traced.receiver_ranges)
        drop = (drops[:, None] / speeds).ravel()[paths.link % speeds.size]  # in seconds, as the delay is
        sine = np.sin(np.radians(paths.arrival_angle, dtype=float))
        delay = np.sqrt(paths.delay**2 + 2 * paths.delay * drop * sine + drop**2)
        turn = np.exp(-2j * np.pi * self.setup.frequency_hz * (delay - paths.delay))
        return by_delay(replace(paths, delay=delay, gain=paths.gain * turn * paths.delay / delay))


def pilot_of(setup: Setup) -> Pilot:
    shot = setup.shot
    # Rays from the source in the slowest water flatten most, so its useful fan is the widest.
    slowest = setup.section.speed_at(shot.source_depths, np.zeros(1)).argmin()
    try:
        return run_pilot(
            setup.solver, replace(shot, source_depths=shot.source_depths[[slowest]]), setup.coarse_step_m
        )
    except EngineError:
        # The real run follows, on the user's own engine, which will manage or say what is wrong.
        return Pilot(shot.angles[[0, -1]], np.ones(2), np.zeros(2), np.full(2, np.inf), np.zeros(2))
