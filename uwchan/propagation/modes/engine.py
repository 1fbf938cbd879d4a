"""Modes as an engine: which scenarios they serve, and how the work is cut into jobs. Quick to import."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from uwchan.core.errors import InputError
from uwchan.core.limits import MAX_MODES_SECONDS, MAX_MODES_VALUES
from uwchan.core.progress import duration
from uwchan.ocean.scenario import Beams, Scenario, Taps
from uwchan.propagation.modes.plan import Floats, Plan, Waveguide, plan_for, positions, range_groups

if TYPE_CHECKING:
    import xarray as xr

# In water shallower than this many wavelengths, rays are slow and wrong, so they are traced only if they must
# be. Under the second number they mean nothing.
SHALLOW_WAVELENGTHS = 10
_FEWEST_WAVELENGTHS_FOR_RAYS = 2
# Straight rays over a half-space need no check in water deeper than this: without shear, and with it.
_STRAIGHT_WAVELENGTHS = (50, 200)
_FULL_FAN_DEG = 89
_PIECE_SECONDS = 45
# This many members and groups of ranges stand for all, until they are solved.
_SAMPLED_MEMBERS, _SAMPLED_GROUPS = 4, 12


@dataclass
class Modes:
    """A problem's `engine` is "modes" if they stand alone, and "auto" if they check the rays."""

    program: Path | None = None
    name: str = "modes"

    def serves(self, scenario: Scenario) -> bool:
        reason = _obstacle(scenario) or _excess(self.problem(scenario))
        if reason and scenario.engine == "modes":
            raise InputError(f"{scenario.label}: engine: {reason}; remove `engine: modes`")
        if reason and not scenario.origin and wavelengths(scenario).min() < _FEWEST_WAVELENGTHS_FOR_RAYS:
            raise InputError(
                f"{scenario.label}: frequency_hz: the water is {wavelengths(scenario).min():.2g} wavelengths "
                f"deep, too shallow for rays, and {reason}; change that, or check that this is Hz, not kHz"
            )
        return not reason

    def problem(self, scenario: Scenario) -> Scenario:
        assert scenario.taps
        taps = Taps(bandwidth_hz=scenario.taps.bandwidth_hz)
        engine = "modes" if stand_alone(scenario) else "auto"
        return scenario.without_levels().model_copy(
            update={"title": "", "beams": Beams(), "taps": taps, "engine": engine}
        )

    def files(self, problem: Scenario) -> list[Path]:
        return []

    def pieces(self, problem: Scenario) -> int:
        return min(math.ceil(self.seconds(problem) / _PIECE_SECONDS), len(_tasks(problem)))

    def seconds(self, problem: Scenario) -> float:
        each = [plan.seconds() if plan and _affordable(plan, problem) else 0 for plan in _sample(problem)]
        return float(np.mean(each)) * len(_tasks(problem))

    def solve(self, problem: Scenario, piece: int, folder: Path, workers: int) -> "xr.Dataset":
        from uwchan.propagation.modes.pieces import solve_piece

        tasks, oceans = _tasks(problem), problem.members()
        shape = (len(oceans), *map(len, positions(problem)))
        work = []
        for number in np.array_split(np.arange(len(tasks)), self.pieces(problem))[piece]:
            member, group = tasks[number]
            links = np.ravel_multi_index(np.ix_([member], range(shape[1]), range(shape[2]), group), shape)
            plan = _plan(oceans[member], group)
            if plan and _affordable(plan, problem):
                work.append((links.ravel(), plan))
            elif problem.engine == "modes":
                raise InputError(
                    f"{oceans[member].label}: modes would take over the limit of "
                    f"{duration(MAX_MODES_SECONDS)}; give `engine: rays`"
                )
        return solve_piece(problem, work, workers)

    def join(self, problem: Scenario, solved: Sequence["xr.Dataset"]) -> "xr.Dataset":
        from uwchan.propagation.modes.pieces import join_pieces

        return join_pieces(problem, solved)


def stand_alone(scenario: Scenario) -> bool:
    """Whether no rays are to be traced, if modes serve."""
    return scenario.engine == "modes" or (
        wavelengths(scenario).max() < SHALLOW_WAVELENGTHS
        and all(plan and plan.seconds() <= MAX_MODES_SECONDS for plan in _sample(scenario))
    )


def wavelengths(scenario: Scenario) -> Floats:
    """The water's depth in wavelengths at the carrier: the least and the most that an ensemble may draw."""
    assert scenario.frequency_hz
    medium, vary = scenario.medium(), scenario.ensemble.vary if scenario.ensemble else {}
    depth = vary.get("water.depth_m", [medium.depths[-1]])
    return np.multiply(depth, vary.get("frequency_hz", scenario.frequency_hz)) / medium.speeds[0, 0]


def _obstacle(scenario: Scenario) -> str | None:
    """Why this is no scenario for modes, if it is not."""
    if scenario.origin:
        return f"modes need the ocean in the scenario's own keys, not in {scenario.origin.name}"
    assert scenario.source and scenario.source.angles_deg and scenario.taps
    lowest, highest = scenario.source.angles_deg
    asks_for_paths = {
        "`engine: rays`": scenario.engine == "rays",
        "motion": scenario.moving,
        "`spacing: fit`": scenario.taps.spacing,
        "`gains: carrier`": scenario.taps.gains == "carrier",
        "source.angles_deg": min(-lowest, highest) < _FULL_FAN_DEG,
        "source.pattern_db": scenario.source.pattern,
    }
    if key := next(filter(asks_for_paths.get, asks_for_paths), None):
        return f"{key} needs paths, which modes do not have"
    medium = scenario.medium()
    if medium.changes_with_range:
        return "modes need a flat seabed and one profile of sound speed"
    assert medium.seabed
    deep = wavelengths(scenario).min() > _STRAIGHT_WAVELENGTHS[medium.seabed.half_space.shear_speed_m_s > 0]
    if scenario.engine == "auto" and deep and not (medium.refracts or medium.seabed.layers):
        return "rays need no check here"
    return None


def _excess(problem: Scenario) -> str | None:
    """Why modes cannot be afforded. Beside rays, they need only be affordable at some of the ranges."""
    plans = _sample(problem)
    affordable = [plan for plan in plans if plan and _affordable(plan, problem)]
    if len(affordable) < (len(plans) if problem.engine == "modes" else 1):
        if not all(plans):
            return "modes do not hold at a range of 0"
        dearest = max(filter(None, plans), key=Plan.seconds)
        return (
            f"modes would take {duration(dearest.seconds())} at a range of {dearest.ranges.min():g} m, "
            f"over the limit of {duration(MAX_MODES_SECONDS)}"
        )
    links = _members(problem) * math.prod(map(len, positions(problem)))
    if (values := links * max(plan.samples for plan in affordable)) > MAX_MODES_VALUES:
        return f"modes would give {values:,} values, over the limit of {MAX_MODES_VALUES:,}"
    return None


def _affordable(plan: Plan, problem: Scenario) -> bool:
    return plan.seconds() <= (MAX_MODES_SECONDS if problem.engine == "modes" else plan.allowance())


def _tasks(problem: Scenario) -> list[tuple[int, np.ndarray]]:
    return list(itertools.product(range(_members(problem)), range_groups(positions(problem)[2])))


def _members(scenario: Scenario) -> int:
    return scenario.ensemble.members if scenario.ensemble else 1


def _plan(ocean: Scenario, group: np.ndarray) -> Plan | None:
    assert ocean.frequency_hz and ocean.taps and ocean.taps.bandwidth_hz
    sources, receivers, ranges = positions(ocean)
    if not ranges[group].all():
        return None
    guide = Waveguide(ocean.medium(), sources, receivers)
    return plan_for(guide, ocean.frequency_hz, ocean.taps.bandwidth_hz, ranges[group])


def _sample(scenario: Scenario) -> list[Plan | None]:
    """The plans of the first few members, at ranges from the farthest to the nearest."""
    if ensemble := scenario.ensemble:
        fewer = ensemble.model_copy(update={"members": min(ensemble.members, _SAMPLED_MEMBERS)})
        scenario = scenario.model_copy(update={"ensemble": fewer})
    groups = range_groups(positions(scenario)[2])
    chosen = np.unique(np.linspace(0, len(groups) - 1, _SAMPLED_GROUPS).round().astype(int))
    return [_plan(ocean, groups[number]) for ocean in scenario.members() for number in chosen]
