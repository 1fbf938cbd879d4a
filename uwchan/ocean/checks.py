"""Whether a scenario's numbers make sense together."""

from typing import TYPE_CHECKING

import numpy as np

from uwchan.core.errors import InputError, about
from uwchan.ocean.blocks import Receiver, Source
from uwchan.ocean.medium import Medium, medium

if TYPE_CHECKING:
    from uwchan.ocean.scenario import Scenario

# Shallower water than this carries a mode or two, which rays cannot describe.
MIN_DEPTH_IN_WAVELENGTHS = 2


def check_physics(scenario: "Scenario") -> None:
    """Raise an InputError that names the key, if this ocean or geometry cannot be."""
    if scenario.source:
        with about(scenario.label, "source.pattern_db"):
            scenario.source.pattern_db  # noqa: B018 (reading it checks it)
    if not (scenario.frequency_hz and scenario.source and scenario.receiver):
        return
    water = medium(scenario)
    with about(scenario.label, "source.depth_m"):
        _check_source(scenario.source, water)
    with about(scenario.label, "receiver.depth_m"):
        _check_receiver(scenario.receiver, water)
    with about(scenario.label, "frequency_hz"):
        _check_frequency(scenario.frequency_hz, water)
    if scenario.taps and scenario.taps.bandwidth_hz:
        with about(scenario.label, "taps.bandwidth_hz"):
            check_bandwidth(scenario.taps.bandwidth_hz, scenario.frequency_hz)


def _check_source(source: Source, water: Medium) -> None:
    depth, seabed = np.max(source.depth_m or 0), water.track[0, 1]
    if depth >= seabed:
        raise InputError(
            f"{depth:g} m is not above the seabed, which is at {seabed:g} m there; make it shallower"
        )


def _check_receiver(receiver: Receiver, water: Medium) -> None:
    depth, ranges = np.max(receiver.depth_m or 0), np.atleast_1d(receiver.range_m or 0)
    seabed = np.interp(ranges, *water.track.T)
    if depth >= seabed.min():
        raise InputError(
            f"{depth:g} m is not above the seabed, which is at {seabed.min():g} m "
            f"at a range of {ranges[seabed.argmin()]:g} m; make it shallower"
        )


def _check_frequency(frequency: float, water: Medium) -> None:
    wavelength, depth = water.speeds[0, 0] / frequency, water.depths[-1]
    if depth < MIN_DEPTH_IN_WAVELENGTHS * wavelength:
        raise InputError(
            f"at {frequency:g} Hz a wavelength is {wavelength:.3g} m, too long for rays in {depth:g} m "
            f"of water; if that is kHz, write {frequency * 1000:g}"
        )


def check_bandwidth(bandwidth: float, frequency: float) -> None:
    if bandwidth > 2 * frequency:
        raise InputError(
            f"a band of {bandwidth:g} Hz around a frequency_hz of {frequency:g} reaches below 0 Hz; "
            "narrow it, and check that both are in Hz, not kHz"
        )
    if bandwidth < 100 and bandwidth * 1000 <= frequency:
        raise InputError(
            f"{bandwidth:g} Hz is too narrow for a carrier of {frequency:g} Hz; "
            f"if that is kHz, write {bandwidth * 1000:g}"
        )
