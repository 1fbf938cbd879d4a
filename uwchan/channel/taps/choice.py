"""Choosing, for each link, between the taps of the rays and those of the modes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.arrays import earliest_of_arrays, hydrophone_count
from uwchan.channel.taps.impulses import Impulses
from uwchan.channel.taps.kept import Kept, keep_paths
from uwchan.channel.taps.response import Block, Response, band_limited_response
from uwchan.core.errors import InputError
from uwchan.core.variables import MODES_VARIABLES
from uwchan.ocean.scenario import Motion, Taps

# The rays keep a link if they are this close to the modes: in level, and in the energy of the difference.
LEVEL_GAP_DB = 0.5
RESPONSE_GAP_DB = -15


@dataclass(frozen=True)
class Choice:
    """Each link's better response, and what is to be said of it."""

    response: Response
    by_modes: NDArray[np.bool_]
    timing: NDArray[np.float64]  # of those links: the travel time, and the RMS delay spread
    gaps: NDArray[np.float64]  # of every link: in level, and in response

    def amended(self, values: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The links' figures, given those of their paths."""
        values = values | {"ray_level_gap_db": self.gaps[0], "ray_response_gap_db": self.gaps[1]}
        own = {"tap_engine": 1, "travel_time": self.timing[0], "rms_delay_spread": self.timing[1]}
        for name, value in (own | {"sparsity": np.nan}).items():
            values[name] = values[name].copy()
            values[name][self.by_modes] = value
        return values


def choose(arrivals: xr.Dataset, kept: Kept, rays: Response, taps: Taps) -> Choice:
    """Modes take the links that they solved, but for those where the rays agree with them."""
    modes = Impulses.of(arrivals)
    # Paths that the user chose to drop are no fault of the rays.
    usual = Taps.model_fields["dynamic_range_db"].default
    if taps.dynamic_range_db < usual:
        fuller = keep_paths(arrivals, taps.model_copy(update={"dynamic_range_db": usual}))
        gaps = _gaps(band_limited_response(fuller, rays.rate), fuller.travel_time, modes)
    else:
        gaps = _gaps(rays, kept.travel_time, modes)
    agree = (abs(gaps[0]) <= LEVEL_GAP_DB) & (gaps[1] <= RESPONSE_GAP_DB)
    # Only a gap of twice the modes' own error proves that the rays are the further from the truth.
    in_doubt = gaps[1] < arrivals["modes_error_db"].values.ravel() + 6
    by_modes = np.isfinite(modes.start) & ~agree & ~in_doubt
    # One engine serves a whole array, so that its hydrophones' phases agree.
    hydrophones = hydrophone_count(arrivals)
    by_modes = by_modes.reshape(-1, hydrophones).any(axis=1).repeat(hydrophones) & np.isfinite(modes.start)
    if not by_modes.any():
        return Choice(rays, by_modes, np.zeros((2, 0)), gaps)
    timing = modes[by_modes].timing(rays.rate, taps.dynamic_range_db)
    origins = kept.travel_time.copy()
    origins[by_modes] = timing[0]
    timing[0] = earliest_of_arrays(origins, hydrophones)[by_modes]
    own_span, own_taps = modes[by_modes].taps(timing[0], rays.rate)
    span, rank = _covering(rays.span, own_span), np.cumsum(by_modes) - 1

    def blocks() -> Iterator[Block]:
        for links, snapshots, traced in rays.blocks():
            mixed, chosen = _widened(traced[:, 0], rays.span, span), by_modes[links]
            mixed[chosen] = _widened(own_taps[rank[links][chosen]], own_span, span)
            yield links, snapshots, mixed[:, None]

    return Choice(replace(rays, span=span, blocks=blocks), by_modes, timing, gaps)


def _gaps(rays: Response, origins: NDArray[np.float64], modes: Impulses) -> NDArray[np.float64]:
    """In dB, and NaN for a link that either engine has nothing for."""
    gaps = np.full((2, rays.link_count), np.nan)
    for links, _, taps in rays.blocks():
        both = np.flatnonzero(np.isfinite(origins[links] + modes.start[links]))
        if len(both):
            numbers = links.start + both
            own_span, exact = modes[numbers].taps(origins[numbers], rays.rate)
            span = _covering(rays.span, own_span)
            traced, exact = _widened(taps[both, 0], rays.span, span), _widened(exact, own_span, span)
            norms = np.linalg.norm([traced, traced - exact], axis=-1)
            gaps[:, numbers] = 20 * np.log10(norms / np.linalg.norm(exact, axis=-1))
    return gaps


def _covering(one: range, other: range) -> range:
    return range(min(one.start, other.start), max(one.stop, other.stop))


def _widened(taps: NDArray[np.complex128], span: range, wider: range) -> NDArray[np.complex128]:
    return np.pad(taps, ((0, 0), (span.start - wider.start, wider.stop - span.stop)))


def keeps_modes(stored: xr.Dataset, taps: Taps, motion: Motion | None, engine: str) -> bool:
    """Whether a stored channel's modes can give these taps. If not, its rays must be fit to."""
    if "ray_level_gap_db" not in stored:
        return False
    widest = float(stored.attrs["modes_bandwidth_hz"])
    by_modes = stored["tap_engine"].values == 1
    if engine == "rays" or taps.spacing or taps.gains == "carrier":
        reason, unfit = "this asks for paths", np.zeros_like(by_modes)
    elif motion:
        # Motion soon undoes the fine detail of a response, but not its level.
        reason = "motion needs paths"
        unfit = by_modes & ~(abs(stored["ray_level_gap_db"].values) <= LEVEL_GAP_DB)
    elif (taps.bandwidth_hz or 0) > widest:
        reason, unfit = f"its modes were found for a taps.bandwidth_hz of up to {widest:g}", by_modes
    else:
        return True
    fix = "put this in the scenario that made the file"
    if not stored["path_count"].any():
        raise InputError(f"{reason}, and the file's taps are from modes alone; {fix}")
    if unfit.any():
        raise InputError(
            f"{reason}, and the rays miss on {unfit.sum():,} of the file's links, whose taps are from modes; "
            f"{'add' if motion else f'{fix}, or add'} `engine: rays` to take the rays as they are"
        )
    return False


def without_modes(channel: xr.Dataset) -> xr.Dataset:
    channel = channel.drop_vars(list(MODES_VARIABLES), errors="ignore")
    channel.attrs = {name: value for name, value in channel.attrs.items() if not name.startswith("modes_")}
    return channel
