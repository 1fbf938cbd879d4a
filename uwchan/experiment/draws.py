"""One trial's channel, input and noise. They depend on the seed and the trial's number alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator, SeedSequence, default_rng

from uwchan.core.errors import InputError
from uwchan.experiment.channels import GivenTaps, RandomShape, Stage
from uwchan.experiment.links import Links
from uwchan.experiment.setting import Setting
from uwchan.experiment.signals import autoregression, energy, gaussian

# Taps that vary are made in blocks of this many values, and kept for reuse only while they are few.
BLOCK_VALUES = 2**17
KEPT_VALUES = 2**21


class Stream(IntEnum):
    """Each part of a trial has its own generator, so that changing one leaves the others' draws alone."""

    INPUT = 0
    NOISE = 1
    TAPS = 2
    MOTION = 3
    LINKS = 4
    ESTIMATOR = 5


@dataclass(frozen=True)
class Stretch:
    """The true taps over some samples: (L,) if they hold still, or else (samples, L).

    The first stretch of a still or drifting stage has that stage's `profile`, which the oracle is told.
    """

    span: slice
    taps: np.ndarray
    energy: np.ndarray
    profile: np.ndarray | None


@dataclass(frozen=True)
class Trial:
    x: np.ndarray
    d: np.ndarray
    noise_power: float
    stretches: Callable[[], Iterable[Stretch]]


class Draws:
    """The trials of one setting. Those for tuning come from other seeds."""

    def __init__(self, setting: Setting, links: Mapping[str, Links], for_tuning: bool = False) -> None:
        self.setting, self.links, self._for_tuning = setting, links, for_tuning
        self.length = max(self._stage_length(stage) for stage in setting.channel.values())
        self.trials = setting.trials_for(self.length)
        self.samples = self._samples()
        self._is_complex = setting.is_complex
        self._shuffled = {
            name: self.rng(0, Stream.LINKS).permutation(each.live) for name, each in links.items()
        }

    def rng(self, trial: int, stream: Stream, stage: int = 0) -> Generator:
        return default_rng(
            SeedSequence(self.setting.seed, spawn_key=(self._for_tuning, trial, stream, stage))
        )

    def link(self, trial: int, scenario: str) -> int:
        return int(self._shuffled[scenario][trial % self._shuffled[scenario].size])

    def nonzero_share(self) -> float:
        """The share of the taps that are not zero, as the first trial starts."""
        return np.count_nonzero(np.atleast_2d(next(self._stretches(0)).taps)[0]) / self.length

    def trial(self, number: int) -> Trial:
        x = self.setting.input.draw(self.rng(number, Stream.INPUT), self.samples, self._is_complex)
        noise = self.setting.noise.draw(self.rng(number, Stream.NOISE), self.samples, self._is_complex)
        stretches: Callable[[], Iterable[Stretch]] = partial(self._stretches, number)
        if self.samples * self.length <= KEPT_VALUES:
            stretches = list(stretches()).copy
        clean = _received(x, stretches(), self.length)
        if (snr_db := self.setting.scaled_snr_db) is not None:
            noise = noise * np.sqrt(energy(clean) / energy(noise) / 10 ** (snr_db / 10))
        return Trial(x, clean + noise, float(energy(noise)) / self.samples, stretches)

    def _stage_length(self, stage: Stage) -> int:
        if isinstance(stage, str):
            return self.links[stage].length
        return len(stage.taps) if isinstance(stage, GivenTaps) else stage.random.length

    def _samples(self) -> int:
        """Unless given, no more than a moving channel's record holds."""
        samples = self.setting.samples_for(self.length)
        for span, stage in self._stages(samples):
            if isinstance(stage, str) and span.stop - span.start > (longest := self.links[stage].longest):
                if self.setting.samples or span.stop < samples:
                    raise InputError(
                        f"samples: {stage} lasts {longest} samples; use fewer, or raise its motion.duration_s"
                    )
                samples = span.start + int(longest)
        return samples

    def _stages(self, samples: int) -> Iterator[tuple[slice, Stage]]:
        starts = [first - 1 for first in self.setting.channel]
        return zip(map(slice, starts, [*starts[1:], samples]), self.setting.channel.values(), strict=True)

    def _stretches(self, trial: int) -> Iterator[Stretch]:
        for index, (span, stage) in enumerate(self._stages(self.samples)):
            if isinstance(stage, str) and self.links[stage].moves:
                yield from self._moving(trial, index, span, stage)
                continue
            taps = self._padded(self._taps(trial, index, stage))
            if self.setting.drift:
                yield from self._drifting(taps, span, self.rng(trial, Stream.MOTION, index))
            else:
                yield Stretch(span, taps, energy(taps), taps)

    def _taps(self, trial: int, index: int, stage: Stage) -> np.ndarray:
        if isinstance(stage, str):
            return self.links[stage].still(self.link(trial, stage))
        if isinstance(stage, GivenTaps):
            parts = np.array(stage.taps)
            return parts.view(complex)[:, 0] if self._is_complex else parts[:, 0].copy()
        return _random_taps(stage.random, self.rng(trial, Stream.TAPS, index), self._is_complex)

    def _moving(self, trial: int, index: int, span: slice, scenario: str) -> Iterator[Stretch]:
        """Each trial starts at its own time in the record."""
        links = self.links[scenario]
        spare = int(links.longest) - (span.stop - span.start)
        offset = int(self.rng(trial, Stream.MOTION, index).random() * (spare + 1)) - span.start
        link = self.link(trial, scenario)
        for block in self._blocks(span):
            taps = self._padded(links.moving(link, np.arange(block.start, block.stop) + offset))
            yield Stretch(block, taps, energy(taps), None)

    def _drifting(self, profile: np.ndarray, span: slice, rng: Generator) -> Iterator[Stretch]:
        """Each tap is a Gauss-Markov process that keeps its own mean power, so zero taps stay zero."""
        pole = drift_pole(self.setting.drift)
        active = np.flatnonzero(profile)
        spread, latest = np.sqrt(1 - pole**2) * np.abs(profile[active]), profile[active]
        for block in self._blocks(span):
            steps = spread * gaussian(rng, (block.stop - block.start, active.size), self._is_complex)
            values = autoregression(steps, pole, latest)
            taps = np.zeros((len(values), self.length), values.dtype)
            taps[:, active], latest = values, values[-1]
            yield Stretch(block, taps, energy(values), profile if block.start == span.start else None)

    def _blocks(self, span: slice) -> Iterator[slice]:
        rows = BLOCK_VALUES // self.length
        return (slice(start, min(start + rows, span.stop)) for start in range(span.start, span.stop, rows))

    def _padded(self, taps: np.ndarray) -> np.ndarray:
        missing = self.length - taps.shape[-1]
        return np.pad(taps, [(0, 0)] * (taps.ndim - 1) + [(0, missing)]) if missing else taps


def drift_pole(drift: float) -> float:
    """The correlation of a tap with its last value, at which E‖h(n) − h(n − 1)‖² = drift × E‖h‖²."""
    return 1 - drift / 2


def _random_taps(shape: RandomShape, rng: Generator, is_complex: bool) -> np.ndarray:
    places = rng.permutation(shape.length)[: shape.nonzero]
    values = gaussian(rng, places.shape, is_complex)
    taps = np.zeros(shape.length, values.dtype)
    taps[places] = values * np.sqrt(shape.energy / energy(values))
    return taps


def _received(x: np.ndarray, stretches: Iterable[Stretch], length: int) -> np.ndarray:
    """d(n) = Σ hₖ(n) x(n − k), with silence before the first sample."""
    padded = np.concatenate([np.zeros(length - 1, x.dtype), x])
    clean = np.empty_like(x)
    for stretch in stretches:
        sent = padded[stretch.span.start : stretch.span.stop + length - 1]
        if stretch.taps.ndim == 1:
            clean[stretch.span] = np.convolve(sent, stretch.taps, "valid")
        else:
            clean[stretch.span] = np.einsum(
                "nk,nk->n", sliding_window_view(sent, length)[:, ::-1], stretch.taps
            )
    return clean
