"""Reading measured channels, in the formats of uwa-channels and Watermark."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from uwchan.channel.layout import as_json, tap_rate, variable, with_taps
from uwchan.channel.response import Block, Response, row_blocks
from uwchan.channel.window import MAX_VALUES, choose_window, cut
from uwchan.core.errors import InputError
from uwchan.ocean.scenario import Taps
from uwchan.readers.matfile import read_mat, variable_shapes

# For each format's variable of taps, its names for the tap rate, the snapshot rate and the carrier.
RATE_NAMES = {"h_hat": ("params.fs_delay", "params.fs_time", "params.fc"), "h": ("fs_tau", "fs_t", "fc")}
WATERMARK_SOUND_SPEED = 1500.0


def check_measured(path: Path) -> float:
    """The file's tap rate, after the checks that need none of its taps."""
    return _rates(path, _taps_name(path))[0]


def read_measured(path: Path) -> xr.Dataset:
    name = _taps_name(path)
    rate, snapshot_rate, carrier = _rates(path, name)
    taps, stretch, tracks = _read_uwa_channels(path) if name == "h_hat" else _read_watermark(path)
    if not taps.any():
        raise InputError(f"{path}: {name} is all zeros; give a file that holds a channel")
    if not stretch and not tracks and (taps == taps[:, :1]).all():
        taps = taps[:, :1]

    source = f"Measured channel in the {'uwa-channels' if name == 'h_hat' else 'Watermark'} format"
    times = np.arange(taps.shape[1]) / snapshot_rate if taps.shape[1] > 1 else None
    channel = measured_channel(taps, rate, carrier, source, times=times)
    links = channel["gain_db"]
    if stretch or times is not None:
        channel["doppler"] = variable("doppler", links.dims, np.full(links.shape, stretch * carrier))
    for track, phases in tracks.items():
        channel[track] = variable(track, (*links.dims, "sample"), phases.reshape(*links.shape, -1))
    return channel


def measured_channel(
    taps: NDArray[np.complex128],
    rate: float,
    carrier: float,
    source: str,
    first_tap: int = 0,
    times: NDArray[np.float64] | None = None,
) -> xr.Dataset:
    """The dataset of `taps` (hydrophone, snapshot, tap), for which no paths are known."""
    base = xr.Dataset(
        coords={"frequency": variable("frequency", (), float(carrier))}, attrs={"source": source}
    )
    if len(taps) > 1:
        base["member"] = variable("member", ("member",), np.arange(len(taps), dtype=np.int32))
    response = _response(taps, rate, first_tap)
    values = cut(response, response.span)
    values["rms_delay_spread"] = _spread(values["cir"]) / rate
    values |= {name: np.full(len(taps), np.nan) for name in ("travel_time", "sparsity")}
    return with_taps(base, base.sizes, values, rate, response.span, times)


def shorten(channel: xr.Dataset, taps: Taps) -> xr.Dataset:
    """A measured channel with fewer taps."""
    rate, links = tap_rate(channel), channel["gain_db"]
    cir = channel["cir"].values.reshape(links.size, -1, channel.sizes["tap"])
    response = _response(np.nan_to_num(cir), rate, round(channel["delay"].values[0] * rate))
    window = choose_window(response, taps)
    values = cut(response, window)
    values["gain_db"] += links.values.ravel()
    values["energy_kept"] *= channel["energy_kept"].values.ravel()
    times = channel["time"].values if "time" in channel.dims else None
    base = channel.drop_dims("tap").assign_attrs(taps=as_json(taps.model_dump(exclude_none=True)))
    return with_taps(base, links.sizes, values, rate, window, times)


def _response(taps: NDArray[np.complex128], rate: float, first_tap: int) -> Response:
    links, snapshots, count = taps.shape

    def blocks() -> Iterator[Block]:
        for link in range(links):
            for rows in row_blocks(snapshots, count):
                yield slice(link, link + 1), rows, taps[link : link + 1, rows].astype(complex)

    return Response(links, snapshots, rate, range(first_tap, first_tap + count), blocks)


def _spread(cir: NDArray[np.complex128]) -> NDArray[np.float64]:
    """The RMS width, in taps, of each link's mean power."""
    power = np.array([(np.abs(link) ** 2).sum(axis=0) for link in cir])
    power /= power.sum(axis=1, keepdims=True)
    tap = np.arange(power.shape[1])
    return np.sqrt((power * (tap - (power @ tap)[:, None]) ** 2).sum(axis=1))


Measured = tuple[NDArray[np.complex128], float, dict[str, NDArray[np.float64]]]
"""Taps (receiver, snapshot, tap), the common Doppler shift over the carrier, and any tracked phase."""


def _read_uwa_channels(path: Path) -> Measured:
    content = read_mat(path, ("h_hat", "theta_hat", "phi_hat", "f_resamp"))
    taps = _numbers(path, content, "h_hat")
    taps = taps.reshape(*taps.shape, *[1] * (3 - taps.ndim)).transpose(1, 2, 0)
    factor = _positive(path, content, "f_resamp") if "f_resamp" in content else 1.0
    if abs(factor - 1) > 0.1:
        raise InputError(f"{path}: f_resamp is {factor:g}; it is a Doppler factor, so it should be near 1")
    tracks = {}
    name, track = ("phi_hat", "tracked_drift") if "phi_hat" in content else ("theta_hat", "tracked_phase")
    if name in content:
        phases = np.atleast_2d(_numbers(path, content, name))
        phases = phases if len(phases) == len(taps) else phases.T
        if phases.ndim != 2 or len(phases) != len(taps) or np.iscomplexobj(phases):
            raise InputError(f"{path}: {name} should hold a row of radians for each of {len(taps)} receivers")
        if phases.any():
            tracks[track] = phases.astype(float)
    return taps, 1 / factor - 1, tracks


def _read_watermark(path: Path) -> Measured:
    content = read_mat(path, ("h", "V0"))
    range_rate = _scalar(path, content, "V0") if "V0" in content else 0.0
    return np.atleast_2d(_numbers(path, content, "h"))[None], 0.0 - range_rate / WATERMARK_SOUND_SPEED, {}


def _taps_name(path: Path) -> str:
    shapes = variable_shapes(path)
    for name, axes in (("h_hat", ("delay", "receiver", "time")), ("h", ("time", "delay"))):
        if name not in shapes:
            continue
        if len(shapes[name]) > len(axes):
            raise InputError(f"{path}: {name} has {len(shapes[name])} axes; it should be [{', '.join(axes)}]")
        if (size := math.prod(shapes[name])) > MAX_VALUES:
            raise InputError(
                f"{path}: {name} has {size:,} values, over the limit of {MAX_VALUES:,}; save a part of it"
            )
        return name
    raise InputError(
        f"{path}: this is neither a uwa-channels file, which has h_hat, nor a Watermark file, which has h; "
        "give one of those, or a channel's .nc"
    )


def _rates(path: Path, taps_name: str) -> list[float]:
    names = RATE_NAMES[taps_name]
    content = read_mat(path, {name.split(".")[0] for name in names})
    if isinstance(content.get("params"), Mapping):
        content |= {f"params.{name}": value for name, value in content["params"].items()}
    return [_positive(path, content, name) for name in names]


def _numbers(path: Path, content: Mapping[str, Any], name: str) -> np.ndarray:
    if name not in content:
        raise InputError(f"{path}: {name} is missing; add it")
    values = np.asarray(content[name])
    if not values.size or not np.issubdtype(values.dtype, np.number) or not np.isfinite(values).all():
        raise InputError(f"{path}: {name} should hold finite numbers; mend or remove the others")
    return values


def _scalar(path: Path, content: Mapping[str, Any], name: str) -> float:
    values = _numbers(path, content, name)
    if values.size != 1 or np.iscomplexobj(values):
        raise InputError(f"{path}: {name} should be one real number")
    return float(values.item())


def _positive(path: Path, content: Mapping[str, Any], name: str) -> float:
    value = _scalar(path, content, name)
    if value <= 0:
        raise InputError(f"{path}: {name} is {value:g}; it should be above zero")
    return value
