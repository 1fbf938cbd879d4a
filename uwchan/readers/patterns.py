"""A source's beam pattern, from a typed list or a file."""

from pathlib import Path

import numpy as np

from uwchan.core.errors import InputError, about
from uwchan.readers.profiles import in_order
from uwchan.readers.text.headings import PATTERN
from uwchan.readers.text.table import Columns, Table, read_sheet

MAX_LEVEL_DB = 300


def listed_pattern(rows: list[tuple[float, float]]) -> list[list[float]]:
    """[angle, dB] rows from -180° to 180°. The outermost levels are held."""
    angles, levels = np.array(rows).T
    if angles.min() < -180 or angles.max() > 360 or np.abs(levels).max() > MAX_LEVEL_DB:
        raise InputError(f"each row is an angle from -180 to 180 and a level within ±{MAX_LEVEL_DB} dB")
    angles, levels = in_order(np.where(angles > 180, angles - 360, angles), levels)
    if not angles[0] < 0 < angles[-1]:
        raise InputError(
            f"the angles run only from {angles[0]:g} to {angles[-1]:g}; "
            "give levels both above (negative) and below (positive) the horizontal"
        )
    whole = np.union1d(angles, [-180, 180])
    return np.column_stack([whole, np.interp(whole, angles, levels)]).tolist()


def read_pattern(path: Path, columns: Columns) -> list[list[float]]:
    with about(path.name):
        sheet = read_sheet(path, PATTERN)
        bare = sheet.width == 2 and not (sheet.headings or columns)
        table = Table(sheet, PATTERN, {"angle_deg": 1, "level_db": 2} if bare else columns)
        angles, levels = table.find("angle"), table.find("level")
        if angles is None or levels is None:
            raise table.lacks("the angle or the level", "angle_deg: 1, level_db: 2")
        rows = np.column_stack([angles, levels])
        return listed_pattern(rows[~np.isnan(rows).any(axis=1)].tolist())
