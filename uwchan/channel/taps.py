"""Cutting a table of arrivals into taps."""

import numpy as np
import xarray as xr

from uwchan.channel.layout import as_json, variable, with_taps
from uwchan.channel.paths import Paths, keep_paths
from uwchan.channel.response import Response, band_limited_response, fitted_response
from uwchan.channel.window import check_size, choose_window, cut, shortest_window
from uwchan.core.errors import InputError, about
from uwchan.ocean.checks import check_bandwidth
from uwchan.ocean.scenario import Motion, Taps


def cut_taps(arrivals: xr.Dataset, taps: Taps, motion: Motion | None = None) -> xr.Dataset:
    """The arrivals with their taps, and the settings that made them."""
    if taps.bandwidth_hz:
        # With `from`, the carrier was not known when the scenario was checked.
        with about("taps.bandwidth_hz"):
            check_bandwidth(taps.bandwidth_hz, float(arrivals["frequency"].min()))
    paths = keep_paths(arrivals, taps.dynamic_range_db)
    arrivals = arrivals.assign_attrs(taps=as_json(taps.model_dump(exclude_none=True)))
    if motion:
        return _cut_moving(arrivals, paths, taps, motion)
    if taps.bandwidth_hz:
        response = band_limited_response(paths, taps.bandwidth_hz)
        return _channel(arrivals, paths, response, choose_window(response, taps))
    response = fitted_response(paths, int(taps.count))
    return _channel(arrivals, paths, response, response.span)


def _cut_moving(arrivals: xr.Dataset, paths: Paths, taps: Taps, motion: Motion) -> xr.Dataset:
    from uwchan.channel.moving import MovingPaths

    if not taps.bandwidth_hz:
        raise InputError("motion needs taps.bandwidth_hz; give it, as in `taps: {bandwidth_hz: 4000}`")
    moving = MovingPaths(arrivals, paths, motion, taps.bandwidth_hz)
    if taps.count == "auto":
        # The still channel's length tells, before the long work, whether the moving one can fit.
        still = shortest_window(band_limited_response(paths, taps.bandwidth_hz))
        check_size(paths.link_count, len(moving.times), len(still))
    response = moving.response()
    links = arrivals["path_count"]
    arrivals = arrivals.assign(
        doppler=variable("doppler", links.dims, moving.doppler.reshape(links.shape)),
        path_doppler=variable("path_doppler", ("path",), moving.path_doppler),
    ).assign_attrs(motion=as_json(motion.model_dump(exclude_none=True)))
    return _channel(arrivals, paths, response, choose_window(response, taps), moving.times)


def _channel(
    arrivals: xr.Dataset, paths: Paths, response: Response, window: range, times: np.ndarray | None = None
) -> xr.Dataset:
    values = {
        **cut(response, window),
        "travel_time": paths.travel_time,
        "sparsity": paths.sparsity(response.rate, window),
        "rms_delay_spread": paths.rms_delay_spread(),
    }
    return with_taps(arrivals, arrivals["path_count"].sizes, values, response.rate, window, times)
