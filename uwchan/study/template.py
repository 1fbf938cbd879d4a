"""The commented scenario file that `uwchan new` writes, with a geometry that fits the user's file."""

import json
import math
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uwchan.core.errors import InputError
from uwchan.readers.casts import read_cast
from uwchan.readers.profiles import Floats, Profile
from uwchan.readers.tracks import LATE_START, Track, read_track

# A .env with more links than this was written to draw a field, not to make channels.
MAX_PROPOSED_LINKS = 100
COMMENT_COLUMN = 36

_HEAD = """\
# yaml-language-server: $schema=../scenario.schema.json
title: {title}
"""
_OCEAN = """\
frequency_hz: {frequency:g}\t# the carrier
water:
  depth_m: {depth}\t# a number, [[range_m, depth_m], ...] or a track file
  sound_speed_m_s: {speed}\t# a number, [[depth_m, speed], ...] or a cast file
seabed: sand\t# clay, silt, gravel, rock, ..., or your own numbers:
# seabed: {{sound_speed_m_s: 1650, density_kg_m3: 1900, attenuation_db_wavelength: 0.8}}
source:
  depth_m: {source:g}
receiver:
  depth_m: {receiver:g}\t# lists of depths or ranges make a grid of links
  range_m: {reach:g}
{taps}
# Many oceans in place of one:
# ensemble: {{members: 20, seed: 1, vary: {{water.tide_m: [-{tide:g}, {tide:g}]}}}}
# A channel that changes with time:
# motion: {{duration_s: 2, receiver_velocity_m_s: 0.1}}
"""
_TAPS = """\
taps:
  bandwidth_hz: {bandwidth:g}\t# your modem's; taps are 1/bandwidth apart
  count: auto\t# as many as hold 99% of the energy
"""
_ONE_RECEIVER = """\
receiver:\t# in place of the file's {links:,} links; lists make a grid
  depth_m: {depth:g}
  range_m: {reach:g}
"""
_SELECT = """\
# Every link in the file is used, unless you choose:
# receiver: {depth_m: 10, range_m: 1000}
"""
_CUT_AGAIN = """\
# To cut the stored arrivals into other taps:
# taps: {bandwidth_hz: 4000}
"""


class BellhopRun(NamedTuple):
    """What the template needs to know of a .env or .arr, which this package does not read."""

    frequency_hz: float
    positions: tuple[Floats, ...]  # source depths, receiver depths and ranges
    track: Floats | None = None  # a .env's rows of range and water depth
    paired: bool = False  # each receiver depth goes with one range


def scenario_text(name: str, origin: Path | None, folder: Path, run: BellhopRun | None = None) -> str:
    """A scenario for `folder` that runs as written. `run` describes `origin` if that is a .env or .arr."""
    body = _ocean(25, 1500, (25, 25), 1000) if origin is None else _from_file(origin, folder, run)
    lines = (_HEAD.format(title=_quoted(name)) + body).splitlines()
    parts = (line.partition("\t") for line in lines)
    return "".join(f"{code:{COMMENT_COLUMN}} {note}".rstrip() + "\n" for code, _, note in parts)


def _from_file(origin: Path, folder: Path, run: BellhopRun | None) -> str:
    file = _quoted(Path(os.path.relpath(origin, folder)).as_posix())
    suffix = origin.suffix.lower()
    if suffix in (".env", ".arr"):
        bandwidth = min(_round_down(run.frequency_hz / 4), 4000) if run else 1000
        return f"from: {file}\n{_receivers(run)}{_TAPS.format(bandwidth=bandwidth)}"
    if suffix in (".nc", ".mat"):
        return f"from: {file}\n{_SELECT + _CUT_AGAIN if suffix == '.nc' else ''}"
    measured = _cast_or_track(origin)
    if isinstance(measured, Profile):
        depth = _round_down(measured.depths[-1])
        measured.check_covers(depth)
        return _ocean(f"{depth:g}", file, (depth, depth), min(max(20 * depth, 50), 2000 + depth))
    if measured.ranges[0] > LATE_START * measured.ranges[-1] or measured.ranges[-1] <= 0:
        raise InputError(f"{origin.name}: its ranges must count from the source, at 0; shift them")
    reach = _round_down(_end_of_water(measured))
    here, there = np.interp([0, reach], measured.ranges, measured.depths)
    return _ocean(file, 1500, (here, there), reach)


def _ocean(depth: object, speed: object, water_at_ends: tuple[float, float], reach: float) -> str:
    here, there = water_at_ends
    # Delay spread grows with depth, so a narrower band keeps the taps to a few hundred.
    bandwidth = min(_round_down(150_000 / max(here, there), digits=1), 4000)
    return _OCEAN.format(
        frequency=12000 if bandwidth >= 1000 and reach <= 5000 else max(3 * bandwidth, 1000),
        depth=depth,
        speed=speed,
        source=_round_down(0.4 * here),
        receiver=_round_down(0.6 * there),
        reach=reach,
        tide=min(_round_down(min(here, there) / 10, digits=1), 1),
        taps=_TAPS.format(bandwidth=bandwidth),
    )


def _cast_or_track(path: Path) -> Profile | Track:
    """An echo sounder may log a sound speed too, but only the one that it was set to."""
    try:
        track = read_track(path, {})
    except InputError as error:
        track, not_a_track = None, str(error)
    is_long = track is not None and track.ranges[-1] > track.depths.max()
    try:
        cast = read_cast(path, {})
    except InputError as not_a_cast:
        if track is None:
            raise InputError(
                f"as a cast, {not_a_cast}\nas a track, {not_a_track}\n"
                "To name its columns, make the scenario without --from and add the file there."
            ) from None
        if track.unit_hint and not is_long:
            raise InputError(f"as a cast, {not_a_cast}\nas a track, {track.unit_hint}") from None
        return track
    return track if track and is_long and np.ptp(cast.speeds) == 0 else cast


def _end_of_water(track: Track) -> float:
    ashore = (track.depths <= 0) & (track.ranges >= 0)
    last = int(ashore.argmax()) - 1 if ashore.any() else -1
    if np.interp(0, track.ranges, track.depths) <= 0 or track.ranges[last] <= 0:
        raise InputError(f"{track.name}: it starts on land; let range 0 be at the source, in water")
    return float(track.ranges[last])


def _receivers(run: BellhopRun | None) -> str:
    if run is None or run.track is None:
        return _SELECT
    links = math.prod(map(len, run.positions))
    if links <= MAX_PROPOSED_LINKS and not run.paired:
        return _SELECT
    sources, _, ranges = run.positions
    reach = _round_down(ranges.max() / 2)
    depth = _round_down(np.clip(sources[0], *np.interp(reach, *run.track.T) * np.array([0.1, 0.8])))
    return _ONE_RECEIVER.format(links=links, depth=depth, reach=reach)


def _round_down(value: float, digits: int = 2) -> float:
    step = 10.0 ** (math.floor(math.log10(value)) - digits + 1)
    return round(math.floor(value / step + 1e-9) * step, 9)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
