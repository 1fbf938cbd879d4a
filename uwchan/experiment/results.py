"""Gathering an experiment's batches into one dataset, and writing it."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from uwchan.channel.storage import opened
from uwchan.core.files import atomic, write_csv
from uwchan.core.fingerprints import tool_versions
from uwchan.experiment.model import Experiment, load_experiment
from uwchan.experiment.parts import read_part
from uwchan.experiment.plan import draws_key, plan
from uwchan.experiment.statistics import paired_p_value, summary
from uwchan.experiment.tally import Tally
from uwchan.experiment.trials import run_batch

_CURVE, _TRIALS, _EACH = ("estimator", "sample"), ("estimator", "trial"), ("estimator",)
# Each variable's dimensions after the swept keys, its value where nothing ran, its units and its long name.
VARIABLES: dict[str, tuple[tuple[str, ...], Any, str, str]] = {
    "nmsd_db": (_CURVE, np.nan, "dB", "NMSD, as the dB of the mean over trials"),
    "mean_db": (_CURVE, np.nan, "dB", "NMSD, as the mean over trials of the dB"),
    "steady_db": (_TRIALS, np.nan, "dB", "a trial's steady state"),
    "link": (("trial",), -1, "1", "the link that a trial took, counted from 0 in C order, or -1"),
    "steady_mean_db": (_EACH, np.nan, "dB", "mean steady state"),
    "steady_variance": (_EACH, np.nan, "dB2", "variance of the steady state over trials"),
    "steady_low_db": (_EACH, np.nan, "dB", "low end of the mean steady state's 95% interval"),
    "steady_high_db": (_EACH, np.nan, "dB", "high end of the mean steady state's 95% interval"),
    "p_value": (_EACH, np.nan, "1", "paired t-test against the estimator listed before"),
    "diverged": (_EACH, 0, "1", "trials that diverged"),
    "flops_per_sample": (_EACH, np.nan, "1", "real operations a sample, on complex data"),
    "tuned": (_EACH, "", "", "the values that tuning picked"),
    "parameters": (_EACH, "", "", "the parameters that ran, as JSON"),
    "us_per_sample": (_EACH, np.nan, "us", "measured time a sample"),
    "trials": ((), 0, "1", "trials that ran"),
    "samples": ((), 0, "1", "samples in a trial"),
    "taps": ((), 0, "1", "length of the channel and of every filter"),
    "nonzero_share": ((), np.nan, "1", "share of the taps that are not zero, as the first trial starts"),
    "setting": ((), "", "", "what was drawn, with defaults filled in, as JSON"),
    "left_out": ((), "", "", "why this point did not run"),
}


def run_experiment(
    path_or_dict: Path | str | Mapping[str, Any],
    channels: Mapping[str, Path | str] | None = None,
    trials: int | None = None,
) -> xr.Dataset:
    """Run an experiment in this process. `channels` gives a channel file for each scenario's name."""
    files = {name: Path(file) for name, file in (channels or {}).items()}
    experiment = load_experiment(path_or_dict, list(files), trials)
    for name in {name for point in experiment.points for name in point.setting.scenarios}:
        with opened(files[name]):  # refuses what is not a channel file
            pass
    with tempfile.TemporaryDirectory() as scratch:
        parts = []
        for number, batch in enumerate(plan(experiment)):
            parts.append(Path(scratch, f"{number}.npz"))
            run_batch(batch, files, parts[-1])
        return collect(experiment, parts)


def collect(experiment: Experiment, parts: Sequence[Path]) -> xr.Dataset:
    """The result, from the parts that the batches of `plan(experiment)` wrote, in that order."""
    tallies = _merged(experiment, parts)
    shape = tuple(map(len, experiment.axes.values()))
    sizes = {
        "estimator": len(experiment.estimators),
        "sample": max(1, *(tally.outcome.samples for tally in tallies.values())),
        "trial": max(1, *(len(tally.outcome.steady_db) for tally in tallies.values())),
    }
    arrays = {
        name: np.full((*shape, *(sizes[dim] for dim in dims)), blank, object if blank == "" else None)
        for name, (dims, blank, _, _) in VARIABLES.items()
    }
    for place, point in zip(np.ndindex(shape), experiment.points, strict=True):
        row = [tallies[draws_key(point), method.key] for method in point.methods.values()]
        arrays["setting"][place] = json.dumps(point.setting.identity(), default=lambda file: file.name)
        _fill({name: array[(*place, ...)] for name, array in arrays.items()}, row)
    variables = {
        name: (
            (*experiment.axes, *dims),
            arrays[name],
            {"long_name": text} | ({"units": units} if units else {}),
        )
        for name, (dims, _, units, text) in VARIABLES.items()
        if name not in experiment.axes  # a swept `trials` or `samples` is a coordinate already
    }
    return xr.Dataset(variables, _coordinates(experiment, sizes), _attributes(experiment))


def _merged(experiment: Experiment, parts: Sequence[Path]) -> dict[tuple[str, str], Tally]:
    merged: dict[tuple[str, str], Tally] = {}
    for batch, part in zip(plan(experiment), parts, strict=True):
        keys = [(draws_key(task), method.key) for task in batch.tasks for method in task.methods]
        for key, tally in zip(keys, read_part(Path(part), batch.key), strict=True):
            if key in merged:
                merged[key].add_share(tally)
            else:
                merged[key] = tally
    return merged


def _fill(point: Mapping[str, np.ndarray], row: list[Tally]) -> None:
    """Write one point's tallies, one for each estimator, into its views of the result."""
    first = row[0].outcome
    trials = len(first.steady_db)
    point["trials"][...] = trials
    for name in ("samples", "taps", "nonzero_share", "left_out"):
        point[name][...] = getattr(first, name)
    if first.left_out:
        return
    point["link"][:trials] = first.links
    steady = point["steady_db"]
    for index, tally in enumerate(row):
        point["nmsd_db"][index, : first.samples], point["mean_db"][index, : first.samples] = tally.curves()
        steady[index, :trials] = tally.outcome.steady_db
        values = summary(steady[index]) | {
            "p_value": paired_p_value(steady[index], steady[index - 1]) if index else np.nan,
            "flops_per_sample": tally.outcome.flops_per_sample,
            "tuned": tally.outcome.tuned,
            "parameters": tally.outcome.parameters,
            "us_per_sample": 1e6 * tally.outcome.seconds / (trials * first.samples),
        }
        for name, entry in values.items():
            point[name][index] = entry


def _coordinates(experiment: Experiment, sizes: Mapping[str, int]) -> dict[str, Any]:
    methods = experiment.points[0].methods
    return {
        **{key: [value.label for value in values] for key, values in experiment.axes.items()},
        "estimator": list(methods),
        "method": ("estimator", [method.full_name for method in methods.values()]),
        "sample": np.arange(1, sizes["sample"] + 1),
        "trial": np.arange(1, sizes["trial"] + 1),
    }


def _attributes(experiment: Experiment) -> dict[str, str]:
    changes = {first for point in experiment.points for first in point.setting.channel} - {1}
    return {
        "title": str(experiment.title),
        "swept": json.dumps(list(experiment.axes)),
        "curve": experiment.curve,
        "changes": json.dumps(sorted(changes)),
        "experiment": json.dumps(_without_folders(experiment.typed), default=str),
        "tool_versions": json.dumps(tool_versions()),
    }


def _without_folders(typed: Any, key: object = "") -> Any:
    """What the user typed, with each file cut to its name so that no result holds a machine's paths."""
    if isinstance(typed, Mapping):
        return {str(name): _without_folders(value, name) for name, value in typed.items()}
    if isinstance(typed, list):
        return [_without_folders(item, key) for item in typed]
    names_a_file = str(key).lower().split(".")[-1] in ("file", "name", "estimators")
    return Path(typed).name if names_a_file and isinstance(typed, str | Path) else typed


def write_results(result: xr.Dataset, nc: Path, csv: Path, timing_csv: Path) -> None:
    """Write a result and its table. Measured times go to a file apart, so that those two never vary."""
    swept = json.loads(result.attrs["swept"])
    _write_table(timing_csv, result, [*swept, "estimator", "us_per_sample"])
    result = result.drop_vars("us_per_sample")
    columns = [str(name) for name in result.data_vars if VARIABLES[str(name)][0] in ((), _EACH)]
    columns.remove("setting")
    _write_table(csv, result, [*swept, "estimator", "method", *columns])
    with atomic(nc) as draft:
        result.to_netcdf(
            draft, engine="netcdf4", encoding={name: {"zlib": True} for name in ("nmsd_db", "mean_db")}
        )


def _write_table(path: Path, result: xr.Dataset, columns: list[str]) -> None:
    write_csv(path, _rows(result, columns), columns)


def _rows(result: xr.Dataset, columns: list[str]) -> Iterator[dict[str, Any]]:
    """A row for each point and estimator, with an empty cell for NaN."""
    cells = [
        result[name].variable.set_dims(result.diverged.sizes).values.ravel().tolist() for name in columns
    ]
    for row in zip(*cells, strict=True):
        yield {name: cell for name, cell in zip(columns, row, strict=True) if not pd.isna(cell)}
