"""Seeded random oceans, and how far finer sampling moves uwchan's default result in them.

`python -m tests.propagation.oceans FIRST_SEED COUNT` prints the figures in docs/propagation.md.
"""

import sys
from collections import defaultdict

import numpy as np

from tests.images import error_db
from tests.propagation.links import ROOT, energies, links, response, traced
from uwchan.core.inputs import read_yaml

KINDS = ("constant", "constant, sloping", "gradient", "thermocline", "noisy cast", "slope", "front", "deep")


def random_ocean(seed):
    random = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    depth = random.uniform(1000, 4000) if kind == "deep" else np.exp(random.uniform(np.log(15), np.log(200)))
    reach = depth * (random.uniform(2, 10) if kind == "deep" else random.uniform(10, 60))
    frequency = np.clip(6e5 / np.sqrt(reach) * random.uniform(0.6, 1.6), 2000, 30000)

    def profile(points, noise=0.0):
        z = np.linspace(0, depth, points)
        centre, thickness = depth * random.uniform(0.2, 0.6), depth * random.uniform(0.05, 0.3)
        speeds = 1510 - random.uniform(2, 14) * np.tanh((z - centre) / thickness) + 0.016 * z
        if kind == "deep":
            scaled = 2 * (z - 1000) / 1300
            speeds = 1500 * (1 + 0.00737 * (scaled - 1 + np.exp(-scaled)))
        return np.column_stack([z, speeds + noise * random.standard_normal(points)]).tolist()

    speed = {
        "gradient": [[0, 1490], [depth, 1490 + random.uniform(-0.15, 0.05) * depth]],
        "thermocline": profile(6),
        "noisy cast": profile(120, noise=0.04),
        "slope": profile(30),
        "front": {0: profile(12), reach: profile(12)},
        "deep": profile(25),
    }.get(kind, random.uniform(1460, 1540))
    track = np.column_stack([[0, reach / 2, reach], depth * random.uniform(0.7, 1, 3)]).tolist()
    return {
        "frequency_hz": frequency,
        "water": {"depth_m": track if "slop" in kind else depth, "sound_speed_m_s": speed},
        "seabed": str(random.choice(["clay", "silt", "sand", "gravel"])),
        "source": {"depth_m": depth * random.uniform(0.1, 0.65)},
        "receiver": {
            "depth_m": (depth * random.uniform(0.05, 0.68, 4)).tolist(),
            "range_m": [0.6 * reach, 0.8 * reach, reach],
        },
        "taps": {"bandwidth_hz": frequency / 3},
    }


def changes(scenario):
    """For each lit link, in dB: what 4 times the beams do to the energy of its paths and of its taps, and
    what a quarter of the step does to its taps."""
    default = traced(scenario)
    count, step = default.attrs["beam_count"], default.attrs["step_m"]
    lit = default.path_count.values.ravel() > 0

    def run(count, step):
        return traced(scenario | {"beams": {"count": count, "step_m": step}})

    def spectra(arrivals):
        return np.array([response(*link, scenario["taps"]["bandwidth_hz"]) for link in links(arrivals)])[lit]

    more = run(4 * count, step)
    of_paths = energies(more)[lit] / energies(default)[lit]
    of_taps = np.sum(abs(spectra(more)) ** 2, axis=1) / np.sum(abs(spectra(default)) ** 2, axis=1)
    # A step's error does not depend on the beams, and 4,000 of them keep this quick.
    by_step = list(map(error_db, spectra(run(4000, step)), spectra(run(4000, step / 4))))
    return np.column_stack([abs(10 * np.log10(of_paths)), abs(10 * np.log10(of_taps)), by_step])


def examples():
    for path in sorted((ROOT / "docs" / "examples").glob("*.yaml")):
        scenario = read_yaml(path)
        water = scenario["water"].items()
        scenario["water"] = {key: str(path.parent / v) if isinstance(v, str) else v for key, v in water}
        yield "examples", scenario


def _report(name, table):
    median, high, worst = np.quantile(table, [0.5, 0.95, 1], axis=0).round(3).tolist()
    print(f"{name}: {len(table)} links; median {median}, 95% {high}, worst {worst}", flush=True)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    cases = [(KINDS[seed % len(KINDS)], random_ocean(seed)) for seed in range(first, first + count)]
    groups = defaultdict(list)
    for kind, scenario in [*cases, *examples()]:
        _report(kind, table := changes(scenario))
        groups[kind if kind.startswith(("constant", "examples")) else "refracting"].append(table)
    print("\nColumns: energy of paths, energy of taps, change in taps")
    for group, tables in groups.items():
        _report(group, np.concatenate(tables))
