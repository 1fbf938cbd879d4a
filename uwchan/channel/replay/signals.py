"""Passing a user's own waveform through a channel."""

import math
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from uwchan.channel.arrays import hydrophone_count, per_hydrophone
from uwchan.channel.dataset import link_taps, tap_rate
from uwchan.channel.snapshots import snapshot_rate
from uwchan.channel.storage import open_channel
from uwchan.core.errors import InputError, about
from uwchan.core.limits import MAX_TRANSMITTED_SAMPLES
from uwchan.dsp.baseband import envelope, to_passband, turns
from uwchan.dsp.convolution import convolve, convolve_moving

# With less of a signal in the band than the first share, it is refused. Under the second, the user is told.
MIN_SHARE_IN_BAND, QUIET_SHARE_IN_BAND = 0.5, 0.99


def transmit(
    channel: xr.Dataset | str | Path,
    signal: ArrayLike,
    fs: float | None = None,
    *,
    start_s: float = 0.0,
    true_gain: bool = False,
    true_delay: bool = False,
    doppler: bool = True,
) -> np.ndarray:
    """What each receiver hears, without noise: the channel's link dimensions, any hydrophones, and samples.

    Without `fs`, `signal` is baseband at the channel's tap rate, and a still channel gives
    `np.convolve(signal, cir)`. With `fs` in Hz, a real signal is passband and a complex one baseband.
    The result is of the same kind and at the same rate.

    `start_s` is where in a moving channel's record the signal starts. `true_gain` puts back the
    transmission loss and `true_delay` the travel time. `doppler=False` leaves out the Doppler that is common
    to all paths, as if the modem had removed it. A link in a shadow zone gives NaN. An array's
    hydrophones always keep their relative levels and delays.
    """
    if not isinstance(channel, xr.Dataset):
        channel = open_channel(channel)
    if "cir" not in channel:
        raise InputError("channel: it has no complex `cir`; give the file's path, or use uwchan.open_channel")
    samples = _checked_signal(signal, fs)
    rate, carrier = tap_rate(channel), float(channel["frequency"].max())
    passband = fs is not None and carrier > 0 and not np.iscomplexobj(samples)
    samples = samples.astype(float if passband else complex, copy=False)
    fs = fs or rate
    check_channel(channel, len(samples) / fs, start_s, true_delay)
    if passband:
        with about("fs"):
            check_rate(fs, carrier, ", or make the signal complex if it is baseband")

    shape = channel["gain_db"].shape + (hydrophone_count(channel),) * ("hydrophone" in channel.dims)
    links = hydrophone_links(channel, start_s, true_gain, true_delay, doppler)
    count = max((link.output_length(len(samples), fs) for link in links.values()), default=len(samples))
    if count * math.prod(shape) > MAX_TRANSMITTED_SAMPLES:
        raise InputError(
            f"{math.prod(shape):,} receivers × {count:,} samples is over the limit of "
            f"{MAX_TRANSMITTED_SAMPLES:,}; choose links with `channel.sel(...)`, or send a shorter signal"
        )
    heard = np.full((math.prod(shape), count), np.nan, float if passband else complex)
    baseband, baseband_carrier = samples, None
    for index, link in links.items():
        if (passband or fs != rate) and link.carrier != baseband_carrier:
            baseband, baseband_carrier = _in_band(samples, fs, link.carrier, rate), link.carrier
        heard[index] = link.deliver(link.filter(baseband), count, fs, passband)
    return heard.reshape(*shape, count)


def _in_band(samples: np.ndarray, fs: float, carrier: float, rate: float) -> NDArray[np.complex128]:
    """The part of a real passband or complex baseband signal that the channel passes, at the tap rate."""
    is_real = np.isrealobj(samples)
    band = envelope(samples, fs, carrier if is_real else 0, rate)
    fix = "a real signal is passband, so put it on the carrier, or make it complex for baseband"
    with about("signal"):
        if remark := check_band(band.share, carrier, rate, f"; {fix if is_real else 'centre it on 0 Hz'}"):
            warnings.warn(remark, stacklevel=3)
    return band.samples(rate, math.ceil(len(samples) * rate / fs))


def check_rate(fs: float, carrier: float, other_fix: str = "") -> None:
    if fs <= 2 * carrier:
        raise InputError(
            f"{fs:g} Hz cannot hold a passband signal at {carrier:g} Hz; raise the sample rate{other_fix}"
        )


def check_band(share: float, carrier: float, rate: float, other_fix: str = "") -> str:
    """What to tell a user whose signal has this share of its energy in the band, if anything."""
    band = f"outside the channel's band, {carrier:g} ± {rate / 2:g} Hz"
    if share < MIN_SHARE_IN_BAND:
        raise InputError(
            f"most of it is {band} ({1 - share:.0%} of its energy); check its sample rate, filter it, or "
            f"widen taps.bandwidth_hz{other_fix}"
        )
    if share < QUIET_SHARE_IN_BAND:
        return f"{1 - share:.0%} of the signal's energy is {band}, and is lost; widen taps.bandwidth_hz."
    return ""


@dataclass(frozen=True)
class Link:
    """One hydrophone's taps, and what was taken out of them and is to be put back."""

    taps: NDArray[np.complex128]  # (snapshot, tap)
    rate: float
    carrier: float
    first_snapshot: float
    snapshots_per_sample: float
    gain: complex
    delay: float
    doppler: float
    phase: NDArray[np.float64] | None  # radians at the tap rate, from the signal's start
    phase_moves_delay: bool

    def filter(self, baseband: NDArray[np.complex128]) -> NDArray[np.complex128]:
        if len(self.taps) > 1:
            samples = np.arange(len(baseband) + self.taps.shape[1] - 1)
            output = convolve_moving(
                baseband, self.taps, self.first_snapshot + samples * self.snapshots_per_sample
            )
        else:
            output = convolve(baseband, self.taps[0])
        if self.phase is not None:
            output *= np.exp(1j * self.phase.take(np.arange(len(output)), mode="clip"))
        return self.gain * output

    def output_length(self, count: int, fs: float) -> int:
        filtered = math.ceil(count * self.rate / fs) + self.taps.shape[1] - 1
        lag = -self._advance(np.arange(filtered) / self.rate).min() if self.phase_moves_delay else 0
        duration = (filtered / self.rate + lag) / self._compression + self.delay
        return math.ceil(round(duration * fs, 6))

    def deliver(self, filtered: NDArray[np.complex128], count: int, fs: float, passband: bool) -> np.ndarray:
        """The filtered signal, delayed and stretched, at the user's rate."""

        def waveform(times: NDArray[np.float64]) -> NDArray[np.complex128]:
            sent = (times - self.delay) * self._compression
            if self.phase_moves_delay:
                sent = sent + self._advance(sent)
            return envelope(filtered, self.rate, 0, self.rate).at(sent)

        turn_at_zero = np.exp(-2j * np.pi * self.doppler * self.delay)
        if passband:
            carrier = self.carrier + self.doppler
            return to_passband(lambda times: waveform(times) * turn_at_zero, count, fs, carrier, self.rate)
        if fs == self.rate and not (self.delay or self.doppler or self.phase_moves_delay):
            return np.pad(filtered, (0, count - len(filtered)))
        times = np.arange(count) / fs
        return waveform(times) * turns(self.doppler * times) * turn_at_zero

    def earliest(self, sent_s: float) -> float:
        """Nothing that is sent from `sent_s` on is heard before this time."""
        return self.delay + (sent_s - self._most_advance) / self._compression

    def shifted(self, sent_s: float, heard_s: float) -> "Link":
        """The same link for a passband signal, with the clocks at its two ends started at these times."""
        shift = heard_s - sent_s / self._compression
        first = round(sent_s * self.rate)
        return replace(
            self,
            first_snapshot=self.first_snapshot + sent_s * self.rate * self.snapshots_per_sample,
            gain=self.gain * complex(turns(self.carrier * shift)),
            delay=self.delay - shift,
            phase=None if self.phase is None else self.phase[min(first, len(self.phase) - 1) :],
        )

    @property
    def _most_advance(self) -> float:
        if self.phase is None or not self.phase_moves_delay:
            return 0
        return float(self.phase.max()) / (2 * np.pi * self.carrier)

    @property
    def _compression(self) -> float:
        """Seconds of signal heard in a second."""
        return 1 + self.doppler / self.carrier if self.doppler else 1

    def _advance(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        assert self.phase is not None
        return np.interp(times * self.rate, np.arange(len(self.phase)), self.phase) / (
            2 * np.pi * self.carrier
        )


def hydrophone_links(
    channel: xr.Dataset, start_s: float, true_gain: bool, true_delay: bool, doppler: bool
) -> dict[int, Link]:
    """The hydrophones of the links that sound reaches, by their index in C order."""
    rate, gain_db = tap_rate(channel), per_hydrophone(channel, "gain_db")
    taps = link_taps(channel).reshape(len(gain_db), -1, channel.sizes["tap"])
    per_second = snapshot_rate(channel["time"].values) if taps.shape[1] > 1 else 0
    zeros = np.zeros(len(gain_db))
    gains = 10 ** (gain_db / 20) if true_gain else zeros + 1
    delays = per_hydrophone(channel, "travel_time") + channel["delay"].values[0] if true_delay else zeros
    shifts = per_hydrophone(channel, "doppler") if doppler and "doppler" in channel else zeros
    carriers = per_hydrophone(channel, "frequency")
    phases = _tracked_phases(channel, start_s) if doppler else None
    return {
        index: Link(
            taps=taps[index],
            rate=rate,
            carrier=carriers[index],
            first_snapshot=start_s * per_second,
            snapshots_per_sample=per_second / rate,
            gain=gains[index],
            delay=delays[index],
            doppler=shifts[index],
            phase=None if phases is None else phases[index],
            phase_moves_delay=doppler and "tracked_drift" in channel,
        )
        for index in np.flatnonzero(np.isfinite(gain_db)).tolist()
    }


def _tracked_phases(channel: xr.Dataset, start_s: float) -> NDArray[np.float64] | None:
    """The phase (link, sample) that a measured channel's tracker took out, from the signal's start."""
    name = next((name for name in ("tracked_drift", "tracked_phase") if name in channel), None)
    if name is None:
        return None
    phases = channel[name].values.reshape(channel["gain_db"].size, -1)
    record_start = channel["time"].values.flat[0] if "time" in channel.coords else 0
    phases = phases[:, min(round((record_start + start_s) * tap_rate(channel)), phases.shape[1] - 1) :]
    # Drift that came before the signal would only shift the whole of it.
    return phases - phases[:, :1] if name == "tracked_drift" else phases


def _checked_signal(signal: ArrayLike, fs: float | None) -> np.ndarray:
    samples = np.asarray(signal)
    if samples.ndim != 1 or not samples.size or not np.issubdtype(samples.dtype, np.number):
        raise InputError(f"signal: expected one row of numbers, not {samples.dtype} of shape {samples.shape}")
    if not np.isfinite(samples).all():
        raise InputError("signal: it holds NaN or infinity; remove them")
    if fs is not None and not 0 < fs < math.inf:
        raise InputError(f"fs: {fs} is no sample rate; give the signal's own, in Hz")
    return samples


def check_channel(channel: xr.Dataset, duration: float, start_s: float, true_delay: bool) -> None:
    if true_delay and channel["travel_time"].isnull().all():
        raise InputError("true_delay: this channel has no travel time; leave it out")
    if not start_s >= 0:
        raise InputError(f"start_s: {start_s} is before the record; give 0 or more")
    if channel.sizes.get("time", 1) > 1:
        record = float(channel["time"][-1] - channel["time"][0])
        if start_s + duration > record + 1 / tap_rate(channel):
            raise InputError(
                f"signal: it ends at {start_s + duration:g} s, and the channel's record at {record:g} s; "
                "send less, lower start_s, or lengthen motion.duration_s"
            )
