"""Statistics of one metric over trials. `scipy.stats` has them too, but its import would slow every job."""

import numpy as np
from scipy.special import stdtr, stdtrit

from uwchan.experiment.tasks.task import Averaging

CONFIDENCE = 0.95


def summary(values: np.ndarray, diverged: np.ndarray, averaging: Averaging) -> dict[str, float]:
    """The mean, variance and interval of the trials that converged or, if none did, of all."""
    kept = values if diverged.all() else values[~diverged]
    mean, variance, half_width = kept.mean(), np.nan, np.nan
    if kept.size > 1:
        variance = averaging.shown(kept).var(ddof=1)
        half_width = stdtrit(kept.size - 1, (1 + CONFIDENCE) / 2) * np.sqrt(kept.var(ddof=1) / kept.size)
    means = {"mean": mean, "low": mean - half_width, "high": mean + half_width, "all": values.mean()}
    return {name: averaging.shown(value) for name, value in means.items()} | {"variance": variance}


def paired_p_value(first: np.ndarray, second: np.ndarray) -> float:
    """A two-sided paired t-test, over the trials in which neither is NaN."""
    differences = (first - second)[~np.isnan(first - second)]
    if differences.size < 2:
        return np.nan
    error = differences.std(ddof=1) / np.sqrt(differences.size)
    if error == 0:
        return float(differences[0] == 0)
    return float(2 * stdtr(differences.size - 1, -abs(differences.mean()) / error))
