"""Profiles from Argo floats."""

from pathlib import Path
from typing import Any

import numpy as np

from uwchan.core.errors import InputError
from uwchan.readers.netcdf import floats, opened
from uwchan.readers.profiles import chosen_cast
from uwchan.readers.text.cells import Sheet

SENSORS = ("PRES", "TEMP", "PSAL")


def is_argo(dataset: Any) -> bool:
    return {"N_PROF", "N_LEVELS"} <= dataset.dimensions.keys() and "PRES" in dataset.variables


def argo_sheet(path: Path, station: str | None) -> Sheet:
    """One profile with its flags, as a table: the adjusted values, unless it is still in real-time mode."""
    with opened(path) as argo:
        if not is_argo(argo):
            raise InputError(
                "this netCDF file is neither an Argo profile nor a grid over latitude and longitude; "
                "export the cast as CSV"
            )
        argo.set_auto_chartostring(False)
        profiles = _primary_profiles(argo)
        name = chosen_cast(list(profiles), station)
        at = profiles[name]
        modes = argo.variables.get("DATA_MODE")
        adjusted = modes is None or _letters(modes[at : at + 1]) != ["R"]
        suffix = "_ADJUSTED" if adjusted and "PRES_ADJUSTED" in argo.variables else ""
        columns = {"Station": [name] * len(argo.dimensions["N_LEVELS"])}
        for sensor in SENSORS:
            if sensor + suffix in argo.variables:
                columns[sensor] = [f"{value:.4f}" for value in floats(argo[sensor + suffix][at])]
            if f"{sensor}{suffix}_QC" in argo.variables:
                columns[f"{sensor}_QC"] = _letters(argo[f"{sensor}{suffix}_QC"][at])
        latitude = floats(argo["LATITUDE"][at]) if "LATITUDE" in argo.variables else np.nan
    levels = enumerate(zip(*columns.values(), strict=True), 1)
    rows = {level: ",".join(cells) for level, cells in levels if set(cells[1::2]) != {"nan"}}
    kind = f"Argo cycle {name}, {'adjusted' if suffix else 'real-time'} values"
    return Sheet(list(columns), rows, ",", f"Latitude: {latitude}", kind, sea_pressure=True)


def _primary_profiles(argo: Any) -> dict[str, int]:
    """By cycle, with D for a descent. A cycle's later profiles are from other sensors, or shallow."""
    count = len(argo.dimensions["N_PROF"])
    found = argo.variables
    cycles = (
        [f"{cycle:.0f}" for cycle in floats(found["CYCLE_NUMBER"][:])]
        if "CYCLE_NUMBER" in found
        else ["1"] * count
    )
    ways = _letters(found["DIRECTION"][:]) if "DIRECTION" in found else [""] * count
    names = [cycle + "D" * (way == "D") for cycle, way in zip(cycles, ways, strict=True)]
    if "PLATFORM_NUMBER" in found:
        platforms = ["".join(_letters(row)) for row in found["PLATFORM_NUMBER"][:]]
        if len(set(platforms)) > 1:
            names = [f"{platform}/{name}" for platform, name in zip(platforms, names, strict=True)]
    return {name: names.index(name) for name in names}


def _letters(values: Any) -> list[str]:
    return [letter.strip() for letter in np.ma.filled(values, b" ").astype(str)]
