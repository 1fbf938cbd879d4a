"""The time and memory that a site takes in a global grid of 2.1 GB."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import netCDF4
import numpy as np

CELLS_PER_DEGREE, ROWS_AT_ONCE = 128, 96
LOAD = """
import resource, sys, time
from uwchan.core.fingerprints import fingerprint
from uwchan.ocean.scenario import load_scenario

scenario = load_scenario({
    "frequency_hz": 1000, "site": {"source": [45, 3], "receiver": sys.argv[2:]}, "seabed": "sand",
    "water": {"depth_m": sys.argv[1], "sound_speed_m_s": 1500},
    "source": {"depth_m": 5}, "receiver": {"depth_m": 5}, "taps": {"bandwidth_hz": 200},
})
fingerprint(scenario.content())
megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(scenario.receiver.range_m / 1e3, time.process_time(), megabytes)
"""


def write_grid(path: Path) -> None:
    with netCDF4.Dataset(path, "w") as file:
        for name, half in (("lat", 90), ("lon", 180)):
            cells = np.arange(2 * half * CELLS_PER_DEGREE)
            file.createDimension(name, cells.size)
            file.createVariable(name, "f8", (name,))[:] = (cells + 0.5) / CELLS_PER_DEGREE - half
        elevation = file.createVariable("elevation", "i2", ("lat", "lon"), contiguous=True)
        rows = np.tile((-60 - 15 * np.sin(cells / 3)).astype("i2"), (ROWS_AT_ONCE, 1))
        for first in range(0, len(elevation), ROWS_AT_ONCE):
            elevation[first : first + ROWS_AT_ONCE] = rows


def measure() -> Iterator[tuple[str, float, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        write_grid(grid := Path(folder, "grid.nc"))
        for receiver in (["45.02", "3.03"], ["51", "12"]):
            printed = subprocess.check_output([sys.executable, "-c", LOAD, str(grid), *receiver])
            length, seconds, megabytes = map(float, printed.split())
            yield f"A site of {length:.0f} km in a 2.1 GB grid: CPU time", seconds, "s", "< 3"
            yield "Its peak memory", megabytes, "MB", "< 300"
