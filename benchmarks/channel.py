"""Cutting taps, building a moving channel, and passing a signal through it beside uwa-channels."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import uwa_channels
import xarray as xr

from uwchan.channel.build import simulate
from uwchan.channel.export import export
from uwchan.channel.replay.signals import transmit
from uwchan.channel.storage import write_channel
from uwchan.channel.taps.cut import cut_taps
from uwchan.ocean.scenario import Taps

FS = 48_000
MINUTE_S = 60
# A second more than the signal, which uwa-channels needs.
WAVES = {"duration_s": MINUTE_S + 1, "wave_height_rms_m": 0.2, "wave_period_s": 4}
SCENARIO = {
    "frequency_hz": 12_000,
    "water": {"depth_m": 30, "sound_speed_m_s": 1500},
    "seabed": "sand",
    "source": {"depth_m": 8},
    "receiver": {"depth_m": 17, "range_m": 1000},
    "taps": {"bandwidth_hz": 4000, "count": 256},
}


def measure() -> Iterator[tuple[str, float, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _building(Path(folder))
        yield from _transmitting(Path(folder))
    yield from _cutting()


def _building(folder: Path) -> Iterator[tuple[str, float, str, str]]:
    scenario = SCENARIO | {"motion": WAVES | {"receiver_velocity_m_s": 0.5}}
    seconds, megabytes = cost(lambda: write_channel(simulate(scenario, workers=1), folder / "moving.nc"))
    yield "A minute of a 256-tap moving channel, traced and written", seconds, "s", "<= 10"
    yield "Its peak allocation", megabytes, "MB", "<= 500"


def _transmitting(folder: Path) -> Iterator[tuple[str, float, str, str]]:
    # With no drift: a resampling factor would cost uwa-channels more, and uwchan nothing.
    channel = simulate(SCENARIO | {"motion": WAVES}, workers=1)
    export(channel, "uwa-channels", folder / "moving.mat")
    times = np.arange(MINUTE_S * FS) / FS
    chirp = np.cos(2 * np.pi * (10_500 + 1500 * times / MINUTE_S) * times)
    ours, our_megabytes = cost(lambda: transmit(channel, chirp, FS))
    with uwa_channels.load_channel(folder / "moving.mat") as file:
        theirs, their_megabytes = cost(lambda: uwa_channels.replay(chirp, FS, [0], file, start=0))
    yield "A minute at 48 kHz through it, with transmit", ours, "s", ""
    yield "Speed of transmit over uwa_channels.replay", theirs / ours, "×", ">= 5"
    yield "Peak allocation of transmit", our_megabytes, "MB", "<= 500"
    yield "Peak allocation of uwa_channels.replay", their_megabytes, "MB", ""


def _cutting() -> Iterator[tuple[str, float, str, str]]:
    def cutting(links: int) -> tuple[float, float]:
        arrivals = _random_arrivals(links, paths=50)
        return cost(lambda: cut_taps(arrivals, Taps(bandwidth_hz=4000)))

    few, many = cutting(1000), cutting(10_000)
    yield "Taps of 10,000 links of 50 paths", many[0], "s", ""
    yield "Their time over that of 1,000 links", many[0] / few[0], "×", "<= 12"
    yield "Their memory over that of 1,000 links", many[1] / few[1], "×", "<= 12"


def _random_arrivals(links: int, paths: int) -> xr.Dataset:
    random = np.random.default_rng(0)
    delays = np.sort(random.uniform(0, 0.1, (links, paths))).ravel()
    real, imaginary = random.standard_normal((2, len(delays))) * np.exp(-delays / 0.03)
    alike = {"absorption_db": 2.0, "temperature": 10.0, "salinity": 35.0, "depth": 15.0}
    alike |= dict.fromkeys(("launch_angle", "arrival_angle", "surface_bounces", "bottom_bounces"), 0)
    return xr.Dataset(
        {
            "frequency": 12_000,
            "path_count": ("receiver_range", np.full(links, paths)),
            "path_delay": ("path", 1 + delays),
            "path_gain_real": ("path", real),
            "path_gain_imag": ("path", imaginary),
        }
        | {f"path_{name}": ("path", np.full(len(delays), value)) for name, value in alike.items()}
    )


def cost(work: Callable[[], object]) -> tuple[float, float]:
    """CPU seconds and peak megabytes. Memory has a run of its own, because tracing it is slow."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    start = time.process_time()
    work()
    return time.process_time() - start, peak / 1e6
