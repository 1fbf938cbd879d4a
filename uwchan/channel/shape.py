"""A channel's sizes: all that planning its trials needs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uwchan.channel.reader import channel_file


@dataclass(frozen=True)
class ChannelShape:
    """`links` counts those that sound reaches. A moving record lasts `samples` tap spacings."""

    taps: int
    moves: bool = False
    samples: int | None = None
    links: int = 1
    snapshots: int = 1
    hydrophones: int = 1
    has_budget: bool = False


def channel_shape(path: Path) -> ChannelShape:
    """The shape of a channel file, without reading its taps."""
    with channel_file(path) as file:
        taps, links = file["cir_real"].shape[-1], int(np.isfinite(file["gain_db"][...]).sum())
        sizes = dict(zip(file["cir_real"].dimensions, file["cir_real"].shape, strict=True))
        array = sizes.get("hydrophone", 1), "snr_db" in file.variables
        if "time" not in sizes:
            return ChannelShape(taps, False, None, links, 1, *array)
        times = file["time"][...]
        samples = int(np.ptp(times) * float(file["tap_rate"][...]) + 1e-6) + 1
        return ChannelShape(taps, True, samples, links, times.size, *array)
