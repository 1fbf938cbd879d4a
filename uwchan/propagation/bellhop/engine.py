"""Rays as an engine: what they read of a scenario, and the calls that run them. Quick to import."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from uwchan.core.errors import about
from uwchan.ocean.scenario import Scenario
from uwchan.propagation.bellhop.blocks import cut_into_pieces
from uwchan.propagation.bellhop.origins import check_origin, origin

if TYPE_CHECKING:
    import xarray as xr

_UNREAD = ("title", "taps", "motion", "engine")
_ARR_BYTES_A_SECOND = 3e7


@dataclass
class Rays:
    program: Path | None = None
    name: str = "rays"

    def serves(self, scenario: Scenario) -> bool:
        return not scenario.is_stored

    def problem(self, scenario: Scenario) -> Scenario:
        fields = Scenario.model_fields
        return scenario.without_levels().model_copy(update={key: fields[key].default for key in _UNREAD})

    def files(self, problem: Scenario) -> list[Path]:
        return check_origin(problem)

    def pieces(self, problem: Scenario) -> int:
        return 1 if origin(problem, ".arr") else len(cut_into_pieces(problem))

    def seconds(self, problem: Scenario) -> float:
        if path := origin(problem, ".arr"):
            return path.stat().st_size / _ARR_BYTES_A_SECOND
        return sum(block.seconds for piece in cut_into_pieces(problem) for block in piece)

    def solve(self, problem: Scenario, piece: int, folder: Path, workers: int) -> "xr.Dataset":
        from uwchan.propagation.bellhop.pieces import stored_arrivals, trace_piece

        folder.mkdir(parents=True, exist_ok=True)
        if path := origin(problem, ".arr"):
            with about(problem.label):
                return stored_arrivals(problem, path)
        return trace_piece(problem, cut_into_pieces(problem)[piece], folder, self.program, workers)

    def join(self, problem: Scenario, solved: Sequence["xr.Dataset"]) -> "xr.Dataset":
        from uwchan.propagation.bellhop.pieces import join_pieces

        return solved[0] if origin(problem, ".arr") else join_pieces(problem, solved)
