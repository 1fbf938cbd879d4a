"""The noise that trials add. Each is drawn at its own level, which an SNR then replaces."""

from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from uwchan.core.errors import InputError
from uwchan.core.inputs import Model
from uwchan.experiment.recording import Recording
from uwchan.experiment.signals import by_parts, gaussian, one_of

LEVEL_KEYS = frozenset({"scale", "variance", "impulse_variance"})
Level = Annotated[float, Field(ge=1e-30, le=1e30)]
# Below 0.1 the square of a sample overflows.
Alpha = Annotated[float, Field(ge=0.1, le=2, description="2 is Gaussian; lower is more impulsive")]


class Gaussian(Model):
    """White Gaussian noise."""

    model: Literal["gaussian"] = "gaussian"
    variance: Level = 0.01

    def draw(self, rng: Generator, samples: int, is_complex: bool) -> np.ndarray:
        return np.sqrt(self.variance) * gaussian(rng, (samples,), is_complex)


class Mixture(Model):
    """Gaussian noise in which a share of the samples are impulses of a larger variance."""

    model: Literal["mixture"] = "mixture"
    variance: Level = 0.01
    impulse_variance: Level = 25
    impulse_share: float = Field(0.05, ge=0, le=1)

    def draw(self, rng: Generator, samples: int, is_complex: bool) -> np.ndarray:
        background = gaussian(rng, (samples,), is_complex)
        struck = rng.random(samples) < self.impulse_share
        return background * np.where(struck, self.impulse_variance**0.5, self.variance**0.5)


class Stable(Model):
    """Symmetric α-stable noise, with independent real and imaginary parts."""

    model: Literal["stable"] = "stable"
    alpha: Alpha = 1.5
    scale: Level = 0.2

    def draw(self, rng: Generator, samples: int, is_complex: bool) -> np.ndarray:
        return self.scale * by_parts(lambda count: _stable(rng, count, self.alpha), samples, is_complex)


class Cauchy(Model):
    """Cauchy noise, with independent real and imaginary parts."""

    model: Literal["cauchy"] = "cauchy"
    scale: Level = 0.2

    def draw(self, rng: Generator, samples: int, is_complex: bool) -> np.ndarray:
        return self.scale * by_parts(rng.standard_cauchy, samples, is_complex)


class Laplace(Model):
    """Laplace noise, with independent real and imaginary parts."""

    model: Literal["laplace"] = "laplace"
    scale: Level = 0.5

    def draw(self, rng: Generator, samples: int, is_complex: bool) -> np.ndarray:
        return by_parts(lambda count: rng.laplace(0, self.scale, count), samples, is_complex)


class K(Model):
    """K-distributed noise: Gaussian noise whose power follows a gamma distribution."""

    model: Literal["k"] = "k"
    shape: float = Field(2, ge=0.01, le=1e6, description="Lower is more impulsive")
    scale: Level = 1

    def draw(self, rng: Generator, samples: int, is_complex: bool) -> np.ndarray:
        return gaussian(rng, (samples,), is_complex) * np.sqrt(rng.gamma(self.shape, self.scale, samples))


class Bursts(Model):
    """Bursts of stable noise over a Gaussian background, as snapping shrimp make."""

    model: Literal["bursts"] = "bursts"
    alpha: Alpha = 1.5
    scale: Level = 1
    variance: Level = 0.01
    burst_share: float = Field(
        0.05, ge=1e-6, le=0.5, description="The share of the samples that are in a burst"
    )
    burst_samples: float = Field(20, ge=1, le=1e6, description="The mean length of a burst")

    def draw(self, rng: Generator, samples: int, is_complex: bool) -> np.ndarray:
        noise = np.sqrt(self.variance) * gaussian(rng, (samples,), is_complex)
        inside = self._inside_a_burst(rng, samples)
        noise[inside] += Stable(alpha=self.alpha, scale=self.scale).draw(rng, int(inside.sum()), is_complex)
        return noise

    def _inside_a_burst(self, rng: Generator, samples: int) -> np.ndarray:
        """A two-state Markov chain that starts in its steady state."""
        ends = 1 / self.burst_samples
        begins = ends * self.burst_share / (1 - self.burst_share)
        inside = np.empty(samples, bool)
        start, bursting = 0, rng.random() < self.burst_share
        while start < samples:
            stop = start + rng.geometric(ends if bursting else begins)
            inside[start:stop] = bursting
            start, bursting = stop, not bursting
        return inside


class RecordedNoise(Recording):
    """A different stretch of a recording in each trial."""

    def draw(self, rng: Generator, samples: int, is_complex: bool) -> np.ndarray:
        recorded = self.waveform(is_complex)
        start = rng.integers(recorded.size - samples + 1)
        noise = recorded[start : start + samples]
        if (noise == noise[0]).all():
            raise InputError(f"{self.file}: it is silent for a whole trial; cut the silence out")
        return noise


def _stable(rng: Generator, count: int, alpha: float) -> np.ndarray:
    """The method of Chambers, Mallows and Stuck, with its two powers merged into one."""
    angle = np.pi * (rng.random(count) - 0.5)
    cosine = np.cos(angle)
    ratio = np.cos((1 - alpha) * angle) / (cosine * rng.standard_exponential(count))
    return np.sin(alpha * angle) / cosine * ratio ** (1 / alpha - 1)


_Models = Stable | Cauchy | Laplace | K | Gaussian | Mixture | Bursts
Noise = Annotated[_Models | RecordedNoise, one_of(_Models, RecordedNoise)]
