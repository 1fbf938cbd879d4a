"""Tracing one piece of a scenario, and joining the pieces into its arrivals."""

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
from uwchan.core.progress import progress
from uwchan.ocean.scenario import Scenario
from uwchan.propagation.arrivals import arrivals_dataset
from uwchan.propagation.bellhop.arrfile import read_header, read_rows
from uwchan.propagation.bellhop.convergence import Changes
from uwchan.propagation.bellhop.envfile import read_env
from uwchan.propagation.bellhop.origins import origin, stored_links
from uwchan.propagation.bellhop.program import engine_name
from uwchan.propagation.bellhop.refine import TRIALS_FOLDER, Traced, converge
from uwchan.propagation.bellhop.setups import Setup, set_up
from uwchan.propagation.bellhop.tracer import Tracer, with_pattern
from uwchan.propagation.paths import Paths, from_rows, join, take_links


def trace_piece(
    problem: Scenario,
    members: np.ndarray,
    sources: np.ndarray,
    ranges: np.ndarray,
    folder: Path,
    program: Path | None,
    workers: int,
) -> xr.Dataset:
    """The paths of some members, sources and ranges, with each link's number in the whole scenario."""
    env = read_env(path) if (path := origin(problem, ".env")) else None
    oceans = problem.members()

    def trace_member(number: int) -> tuple[Traced, dict[str, np.ndarray]]:
        whole = set_up(oceans[number], env, program)
        shape = (len(oceans), *whole.shot.shape)
        links = np.ravel_multi_index(np.ix_([number], sources, range(shape[2]), ranges), shape).ravel()
        shot = replace(
            whole.shot,
            source_depths=whole.shot.source_depths[sources],
            receiver_ranges=whole.shot.receiver_ranges[ranges],
        )
        setup = replace(whole, shot=shot)
        name = f"member-{number:04}" if problem.ensemble else "arrivals"
        if shot.links < whole.shot.links:
            name += f"-source-{sources[0]}-range-{ranges[0]}"
        with about(oceans[number].label):
            traced = converge(
                Tracer(oceans[number], setup, engines), folder / name, math.prod(shape) / shot.links
            )
        advance(1)
        return traced, {"link": links, **_per_link(traced.paths, traced.changes, setup)}

    # Threads serve, because both engines run without the interpreter's lock.
    with (
        progress(f"{problem.name}: rays", len(members)) as advance,
        _pool(workers) as threads,
        _pool(workers) as engines,
    ):
        results, tables = zip(*threads.map(trace_member, members), strict=True)
    with suppress(OSError):
        (folder / TRIALS_FOLDER).rmdir()  # if nothing was refined
    paths = Paths.concatenate([result.paths for result in results])
    columns = vars(paths) | {"gain": paths.gain.real, "gain_imag": paths.gain.imag}
    return xr.Dataset(
        {name: ("link", np.concatenate([table[name] for table in tables])) for name in tables[0]}
        | {f"of_path_{name}": ("path", column) for name, column in columns.items() if name != "link"},
        attrs={
            "engine": engine_name(program),
            "beam_count": max(result.beam_count for result in results),
            "step_m": min(result.step_m for result in results),
        },
    )


def join_pieces(problem: Scenario, nominal: Setup, solved: Sequence[xr.Dataset]) -> xr.Dataset:
    whole = {
        str(name): np.concatenate([piece[name].values for piece in solved]) for name in solved[0].variables
    }
    order = np.argsort(whole.pop("link"))
    columns = {name.removeprefix("of_path_"): whole.pop(name) for name in list(whole) if "of_path_" in name}
    columns["gain"] = columns["gain"] + 1j * columns.pop("gain_imag")
    link = np.repeat(np.arange(len(order), dtype=np.int32), whole["path_count"])
    paths = take_links(Paths(link=link, **columns), order, len(order))
    if not len(paths):
        raise InputError(f"{problem.label}: no sound reaches any receiver. {_likely_cause(nominal)}")
    per_link = {name: values[order] for name, values in whole.items()}
    section = nominal.section.up_to(nominal.reach)
    dataset = arrivals_dataset(
        problem, nominal.frequency_hz, nominal.shot.positions, paths, per_link, section
    )
    return dataset.assign_attrs(
        engine=solved[0].attrs["engine"],
        beam_count=max(int(piece.attrs["beam_count"]) for piece in solved),
        step_m=min(float(piece.attrs["step_m"]) for piece in solved),
        tide_m=problem.water.tide_m if problem.water else 0.0,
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


def stored_arrivals(scenario: Scenario, path: Path) -> xr.Dataset:
    with about(scenario.label):
        return _stored_arrivals(scenario, path)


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
