"""One ocean made ready to trace, from a scenario's own keys or from its .env."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from uwchan.core.limits import MAX_BEAMS
from uwchan.ocean.medium import Medium
from uwchan.ocean.scenario import Scenario
from uwchan.propagation.bellhop.deck import Shot
from uwchan.propagation.bellhop.envfile import EnvFile
from uwchan.propagation.bellhop.origins import overridden
from uwchan.propagation.bellhop.program import Solver, solve
from uwchan.propagation.links import typed_positions

FEWEST_BEAMS = 4000
BEAMS_ACROSS_THE_WATER = 20
# A beam at 35° is this much taller than a level one at the same range.
SLANT = 1.5
# Beams are made narrow enough for a receiver this share of the water depth from a boundary.
CLOSEST_CLEARANCE = 0.01


@dataclass(frozen=True)
class Setup:
    frequency_hz: float
    section: Medium
    solver: Solver
    shot: Shot  # with the beams and step that were given, or else those to start from
    as_written: bool = False
    extended_m: tuple[float, float] = (0.0, 0.0)

    @property
    def reach(self) -> float:
        return float(self.shot.receiver_ranges.max())

    @property
    def water_depth(self) -> float:
        return self.section.typical_depth(self.reach)

    @property
    def coarse_step_m(self) -> float:
        """A step that gives each ray its course and level, though not its phase."""
        return max(self.water_depth / (10 if self.section.refracts else 1), self.reach / 10_000)


def set_up(scenario: Scenario, env: EnvFile | None, program: Path | None) -> Setup:
    if env:
        waveguide, shot = overridden(env, scenario)
        return Setup(
            env.frequency_hz, env.section, partial(solve, waveguide, program=program), shot, as_written=True
        )

    assert scenario.frequency_hz and scenario.source and scenario.source.angles_deg
    frequency, fan = scenario.frequency_hz, scenario.source.angles_deg
    section = scenario.medium()
    typed = typed_positions(scenario.source, scenario.receiver)
    sources, depths, ranges = (np.array(values, float, ndmin=1) for values in typed.values())
    wavelength = float(section.speeds.mean()) / frequency
    count = scenario.beams.count or _beam_count(section, fan, depths, ranges, wavelength)
    step = scenario.beams.step_m or _step(section, ranges.max(), wavelength)
    shot = Shot(sources, depths, ranges, np.linspace(*fan, count), step)

    def solver(shot: Shot, stem: Path) -> Any:
        from uwchan.propagation.bellhop.model import ocean_solver  # arlpy takes over a second to import

        return ocean_solver("uwchan", frequency, section, program)(shot, stem)

    return Setup(frequency, section, solver, shot, extended_m=section.extended_m)


def _beam_count(
    section: Medium, fan: tuple[float, float], depths: np.ndarray, ranges: np.ndarray, wavelength: float
) -> int:
    """Enough that, at the farthest receiver, a beam is narrow beside the water and the Fresnel zone."""
    reach = ranges.max()
    seabed = section.seabed_at(ranges).min()
    clearance = max(min(depths.min(), seabed - depths.max()), CLOSEST_CLEARANCE * seabed)
    width = min(
        section.typical_depth(reach) / BEAMS_ACROSS_THE_WATER,
        np.sqrt(wavelength * reach) / 4,
        clearance / SLANT,  # Bellhop's beams do not fold at a boundary
    )
    return int(np.clip(np.ceil(np.radians(fan[1] - fan[0]) * reach / width), FEWEST_BEAMS, MAX_BEAMS))


def _step(section: Medium, reach: float, wavelength: float) -> float:
    depth = section.typical_depth(reach)
    # Even straight rays need a limit: Bellhop oversteps each boundary by up to 1/10,000 of the step.
    return float(f"{min(depth / 40 if section.refracts else depth, 400 * wavelength):.3g}")
