"""A sound file in, and a sound file of what a link's hydrophones hear out, with noise."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.budget import Levels, tap_energy
from uwchan.channel.dataset import per_link, tap_rate
from uwchan.channel.replay.noise import BandNoise, Kind
from uwchan.channel.replay.one_link import open_link
from uwchan.channel.replay.signals import check_band, check_channel, check_rate, hydrophone_links
from uwchan.channel.replay.streaming import Sent
from uwchan.core.errors import InputError, about, suggest
from uwchan.core.files import atomic
from uwchan.core.progress import progress
from uwchan.dsp.audio import BLOCK_FRAMES, read_header, read_subtype, write_wav
from uwchan.dsp.baseband import energy
from uwchan.ocean.ambient import Ambient
from uwchan.propagation.links import link_names

HIGHEST_PEAK = 0.99
MAX_SNR_DB = 200

Advance = Callable[[float], None]


def transmit_file(
    channel: str | Path,
    sent: str | Path,
    received: str | Path,
    *,
    place: Mapping[str, float | None] | None = None,
    snr_db: float | None = None,
    noise: Kind | None = None,
    track: int | None = None,
    start_s: float = 0.0,
    true_gain: bool = False,
    true_delay: bool = False,
    seed: int = 1,
) -> list[str]:
    """Write a WAV with a track for each hydrophone of one link. Returns what a user should know, by line.

    `place` gives link coordinates, such as `{"receiver_range": 1000}`. The rest is as in `uwchan transmit`.
    """
    sent, received, link = Path(sent), Path(received), open_link(Path(channel), place or {})
    if received.suffix.lower() != ".wav" or received.is_dir():
        raise InputError(f"{received}: the output is a WAV file; give a name that ends in .wav")
    if received.exists() and any(Path(path).exists() and received.samefile(path) for path in (channel, sent)):
        raise InputError(f"{received} is a file being read; give another name")
    kind = _noise_kind(link, noise, snr_db)
    signal, subtype = _opened(sent, track, link)
    with about(sent):
        check_channel(link, signal.frames / signal.fs, start_s, true_delay)
    survey = signal.survey()
    with about(sent):
        outside = check_band(survey.share_in_band, signal.carrier, signal.rate)

    links = list(hydrophone_links(link, start_s, True, true_delay, doppler=True).values())
    count = max(each.output_length(signal.frames, signal.fs) for each in links)
    link_energy = np.nanmean(tap_energy(link) * 10 ** (per_link(link, "gain_db") / 10))
    lines = [f"Link: {link_names(link)[0]}"] * ("receiver_range" in link.coords) + [outside] * bool(outside)
    with atomic(received) as draft, progress("transmit", (2 + (kind != "none")) * count) as advance:
        # Levels are known only at the end, so the parts wait on disk.
        clean = _Spool.of(signal.through(links, count), count, draft.with_name("clean"), advance)
        parts, heard_power = [(clean, 1.0)], clean.energy / survey.active_samples
        if kind == "none":
            lines.append("No noise was added." + (" For some, give --snr-db." if noise is None else ""))
        else:
            band = _band_noise(link, signal)
            if snr_db is None:
                power = (
                    survey.energy / survey.active_samples * link_energy / 10 ** (float(link["snr_db"]) / 10)
                )
            else:
                power = heard_power / 10 ** (snr_db / 10)
            added = _Spool.of(band.blocks(kind, len(links), seed), count, draft.with_name("noise"), advance)
            parts.append((added, math.sqrt(band.share * power * count / added.energy)))
            budget = f" (the link's budget gives {float(link['snr_db']):.1f} dB)" if snr_db is None else ""
            lines.append(
                f"SNR in the band: {10 * np.log10(heard_power / power):.1f} dB, in {kind} noise{budget}."
            )

        gain = 1.0 if true_gain else 1 / math.sqrt(link_energy)
        peak = gain * max(abs(block).max() for block in _mixed(parts))
        if peak > HIGHEST_PEAK and not true_gain:
            gain *= HIGHEST_PEAK / peak
            lines.append(
                f"Turned down by {20 * np.log10(peak / HIGHEST_PEAK):.1f} dB, so that nothing clips."
            )
        blocks = (gain * block for block in _counted(_mixed(parts), advance))
        write_wav(draft, blocks, count, len(links), int(signal.fs), "FLOAT" if true_gain else subtype)
    tracks = f"{len(links)} track{'s' * (len(links) > 1)}"
    return [*lines, f"Wrote {received}: {tracks} of {count / signal.fs:.4g} s at {signal.fs:,.0f} Hz."]


def _opened(path: Path, track: int | None, link: xr.Dataset) -> tuple[Sent, str]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    header, carrier = read_header(path), float(link["frequency"])
    if not 1 <= (track or 0) <= header.tracks and (track is not None or header.tracks > 1):
        raise InputError(f"{path}: it has {header.tracks} track(s); choose one with --track, from 1")
    if not carrier:
        raise InputError("the channel has no carrier, and a sound file is passband; use uwchan.transmit")
    with about(path):
        check_rate(header.rate, carrier)
    return Sent(path, (track or 1) - 1, header.frames, header.rate, carrier, tap_rate(link)), read_subtype(
        path
    )


def _noise_kind(link: xr.Dataset, noise: Kind | None, snr_db: float | None) -> Kind:
    if noise and noise not in get_args(Kind):
        raise InputError(f"unknown noise {noise!r}; {suggest(noise, get_args(Kind))}")
    if snr_db is not None and not abs(snr_db) <= MAX_SNR_DB:
        raise InputError(f"--snr-db: give -{MAX_SNR_DB} to {MAX_SNR_DB}, not {snr_db:g}")
    if snr_db is not None and noise == "none":
        raise InputError("--snr-db asks for noise, and --noise none for none; leave one out")
    has_level = snr_db is not None or "snr_db" in link
    if noise not in (None, "none") and not has_level:
        raise InputError("--noise needs a level; give --snr-db, or put source.level_db in the scenario")
    return noise or ("ambient" if has_level else "none")


def _band_noise(link: xr.Dataset, signal: Sent) -> BandNoise:
    """White, unless the channel says what its ambient noise is."""
    levels = Levels.of(link)
    ambient = levels.ambient or Ambient(level_db_hz=0)
    return BandNoise(ambient, levels.wind_m_s, signal.carrier, signal.rate, signal.fs)


@dataclass(frozen=True)
class _Spool:
    """Samples over (sample, track) in a scratch file. `energy` is the mean of the tracks'."""

    path: Path
    tracks: int
    energy: float

    @classmethod
    def of(cls, blocks: Iterable[np.ndarray], count: int, path: Path, advance: Advance) -> "_Spool":
        total = 0.0
        with path.open("wb") as file:
            for block in blocks:
                block = block[:count]
                file.write(block.astype(np.float32).tobytes())
                total, count = total + energy(block), count - len(block)
                advance(len(block))
                if not count:
                    break
        return cls(path, block.shape[1], total / block.shape[1])

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        with self.path.open("rb") as file:
            while len(block := np.fromfile(file, np.float32, BLOCK_FRAMES * self.tracks)):
                yield block.reshape(-1, self.tracks).astype(float)


def _mixed(parts: list[tuple[_Spool, float]]) -> Iterator[NDArray[np.float64]]:
    spools, gains = zip(*parts, strict=True)
    return (np.tensordot(gains, blocks, 1) for blocks in zip(*spools, strict=True))


def _counted(blocks: Iterable[np.ndarray], advance: Advance) -> Iterator[np.ndarray]:
    for block in blocks:
        advance(len(block))
        yield block
