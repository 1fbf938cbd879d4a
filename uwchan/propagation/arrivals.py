"""The arrivals dataset: links, their paths in a contiguous ragged array, and the ocean."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from uwchan.ocean.medium import Medium
from uwchan.ocean.scenario import Scenario
from uwchan.propagation.bellhop.convergence import SETTLED, UNCHECKED, UNSETTLED
from uwchan.propagation.links import POSITION_KEYS, typed_positions
from uwchan.propagation.paths import Paths

_DOWN = {"positive": "down"}
_ATTRIBUTES: dict[str, tuple[Any, ...]] = {
    "member": ("1", "ensemble member"),
    "source_depth": ("m", "source depth"),
    "receiver_depth": ("m", "receiver depth"),
    "receiver_range": ("m", "horizontal distance from source to receiver"),
    "frequency": ("Hz", "carrier frequency", {"standard_name": "sound_frequency"}),
    "path_count": (
        "1",
        "number of paths",
        {"comment": "The path variables list each link's in turn, in C order"},
    ),
    "beam_change_db": ("dB", "change in the link's energy between the last two beam counts"),
    "step_change_db": ("dB", "relative change in the link's taps between the last two steps"),
    "settled": (
        "1",
        "whether more beams and a shorter step left the link as it was",
        {
            "flag_values": np.array([UNCHECKED, UNSETTLED, SETTLED], np.int8),
            "flag_meanings": "unchecked unsettled settled",
        },
    ),
    "source_sound_speed": ("m s-1", "sound speed at the source"),
    "receiver_sound_speed": ("m s-1", "sound speed at the receiver"),
    "path_delay": ("s", "travel time of the path"),
    "path_gain_real": ("1", "real part of the path's baseband gain, relative to 1 m"),
    "path_gain_imag": ("1", "imaginary part of the path's baseband gain, relative to 1 m"),
    "path_launch_angle": ("degree", "angle below the horizontal at the source"),
    "path_arrival_angle": ("degree", "angle below the horizontal at the receiver"),
    "path_surface_bounces": ("1", "number of surface reflections"),
    "path_bottom_bounces": ("1", "number of seabed reflections"),
    "depth": ("m", "depth of the sound-speed profile", {"standard_name": "depth", **_DOWN}),
    "profile_range": ("m", "range of the sound-speed profile"),
    "sound_speed": ("m s-1", "sound speed", {"standard_name": "speed_of_sound_in_sea_water"}),
    "track_range": ("m", "range along the track"),
    "seabed_depth": ("m", "water depth", {"standard_name": "sea_floor_depth_below_sea_surface"}),
}
# The ending of a scenario's key gives its unit.
_UNITS = {
    "_c": "degree_Celsius",
    "_psu": "1",
    "_hz": "Hz",
    "_m": "m",
    "_m_s": "m s-1",
    "_kg_m3": "kg m-3",
    "_db_wavelength": "dB",
}


def arrivals_dataset(
    scenario: Scenario,
    frequency_hz: float,
    positions: Sequence[np.ndarray],
    paths: Paths,
    per_link: Mapping[str, np.ndarray],
    medium: Medium | None,
) -> xr.Dataset:
    """`paths` are sorted by link, and each of `per_link` has a value for every link of every member."""
    coords = _link_coordinates(scenario, frequency_hz, positions)
    dims = [name for name, (own, _) in coords.items() if own == (name,)]
    shape = [len(coords[dim][1]) for dim in dims]
    columns = {
        "path_delay": paths.delay,
        "path_gain_real": paths.gain.real,
        "path_gain_imag": paths.gain.imag,
        "path_launch_angle": paths.launch_angle,
        "path_arrival_angle": paths.arrival_angle,
        "path_surface_bounces": paths.surface_bounces,
        "path_bottom_bounces": paths.bottom_bounces,
    }
    dataset = xr.Dataset(
        {name: (dims, values.reshape(shape)) for name, values in per_link.items()}
        | {name: (["path"], values) for name, values in columns.items()},
        coords,
    )
    if medium:
        dataset = dataset.assign(_ocean(medium))
    for name, variable in dataset.variables.items():
        units, long_name, *more = _ATTRIBUTES[str(name)]
        variable.attrs.update({"units": units, "long_name": long_name}, **more[0] if more else {})
    return dataset.assign(_drawn(scenario))


def _link_coordinates(
    scenario: Scenario, frequency_hz: float, positions: Sequence[np.ndarray]
) -> dict[str, tuple[tuple[str, ...], Any]]:
    coords: dict[str, tuple[tuple[str, ...], Any]] = {}
    if scenario.ensemble:
        coords["member"] = (("member",), np.arange(scenario.ensemble.members, dtype=np.int32))
    typed = typed_positions(scenario.source, scenario.receiver)
    for (name, wanted), values in zip(typed.items(), positions, strict=True):
        coords[name] = ((name,), values) if isinstance(wanted, list) or len(values) > 1 else ((), values[0])
    coords["frequency"] = ((), frequency_hz)
    drawn = scenario.drawn()
    varied = {**POSITION_KEYS, "frequency": "frequency_hz"}
    return coords | {name: (("member",), drawn[key]) for name, key in varied.items() if key in drawn}


def _drawn(scenario: Scenario) -> dict[str, xr.Variable]:
    variables = {}
    for key, values in scenario.drawn().items():
        units = next(unit for ending, unit in _UNITS.items() if key.endswith(ending))
        attrs = {"units": units, "long_name": f"the member's {key}"}
        variables[f"drawn_{key.replace('.', '_')}"] = xr.Variable("member", values, attrs)
    return variables


def _ocean(medium: Medium) -> dict[str, xr.DataArray]:
    speed = xr.DataArray(medium.speeds, {"depth": medium.depths, "profile_range": medium.ranges})
    return {
        "sound_speed": speed if len(medium.ranges) > 1 else speed.isel(profile_range=0, drop=True),
        "seabed_depth": xr.DataArray(medium.track[:, 1], {"track_range": medium.track[:, 0]}),
    }
