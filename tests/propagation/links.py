"""Scenarios to start from, and reading arrivals back without uwchan's own arithmetic."""

import tempfile
from pathlib import Path

import numpy as np
import pytest

from uwchan.ocean.scenario import load_scenario
from uwchan.propagation.trace import trace

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT.parent / "shared" / "samples" / "bellhop"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the public sample files are not here")

TAPS = {"taps": {"bandwidth_hz": 4000}}
PLAIN = {
    "frequency_hz": 25000,
    "water": {"depth_m": 25, "sound_speed_m_s": 1500, "absorption": "thorp"},
    "seabed": {"sound_speed_m_s": 1600, "density_kg_m3": 1600, "attenuation_db_wavelength": 0.5},
    "source": {"depth_m": 5},
    "receiver": {"depth_m": 10, "range_m": 1000},
    **TAPS,
}


def plain(**changes):
    """The plain scenario, with changes merged into its blocks."""
    return PLAIN | {
        key: PLAIN.get(key, {}) | value if isinstance(value, dict) else value
        for key, value in changes.items()
    }


def traced(scenario, folder=None, **options):
    with tempfile.TemporaryDirectory() as scratch:
        return trace(load_scenario(scenario), folder or Path(scratch), **options)


def from_file(path, folder=None, bellhop="pelagic", **keys):
    return traced({"from": str(path), **TAPS, **keys}, folder, bellhop=bellhop)


def links(arrivals):
    """Each link's delays and gains, in C order."""
    cuts = np.cumsum(arrivals.path_count.values.ravel())[:-1]
    gain = arrivals.path_gain_real.values + 1j * arrivals.path_gain_imag.values
    return list(zip(np.split(arrivals.path_delay.values, cuts), np.split(gain, cuts), strict=True))


def energies(arrivals):
    return np.array([np.sum(abs(gain) ** 2) for _, gain in links(arrivals)])


def response(delay, gain, bandwidth_hz=4000):
    """The spectrum of a link's taps."""
    return np.exp(-2j * np.pi * np.outer(np.linspace(-0.5, 0.5, 1001) * bandwidth_hz, delay)) @ gain
