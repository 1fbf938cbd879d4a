"""Channel files: NetCDF-4, with the complex taps stored as two real variables."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from uwchan.channel.reader import FORMAT_VERSION, channel_file, read_taps
from uwchan.core.files import atomic
from uwchan.core.variables import attributes

__all__ = ["FORMAT_VERSION", "open_channel", "write_channel"]

PARTS = {"cir_real": ("real", np.real), "cir_imag": ("imaginary", np.imag)}
CHUNK_VALUES = 2**17
# How CF's library of units spells the decibel.
CF_DECIBEL = "0.1 lg(re 1)"
# CF counts a time from some date. A record has none, so it is given the usual epoch.
CF_TIME = {
    "units": "seconds since 1970-01-01",
    "standard_name": "time",
    "calendar": "standard",
    "units_metadata": "leap_seconds: none",
}


def write_channel(channel: xr.Dataset, path: str | Path) -> None:
    """Write a channel whole or not at all. The same content gives the same bytes."""
    stored = channel.drop_vars("cir").copy().drop_encoding()
    cir = channel["cir"].variable
    for name, (word, take) in PARTS.items():
        long_name = f"{word} part of the {cir.attrs['long_name']}"
        stored[name] = cir.dims, take(cir.values), cir.attrs | {"long_name": long_name}
    _rename_units(stored, "dB", CF_DECIBEL)
    if "time" in stored.variables:
        stored["time"].attrs.update(CF_TIME)
    stored = stored[sorted(stored.variables, key=str)]
    stored.attrs = dict(sorted(stored.attrs.items()))
    for variable in stored.variables.values():
        variable.attrs = dict(sorted(variable.attrs.items()))
    # CF allows no missing values in a coordinate.
    encoding: dict[Any, dict[str, Any]] = {name: {"_FillValue": None} for name in stored.coords}
    # As the record dimension, time may come before tap, which CF would otherwise advise against.
    records = ["time"] if "time" in stored.dims else []
    if records:
        encoding |= {name: {"chunksizes": _chunk_shape(cir.shape)} for name in PARTS}
    with atomic(Path(path)) as draft:
        stored.to_netcdf(draft, engine="netcdf4", encoding=encoding, unlimited_dims=records)


def _chunk_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Equal runs of one link's snapshots."""
    *links, snapshots, taps = shape
    runs = math.ceil(snapshots * taps / CHUNK_VALUES)
    return (*[1] * len(links), math.ceil(snapshots / runs), taps)


def open_channel(path: str | Path) -> xr.Dataset:
    """A channel file, read whole, with its taps as the complex variable `cir`."""
    with channel_file(Path(path)) as file:
        cir = read_taps(file)
    with opened(Path(path)) as stored:
        real = stored["cir_real"].variable
        channel = stored.drop_vars(list(PARTS)).load().drop_encoding()
    channel["cir"] = real.dims, cir, real.attrs | {"long_name": attributes("cir")["long_name"]}
    _rename_units(channel, CF_DECIBEL, "dB")
    if "time" in channel.variables:
        attrs = channel["time"].attrs
        channel["time"].attrs = {name: attrs[name] for name in attrs if name not in CF_TIME} | {"units": "s"}
    return channel


def _rename_units(channel: xr.Dataset, old: str, new: str) -> None:
    for variable in channel.variables.values():
        if variable.attrs.get("units") == old:
            variable.attrs["units"] = new


@contextmanager
def opened(path: Path) -> Iterator[xr.Dataset]:
    """A channel file whose format has been checked, and whose values are read on demand."""
    with (
        channel_file(path),
        xr.open_dataset(
            path, engine="netcdf4", cache=False, decode_times=False, decode_timedelta=False
        ) as stored,
    ):
        yield stored
