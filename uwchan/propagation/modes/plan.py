"""How steep and how late the sound at some ranges can be, and so what solving for it costs."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from uwchan.ocean.medium import Medium
from uwchan.ocean.scenario import Scenario
from uwchan.propagation.links import typed_positions

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]

# The steepest rays are left out, up to this share of the energy of those that reach even a shadow.
_NEGLIGIBLE = 5e-5
# The response is sampled this much faster than the taps, whose pulse reaches past the band's edges.
OVERSAMPLING = 1.25
# Room before the first arrival and after the last, for the ringing of the band's edges.
GUARD_SAMPLES = 24
# A sum over wavenumbers fades out over this many radians of phase at the nearest range.
_FADE = 9.0
# The band is first cut into this many intervals, and the result is checked at this many frequencies.
INTERVALS = 8
CHECKS = 6
# Modes pass from the level family to the steep one between these multiples of the refracted ones' span.
_HANDOVER = (1.3, 2.2)
_GROUP_SIZE = 32


def positions(scenario: Scenario) -> list[Floats]:
    """The sources' depths, the receivers' depths and the ranges."""
    typed = typed_positions(scenario.source, scenario.receiver)
    return [np.array(values, float, ndmin=1) for values in typed.values()]


def range_groups(ranges: Floats) -> list[np.ndarray]:
    """The numbers of the ranges that are solved together. Near ones cost most, and must not hold back far."""
    groups: list[list[int]] = []
    for number in np.argsort(-ranges):
        if not groups or len(groups[-1]) == _GROUP_SIZE or ranges[number] < ranges[groups[-1][0]] / 2:
            groups.append([])
        groups[-1].append(number)
    return [np.array(group) for group in groups]


class Waveguide:
    """A medium that does not change with range, and the depths of the sources and receivers in it."""

    def __init__(self, medium: Medium, sources: Floats, receivers: Floats) -> None:
        assert medium.seabed
        self.depths, self.speeds, self.depth = medium.depths, medium.speeds[:, 0], float(medium.depths[-1])
        self.admittance, self.absorption_db_km = medium.seabed.admittance, medium.absorption_db_km
        self.sources, self.receivers = sources, receivers


@dataclass(frozen=True)
class Plan:
    """The links at some ranges, from every source to every receiver."""

    guide: Waveguide
    carrier_hz: float
    bandwidth_hz: float
    ranges: Floats
    least_slowness: float  # horizontal, of the steepest sound that matters
    spread: float  # seconds from the first arrival to the last

    @property
    def rate(self) -> float:
        return OVERSAMPLING * self.bandwidth_hz

    @property
    def band(self) -> tuple[float, float]:
        return max(self.carrier_hz - self.rate / 2, self.carrier_hz / 100), self.carrier_hz + self.rate / 2

    @property
    def samples(self) -> int:
        """The length of an impulse response."""
        return 2 * math.ceil(self.spread * self.rate / 2) + 2 * GUARD_SAMPLES

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.guide.sources), len(self.guide.receivers), len(self.ranges)

    @property
    def fade(self) -> float:
        return _FADE / float(self.ranges.min())

    @property
    def period_m(self) -> float:
        """A sum over wavenumbers repeats in range, and must not do so sooner than this."""
        return 2.2 * float(self.ranges.max()) + 2 * self.guide.depth

    def wavenumbers(self, frequency_hz: float) -> tuple[float, float]:
        """The least and greatest horizontal wavenumbers that matter."""
        guide, omega = self.guide, 2 * np.pi * frequency_hz
        water = omega / guide.speeds.min()
        # A wave along the seabed is slower than sound, and dies away above it.
        heights = 2 * guide.depth - guide.sources.max() - guide.receivers.max()
        return omega * self.least_slowness, float(np.hypot(water, min(8 / heights, 2 * water)))

    def terms(self, frequency_hz: float) -> int:
        """How many modes over a rigid seabed span those wavenumbers, with a few to spare."""
        least = max(self.wavenumbers(frequency_hz)[0] - 3 * self.fade, 0)
        water = 2 * np.pi * frequency_hz / self.guide.speeds.min()
        phase = self.guide.depth * np.sqrt(water**2 - least**2 + self.fade**2)
        return int(phase / np.pi) + 8

    def handover(self) -> tuple[float, float]:
        """The squared slownesses between which the level family of modes gives way to the steep one.

        Refracted modes change quickly with frequency, but are few. Steep ones are many, but change slowly.
        """
        slowest, fastest = self.guide.speeds.min() ** -2, self.guide.speeds.max() ** -2
        span = slowest - fastest + (2 / self.guide.depth / self.carrier_hz) ** 2
        return slowest - _HANDOVER[0] * span, slowest - _HANDOVER[1] * span

    def level_family(self) -> "Plan":
        return replace(self, least_slowness=math.sqrt(max(self.least_slowness**2, self.handover()[1])))

    # Nominal seconds on one core. They decide what is affordable, so that no result depends on a clock.

    def allowance(self) -> float:
        """What a check of the rays may cost."""
        return min(3 + 0.02 * math.prod(self.shape), 45)

    def modes_seconds(self, frequency_hz: float) -> float:
        terms = self.terms(frequency_hz)
        return 2e-10 * terms**3 + 1.4e-7 * terms**2 + 1.2e-3 + 4e-9 * terms * math.prod(self.shape)

    def integral_seconds(self, frequency_hz: float) -> float:
        least, greatest = self.wavenumbers(frequency_hz)
        points = (greatest - least + 15 * self.fade) * self.period_m / (2 * np.pi)
        sources, receivers, ranges = self.shape
        each = self.terms(frequency_hz) * (8 + (sources + receivers + ranges) / 4) + 400 + 150 * ranges
        return self.modes_seconds(frequency_hz) / 2 + 1e-9 * points * (
            each + sources * receivers * (6 + ranges / 4)
        )

    def summing_seconds(self) -> float:
        (sources, receivers, ranges), terms = self.shape, self.terms(self.carrier_hz)
        return 1e-9 * self.samples * ranges * (200 * terms + (100 + terms) * sources * receivers)

    def seconds(self) -> float:
        level, carrier = self.level_family(), self.carrier_hz
        return (
            CHECKS * self.integral_seconds(carrier)
            + 4 * INTERVALS * self.modes_seconds(carrier)
            + min(level.terms(carrier) / 2 + 2 * INTERVALS, self.samples) * level.modes_seconds(carrier)
            + self.summing_seconds()
        )


def plan_for(guide: Waveguide, carrier_hz: float, bandwidth_hz: float, ranges: Floats) -> Plan:
    """Follows rays that touch both surface and seabed, from level to vertical, and sums their energy."""
    angles = np.arctan(np.geomspace(1e-3, 1e3, 600))
    slowness = np.cos(angles) / guide.speeds.max()
    speeds = np.interp((np.arange(16) + 0.5) / 16 * guide.depth, guide.depths, guide.speeds)
    vertical = np.sqrt(speeds**-2 - slowness[:, None] ** 2)
    skips = ranges[:, None] / (2 * guide.depth * slowness * np.mean(1 / vertical, axis=1))
    times = skips * 2 * guide.depth * np.mean(speeds**-2 / vertical, axis=1)
    clearances = [min(ends.min(), guide.depth - ends.max()) for ends in (guide.sources, guide.receivers)]
    heard = np.zeros(skips.shape, bool)
    for frequency in carrier_hz + bandwidth_hz * np.linspace(-0.49, 0.5, 4):
        omega = 2 * np.pi * frequency
        water = 1j * omega * np.sqrt(guide.speeds[-1] ** -2 - slowness**2)
        seabed = guide.admittance(frequency, omega * slowness + 0j)
        bounce = np.log(np.maximum(abs((water - seabed) / (water + seabed)) ** 2, 1e-6))
        lost = np.maximum(skips - 1, 0) * bounce
        # Beside a boundary, level rays all but cancel with their echoes.
        mirrored = np.minimum(np.outer(clearances, omega * np.sin(angles) / guide.speeds.max()), 1) ** 2
        energy = np.exp(lost - lost.max(axis=1, keepdims=True)) * mirrored.prod(axis=0) * np.gradient(angles)
        steeper = np.cumsum(energy[:, ::-1], axis=1)[:, ::-1]
        heard |= steeper >= _NEGLIGIBLE * steeper[:, :1]
    latest = np.maximum(np.where(heard, times, 0).max(axis=1), ranges / guide.speeds.min())
    spread = float(np.max(latest - ranges / guide.speeds.max()))
    return Plan(guide, carrier_hz, bandwidth_hz, ranges, float(slowness[heard.any(axis=0)].min()), spread)
