"""Tracing a fan of any size: a pilot run sizes it, and it goes to the engine in pieces.

The pieces share out one evenly spaced set of rays, so their rows add up to exactly the whole fan's.
"""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from uwchan.propagation.bellhop.deck import Shot, Task, beside
from uwchan.propagation.bellhop.errors import TooManyRayPoints
from uwchan.propagation.bellhop.program import Solver
from uwchan.propagation.paths import Paths, from_rows, join, take_links

MAX_POINTS_ON_A_RAY = 100_000  # Bellhop ends a ray here, and says nothing
PILOT_RAYS = 61
_DRIFT_IN_BEAM_WIDTHS = 0.025
_PILOT_RUNS = 3  # a pilot's rays are all held in memory
# A piece is about a second of work, far under pelagic's cap of 20 million points and its limit on rays.
_PIECE_POINTS = 8e6
_PIECE_RAYS = 500_000
_PIECE_ROWS = 300_000


@dataclass(frozen=True)
class Pilot:
    """What a few rays did, from which the work of any number of them follows."""

    angles: np.ndarray
    crossings: np.ndarray  # points that a ray has at any step: bounces, and rows of the profile and track
    lengths: np.ndarray
    reaches: np.ndarray
    bounces: np.ndarray

    def points(self, angles: np.ndarray, step_m: float) -> np.ndarray:
        points = np.minimum(self.crossings + self.lengths / step_m, MAX_POINTS_ON_A_RAY)
        return np.interp(angles, self.angles, points)

    def work(self, shot: Shot) -> float:
        return float(self.points(shot.angles, shot.step_m).sum()) * len(shot.source_depths)

    def paths(self, shot: Shot) -> float:
        """Roughly how many paths all links have: one for each count of bounces, upward and downward."""
        arriving = self.reaches >= shot.receiver_ranges.min()
        per_metre = (self.bounces / np.maximum(self.reaches, 1))[arriving].max(initial=0)
        bounces = np.minimum(per_metre * abs(shot.receiver_ranges), self.bounces.max())
        return shot.links * (2 * float(bounces.mean()) + 1)

    @property
    def shortest_step_m(self) -> float:
        """Below this, Bellhop would end some rays early."""
        room = 0.9 * MAX_POINTS_ON_A_RAY - self.crossings
        return float((self.lengths / room).max()) if room.min() > 0 else np.inf

    def steady_step_m(self, spacing_deg: float, nearest_m: float) -> float:
        """The longest step at which beams this close stay evenly spaced.

        At a bounce Bellhop may overstep by 1/10,000 of the step. That shifts a ray sideways at random, so
        with too long a step, more beams make levels worse.
        """
        sines = np.minimum(abs(np.sin(np.radians(self.angles))), 0.5)  # steeper paths are faint
        drifts = 2e-4 * sines * self.bounces / np.maximum(self.lengths, 1)
        drift = drifts[self.reaches >= nearest_m].max(initial=0)
        return float(_DRIFT_IN_BEAM_WIDTHS * np.radians(spacing_deg) / drift) if drift else np.inf

    def arriving(self, angles: np.ndarray, nearest_m: float, seen: Sequence[float] = ()) -> np.ndarray:
        """A fan without the steep rays that the seabed absorbs well before the nearest receiver.

        `seen` are launch angles that are known to arrive, which the pilot's few rays may have missed.
        """
        alive = np.r_[self.angles[self.reaches >= 0.8 * nearest_m], seen]
        if not len(alive):
            return angles
        margin = 1.001 * (self.angles[1] - self.angles[0])
        return angles[(angles >= alive.min() - margin) & (angles <= alive.max() + margin)]


def run_pilot(solver: Solver, shot: Shot, step_m: float) -> Pilot:
    angles = shot.fan(PILOT_RAYS)
    pilot = replace(shot, source_depths=shot.source_depths[:1], step_m=step_m, task=Task.RAYS)
    pilot = replace(
        pilot, receiver_depths=pilot.source_depths, receiver_ranges=shot.receiver_ranges.max()[None]
    )
    with tempfile.TemporaryDirectory() as scratch:
        rays = [
            solver(replace(pilot, angles=some), Path(scratch, "pilot"))
            for some in np.array_split(angles, _PILOT_RUNS)
        ]
    points, lengths, reaches, bounces = np.concatenate(rays).T
    crossings = np.where(points < MAX_POINTS_ON_A_RAY, np.maximum(points - lengths / step_m, 1), points)
    return Pilot(angles, crossings, lengths, reaches, bounces)


def trace_fan(
    solver: Solver, shot: Shot, pilot: Pilot, frequency_hz: float, stem: Path, pool: Executor
) -> Paths:
    """The joined paths of a shot whose positions may repeat or be in any order, which Bellhop's may not."""
    (sources, source), (depths, depth) = (_distinct(values) for values in shot.positions[:2])
    ranges, distance = np.unique(shot.receiver_ranges, return_inverse=True)
    ordered = replace(shot, source_depths=sources, receiver_depths=depths, receiver_ranges=ranges)

    def trace_piece(angles: np.ndarray, name: Path) -> Paths:
        try:
            link, rows = solver(replace(ordered, angles=angles), name)
            return join(from_rows(link, rows, frequency_hz), frequency_hz)
        except TooManyRayPoints:
            if len(angles) < 4:
                raise
        for abandoned in name.parent.glob(f"{name.name}.*"):
            abandoned.unlink()
        halves = zip(np.array_split(angles, 2), (beside(name, "-a"), beside(name, "-b")), strict=True)
        return Paths.concatenate([trace_piece(*half) for half in halves])

    pieces = list(_pieces(ordered, pilot))
    names = [beside(stem, f"-part-{number:03}" if pieces[1:] else "") for number in range(1, len(pieces) + 1)]
    paths = join(Paths.concatenate(list(pool.map(trace_piece, pieces, names))), frequency_hz)  # across seams
    links = np.ravel_multi_index(np.ix_(source, depth, distance), ordered.shape)
    return take_links(paths, links.ravel(), ordered.links)


def _distinct(depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The depths that differ in Bellhop's single precision, sorted, and where each is among them."""
    _, first, inverse = np.unique(depths.astype(np.float32), return_index=True, return_inverse=True)
    return depths[first], inverse


def _pieces(shot: Shot, pilot: Pilot) -> Iterator[np.ndarray]:
    """Runs of neighbouring rays with about equal work. Their number does not depend on the cores."""
    rays = len(shot.angles)
    loads = (
        pilot.work(shot) / _PIECE_POINTS,
        rays * len(shot.source_depths) / _PIECE_RAYS,
        2 * pilot.paths(shot) / _PIECE_ROWS,
    )
    count = int(np.ceil(max(loads)))
    done = np.cumsum(pilot.points(shot.angles, shot.step_m))
    # Bellhop takes the beam width from the spacing, so a piece needs two rays at least.
    cuts = np.unique(np.searchsorted(done, done[-1] * np.arange(1, count) / count) // 2 * 2)
    for piece in np.split(shot.angles, cuts[(cuts > 0) & (cuts < rays - 1)]):
        yield from np.array_split(piece, -(-len(piece) * len(shot.source_depths) // (2 * _PIECE_RAYS)))
