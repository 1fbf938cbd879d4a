"""The page's tables, laid out from numbers that the result files already hold."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from uwchan.experiment.tasks.identification import DIVERGED_DB
from uwchan.report.sweep import point_label, points, sample_counts, swept_keys, trial_counts


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""
    best: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    head: list[str]
    rows: list[list[Cell]]


def signed(value: float | None, digits: int = 1) -> str:
    return "—" if value is None or not np.isfinite(value) else f"{value:z.{digits}f}".replace("-", "−")


def result_tables(result: xr.Dataset, timing_file: Path) -> list[Table]:
    """Steady state by estimator: a column for each value of the last swept key, and a table for the rest."""
    naming, numeric = swept_keys(result)
    keys = naming + numeric
    result = result.assign(microseconds=_timings(result, timing_file))
    if not keys:
        return [_statistics(result)] if result["left_out"] == "" else []
    return [
        _across(title, part, keys[-1], numeric[:-1])
        for title, part in points(result, (naming if numeric else naming[:-1]))
    ]


def _across(title: str, result: xr.Dataset, key: str, row_keys: list[str]) -> Table:
    result = result.isel({key: (result["left_out"] == "").any(row_keys).values})
    rows = []
    for name, part in points(result, row_keys):
        for label in part["estimator"].values:
            run = part.sel(estimator=label)
            cells = [_steady(part.isel({key: i}), label) for i in range(part.sizes[key])]
            rows.append([Cell(", ".join(filter(None, [str(label), name]))), *cells, *_cost(run)])
    columns = [point_label(key, value) for value in result[key].values.tolist()]
    return Table(_with_size(title, result), ["Estimator", *columns, *COST_HEAD], rows)


def _statistics(result: xr.Dataset) -> Table:
    rows = []
    for label in result["estimator"].values:
        run = result.sel(estimator=label)
        interval = f"[{signed(float(run['steady_low_db']), 2)}, {signed(float(run['steady_high_db']), 2)}]"
        chance = float(run["p_value"])
        p_value = "< 0.001" if chance < 0.001 else signed(chance, 3)
        spread = [Cell(signed(float(run["steady_variance"]), 2)), Cell(interval), Cell(p_value)]
        rows.append([Cell(str(label)), _steady(result, label), *spread, *_cost(run)])
    head = [
        "Estimator",
        "Steady state (dB)",
        "Variance (dB²)",
        "95% interval (dB)",
        "p, against the row above",
    ]
    return Table(_with_size("", result), head + COST_HEAD, rows)


def _steady(point: xr.Dataset, label: str) -> Cell:
    run = point.sel(estimator=label)
    mean, diverged = float(run["steady_mean_db"]), int(run["diverged"])
    margin = float(run["steady_high_db"]) - mean
    notes = [f"{diverged} of {int(trial_counts(run))} diverged" if diverged else "", run["tuned"].item()]
    text = signed(mean, 2) + (f" ± {margin:.2f}" if np.isfinite(margin) else "")
    if mean > DIVERGED_DB:
        text = "diverged"
    # The oracle is told the answer's support, so it is a reference and not a rival.
    rivals = point["steady_mean_db"].values[(point["method"] != "oracle") & (point["diverged"] == 0)]
    return Cell(text, "; ".join(filter(None, notes)), best=rivals.size > 1 and mean == rivals.min())


COST_HEAD = ["kflop / sample", "µs / sample"]


def _cost(run: xr.Dataset) -> list[Cell]:
    return [
        Cell(signed(float(run["flops_per_sample"].mean()) / 1e3)),
        Cell(signed(float(run["microseconds"].mean()), 2)),
    ]


def _with_size(title: str, result: xr.Dataset) -> str:
    counts = {"taps": result["taps"], "trials": trial_counts(result), "samples": sample_counts(result)}
    sizes = []
    for name, count in counts.items():
        ran = count.where(result["left_out"] == "")
        low, high = int(ran.min()), int(ran.max())
        name = name.removesuffix("s") if high == 1 else name
        sizes.append(f"{low:,} {name}" if low == high else f"{low:,} to {high:,} {name}")
    return ": ".join(filter(None, [title, ", ".join(sizes)]))


def _timings(result: xr.Dataset, timing_file: Path) -> xr.DataArray:
    """The file has a row for each point and estimator, in the result's own order."""
    with timing_file.open(encoding="utf-8", newline="") as file:
        values = [float(row["us_per_sample"] or "nan") for row in csv.DictReader(file)]
    dims = [*json.loads(result.attrs["swept"]), "estimator"]
    return xr.DataArray(np.reshape(values, [result.sizes[dim] for dim in dims]), dims=dims)
