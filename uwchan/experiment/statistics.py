"""Statistics of one metric over trials. `scipy.stats` has them too, but its import would slow every job."""

import numpy as np
from scipy.special import betaincinv, ndtri, stdtr, stdtrit

from uwchan.experiment.tasks.task import Averaging, Metric

CONFIDENCE = 0.95


def summary(
    values: np.ndarray, diverged: np.ndarray, averaging: Averaging, chances: int = 1
) -> dict[str, float]:
    """The mean, variance and interval of the trials that converged or, if none did, of all."""
    kept = values if diverged.all() else values[~diverged]
    mean, variance, half_width = kept.mean(), np.nan, np.nan
    if kept.size > 1:
        variance = averaging.shown(kept).var(ddof=1)
        half_width = stdtrit(kept.size - 1, (1 + CONFIDENCE) / 2) * np.sqrt(kept.var(ddof=1) / kept.size)
    means = {"mean": mean, "low": mean - half_width, "high": mean + half_width, "all": values.mean()}
    if averaging is Averaging.RATE:
        means["low"], means["high"] = _rate_interval(mean, half_width, kept.size, chances)
    return {name: averaging.shown(value) for name, value in means.items()} | {"variance": variance}


def _rate_interval(rate: float, half_width: float, trials: int, chances: int) -> tuple[float, float]:
    """Clopper and Pearson's, for as many independent chances as would scatter as the trials do.

    That is fewer where errors come in bursts, but at least one a trial. With no error, all of them count.
    """
    count = float(trials * chances)
    if 0 < rate < 1 and half_width:
        count = np.fmax(
            np.minimum(rate * (1 - rate) * (ndtri((1 + CONFIDENCE) / 2) / half_width) ** 2, count), trials
        )
    failed, passed = rate * count, (1 - rate) * count
    low = betaincinv(failed, passed + 1, (1 - CONFIDENCE) / 2) if failed else 0.0
    return low, betaincinv(failed + 1, passed, (1 + CONFIDENCE) / 2) if passed else 1.0


def paired_p_value(first: np.ndarray, second: np.ndarray) -> float:
    """A two-sided paired t-test, over the trials in which neither is NaN."""
    differences = (first - second)[~np.isnan(first - second)]
    if differences.size < 2:
        return np.nan
    error = differences.std(ddof=1) / np.sqrt(differences.size)
    if error == 0:
        return float(differences[0] == 0)
    return float(2 * stdtr(differences.size - 1, -abs(differences.mean()) / error))


def against(trials: np.ndarray, metric: Metric, baseline: int | None) -> dict[str, np.ndarray]:
    """Each estimator's `lead` and `p_value`: against the baseline's row or, with none, the row before.

    `trials` has a row for each estimator, with NaN for a trial that diverged or did not run.
    """
    leads, p_values = np.full((2, len(trials)), np.nan)
    for row, own in enumerate(trials):
        if (other := row - 1 if baseline is None else baseline) not in (row, -1):
            gains = metric.loss(trials[other] - own)
            leads[row] = np.nan if np.isnan(gains).all() else np.nanmean(gains)
            p_values[row] = paired_p_value(own, trials[other])
    return {"lead": leads, "p_value": p_values}
