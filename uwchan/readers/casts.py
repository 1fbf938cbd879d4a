"""Sound-speed profiles from typed lists and from casts."""

from pathlib import Path

import numpy as np

from uwchan.core.errors import InputError, about
from uwchan.core.limits import MAX_DEPTH_M
from uwchan.readers.downcast import downcast
from uwchan.readers.faults import down_to_fault
from uwchan.readers.headings import CAST
from uwchan.readers.profiles import Floats, Profile, downward, in_order, water_speed
from uwchan.readers.readings import EXAMPLE, like_water, wet_readings
from uwchan.readers.table import Columns, Table


def uniform_profile(speed: float) -> Profile:
    return Profile(np.array([0.0, 2 * MAX_DEPTH_M]), np.full(2, speed))


def listed_profile(rows: list[tuple[float, float]]) -> Profile:
    depths, speeds = np.array(rows).T
    if like_water(depths).all() and not like_water(speeds).any():
        raise InputError("each pair is [depth_m, speed], and these seem to be the other way round; swap them")
    water_speed(speeds.min())
    water_speed(speeds.max())
    depths = downward(depths)
    if depths.min() < 0:
        raise InputError(f"a depth of {depths.min():g} m is above the surface; depths count downward from 0")
    return Profile(*in_order(depths, speeds))


def read_cast(path: Path, columns: Columns, salinity: float | None = None) -> Profile:
    """The downcast in a file. `salinity` stands in for a sensor that the probe does not have."""
    with about(path.name):
        table = Table(path, CAST, columns)
        if not (table.headings or columns):
            table = Table(path, CAST, _evident_columns(table))
        depths, speeds, temperatures, salinities = wet_readings(table, salinity)
        rows = downcast(depths, speeds)
        levels, speeds = in_order(depths[rows], speeds[rows])
        heat, salt = (in_order(depths[rows], values[rows])[1] for values in (temperatures, salinities))
        profile = Profile(levels, speeds, path.name, None, _whole(levels, heat), _whole(levels, salt))
        return down_to_fault(profile, heat)


def _whole(depths: Floats, values: Floats) -> Floats | None:
    known = ~np.isnan(values)
    return np.interp(depths, depths[known], values[known]) if known.any() else None


def _evident_columns(table: Table) -> Columns:
    """Two bare columns, of which just one is like sound speed, are read as a typed list would be."""
    likeness = [like_water(table.numbers(index)).mean() > 0.8 for index in (0, 1) if table.width == 2]
    if sum(likeness) != 1:
        raise table.lacks("the depth and which the sound speed", EXAMPLE)
    return {"sound_speed_m_s": 1 + likeness.index(True), "depth_m": 1 + likeness.index(False)}
