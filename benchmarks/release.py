"""The default run and `papers`, cold, beside the last release's. It needs the repository's history."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import xarray as xr

from benchmarks.commands import Row, seconds

RELEASE = "d48c1f5"
SAME_WORK = "the default run, with the release's estimators"
CHECKOUT = Path(__file__).parents[1]


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        packed = Path(scratch, "release.tar")
        subprocess.run(["git", "archive", RELEASE, "--output", packed], cwd=CHECKOUT, check=True)
        for what, target in (("the default run", "all"), (SAME_WORK, "all"), ("`papers`", "papers")):
            then, now = Path(scratch, what, "then"), Path(scratch, what, "now")
            shutil.unpack_archive(packed, then)
            shutil.copytree(CHECKOUT, now, ignore=shutil.ignore_patterns(".*", "results", "__pycache__"))
            if what == SAME_WORK:
                shutil.copy(then / "data/experiments/comparison.yaml", now / "data/experiments")
            times = [seconds(each, "snakemake", target, "--cores", "8", code=each) for each in (then, now)]
            yield what, times[1], "s", ""
            yield "over the release's time", times[1] / times[0], "×", "<= 1"
            yield "largest change in a steady state", _largest_change(then, now), "dB", "<= 0.01"


def _largest_change(then: Path, now: Path) -> float:
    changes = []
    for file in then.glob("results/nmsd/*.nc"):
        before, after = (
            xr.load_dataset(each)["steady_mean_db"] for each in (file, now / file.relative_to(then))
        )
        changes.append(float(abs(after - before).drop_sel(estimator="RSKF", errors="ignore").max()))
    return max(changes)
