"""The link budget against images, and a sound file through a link beside uwa-channels."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import uwa_channels

from benchmarks.channel import FS, MINUTE_S, SCENARIO, WAVES, cost
from tests.channel.arrivals import band_noise
from tests.channel.test_budget import budget_errors_db
from uwchan import export, simulate, transmit_file, write_channel

Rows = Iterator[tuple[str, float, str, str]]
BANDS = [(500, 300), (3000, 2000), (12_000, 4000), (26_000, 16_000), (70_000, 30_000)]
ARRAY = SCENARIO | {
    "source": {"depth_m": 8, "level_db": 160},
    "receiver": {"depth_m": 17, "range_m": 1000, "array_m": [0, 0.3, 0.6, 0.9]},
    "taps": {"bandwidth_hz": 4000},
}


def measure() -> Rows:
    errors = np.array([budget_errors_db(*band, [100, 400, 1500]) for band in BANDS])
    yield f"Worst error of snr_db against images, over {errors.size} links", abs(errors).max(), "dB", "<= 0.5"
    with tempfile.TemporaryDirectory() as folder:
        yield from _sound_files(Path(folder))


def _sound_files(folder: Path) -> Rows:
    still, moving, sent, heard = (
        folder / name for name in ("still.nc", "moving.nc", "sent.wav", "heard.wav")
    )
    write_channel(simulate(ARRAY, workers=1), still)
    write_channel(channel := simulate(ARRAY | {"motion": WAVES}, workers=1), moving)
    signal = 0.3 * band_noise(MINUTE_S * FS, FS, 12_000, 4000).real
    soundfile.write(sent, signal, FS, "FLOAT")

    def output(**options: object) -> np.ndarray:
        transmit_file(moving, sent, heard, true_gain=True, **options)
        return soundfile.read(heard)[0]

    clean = output(noise="none")
    measured = 10 * np.log10(np.mean(clean**2) / np.mean((output() - clean) ** 2))
    yield (
        "snr_db against that in the output of transmit",
        abs(measured - float(channel["snr_db"])),
        "dB",
        "<= 0.5",
    )

    ours, _ = cost(lambda: transmit_file(moving, sent, heard))
    yield "A minute at 48 kHz to four moving hydrophones, with noise, file to file", ours, "s", ""
    export(channel, "uwa-channels", folder / "moving.mat")
    with uwa_channels.load_channel(folder / "moving.mat") as file:
        theirs, _ = cost(lambda: uwa_channels.replay(signal[: 10 * FS], FS, [0], file, start=0))
    yield "Its speed over uwa_channels.replay of 10 s to one, scaled", 24 * theirs / ours, "×", ">= 5"

    for minutes in (1, 5):
        soundfile.write(sent, np.tile(signal, minutes), FS)
        seconds, megabytes = cost(lambda: transmit_file(still, sent, heard))
        yield f"{minutes} min to four still hydrophones", seconds, "s", ""
        yield "Its peak allocation", megabytes, "MB", "<= 100"
