"""A scenario's ocean as an arlpy environment, and the model that arlpy runs it with.

arlpy's own Bellhop model rounds to six decimals, cannot set the step, goes through a shell and prints its
errors, so this one is registered beside it. No other module imports arlpy.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from arlpy import uwapm

from uwchan.ocean.medium import Medium
from uwchan.propagation.bellhop.deck import BOX_MARGIN, Shot, Task, Waveguide, counted_rows, numbers
from uwchan.propagation.bellhop.program import Solver, solve

MODEL = "uwchan"
_TASKS = {
    uwapm.arrivals: Task.ARRIVALS,
    uwapm.rays: Task.RAYS,
    uwapm.coherent: Task.COHERENT,
    uwapm.incoherent: Task.INCOHERENT,
}
_COMPUTE = {
    Task.ARRIVALS: uwapm.compute_arrivals,
    Task.RAYS: uwapm.compute_rays,
    Task.COHERENT: partial(uwapm.compute_transmission_loss, mode=uwapm.coherent),
    Task.INCOHERENT: partial(uwapm.compute_transmission_loss, mode=uwapm.incoherent),
}
_FEWEST_PROFILE_POINTS = 4  # arlpy refuses fewer

Environment = dict[str, Any]


class Bellhop:
    """An arlpy model for environments that have two more keys: `step_m` and `program`."""

    def supports(self, env: Environment | None = None, task: str | None = None) -> bool:
        return env is not None and "step_m" in env

    def run(self, env: Environment, task: str, debug: bool, fname_base: Path) -> Any:
        shot = Shot(
            np.atleast_1d(env["tx_depth"]),
            env["rx_depth"],
            env["rx_range"],
            np.linspace(env["min_angle"], env["max_angle"], env["nbeams"]),
            env["step_m"],
            _TASKS[task],
            env["tx_directionality"],
        )
        return solve(_waveguide(env), shot, fname_base, env["program"])


uwapm._models.append((MODEL, Bellhop))


def ocean_solver(title: str, frequency_hz: float, medium: Medium, program: Path | None) -> Solver:
    is_flat = np.ptp(medium.track[:, 1]) == 0
    ocean = uwapm.create_env2d() | {
        "name": title,
        "frequency": frequency_hz,
        "depth": medium.depths[-1] if is_flat else medium.track,
        "soundspeed": _sound_speed(medium),
        "soundspeed_interp": uwapm.linear,  # the default, a spline, overshoots
        "bottom_soundspeed": medium.seabed.sound_speed_m_s,
        "bottom_density": medium.seabed.density_kg_m3,
        "bottom_absorption": medium.seabed.attenuation_db_wavelength,
        "program": program,
    }

    def run(shot: Shot, stem: Path) -> Any:
        env = ocean | {
            "tx_depth": shot.source_depths,
            "tx_directionality": shot.pattern_db,
            "rx_depth": shot.receiver_depths,
            "rx_range": shot.receiver_ranges,
            "min_angle": shot.angles[0],
            "max_angle": shot.angles[-1],
            "nbeams": len(shot.angles),
            "step_m": shot.step_m,
        }
        return _COMPUTE[shot.task](env, model=MODEL, fname_base=stem)

    return run


def _sound_speed(medium: Medium) -> float | pd.DataFrame:
    if medium.constant:
        return float(medium.speeds[0, 0])
    depths = medium.depths
    while len(depths) < _FEWEST_PROFILE_POINTS:
        depths = np.union1d(depths, (depths[1:] + depths[:-1]) / 2)
    speeds = [np.interp(depths, medium.depths, profile) for profile in medium.speeds.T]
    return pd.DataFrame(np.transpose(speeds), index=depths, columns=medium.ranges)


def _waveguide(env: Environment) -> Waveguide:
    box_range = BOX_MARGIN * np.max(env["rx_range"])
    profiles = env["soundspeed"]
    companions = {}
    if np.ndim(env["depth"]):
        companions[".bty"] = "'L'\n" + counted_rows(env["depth"] / [1000, 1])
    if not np.ndim(profiles):
        deepest = env["depth"][:, 1].max() if companions else env["depth"]
        profile = [(0, profiles), (deepest, profiles)]
    else:
        profile = list(zip(profiles.index, profiles.to_numpy()[:, 0], strict=True))
        if profiles.shape[1] > 1:
            companions[".ssp"] = _profiles_by_range(profiles, box_range)
    depth = float(profile[-1][0])
    seabed = depth, env["bottom_soundspeed"], 0, env["bottom_density"] / 1000, env["bottom_absorption"]
    lines = [
        f"{numbers([env['frequency']])} ! frequency (Hz)",
        "1",
        f"'{'Q' if '.ssp' in companions else 'C'}VWT' ! linear profile, free surface, Thorp absorption",
        f"0 0.0 {depth!r}",
        *(f"{numbers(point)} /" for point in profile),
        f"'A{'~' if '.bty' in companions else ''}' 0.0",
        f"{numbers(seabed)} / ! seabed",
    ]
    return Waveguide(env["name"], "\n".join(lines), companions, BOX_MARGIN * depth, box_range)


def _profiles_by_range(profiles: pd.DataFrame, box_range: float) -> str:
    """The end profiles are repeated outside the box: a ray that leaves the table is a fatal error."""
    beyond = 2 * max(box_range, profiles.columns[-1])
    ranges = np.r_[-beyond, profiles.columns, beyond]
    speeds = np.pad(profiles.to_numpy(), ((0, 0), (1, 1)), "edge")
    return "\n".join([str(len(ranges)), *map(numbers, [ranges / 1000, *speeds])]) + "\n"
