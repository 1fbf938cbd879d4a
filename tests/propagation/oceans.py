"""Seeded random oceans, too many wavelengths deep for modes, and how far rays are from the truth in them.

`python -m tests.propagation.oceans FIRST_SEED COUNT` prints the table in docs/propagation.md.
"""

import sys
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from tests import fullwave
from tests.images import error_db, thorp_db_per_km
from tests.propagation.arcs import eigenrays
from tests.propagation.links import from_file, links, traced

KINDS = {
    "gradient": 2,
    "thermocline": 6,
    "smooth cast": 30,
    "noisy cast": 100,
    "deep channel": 25,
}  # and rows
OFFSETS = np.array([-0.13, -0.101, -0.057, -0.023, 0.011, 0.049, 0.083, 0.127])  # uneven, so no delay aliases


def random_ocean(seed):
    random = np.random.default_rng(seed)
    kind, rows = list(KINDS.items())[seed % len(KINDS)]
    is_deep = kind == "deep channel"
    depth = random.uniform(1500, 4000) if is_deep else np.exp(random.uniform(np.log(20), np.log(150)))
    reach = depth * (random.uniform(6, 14) if is_deep else random.uniform(15, 50))
    z = np.linspace(0, depth, rows)
    centre, thickness = depth * random.uniform(0.2, 0.6), depth * random.uniform(0.05, 0.3)
    speeds = 1510 - random.uniform(2, 14) * np.tanh((z - centre) / thickness) + 0.016 * z
    speeds += (kind == "noisy cast") * 0.04 * random.standard_normal(rows)
    if is_deep:
        scaled = 2 * (z - 1000) / 1300
        speeds = 1500 * (1 + 0.00737 * (scaled - 1 + np.exp(-scaled)))
    frequency = 1500 * random.uniform(250, 700) / depth
    return kind, {
        "frequency_hz": frequency,
        "water": {"depth_m": depth, "sound_speed_m_s": np.c_[z, speeds].tolist(), "absorption": "thorp"},
        "seabed": {
            "sound_speed_m_s": speeds[-1] * random.uniform(1.01, 1.1),
            "density_kg_m3": 1700,
            "attenuation_db_wavelength": 0.8,
        },
        "source": {"depth_m": depth * random.uniform(0.1, 0.8)},
        "receiver": {
            "depth_m": np.sort(depth * random.uniform(0.05, 0.9, 3)).tolist(),
            "range_m": [0.6 * reach, reach],
        },
        "taps": {"bandwidth_hz": frequency / 3},
    }


def spectra(paths, carrier):
    return np.array(
        [np.exp(-2j * np.pi * np.outer(carrier * OFFSETS, delay)) @ gain for delay, gain in paths]
    )


def references(scenario):
    """Each link's response by exact rays and by wavenumber integration, absorbed as at the carrier."""
    carrier, profile = scenario["frequency_hz"], scenario["water"]["sound_speed_m_s"]
    seabed, source, receivers = (
        scenario["seabed"].values(),
        scenario["source"]["depth_m"],
        scenario["receiver"].values(),
    )
    absorption = thorp_db_per_km(carrier)
    arcs = [
        eigenrays(profile, seabed, carrier, source, *link, steepest_deg=60) for link in product(*receivers)
    ]
    arcs = [(delay, gain * 10 ** (-absorption * delay * 1.51 / 20)) for delay, gain in arcs]
    ocean = fullwave.Ocean(profile, fullwave.Material(*seabed), absorption=lambda *_: absorption)
    waves = fullwave.response(ocean, carrier * (1 + OFFSETS), source, *receivers, steepest_deg=60)
    return spectra(arcs, carrier), waves.reshape(-1, len(OFFSETS))


def gaussian_beams(scenario, folder):
    """The same ocean with Bellhop's geometric Gaussian beams, 8,000 of them over ±60°."""
    traced(scenario | {"beams": {"count": 200, "step_m": scenario["water"]["depth_m"] / 40}}, folder)
    env = folder / "arrivals.env"
    env.write_text(env.read_text().replace("'AG'", "'AB'"))
    return from_file(env, source={"angles_deg": [-60, 60]}, beams={"count": 8000})


def errors(found, arcs, waves):
    """For each link, in dB: the error against arcs, and against waves, and the gap in level from those."""
    gap = abs(fullwave.level_db(found) - fullwave.level_db(waves))
    return np.c_[list(map(error_db, found, arcs)), list(map(error_db, found, waves)), gap]


def report(name, table):
    (by_arcs, by_waves, gap), worst = np.median(table, axis=0), table[:, 2].max()
    within = np.mean(table[:, 2] < 1)
    print(
        f"| {name} | {len(table)} | {by_arcs:.0f} | {by_waves:.0f} | {gap:.2f} | {within:.0%} | {worst:.1f} |"
    )


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    tables = defaultdict(list)
    for kind, scenario in map(random_ocean, range(first, first + count)):
        exact, carrier = references(scenario), scenario["frequency_hz"]
        with tempfile.TemporaryDirectory() as scratch:
            runs = traced(scenario), gaussian_beams(scenario, Path(scratch))
        hats, gaussians = (errors(spectra(links(run), carrier), *exact) for run in runs)
        for name, table in (kind, hats), ("all", hats), ("all, with Gaussian beams", gaussians):
            tables[name].append(table)
    for name in sorted(tables, key=lambda name: name.startswith("all")):
        report(name, np.concatenate(tables[name]))
