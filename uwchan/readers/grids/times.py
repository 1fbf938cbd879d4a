"""Which of a grid's time steps a date means."""

import calendar
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from uwchan.core.errors import InputError
from uwchan.readers.netcdf import attribute, floats

MONTH = timedelta(days=28)


def step_at(time: Any, date: datetime | None) -> tuple[int, str]:
    """The step's index, and its name. A file of one step needs no date, but must not contradict one."""
    names = step_names(time)
    span = names[0] if len(names) == 1 else f"{len(names)} times from {names[0]} to {names[-1]}"
    if date is None and len(names) > 1:
        raise InputError(f"holds {span}; choose one with site.date")
    if date is None or names == ["the whole year"]:
        return 0, names[0]
    at = _nearest_month(_months(time), date) if _is_climatology(time) else _nearest_date(_dates(time), date)
    if at is None:
        raise InputError(f"holds {span}, and site.date is {date:%Y-%m-%d}; change the date or the file")
    return at, names[at]


def first_date(time: Any) -> datetime | None:
    """A date that picks the first step, where one is needed."""
    return _dates(time)[0] if time.size > 1 else None


def step_names(time: Any) -> list[str]:
    if not _is_climatology(time):
        return [f"{date:%Y-%m-%d %H:%M}" for date in _dates(time)]
    # The World Ocean Atlas stamps a month or a season at its middle, and the year at the start of July.
    if time.size == 1 and _counts_months(time) and floats(time[:]).item() % 1 == 0:
        return ["the whole year"]
    return [calendar.month_name[month + 1] for month in _months(time)]


def _counts_months(time: Any) -> bool:
    """Such an axis does not decode, since months differ in length."""
    return attribute(time, "units").startswith("months since")


def _is_climatology(time: Any) -> bool:
    return bool(attribute(time, "climatology")) or (_counts_months(time) and time.size <= 12)


def _months(time: Any) -> list[int]:
    """From 0 for January."""
    return [date.month - 1 for date in _dates(time)]


def _dates(time: Any) -> list[datetime]:
    import netCDF4

    values = floats(time[:]).ravel()
    try:
        if _counts_months(time):
            year, month = map(int, attribute(time, "units").split()[2].split("-")[:2])
            counts = np.floor(values).astype(int) + 12 * year + month - 1
            return [datetime(max(count // 12, 1), count % 12 + 1, 15) for count in counts]
        dates = netCDF4.num2date(values, time.units, attribute(time, "calendar") or "standard")
        return [datetime(*date.timetuple()[:6]) for date in np.ravel(np.array(dates))]
    except (ValueError, AttributeError, IndexError):
        raise InputError(
            f"its times, in {attribute(time, 'units')!r}, are not dates; keep one and drop that axis"
        ) from None


def _nearest_month(months: list[int], date: datetime) -> int | None:
    gaps = np.abs((np.array(months) - (date.month - 1) + 6) % 12 - 6)
    at = int(gaps.argmin())
    # February, May, August and November may each stand for a season.
    return at if gaps[at] <= (months[at] % 3 == 1) else None


def _nearest_date(dates: list[datetime], date: datetime) -> int | None:
    step = np.median(np.abs(np.diff(np.array(dates)))) if dates[1:] else MONTH
    if step >= MONTH:
        # A monthly mean may be stamped on its first day or at its middle.
        for at, stamp in enumerate(dates):
            if (stamp.year, stamp.month) == (date.year, date.month):
                return at
    gaps = [abs(stamp - date) for stamp in dates]
    reach = max(step if dates[1:] and step < MONTH else timedelta(0), timedelta(days=1))
    return gaps.index(min(gaps)) if min(gaps) <= reach else None
