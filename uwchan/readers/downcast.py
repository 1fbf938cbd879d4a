"""Picking the downcast out of a probe's log."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uwchan.core.errors import InputError
from uwchan.readers.profiles import Floats, Indices, Mask, in_order

# Fewer rows than this are a table that someone typed.
MIN_LOG_ROWS = 8
# After a soak the probe is hauled up to within this depth...
SOAK_RETURN_M = 10.0
# ...or else it was soaked no deeper than this, and lowered from there.
SHALLOW_SOAK_M = 5.0
SAME_WATER_M_S = 0.5
# A pressure glitch lasts up to this many rows, and leaps by several of the probe's steps and half a metre.
GLITCH_ROWS, GLITCH_STEPS, GLITCH_M = 3, 5, 0.5


def downcast(depths: Floats, speeds: Floats) -> Indices:
    """The rows to use: of a log, each first arrival at a depth after the soak; of a table, all."""
    rows = np.arange(depths.size)
    if _is_in_parts(depths, speeds) or not _is_a_journey(depths):
        return rows
    steady = rows[~_glitches(depths)]
    descent = _descent(depths[steady])
    return rows if descent is None else steady[descent]


def _glitches(depths: Floats) -> Mask:
    """Where the gauge leapt and came back. Taken as true, such a depth would hide the water above it."""
    around = sliding_window_view(np.pad(depths, GLITCH_ROWS, mode="edge"), 2 * GLITCH_ROWS + 1)
    step = np.median(np.abs(np.diff(around)), axis=1)
    return np.abs(depths - np.median(around, axis=1)) > np.maximum(GLITCH_STEPS * step, GLITCH_M)


def _descent(depths: Floats) -> Indices | None:
    """Each first arrival at a depth after the soak, or None if the probe never rested or turned."""
    rows = np.arange(depths.size)
    if np.ptp(depths[: depths.argmax() + 1]) < np.ptp(depths) / 2:
        # Only the way up was logged, as by a float.
        rows, depths = rows[::-1], depths[::-1]
    down = depths[: depths.argmax() + 1]
    hauled_up, rested = _return_from_soak(down), _end_of_rest(down)
    rising = np.diff(depths) < 0
    retraced = hauled_up > 0 and down[hauled_up + 1] <= down[:hauled_up].max()
    if not (rested or retraced or (rising[1:] & rising[:-1]).any()):
        return None
    start = max(hauled_up, rested, *np.flatnonzero(down <= 0)[-1:])
    return rows[start : down.size][down[start:] >= np.maximum.accumulate(down[start:])]


def _is_a_journey(depths: Floats) -> bool:
    """Whether a probe could have moved so, as opposed to rows in no order."""
    travel = np.abs(np.diff(depths)).sum()
    return depths.size >= MIN_LOG_ROWS and 0 < travel <= max(2.5, 0.15 * depths.size) * np.ptp(depths)


def _is_in_parts(depths: Floats, speeds: Floats) -> bool:
    """Whether this is several ordered lists, one after another. They must be of the same water."""
    steps = np.diff(depths)
    direction = np.sign(np.median(steps)) if steps.size else 0
    restarts = np.flatnonzero(steps * direction < 0) + 1
    parts = np.split(np.arange(depths.size), restarts)
    jumps = np.abs(steps[restarts - 1]) > np.ptp(depths) / 3
    if not restarts.size or not jumps.all() or min(map(len, parts)) < 3:
        return False
    first = in_order(depths[parts[0]], speeds[parts[0]])
    for part in parts[1:]:
        gaps = np.abs(np.interp(depths[part], *first, left=np.nan, right=np.nan) - speeds[part])
        if (gaps > SAME_WATER_M_S).sum() > max(np.isfinite(gaps).sum() / 4, 1):
            raise InputError(f"holds {len(parts)} different casts, one after another; keep one in the file")
    return True


def _return_from_soak(down: Floats) -> int:
    """The row at which the probe was back near the surface for the last time, or 0."""
    deepest_yet = np.maximum.accumulate(down)
    near = np.minimum(deepest_yet / 2, SOAK_RETURN_M)
    back = np.flatnonzero((down <= near) & (deepest_yet - down > 0.3))
    if not back.size:
        return 0
    # Heave carries a probe across `near` more than once, so the return counts from well below it.
    left = np.flatnonzero(down[: back[-1]] > 1.5 * near[back[-1]])[-1]
    last_return = back[back > left][::-1]
    return int(last_return[down[last_return].argmin()])


def _end_of_rest(down: Floats) -> int:
    """The row at which the probe stopped hanging near the surface, or 0."""
    shallowest_later = np.minimum.accumulate(down[::-1])[::-1]
    leaving = np.flatnonzero(down[:-1] < shallowest_later[1:])
    if not leaving.size:
        return 0
    waits = np.diff(leaving, prepend=-1)
    long = waits >= max(5 * np.median(waits), 0.02 * down.size)
    rests = leaving[long & (down[leaving] <= min(SHALLOW_SOAK_M, down[-1] / 4))]
    return int(rests[-1]) if rests.size else 0
