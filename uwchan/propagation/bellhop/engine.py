"""Rays as an engine: what they read of a scenario, what they cost, and how the work is cut into jobs."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from uwchan.ocean.scenario import Scenario
from uwchan.propagation.bellhop.envfile import read_env
from uwchan.propagation.bellhop.origins import check_origin, origin
from uwchan.propagation.bellhop.setups import Setup, set_up

if TYPE_CHECKING:
    import xarray as xr

_UNREAD = ("title", "taps", "motion", "engine", "ambient")
_PIECE_SECONDS = 45


class Piece(NamedTuple):
    """The numbers of the members, sources and ranges that one job traces, to every receiver depth."""

    members: np.ndarray
    sources: np.ndarray
    ranges: np.ndarray


@dataclass
class Rays:
    program: Path | None = None
    name: str = "rays"

    def serves(self, scenario: Scenario) -> bool:
        return not scenario.is_stored

    def problem(self, scenario: Scenario) -> Scenario:
        fields = Scenario.model_fields
        return scenario.model_copy(update={key: fields[key].default for key in _UNREAD if key in fields})

    def files(self, problem: Scenario) -> list[Path]:
        return check_origin(problem)

    def pieces(self, problem: Scenario) -> int:
        return 1 if origin(problem, ".arr") else len(_cut(problem))

    def seconds(self, problem: Scenario) -> float:
        if path := origin(problem, ".arr"):
            return path.stat().st_size / 3e7
        return _members(problem) * _nominal_seconds(nominal_setup(problem))

    def solve(self, problem: Scenario, piece: int, folder: Path, workers: int) -> "xr.Dataset":
        from uwchan.propagation.bellhop import pieces

        folder.mkdir(parents=True, exist_ok=True)
        if path := origin(problem, ".arr"):
            return pieces.stored_arrivals(problem, path)
        return pieces.trace_piece(problem, *_cut(problem)[piece], folder, self.program, workers)

    def join(self, problem: Scenario, solved: Sequence["xr.Dataset"]) -> "xr.Dataset":
        from uwchan.propagation.bellhop import pieces

        return (
            solved[0]
            if origin(problem, ".arr")
            else pieces.join_pieces(problem, nominal_setup(problem), solved)
        )


def nominal_setup(problem: Scenario) -> Setup:
    """The ocean as typed. A .env may have no usable links until a member's draws replace its own."""
    path = origin(problem, ".env")
    return set_up(problem.members()[0], read_env(path), None) if path else set_up(problem, None, None)


def _members(problem: Scenario) -> int:
    return problem.ensemble.members if problem.ensemble else 1


def _nominal_seconds(setup: Setup) -> float:
    return len(setup.shot.source_depths) * (7 if setup.section.refracts else 0.3) + 0.003 * setup.shot.links


def _cut(problem: Scenario) -> list[Piece]:
    """By members, then sources, and last by ranges, whose pieces must each trace the same rays again."""
    setup = nominal_setup(problem)
    sizes = _members(problem), len(setup.shot.source_depths), len(setup.shot.receiver_ranges)
    wanted = sizes[0] * _nominal_seconds(setup) / _PIECE_SECONDS
    groups = []
    for size in sizes:
        count = min(size, max(round(wanted), 1))
        groups.append(np.array_split(np.arange(size), count))
        wanted /= count
    return list(itertools.starmap(Piece, itertools.product(*groups)))
