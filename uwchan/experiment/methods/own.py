"""The user's own estimator: a class with `update` and `cir`, in a Python file."""

import copy
import inspect
import random
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from uwchan.core.errors import InputError, suggest
from uwchan.experiment.methods.own_code import blamed_on, load
from uwchan.experiment.signals.sampling import energy

BLOCK_SAMPLES = 256
BLOWN_UP_ENERGY = 1e30
# Nominal, for each sample and for each tap of it.
SAMPLE_SECONDS, TAP_SECONDS = 1e-5, 1e-8


def own_class(file: Path, name: str) -> Any:
    classes = {key: value for key, value in vars(load(file).module).items() if inspect.isclass(value)}
    if name not in classes:
        raise InputError(f"{file} has no class {name!r}; {suggest(name, classes) if classes else 'add it'}")
    return classes[name]


def check_own(file: Path, name: str, length: int, parameters: Mapping[str, Any]) -> None:
    """Refuse a class that has no `update`, or does not take these parameters."""
    found = own_class(file, name)
    if not callable(getattr(found, "update", None)):
        raise InputError(f"{file}: {name} has no method update(x, d); add it")
    try:
        inspect.signature(found).bind(length, **parameters)
    except TypeError as error:
        raise InputError(
            f"{file}: {name}{inspect.signature(found)} must take the length, then its parameters: {error}"
        ) from None


class OwnTracker:
    """Feeds the user's estimator one sample at a time, and measures its taps after each."""

    def __init__(self, file: Path, name: str, length: int, parameters: Mapping[str, Any], seed: int) -> None:
        self._file, self._name, self._length = file, name, length
        found = own_class(file, name)
        # Code that draws from the global generators gives the same result in every run.
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        with blamed_on(file):
            self._estimator = found(length, **copy.deepcopy(dict(parameters)))
            self.flops_per_sample = float(getattr(self._estimator, "flops_per_sample", np.nan))
        self._taps: Any = np.zeros(length)
        self._has_tracked = False

    @staticmethod
    def seconds(length: int) -> float:
        """The nominal time of a sample."""
        return SAMPLE_SECONDS + TAP_SECONDS * length

    def update(self, x: np.ndarray, d: np.ndarray) -> None:
        x, d = x.copy(), d.copy()
        with self._guarded():
            for sample in range(x.size):
                self._taps_after(x[sample : sample + 1], d[sample : sample + 1])

    def predict(self, samples_ahead: int) -> np.ndarray:
        """The class's own forecast, if it has a `predict`, or else its taps."""
        with self._guarded():
            taps = getattr(self._estimator, "predict", lambda _: self._taps)(samples_ahead)
            if np.shape(taps) != (self._length,):
                raise TypeError(f"{self._name}.predict(samples_ahead) must return {self._length} taps")
            return np.array(taps, complex)

    def track(self, x: np.ndarray, d: np.ndarray, truth: np.ndarray) -> np.ndarray:
        x, d = x.copy(), d.copy()  # the other estimators get these draws too
        deviations = np.empty(x.size)
        true_rows = np.broadcast_to(truth, (x.size, self._length))
        with self._guarded():
            for start in range(0, x.size, BLOCK_SAMPLES):
                block = slice(start, start + BLOCK_SAMPLES)
                rows = self._taps_after_each(x[block], d[block])
                deviations[block] = energy(rows - true_rows[block])
        if truth.ndim == 1 and not self._has_tracked:
            self._refuse_conjugate(rows[-1], truth)
        self._has_tracked = True
        return deviations

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with blamed_on(self._file), warnings.catch_warnings():
            warnings.simplefilter("error", np.exceptions.ComplexWarning)
            yield

    def _taps_after_each(self, x: np.ndarray, d: np.ndarray) -> np.ndarray:
        rows = np.empty((x.size, self._length), complex)
        for sample in range(x.size):
            rows[sample] = self._taps_after(x[sample : sample + 1], d[sample : sample + 1])
        return rows

    def _taps_after(self, x: np.ndarray, d: np.ndarray) -> Any:
        try:
            self._estimator.update(x, d)
        except np.exceptions.ComplexWarning as warning:
            warning.args = (f"{warning}; make its arrays complex, or give the experiment `signals: real`",)
            raise
        except Exception as error:
            # Plain floats and solvers raise where arrays would go on to infinity.
            if isinstance(error, OverflowError) or not np.linalg.norm(self._taps) ** 2 < BLOWN_UP_ENERGY:
                return np.inf
            raise
        self._taps = taps = self._estimator.cir
        if np.shape(taps) != (self._length,):
            raise TypeError(
                f"{self._name}.cir must be an attribute or property that holds {self._length} taps, "
                f"not a {type(taps).__name__} of shape {np.shape(taps)}"
            )
        return taps

    def _refuse_conjugate(self, taps: np.ndarray, truth: np.ndarray) -> None:
        """Papers write d = wᴴx. Their w, given as `cir`, would look like an estimator that fails."""
        if 20 * energy(taps.conj() - truth) < min(energy(truth), energy(taps - truth)):
            raise InputError(
                f"{self._file}: {self._name}.cir came out as the conjugate of the channel; "
                "if your filter has d = wᴴx, make `cir` w.conj()"
            )
