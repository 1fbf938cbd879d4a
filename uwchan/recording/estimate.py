"""The channel between a sent signal and a recording of it."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np
import xarray as xr

import estimators
from uwchan.channel.build import stamped
from uwchan.channel.layout import variable
from uwchan.channel.measured import measured_channel
from uwchan.core.errors import InputError, about
from uwchan.recording import checks
from uwchan.recording.feed import robust_taps, steady_signals
from uwchan.recording.fit import correlate, frame_of
from uwchan.recording.options import Options
from uwchan.recording.pair import Pair, read_pair
from uwchan.recording.placement import Placement, place_taps

Progress = Callable[[int, int], None]

# Rows beyond one a tap, without which nothing is left to measure the noise by.
SPARE_ROWS = 16


def estimate_channel(
    sent: str | Path,
    received: str | Path,
    *,
    carrier_hz: float | None = None,
    bandwidth_hz: float | None = None,
    sample_rate_hz: float | None = None,
    taps: int | None = None,
    method: str = "RSKF",
    track: int | None = None,
    sent_track: int | None = None,
    iq: bool = False,
    progress: Progress | None = None,
) -> xr.Dataset:
    """A channel dataset of one link, from WAV or .npy files. The keywords are those of `uwchan estimate`.

    `progress` is called with the samples that the estimator has done, and their total.
    """
    sent, received = Path(sent), Path(received)
    options = Options(carrier_hz, bandwidth_hz, sample_rate_hz, taps, method, track, sent_track, iq)
    pair = read_pair(sent, received, options)
    with about(f"{sent} and {received}"):
        place = place_taps(pair, options.taps)
        cir, residual = _fit(pair, place, options.method, progress)
    channel = _dataset(pair, place, cir, f"Estimated from recordings by {options.method}")
    channel.attrs["residual_db"] = 10 * np.log10(max(residual, 1e-30))
    settings = {"title": f"Channel of {received.name}", "sent": sent.name, "received": received.name}
    origin = f"{sent.name} and {received.name}"
    return stamped(channel, received.stem, settings["title"], origin, settings | asdict(options))


def _fit(pair: Pair, place: Placement, method: str, progress: Progress | None) -> tuple[np.ndarray, float]:
    """The taps, and the share of the recording's energy that they leave unexplained."""
    frame = frame_of(pair.x, pair.received, place.timing, place.window, place.window)
    if frame.recorded.sum() < frame.length + SPARE_ROWS or not correlate(frame.heard, frame.x).any():
        raise InputError(
            f"the recording holds too little of the sent signal for {frame.length} taps; give fewer --taps"
        )
    fitted = robust_taps(frame)
    is_clean = checks.residual_share(frame, fitted) < checks.CLEAN_RESIDUAL
    if pair.clipped_share > checks.MAX_CLIPPED_SHARE and not is_clean:
        raise InputError(
            f"the recording is clipped, with {pair.clipped_share:.0%} of its energy at full scale; "
            "record it again at a lower gain"
        )
    if checks.changes_too_much(frame, fitted):
        raise InputError(
            "the channel changes too much during the signal for one set of taps, even with a steady Doppler "
            "shift taken out; cut the sent signal to a shorter part"
        )
    cir = estimators.estimate(*steady_signals(frame, fitted, method), frame.length, method, progress=progress)
    if checks.strays(frame, cir, fitted):
        raise InputError(f"{method} did not converge on them; choose another --method")
    return cir, checks.residual_share(frame, cir)


def _dataset(pair: Pair, place: Placement, cir: np.ndarray, source: str) -> xr.Dataset:
    band, timing = pair.received.band, place.timing
    # The timing counts from the probe's first sound; the dataset counts from the start of its file.
    taps = cir * timing.unturn(pair.start)
    channel = measured_channel(taps[None, None], band.rate, band.carrier, source, place.window.start)
    values = {
        "gain_db": channel["gain_db"].item() + 20 * np.log10(pair.gain),
        "travel_time": pair.received.later(timing, -pair.start).origin,
        "energy_kept": place.energy_kept,
    }
    if place.shows_drift and band.carrier:
        values["doppler"] = timing.scale * band.carrier
    channel = channel.assign({name: variable(name, (), value) for name, value in values.items()})
    drift = {"doppler_scale": timing.scale, "frequency_shift_hz": timing.shift * band.rate}
    return channel.assign_attrs(drift if place.shows_drift else dict.fromkeys(drift, np.nan))
