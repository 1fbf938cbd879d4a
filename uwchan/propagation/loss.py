"""A map of transmission loss between the source and the farthest receiver."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from uwchan.core.errors import about
from uwchan.ocean.scenario import Scenario
from uwchan.propagation.bellhop.corrections import clear_shot
from uwchan.propagation.bellhop.deck import Shot, Task
from uwchan.propagation.bellhop.origins import origin
from uwchan.propagation.bellhop.pilot import Pilot, run_pilot
from uwchan.propagation.bellhop.program import find_program
from uwchan.propagation.bellhop.setups import Setup, nominal_setup

DEPTHS, RANGES = 120, 400
SAMPLES_IN_A_FRINGE = 3
_SAMPLES_IN_A_CELL = 12
_BEAMS = 4000
_POINTS = 8e6  # about a second, and well under pelagic's cap


def views(problem: Scenario, bellhop: str = "pelagic") -> xr.Dataset:
    """What the report draws of an ocean, storable as netCDF. Empty where there is no ocean."""
    loss = transmission_loss(problem, bellhop)
    return xr.Dataset() if loss is None else loss.to_dataset()


def transmission_loss(scenario: Scenario, bellhop: str = "pelagic") -> xr.DataArray | None:
    """The loss in dB over (depth, range) from the first source; NaN in the seabed and in shadow.

    The attribute `kind` is "coherent" where the interference pattern can be sampled finely enough, and then
    each cell is the mean of its samples' intensity; otherwise it is "incoherent".
    Stored arrivals and channels have no ocean to map, and give None.
    """
    if scenario.origin and not origin(scenario, ".env"):
        return None
    with about(scenario.label):
        setup = nominal_setup(scenario, find_program(bellhop))
        pattern, peak_db = _pattern(scenario)
        shot = replace(_map_shot(setup), pattern_db=pattern)
        with tempfile.TemporaryDirectory() as scratch:
            pressure = abs(setup.solver(shot, Path(scratch, "map"))).astype(float)
    intensity = (pressure**2).reshape(DEPTHS, -1, RANGES, pressure.shape[1] // RANGES).mean(axis=(1, 3))
    _, depths, ranges = _grid(setup, DEPTHS, RANGES).positions
    is_lit = (depths[:, None] < setup.medium.seabed_at(ranges)) & (intensity > 0)
    loss = -10 * np.log10(np.where(is_lit, intensity, np.nan)) - peak_db
    return xr.DataArray(
        loss.astype(np.float32),
        {
            "depth": ("depth", depths, {"units": "m", "long_name": "depth"}),
            "range": ("range", ranges, {"units": "m", "long_name": "range"}),
        },
        name="transmission_loss",
        attrs={"units": "dB", "long_name": "transmission loss re 1 m", "kind": shot.task.name.lower()},
    )


def _pattern(scenario: Scenario) -> tuple[np.ndarray | None, float]:
    """The beam pattern with its peak at 0 dB, since Bellhop drops weak rays, and what that took off."""
    if not (scenario.source and (rows := scenario.source.pattern_db)):
        return None, 0.0
    peak_db = max(level for _, level in rows)
    return np.subtract(rows, [0, peak_db]), peak_db


def _map_shot(setup: Setup) -> Shot:
    """A coherent run on a grid fine enough for its fringes, if that is quick; otherwise an incoherent one."""
    cells = _grid(setup, DEPTHS, RANGES)
    pilot = run_pilot(replace(setup, shot=cells))
    down, along = np.ceil(SAMPLES_IN_A_FRINGE * _fringes_in_a_cell(setup, cells, pilot)).astype(int)
    if down * along <= _SAMPLES_IN_A_CELL and pilot.points(cells.angles, cells.step_m).sum() <= _POINTS:
        return _grid(setup, DEPTHS * down, RANGES * along)
    coarse = replace(cells, step_m=setup.coarse_step_m, task=Task.INCOHERENT)
    return replace(
        coarse,
        angles=coarse.fan(int(_BEAMS * min(1, _POINTS / pilot.points(coarse.angles, coarse.step_m).sum()))),
    )


def _grid(setup: Setup, depths: int, ranges: int) -> Shot:
    deepest = setup.medium.up_to(setup.reach).track[:, 1].max()
    return replace(
        setup.shot,
        source_depths=clear_shot(setup.only(0, np.arange(1))).source_depths,
        receiver_depths=np.linspace(setup.medium.depths[0], deepest, 2 * depths + 1)[1::2],
        receiver_ranges=np.linspace(0, setup.reach, 2 * ranges + 1)[1::2],
        angles=setup.shot.fan(_BEAMS),
        task=Task.COHERENT,
    )


def _fringes_in_a_cell(setup: Setup, cells: Shot, pilot: Pilot) -> np.ndarray:
    """Of the finest interference, between the steepest rays that travel: in depth, and in range."""
    steepest = max(map(abs, pilot.arriving(setup.reach / 4)))
    speeds = setup.medium.speeds
    # By Snell's law, a ray is steepest where the water is slowest.
    cosine = np.cos(np.radians(min(steepest, 90))) * speeds.min() / speeds.max()
    height, width = (np.diff(values)[0] for values in cells.positions[1:])
    return (
        np.array([2 * np.sqrt(1 - cosine**2) * height, (1 - cosine) * width])
        * setup.frequency_hz
        / speeds.min()
    )
