"""Opening a channel file and reading its taps, with netCDF4 alone: xarray would slow every job."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from uwchan.core.errors import InputError

if TYPE_CHECKING:
    import netCDF4

FORMAT_VERSION = 1
_NEEDED = ("cir_real", "cir_imag", "delay", "tap_rate", "gain_db")


@contextmanager
def channel_file(path: Path) -> Iterator["netCDF4.Dataset"]:
    """A channel file whose format has been checked. Its variables give plain arrays, on demand."""
    import netCDF4

    if not path.is_file():
        raise InputError(f"{path}: there is no such file; `snakemake channels` writes results/channels/")
    try:
        with netCDF4.Dataset(path) as file:
            _check_format(path, file)
            file.set_auto_mask(False)
            yield file
    except (OSError, RuntimeError):
        raise InputError(
            f"{path}: this is not a NetCDF file, or it is damaged; give a channel's .nc"
        ) from None


def read_taps(file: "netCDF4.Dataset", link: int | None = None) -> NDArray[np.complex128]:
    """The complex `cir`: whole, or that of one link, counted in C order."""
    place = (...,) if link is None else (*np.unravel_index(link, file["gain_db"].shape), ...)
    taps = file["cir_real"][place].astype(complex)
    taps.imag = file["cir_imag"][place]
    return taps


def _check_format(path: Path, file: "netCDF4.Dataset") -> None:
    version = getattr(file, "format_version", None)
    if version is not None and str(version).split(".")[0] != str(FORMAT_VERSION):
        raise InputError(
            f"{path}: the file has format version {version}, and this uwchan reads version "
            f"{FORMAT_VERSION}; upgrade to a newer uwchan"
        )
    missing = [name for name in _NEEDED if name not in file.variables]
    if missing or version is None:
        lacking = missing[0] if missing else "format_version"
        raise InputError(
            f"{path}: not a channel file, as it has no {lacking}; use one of results/channels/. "
            "A grid or an Argo file goes under `water`"
        )
