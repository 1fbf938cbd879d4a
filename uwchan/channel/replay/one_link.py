"""Reading the one link of a channel file that a user names by its position."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import xarray as xr

from uwchan.channel.storage import opened
from uwchan.core.errors import InputError
from uwchan.propagation.links import link_names

OPTIONS = {
    "member": "--member",
    "source_depth": "--source-depth-m",
    "receiver_depth": "--depth-m",
    "receiver_range": "--range-m",
}


def open_link(path: Path, place: Mapping[str, float | None]) -> xr.Dataset:
    """The link nearest to `place`, without paths. A measured array stays whole, unless a member is named."""
    with opened(path) as stored:
        index, missing = {}, []
        for name, option in OPTIONS.items():
            if (wanted := place.get(name)) is not None:
                index[name] = _nearest(stored, name, wanted)
            elif stored.sizes.get(name, 1) > 1 and "path" in stored.dims:
                missing.append(f"{option} ({_extent(stored[name].values)})")
            elif stored.sizes.get(name) == 1:
                index[name] = 0
        if missing:
            raise InputError(
                f"{path} has {stored['gain_db'].size:,} links; choose one with {' and '.join(missing)}"
            )
        link = stored.drop_dims("path", errors="ignore").isel(index, missing_dims="ignore").load()
    if link["gain_db"].isnull().all():
        raise InputError(f"{path}: no sound reaches {link_names(link)[0]}; choose another link")
    return link.assign(cir=link["cir_real"] + 1j * link["cir_imag"]).drop_vars(["cir_real", "cir_imag"])


def _nearest(stored: xr.Dataset, name: str, wanted: float) -> int:
    if name not in stored.coords or stored[name].dims not in ((), (name,)):
        raise InputError(f"{OPTIONS[name]}: the channel has no fixed values to choose from; leave it out")
    values = np.atleast_1d(stored[name].values)
    nearest = int(np.argmin(abs(values - wanted)))
    if not (values.min() <= wanted <= values.max() or np.isclose(wanted, values[nearest], rtol=1e-3)):
        raise InputError(
            f"{OPTIONS[name]}: the channel has {_extent(values)}, and {wanted:g} is outside that"
        )
    return nearest


def _extent(values: np.ndarray) -> str:
    if len(values) > 6:
        return f"{len(values):,} values from {values.min():g} to {values.max():g}"
    return ", ".join(f"{value:g}" for value in values)
