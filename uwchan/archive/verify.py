"""Checking an archive: its checksums, its format, and whether its scenarios still give its channels."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import xarray as xr

from uwchan.archive.bag import unpack_bag
from uwchan.channel.build import simulate
from uwchan.channel.storage import open_channel
from uwchan.core.errors import InputError
from uwchan.core.fingerprints import tool_versions
from uwchan.ocean.scenario import load_scenario

# Rounding on another processor stays far below this, and a change of 0.1% in any path's gain does not.
SAME_TAPS_DB = -70.0


def verify_archive(path: Path, rerun: bool = False, bellhop: str = "pelagic") -> dict[str, float | None]:
    """Raise an InputError that names whatever is damaged, missing or extra.

    Returns each scenario's name and, with `rerun`, the energy of the difference between a new run and the
    archived taps, in dB relative to those: −inf if they are identical. More than rounding is a fault too.
    The archive never picks the engine.
    """
    with tempfile.TemporaryDirectory(prefix="uwchan-verify-") as scratch:
        payload = unpack_bag(path, Path(scratch).resolve())
        try:
            differences = dict(_check_channels(payload, rerun, bellhop))
            _refuse_differences(differences, payload)
            return differences
        except InputError as error:
            raise InputError(f"{path}: {str(error).replace(f'{payload}/', '')}") from None


def _check_channels(payload: Path, rerun: bool, bellhop: str) -> Iterator[tuple[str, float | None]]:
    files = sorted(payload.glob("channels/*.nc"))
    if not files:
        raise InputError("it holds no channels/*.nc, so it is not a uwchan archive")
    for file in files:
        archived = open_channel(file)
        scenario = payload / "scenarios" / f"{file.stem}.yaml"
        if not scenario.is_file():
            raise InputError(f"{scenario} is missing")
        yield file.stem, _difference_db(_rerun(scenario, payload, bellhop), archived) if rerun else None


def _refuse_differences(differences: Mapping[str, float | None], payload: Path) -> None:
    # Written so that NaN differs.
    lines = [
        f"{name}: by {db:.1f} dB"
        for name, db in differences.items()
        if not (db is None or db <= SAME_TAPS_DB)
    ]
    if not lines:
        return
    then = json.loads(open_channel(next(payload.glob("channels/*.nc"))).attrs["tool_versions"])
    changed = [
        f"{tool} {then[tool]} (here {now})"
        for tool, now in tool_versions().items()
        if then.get(tool, now) != now
    ]
    if changed:
        lines.append(
            f"It was made with {', '.join(changed)}. uwchan's changelog lists the defaults that changed."
        )
    raise InputError("\n  ".join(["every file is whole, but run again, its taps differ", *lines]))


def _rerun(scenario: Path, payload: Path, bellhop: str) -> xr.Dataset:
    for file in load_scenario(scenario).files():
        if not file.resolve().is_relative_to(payload):
            raise InputError(f"{scenario} names {file.name}, which is outside the archive")
    return simulate(scenario, bellhop=bellhop)


def _difference_db(new: xr.Dataset, old: xr.Dataset) -> float:
    """At their true gains and on both delay axes, so that a change of level or tap count shows."""
    gain = 10 ** (old["gain_db"].fillna(new["gain_db"]) / 20)
    taps = [
        (each["cir"] * 10 ** (each["gain_db"] / 20) / gain).assign_coords(tap=_tap_numbers(each))
        for each in (new, old)
    ]
    after, before = (each.fillna(0) for each in xr.align(*taps, join="outer"))
    with np.errstate(divide="ignore"):
        return float(10 * np.log10((abs(after - before) ** 2).sum() / (abs(before) ** 2).sum()))


def _tap_numbers(channel: xr.Dataset) -> np.ndarray:
    return np.rint(channel["delay"].values * float(channel["tap_rate"]))
