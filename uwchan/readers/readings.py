"""The depth and sound speed of each row of a cast that was taken in water."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from uwchan.core.errors import InputError
from uwchan.core.limits import MAX_DEPTH_M, WATER_SPEED_M_S
from uwchan.readers import seawater
from uwchan.readers.headings import ATMOSPHERE_DBAR
from uwchan.readers.profiles import Floats, Mask, downward, water_speed
from uwchan.readers.table import Table, varies

EXAMPLE = "depth_m: 1, sound_speed_m_s: 2"
DEFAULT_LATITUDE_DEG = 45.0
# A gauge that reads this in air is measuring absolute pressure.
AIR_PRESSURE_DBAR = (9.5, 10.7)
# Such a gauge reads up to this if its log was trimmed to start a few metres down.
TRIMMED_START_DBAR = 15.0
# Down to here, an impossible speed is a sensor that is not yet wet.
SPLASH_M = 1.5
_LATITUDE = re.compile(r"(?<!default )latitude\s*[=:,;]\s*-?([0-8]?\d)\b", re.IGNORECASE)


def like_water(speeds: Floats) -> Mask:
    return (speeds >= WATER_SPEED_M_S[0]) & (speeds <= WATER_SPEED_M_S[1])


class Readings(NamedTuple):
    """A file's rows, with NaN for what it lacks."""

    depths: Floats
    speeds: Floats
    temperatures: Floats
    salinities: Floats

    @property
    def dry(self) -> Mask:
        """Where the speed is not water's, or the conductivity cell is empty or still draining."""
        dry = ~like_water(self.speeds) & ~np.isnan(self.speeds)
        if (typical := _typical(self.salinities)) > 5:
            dry |= (self.salinities < 0.1) | ((self.salinities < typical / 2) & (self.depths < 0.3))
        return dry


def wet_readings(table: Table, salinity: float | None) -> Readings:
    depths, from_pressure = _depths(table)
    readings = _readings(table, depths, salinity)
    if from_pressure:
        import gsw

        depths = depths - (_air_offset(table, depths, readings.dry) if from_pressure == "pressure" else 0)
        pressures = gsw.p_from_z(-depths.clip(-1), _latitude(table))
        salt = np.where(readings.dry, np.nan, readings.salinities)
        depths = seawater.depth_from_pressure(pressures, readings.temperatures, salt, _latitude(table))
        readings = _readings(table, depths, salinity)
    depths, speeds = readings.depths, readings.speeds
    _check_units(speeds, depths)
    # Deeper down an impossible speed is a fault, except the 0 that a sensor writes when it hears no echo.
    in_air = readings.dry & ((depths < SPLASH_M) | like_water(speeds))
    kept = (depths >= 0) & (np.nan_to_num(speeds) != 0) & ~in_air
    if not varies(depths[kept]):
        raise InputError(
            "has no readings in water at two or more depths; check the columns, or use another cast"
        )
    return Readings(*(values[kept] for values in readings))


def _readings(table: Table, depths: Floats, salinity: float | None) -> Readings:
    blank = np.full(depths.size, np.nan)
    if "sound_speed" in table.named:
        # Nothing else is read, so that naming the columns gets round a broken sensor.
        return Readings(depths, _or(table.find("sound_speed"), blank), blank, blank)
    is_derived = salinity is not None or {"salinity", "conductivity"} & set(table.named)
    if is_derived or (speeds := table.find("sound_speed")) is None:
        return _derived_readings(table, depths, salinity)
    if not like_water(speeds).any():
        # That was some other speed, such as the ship's.
        with suppress(InputError):
            return _derived_readings(table, depths, salinity)
    temperatures = salinities = blank
    # Beside a measured speed these only help to recognise air and faults, so they need not be readable.
    with suppress(InputError):
        temperatures = _or(table.find("temperature"), blank)
        salinities = _or(_salinities(table, temperatures, depths), blank)
    if _typical(np.abs(seawater.sound_speed(temperatures, salinities, depths) - speeds)) > 5:
        temperatures, salinities = temperatures if np.nan_to_num(temperatures).any() else blank, blank
    return Readings(depths, speeds, temperatures if _typical(temperatures) < 40 else blank, salinities)


def _or(values: Floats | None, blank: Floats) -> Floats:
    return blank if values is None else values


def _typical(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if known.size else np.nan


def _depths(table: Table) -> tuple[Floats, str]:
    """Each reading's depth, and whether it comes from a pressure that may include the air's."""
    sources = ("depth", "pressure", "absolute_pressure")
    for quantity in [name for name in sources if name in table.named] or sources:
        values = table.find(quantity)
        if values is None or not varies(values):
            continue
        if quantity == "depth":
            _check_against_pressure(table, values)
            return downward(values), ""
        import gsw

        return -gsw.z_from_p(np.maximum(values, -1), _latitude(table)), quantity
    raise table.lacks("a depth or pressure that changes from row to row", EXAMPLE)


def _check_against_pressure(table: Table, depths: Floats) -> None:
    """A depth that disagrees with the pressure beside it is the seabed's, or is in another unit."""
    pressures = None
    with suppress(InputError):
        pressures = None if "depth" in table.named else table.find("pressure")
    if pressures is None or not varies(pressures[both := ~np.isnan(depths + pressures)]):
        return
    metres, decibars = np.ptp(depths[both]), np.ptp(pressures[both])
    if abs(metres - decibars) > 0.1 * decibars + 0.5:
        raise InputError(
            f"the depth spans {metres:g} m but the pressure {decibars:g} dbar; name the right "
            "column with its unit, as in {file: ..., columns: {pressure_dbar: 1}}"
        )


def _latitude(table: Table) -> float:
    """To the degree, which is enough: gravity changes by 0.5% from the equator to the poles."""
    column = table.find("latitude")
    if column is not None and (typical := abs(_typical(column))) <= 90:
        return float(typical)
    stated = _LATITUDE.search(table.preamble)
    return float(stated[1]) if stated else DEFAULT_LATITUDE_DEG


def _air_offset(table: Table, depths: Floats, dry: Mask) -> float:
    """The depth that the gauge shows at the surface, if it shows the atmosphere's weight."""
    low, high = AIR_PRESSURE_DBAR
    top = np.nanmin(depths)
    if not low < top < TRIMMED_START_DBAR or "pressure" in table.named:
        return 0.0
    if (in_air := depths[dry & (depths < high)]).size:
        return float(np.median(in_air))
    pressures = table.find("pressure")
    # Bins of whole decibars, and Sea-Bird's software, give the sea's pressure alone.
    if pressures is not None and np.nanmin(pressures) % 1 and not table.says_sea_pressure():
        raise InputError(
            f"the pressure starts at {np.nanmin(pressures):g} dbar, so it is ambiguous whether it "
            f"includes the atmosphere's {ATMOSPHERE_DBAR:.1f}; in {{file: ..., columns: ...}}, "
            "name its column as absolute_pressure_dbar if it does, or as pressure_dbar if not"
        )
    return 0.0


def _salinities(table: Table, temperatures: Floats, depths: Floats) -> Floats | None:
    if "conductivity" not in table.named and (salinities := table.find("salinity")) is not None:
        return salinities
    if (conductivities := table.find("conductivity")) is None:
        return None
    if not table.states_unit("conductivity"):
        raise table.lacks("a conductivity whose unit is stated", "conductivity_ms_cm: 3")
    import gsw

    # A dry cell reads a hair either side of zero.
    return gsw.SP_from_C(np.maximum(conductivities, 0.001), temperatures, _pressures(table, depths))


def _pressures(table: Table, depths: Floats) -> Floats:
    import gsw

    return gsw.p_from_z(-np.maximum(depths, 0), _latitude(table))


def _derived_readings(table: Table, depths: Floats, salinity: float | None) -> Readings:
    """With TEOS-10's sound speed, for sea salt of the reference composition."""
    if (temperatures := table.find("temperature")) is None:
        raise table.lacks("the sound speed, or the temperature and salinity", EXAMPLE)
    if (typical := _typical(temperatures)) > 40:
        raise InputError(
            f"no sea is at {typical:g} °C; if that is °F or K, say so in the heading: Temperature (F)"
        )
    salinities = (
        _salinities(table, temperatures, depths) if salinity is None else np.full(depths.size, salinity)
    )
    if salinities is None:
        raise InputError(
            "has temperature but no sound speed, salinity or conductivity; "
            "name the column if it is there, or assume a salinity, as in {file: ..., salinity_psu: 35}"
        )
    if not 0 <= (typical := _typical(salinities)) <= 50:
        raise InputError(f"no sea has a salinity of {typical:g}; check that column and its unit")
    # 99 and the like are flags.
    salinities = np.where((salinities > -0.5) & (salinities < 70), np.maximum(salinities, 0), np.nan)
    temperatures = np.where(temperatures < 99, temperatures, np.nan)
    speeds = seawater.sound_speed(temperatures, salinities, depths)
    return Readings(depths, speeds, temperatures, salinities)


def _check_units(speeds: Floats, depths: Floats) -> None:
    readings = speeds[np.nan_to_num(speeds) != 0]
    if readings.size and not like_water(readings).any():
        try:
            water_speed(float(np.median(readings)))
        except InputError as error:
            raise InputError(f"{error}, or give the unit in the heading or in `columns`") from None
    if (deepest := np.nanmax(depths)) > MAX_DEPTH_M:
        raise InputError(f"no sea is {deepest:g} m deep; give the unit in the heading or in `columns`")
