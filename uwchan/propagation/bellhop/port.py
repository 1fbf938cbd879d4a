"""pelagic, the port of Bellhop that runs in this process. No other module imports it."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pelagic

from uwchan.propagation.bellhop.errors import EngineError, TooManyRayPoints

NAME = f"pelagic {pelagic.__version__}"
_MAX_OUTPUT_BYTES = 1 << 32


@contextmanager
def _own_words() -> Iterator[None]:
    # Its warnings are about options that it reads as the Fortran does; catch_warnings is not thread-safe.
    warnings.filterwarnings("ignore", category=pelagic.PelagicWarning, module=__name__)
    try:
        yield
    except pelagic.PelagicError as error:
        kind = TooManyRayPoints if "ray points" in str(error) else EngineError
        raise kind(f"{NAME} stopped: {error}") from None


def arrivals(env: Path, arr: Path, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Write the .arr of a run. Returns what reading it would, which takes longer than making it."""
    found = _run(env, arr).arrivals
    sources, depths, ranges = shape
    range_by_range = np.arange(sources * depths * ranges).reshape(shape).transpose(0, 2, 1).ravel()
    columns = (
        found.amplitude,
        np.degrees(found.phase_radians),
        found.travel_time_s,
        found.attenuation_time_s,
        found.source_angle_degrees,
        found.receiver_angle_degrees,
        found.top_bounces,
        found.bottom_bounces,
    )
    return np.repeat(range_by_range, np.diff(found.arrival_offset).astype(int)), np.column_stack(columns)


def field(env: Path) -> np.ndarray:
    """The first source's pressure over (depth, range)."""
    with _own_words():
        return pelagic.bellhop.load(env).run().field.pressure[0]


def _run(env: Path, arr: Path) -> Any:
    with _own_words(), tempfile.TemporaryDirectory(dir=arr.parent, prefix=".partial-") as scratch:
        result = pelagic.bellhop.load(env).run()
        result.write_native(Path(scratch, "output"), max_output_bytes=_MAX_OUTPUT_BYTES)
        Path(scratch, "output", "case.arr").replace(arr)
    return result


def rays(env: Path) -> np.ndarray:
    """Run a ray trace. Each ray's row is its points, length (m), farthest range (m) and bounces."""
    with _own_words():
        return np.array([_summary(ray) for ray in pelagic.bellhop.load(env).run().rays])


def _summary(ray: Any) -> tuple[float, ...]:
    ranges, depths = ray.points.T[:2]
    length = np.hypot(np.diff(ranges), np.diff(depths)).sum()
    return len(ranges), length, ranges.max(), ray.top_bounces + ray.bottom_bounces
