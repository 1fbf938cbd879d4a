"""The channel dataset's variables and attributes, as docs/channel-format.md specifies them."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from uwchan.channel.credits import credit_attributes
from uwchan.channel.reader import FORMAT_VERSION
from uwchan.core.variables import variable

SUMMARY = (
    "Complex baseband impulse responses of underwater acoustic links: cir_real + i cir_imag, against delay. "
    "Each link is scaled to a largest magnitude of 1; gain_db and travel_time give back its level and delay."
)
KEYWORDS = "underwater acoustics, acoustic communication, channel impulse response, multipath"


def tap_rate(channel: xr.Dataset) -> float:
    return float(channel["tap_rate"])


def per_link(channel: xr.Dataset, name: str, like: str = "gain_db") -> np.ndarray:
    """A scalar, a coordinate or a variable as one value for each link, in C order."""
    return channel[name].variable.set_dims(dict(channel[like].sizes)).values.ravel()


def link_taps(channel: xr.Dataset) -> np.ndarray:
    """`cir` over (link, hydrophone, snapshot, tap), whichever of those it has."""
    links, inner = channel["gain_db"], ("hydrophone", "time", "tap")
    cir = channel["cir"].transpose(*links.dims, *inner, missing_dims="ignore")
    return cir.values.reshape(links.size, *(cir.sizes.get(dim, 1) for dim in inner))


def with_taps(
    base: xr.Dataset,
    links: Mapping[Any, int],
    values: Mapping[str, np.ndarray],
    rate: float,
    window: range,
    times: np.ndarray | None,
) -> xr.Dataset:
    """`base` with `values`, whose first axis runs over the `links`, and with the axes of `cir`.

    If `links` end in `hydrophone`, only `cir` has that dimension.
    """
    coords = {
        "delay": variable("delay", ("tap",), np.array(window) / rate),
        "tap_rate": variable("tap_rate", (), float(rate)),
    }
    cir_sizes = dict(links)
    if times is not None:
        coords["time"] = variable("time", ("time",), times)
        cir_sizes["time"] = len(times)
    cir_sizes["tap"] = len(window)
    links = {dim: size for dim, size in links.items() if dim != "hydrophone"}
    variables = {}
    for name, array in values.items():
        sizes = cir_sizes if name == "cir" else links
        variables[name] = variable(name, tuple(sizes), array.reshape(tuple(sizes.values())))
    return base.assign(variables).assign_coords(coords)


def describe(channel: xr.Dataset, title: str) -> xr.Dataset:
    """`channel` with the discovery attributes of ACDD. None of them depends on the clock or the machine."""
    # CF wants a vertical axis last.
    channel = channel.transpose(..., "depth", missing_dims="ignore").assign_attrs(
        Conventions="CF-1.11, ACDD-1.3",
        format_version=np.int32(FORMAT_VERSION),
        summary=SUMMARY,
        keywords=KEYWORDS,
        **credit_attributes(title, {}),
    )
    content = "physicalMeasurement" if "path" not in channel.dims else "modelResult"
    for name, described in channel.variables.items():
        described.attrs.setdefault(
            "coverage_content_type", "coordinate" if name in channel.coords else content
        )
    return channel


def as_json(content: Any) -> str:
    return json.dumps(content, ensure_ascii=False)
