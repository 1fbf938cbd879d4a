"""The channel between a sent signal and a recording of it."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import xarray as xr
from scipy import fft

from uwchan.channel.build import stamped
from uwchan.channel.measured import measured_channel, rms_width
from uwchan.core.errors import InputError, about
from uwchan.core.limits import MAX_RECORDED_TAPS
from uwchan.core.progress import progress as shown_progress
from uwchan.core.variables import variable
from uwchan.dsp.convolution import convolve
from uwchan.dsp.splines import interpolate
from uwchan.recording.adaptive import adaptive_taps
from uwchan.recording.echoes import echo_lags, first_path
from uwchan.recording.fit import Frame, Repeats, frame_of, mean_taps, residual_share
from uwchan.recording.options import Options
from uwchan.recording.pair import FADE, Pair, Timing, read_pair
from uwchan.recording.probe_band import edge_fade
from uwchan.recording.refusals import check_fit, check_found, check_probe
from uwchan.recording.transmission import Transmission, find_transmission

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
    method: str | None = None,
    track: int | None = None,
    sent_track: int | None = None,
    iq: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> xr.Dataset:
    """A channel dataset of one link, from WAV or .npy files. The keywords are those of `uwchan estimate`.

    The taps are a robust least-squares fit, or those of the estimator that `method` names. If the probe was
    sent again and again and the channel changed, `cir` lies over `time` too. `progress` is called now and
    then with the percentage done, and 100.
    """
    sent, received = Path(sent), Path(received)
    options = Options(carrier_hz, bandwidth_hz, sample_rate_hz, taps, method, track, sent_track, iq)
    with shown_progress(f"Estimating from {received.name}", 100) as advance:
        done = 0

        def reached(percent: int) -> None:
            nonlocal done
            if percent > done:
                advance(percent - done)
                done = percent
                if progress:
                    progress(done, 100)

        pair = read_pair(sent, received, options)
        with about(f"{sent} and {received}"):
            channel = _estimate(pair, options, reached)
    settings = {"title": f"Channel of {received.name}", "sent": sent.name, "received": received.name}
    origin = f"{sent.name} and {received.name}"
    return stamped(channel, received.stem, settings["title"], origin, settings | asdict(options))


def _estimate(pair: Pair, options: Options, reached: Callable[[int], None]) -> xr.Dataset:
    sent = find_transmission(pair, options.taps)
    check_found(sent)
    reached(30)
    received, strongest = sent.received, sent.arrival.timing
    wide = sent.frame()
    lags = echo_lags(wide, received.band, sent.starts)
    reached(60)
    check_probe(pair, sent, wide, lags)
    first = first_path(wide.part(lags), received.band, received.keeps_its_samples(strongest))
    timing, moved = received.later(strongest, first), round(first)
    frame, energy_kept = _kept(sent, timing, range(lags.start - moved, lags.stop - moved), options.taps)
    reached(70)
    repeats, taps = _fit(frame, sent.starts)
    check_fit(pair, repeats.frame, repeats.predict(taps))
    if options.method:
        taps = adaptive_taps(
            options.method, repeats.frame, lambda done, total: reached(70 + 29 * done // total)
        )[None]
    channel = _dataset(pair, sent, timing, repeats, taps, options.method or "least squares")
    reached(100)
    residual_db = 10 * np.log10(max(residual_share(repeats.frame, repeats.predict(taps)), 1e-30))
    channel["energy_kept"] = variable("energy_kept", (), energy_kept)
    return channel.assign_attrs(residual_db=residual_db, repeats=np.int32(len(repeats.starts)))


def _kept(sent: Transmission, timing: Timing, lags: range, count: int | None) -> tuple[Frame, float]:
    """The frame for all of `lags`, or for the strongest `count` of them, and its share of their energy."""
    frame = frame_of(sent.x, sent.received, timing, lags).part(lags)
    if count is None:
        if (spread := max(len(lags), sent.spread)) > MAX_RECORDED_TAPS:
            seconds = spread / sent.received.band.rate
            raise InputError(
                f"the paths spread over {seconds:.3g} s, or {spread:,} taps, over the limit of "
                f"{MAX_RECORDED_TAPS:,}; lower --bandwidth, or give --taps to keep the strongest part"
            )
        return frame, 1.0
    power = np.sum(np.abs(_fit(frame, sent.starts)[1]) ** 2, axis=0)
    running = np.cumsum(np.pad(power, (1, max(count - len(power), 0))))
    shares = (running[count:] - running[:-count]) / running[-1]
    lags = range(lags.start + shares.argmax(), lags.start + shares.argmax() + count)
    return frame_of(sent.x, sent.received, timing, lags).part(lags), shares.max()


def _fit(frame: Frame, starts: np.ndarray) -> tuple[Repeats, np.ndarray]:
    """The taps (snapshot, tap): a snapshot for each repeat if they differ, and else one."""
    if frame.recorded.sum() < len(frame.lags) + SPARE_ROWS or not frame.x.any():
        raise InputError(
            f"the recording holds too little of the sent signal for {len(frame.lags)} taps; give fewer --taps"
        )
    if len(starts) > 1:
        # Whatever else is heard between repeats says nothing of the channel.
        reached = convolve(frame.x != 0, np.ones(len(frame.lags))) > 0.5
        frame = replace(frame, recorded=frame.recorded & reached)
    repeats = Repeats(frame, starts)
    return repeats, repeats.snapshots(mean_taps(frame))


def _dataset(
    pair: Pair, sent: Transmission, timing: Timing, repeats: Repeats, taps: np.ndarray, method: str
) -> xr.Dataset:
    band, frame, times = sent.received.band, repeats.frame, None
    if len(taps) > 1:
        # Evenly spaced, as the format asks, and for as long as the signal lasted.
        spacing = np.median(np.diff(sent.starts))
        rows = np.arange(0, len(frame.x) - 2 * FADE + spacing, spacing)
        taps, times = interpolate(taps + 0j, repeats.positions(rows + FADE)), rows / band.rate
    # The timing counts from the probe's first sound; the dataset counts from the start of its file.
    taps = taps * timing.unturn(pair.start)
    source = f"Estimated from recordings by {method}"
    channel = measured_channel(taps[None], band.rate, band.carrier, source, frame.lags.start, times)
    values = {
        "gain_db": channel["gain_db"].item() + 20 * np.log10(pair.gain),
        "travel_time": sent.received.later(timing, -pair.start).origin,
    }
    if not sent.received.keeps_its_samples(timing):
        spectra = fft.fft(np.pad(taps, [(0, 0), (FADE, FADE)]))
        faded = fft.ifft(spectra * edge_fade(spectra.shape[1]))
        values["rms_delay_spread"] = rms_width(faded[None])[0] / band.rate
    if sent.shows_doppler and band.carrier:
        values["doppler"] = timing.scale * band.carrier
    channel = channel.assign({name: variable(name, (), value) for name, value in values.items()})
    doppler = {"doppler_scale": timing.scale, "frequency_shift_hz": timing.shift * band.rate}
    return channel.assign_attrs(doppler if sent.shows_doppler else dict.fromkeys(doppler, np.nan))
