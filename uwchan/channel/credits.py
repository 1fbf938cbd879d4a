"""A channel's title and credit. They decide no number, so they can be written into a finished file."""

import json
from collections.abc import Mapping
from pathlib import Path

_ACDD_NAMES = {"creator": "creator_name"}


def credit_attributes(title: str, credit: Mapping[str, str]) -> dict[str, str]:
    """`title` is the scenario's. `credit` may hold the dataset's title, creator, institution and license."""
    given = {_ACDD_NAMES.get(key, key): value for key, value in credit.items() if value}
    return {"title": title, "scenario_title": title} | given


def retitle(path: Path, title: str, credit: Mapping[str, str]) -> None:
    """Give a channel file its title and credit, without reading its taps."""
    import netCDF4

    with netCDF4.Dataset(path, "a") as file:
        scenario = json.dumps(json.loads(file.scenario) | {"title": title}, ensure_ascii=False)
        file.setncatts(credit_attributes(title, credit) | {"scenario": scenario})
