"""Default channels against wavenumber integration in seeded oceans, and what the modes cost."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import uwchan
from tests.propagation.waveguides import exact_response, misses_db, ocean, random_ocean
from uwchan.channel.storage import write_channel
from uwchan.ocean.scenario import load_scenario
from uwchan.propagation.engines import solve
from uwchan.propagation.modes.engine import Modes

Row = tuple[str, float, str, str]

# These seeds played no part in the design.
SWEEPS = {"10 to 200": (range(3000, 3050), (10, 200)), "1 to 10": (range(4000, 4025), (1, 10))}
FREQUENCIES = 24
LINKS = {
    "12 kHz in 20 m, a gradient over clay": ocean(12000, 4000, [[0, 1530], [20, 1515]], "clay", 5, 10, 900),
    "12 kHz in 30 m, a thermocline over sand": ocean(
        12000, 4000, [[0, 1520], [8, 1520], [15, 1495], [30, 1490]], "sand", 8, 17, 1000
    ),
    "3 kHz in 60 m, two ducts over sand": ocean(
        3000, 1000, [[0, 1520], [10, 1520.16], [25, 1500], [60, 1498]], "sand", 4, 6, 4000
    ),
    "250 Hz in 20 m over sand": ocean(250, 100, [[0, 1500], [20, 1500]], "sand", 8, 17, 1000),
}


def _sweep(name: str, seeds: range, wavelengths: tuple[int, int], folder: Path) -> Iterator[Row]:
    chosen, rays, by_modes, seconds = [], [], [], []
    for seed in seeds:
        scenario = random_ocean(seed, wavelengths)
        truth = exact_response(scenario, FREQUENCIES)
        start = time.process_time()
        channel = uwchan.simulate(scenario, workers=1)
        seconds.append(time.process_time() - start)
        chosen.append(misses_db(channel, *truth))
        by_modes.append(channel["tap_engine"].values)
        if channel.sizes["path"]:
            write_channel(channel, folder / "both.nc")
            rays.append(
                misses_db(uwchan.simulate({"from": str(folder / "both.nc"), "engine": "rays"}), *truth)
            )
    what = f"{np.size(by_modes)} links, {name} wavelengths deep"
    yield f"{what}: taps from modes", 100 * np.mean(by_modes), "%", ""
    yield f"{what}: median time for an ocean", np.median(seconds), "s", ""
    yield f"{what}: longest", max(seconds), "s", ""
    for engine, misses, targets in (("default", chosen, (">= 95", "< 0.3")), ("rays", rays, ("", ""))):
        if misses:
            level, response = np.hstack(misses)
            yield f"{what}, {engine}: within 1 dB", 100 * np.mean(abs(level) <= 1), "%", targets[0]
            yield f"{what}, {engine}: median error in level", np.median(abs(level)), "dB", targets[1]
            yield f"{what}, {engine}: worst", abs(level).max(), "dB", ""
            yield f"{what}, {engine}: median error in response", np.median(response), "dB", ""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        uwchan.simulate(LINKS["3 kHz in 60 m, two ducts over sand"])  # loads the libraries
        for name, scenario in LINKS.items():
            start = time.process_time()
            solve(Modes(), load_scenario(scenario), Path(folder))
            middle = time.process_time()
            uwchan.simulate(scenario, workers=1)
            yield f"{name}: modes", middle - start, "s", ""
            yield f"{name}: the whole link", time.process_time() - middle, "s", ""
        for name, (seeds, wavelengths) in SWEEPS.items():
            yield from _sweep(name, seeds, wavelengths, Path(folder))
