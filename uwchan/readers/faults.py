"""Recognising the depth at which a probe failed."""

from dataclasses import replace

import numpy as np

from uwchan.core.errors import InputError
from uwchan.core.limits import WATER_SPEED_M_S
from uwchan.readers.profiles import Fault, Floats, Indices, Profile

WINDOW_M = 3.0
# The most that sound speed is believed to change within the window, from each depth down. The top
# metre has no limit: probes are still settling there. Thermoclines and fresh layers are shallow.
LAYER_TOPS_M = (0.0, 1.0, 20.0, 50.0)
MAX_FALL_M_S = np.array([np.inf, 65, 60, 35])
MAX_RISE_M_S = np.array([np.inf, 75, 40, 25])
# One reading that is this far from both of its neighbours, within the window, is a glitch.
MAX_SPIKE_M_S = 15.0
# An XBT with a broken wire reads the end of its scale: just below -2.5 °C, or above 35 °C.
COLDEST_C = -2.5
WARMEST_C = np.array([40, 40, 35, 35])


def down_to_fault(profile: Profile, temperatures: Floats) -> Profile:
    """The part of a measured profile above the first reading that no sea gives."""
    faults = [*_jumps(profile.depths, profile.speeds), *_spikes(profile), *_impossible(profile, temperatures)]
    if not faults:
        return profile
    fault = min(faults)
    good = profile.depths <= fault.depth_m
    if good.sum() < 2:
        raise InputError(f"{fault.symptom}, which no sea does; check the probe, the columns and their units")
    return replace(profile.at(profile.depths[good]), fault=fault)


def _layer(depths: Floats) -> Indices:
    return np.searchsorted(LAYER_TOPS_M, depths, side="right") - 1


def _jumps(depths: Floats, speeds: Floats) -> list[Fault]:
    starts = np.arange(depths.size - 1)
    ends = np.maximum(np.searchsorted(depths, depths[:-1] + WINDOW_M, side="right") - 1, starts + 1)
    change = speeds[ends] - speeds[starts]
    layer = _layer(depths[starts])
    # Readings that lie further apart than the window may differ by more.
    allowance = np.sqrt(np.maximum((depths[ends] - depths[starts]) / WINDOW_M, 1))
    limit = np.where(change < 0, MAX_FALL_M_S[layer], MAX_RISE_M_S[layer]) * allowance
    return [
        Fault(
            depths[at],
            f"the sound speed {'falls' if change[at] < 0 else 'rises'} by {abs(change[at]):.0f} m/s "
            f"between {depths[at]:.0f} m and {depths[ends[at]]:.0f} m",
        )
        for at in np.flatnonzero(np.abs(change) > limit)[:1]
    ]


def _spikes(profile: Profile) -> list[Fault]:
    depths, speeds = profile.depths, profile.speeds
    before, here, after = speeds[:-2], speeds[1:-1], speeds[2:]
    heights = np.maximum(here - np.maximum(before, after), np.minimum(before, after) - here)
    narrow = (depths[2:] - depths[:-2] <= WINDOW_M) & (_layer(depths[:-2]) > 0)
    return [
        Fault(depths[at], f"the sound speed spikes by {heights[at]:.0f} m/s at {depths[at + 1]:g} m")
        for at in np.flatnonzero(narrow & (heights > MAX_SPIKE_M_S))[:1]
    ]


def _impossible(profile: Profile, temperatures: Floats) -> list[Fault]:
    depths, speeds = profile.depths, profile.speeds
    low, high = WATER_SPEED_M_S
    checks = (
        ("sound speed reads {:g} m/s", speeds, (speeds < low) | (speeds > high)),
        (
            "temperature reads {:g} °C",
            temperatures,
            (temperatures < COLDEST_C) | (temperatures > WARMEST_C[_layer(depths)]),
        ),
    )
    return [
        Fault(depths[at - 1] if at else -1.0, f"the {symptom.format(values[at])} at {depths[at]:g} m")
        for symptom, values, bad in checks
        for at in np.flatnonzero(bad)[:1]
    ]
