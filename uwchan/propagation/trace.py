"""From a scenario to its arrivals."""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from uwchan.core.errors import InputError, about
from uwchan.ocean.scenario import Scenario
from uwchan.propagation.arrivals import arrivals_dataset
from uwchan.propagation.bellhop.arrfile import read_header, read_rows
from uwchan.propagation.bellhop.convergence import Changes
from uwchan.propagation.bellhop.envfile import read_env
from uwchan.propagation.bellhop.program import engine_name, find_program
from uwchan.propagation.bellhop.refine import TRIALS_FOLDER, Traced, converge
from uwchan.propagation.bellhop.setups import Setup, set_up
from uwchan.propagation.bellhop.sources import check_source, origin, stored_links
from uwchan.propagation.bellhop.tracer import Tracer, with_pattern
from uwchan.propagation.paths import Paths, from_rows, join, take_links


def trace(scenario: Scenario, folder: Path, bellhop: str = "pelagic", workers: int = 1) -> xr.Dataset:
    """The paths of every link of a scenario. Bellhop's files are left in `folder`.

    `bellhop` is "pelagic" or the path of a bellhop.exe. The result does not depend on `workers`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if path := origin(scenario, ".arr"):
        with about(scenario.label):
            return _stored_arrivals(scenario, path)
    check_source(scenario)
    program = find_program(bellhop)
    env = read_env(path) if (path := origin(scenario, ".env")) else None
    members = scenario.members()
    nominal = set_up(members[0] if env else scenario, env, program)

    def trace_member(number: int, member: Scenario) -> tuple[Traced, dict[str, np.ndarray]]:
        setup = set_up(member, env, program)
        with about(member.label):
            stem = folder / (f"member-{number:04}" if scenario.ensemble else "arrivals")
            traced = converge(Tracer(member, setup, engines), stem, len(members))
        return traced, _per_link(traced.paths, traced.changes, setup)

    # Threads serve, because both engines run without the interpreter's lock.
    with _pool(workers) as oceans, _pool(workers) as engines:
        results, tables = zip(*oceans.map(trace_member, range(len(members)), members), strict=True)
    with suppress(OSError):
        (folder / TRIALS_FOLDER).rmdir()  # if nothing was refined
    paths = _in_turn([result.paths for result in results], nominal.shot.links)
    if not len(paths):
        raise InputError(f"{scenario.label}: no sound reaches any receiver. {_likely_cause(nominal)}")
    per_link = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    section = nominal.section.up_to(nominal.reach)
    dataset = arrivals_dataset(
        scenario, nominal.frequency_hz, nominal.shot.positions, paths, per_link, section
    )
    return dataset.assign_attrs(
        engine=engine_name(program),
        beam_count=max(result.beam_count for result in results),
        step_m=min(result.step_m for result in results),
        tide_m=scenario.water.tide_m if scenario.water else 0.0,
        profile_extended_above_m=nominal.extended_m[0],
        profile_extended_below_m=nominal.extended_m[1],
    )


@contextmanager
def _pool(workers: int) -> Iterator[ThreadPoolExecutor]:
    """Threads that drop their queue after an error or Ctrl-C."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    pool = ThreadPoolExecutor(min(workers, cores or 1))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _in_turn(members: Sequence[Paths], links: int) -> Paths:
    if len(members) == 1:
        return members[0]
    return Paths.concatenate([replace(paths, link=paths.link + n * links) for n, paths in enumerate(members)])


def _per_link(paths: Paths, changes: Changes, setup: Setup | None) -> dict[str, np.ndarray]:
    at_source = at_receiver = np.full(len(changes.beam_db), np.nan)
    if setup:
        sources, depths, ranges = setup.shot.positions
        at_source = np.repeat(setup.section.speed_at(sources, np.zeros(1)), len(depths) * len(ranges))
        at_receiver = np.tile(setup.section.speed_at(depths, ranges).ravel(), len(sources))
    return {
        "path_count": paths.counts(len(at_source)).astype(np.int32),
        "beam_change_db": changes.beam_db,
        "step_change_db": changes.step_db,
        "settled": changes.settled,
        "source_sound_speed": at_source,
        "receiver_sound_speed": at_receiver,
    }


def _stored_arrivals(scenario: Scenario, path: Path) -> xr.Dataset:
    header = read_header(path)
    chosen = stored_links(header, scenario)
    links = np.ravel_multi_index(np.ix_(*chosen), header.shape).ravel()
    rows = take_links(
        from_rows(*read_rows(path, header), header.frequency_hz), links, math.prod(header.shape)
    )
    if not len(rows):
        raise InputError(
            f"{path} holds no arrivals for these links; choose others, or run Bellhop again with a wider "
            "fan, a source inside the water and a box that goes beyond the receivers"
        )
    paths = with_pattern(join(rows, header.frequency_hz), scenario)
    unknown = np.full(len(links), np.nan)
    per_link = _per_link(paths, Changes(unknown, unknown), None)
    positions = [stored[index] for stored, index in zip(header.positions, chosen, strict=True)]
    dataset = arrivals_dataset(scenario, header.frequency_hz, positions, paths, per_link, None)
    return dataset.assign_attrs(engine=f"stored arrivals, {path.name}")


def _likely_cause(setup: Setup) -> str:
    sources, depths, ranges = setup.shot.positions
    first, last = setup.shot.angles[[0, -1]]
    direct = np.degrees(np.arctan2(depths[0] - sources[0], ranges.max()))
    if not first <= direct <= last:
        return (
            f"The fan, from {first:g}° to {last:g}°, misses the receiver, which lies at {direct:.3g}° "
            "(positive is downward); widen source.angles_deg"
        )
    # Thorp's formula at high frequency; past 3,000 dB an energy is zero even in double precision.
    if 3e-13 * setup.frequency_hz**2 * ranges.min() > 3000:
        return f"Sea water absorbs {setup.frequency_hz:,.0f} Hz long before that range; check frequency_hz"
    if len(setup.shot.angles) < 100:
        return f"{len(setup.shot.angles)} beams leave gaps between them; raise beams.count"
    if last - first < 90:
        return f"The fan, from {first:g}° to {last:g}°, leaves them in a shadow; widen source.angles_deg"
    return (
        "They are in a shadow zone: every ray bends away, or loses over 46 dB at the seabed on the way. "
        "Check the profile, track and seabed, or try a shorter receiver.range_m or other depths"
    )
