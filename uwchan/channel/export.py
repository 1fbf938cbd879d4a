"""Writing a channel for tools that do not read NetCDF."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from uwchan.channel.arrays import per_hydrophone
from uwchan.channel.formats import uwa_channels, watermark
from uwchan.core.errors import InputError, suggest
from uwchan.core.files import atomic, write_csv
from uwchan.core.limits import MAX_CSV_ROWS
from uwchan.propagation.links import LINK_DIMS
from uwchan.readers.matfile import write_v5

LINK_COLUMNS = (*LINK_DIMS, "hydrophone", "frequency", "gain_db", "travel_time", "doppler")


def export(channel: xr.Dataset, to: str, output: str | Path) -> list[Path]:
    """Write `channel` in one of FORMATS, whole or not at all. Returns the files written."""
    writer = _WRITERS.get(to.lower())
    if writer is None:
        raise InputError(f"unknown format {to!r}; {suggest(to, FORMATS)}")
    if Path(output).is_dir():
        raise InputError(f"{output}: this is a folder; give the name of a file")
    try:
        return writer(channel, Path(output))
    except OSError as error:
        raise InputError(f"{output}: cannot be written ({error.strerror}); give another path") from None


def _write_mat(channel: xr.Dataset, output: Path) -> list[Path]:
    """Every variable under its own name, with its axes and units, and the attributes."""
    variables = {str(name): variable for name, variable in channel.variables.items()}
    content = {
        **{name: variable.values for name, variable in variables.items()},
        "dimensions": {name: " ".join(map(str, variable.dims)) for name, variable in variables.items()},
        "units": {name: variable.attrs.get("units", "") for name, variable in variables.items()},
        "attributes": channel.attrs,
    }
    with atomic(output) as draft:
        write_v5(draft, content)
    return [output]


def _write_csv(channel: xr.Dataset, output: Path) -> list[Path]:
    """A row for each tap of each snapshot of each hydrophone."""
    if channel["cir"].size > MAX_CSV_ROWS:
        raise InputError(
            f"{channel['cir'].size:,} rows is over the limit of {MAX_CSV_ROWS:,} in a CSV; export to mat"
        )
    rows = _csv_rows(channel)
    first = next(rows)
    write_csv(output, itertools.chain([first], rows), first)
    return [output]


def _csv_rows(channel: xr.Dataset) -> Iterator[dict[str, Any]]:
    names = [name for name in LINK_COLUMNS if name in channel.variables]
    names += sorted(str(name) for name in channel.variables if str(name).startswith("drawn_"))
    links = zip(*(per_hydrophone(channel, name).tolist() for name in names), strict=True)
    times = [{"time": time} for time in channel["time"].values.tolist()] if "time" in channel.dims else [{}]
    delays = channel["delay"].values.tolist()
    snapshots = np.reshape(channel["cir"].values, (-1, len(delays)))
    for (link, time), taps in zip(itertools.product(links, times), snapshots, strict=True):
        start = dict(zip(names, link, strict=True)) | time
        for tap, (delay, value) in enumerate(zip(delays, taps.tolist(), strict=True)):
            yield start | {"tap": tap, "delay": delay, "cir_real": value.real, "cir_imag": value.imag}


_WRITERS: dict[str, Callable[[xr.Dataset, Path], list[Path]]] = {
    "mat": _write_mat,
    "csv": _write_csv,
    "uwa-channels": uwa_channels.write,
    "watermark": watermark.write,
}
FORMATS = tuple(_WRITERS)
