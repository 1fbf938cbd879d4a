"""The accuracy figures of docs/rskf.md. They take a few minutes."""

import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

import estimators
from uwchan.channel.build import simulate
from uwchan.channel.storage import write_channel
from uwchan.experiment.results import run_experiment

Row = tuple[str, float, str, str]
Channels = dict[str, Path]

SEED, TRIALS = 20270, 200
SCENARIOS = Path(__file__).parents[1] / "data" / "scenarios"
PAPERS = ["LMS", "MCC", "PMCC", "RKRSL", "PRKRSL", "VFF-RKRSL", "VFF-PRKRSL"]
PAPERS += ["RLS", "RMC", "RMEE", "CR-RLS", "CR-RMC", "CR-RMEE"]
# VFF-PRKRSL on Scenario I at sample 2000, in dB, as its paper prints it.
PUBLISHED = {"stable": -38.5, "cauchy": -46.3, "laplace": -32.8, "k": -32.7}
INPUTS = {"white": "white", "QPSK": "qpsk", "pole 0.8": {"model": "coloured", "pole": 0.8}}
STEEP_INPUT = {"pole 0.95": {"model": "coloured", "pole": 0.95}}


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        channels = {name: Path(folder, f"{name}.nc") for name in ("scenario-1", "scenario-2")}
        for name, path in channels.items():
            write_channel(simulate(SCENARIOS / f"{name}.yaml"), path)
        yield from _at_sample_2000(channels)
        yield from _after_a_jump(channels)
        yield from _on_drifting_taps(channels)
        yield from _against_the_best(channels)
    yield from _at_other_levels()


def _run(channels: Channels, **experiment: Any) -> xr.Dataset:
    return run_experiment({"seed": SEED, "trials": TRIALS, "estimators": ["RSKF"]} | experiment, channels)


def _random(length: int, **more: int) -> dict[str, Any]:
    return {"random": {"length": length, **more}}


def _at_sample_2000(channels: Channels) -> Iterator[Row]:
    sweep = {"channel": list(channels), "noise": [*PUBLISHED, "gaussian"]}
    result = _run(channels, estimators=["RSKF", "VFF-PRKRSL", "oracle"], sweep=sweep)
    first, second = result.nmsd_db.sel(sample=2000).transpose("channel", "noise", "estimator").values
    for noise, (ours, theirs, oracle) in zip(sweep["noise"], first, strict=True):
        target = PUBLISHED[noise] - 10 if noise in PUBLISHED else oracle + 2
        yield f"Scenario I, {noise}: RSKF", ours, "dB", f"<= {target:.1f}"
        yield f"Scenario I, {noise}: VFF-PRKRSL", theirs, "dB", ""
    yield "Scenario I, gaussian: oracle", first[-1, -1], "dB", ""
    for noise, (ours, theirs, _) in zip(sweep["noise"], second, strict=True):
        yield f"Scenario II, {noise}: RSKF", ours, "dB", f"<= {theirs - 3:.1f}"
        yield f"Scenario II, {noise}: VFF-PRKRSL", theirs, "dB", ""
    yield "Scenario II, gaussian: oracle", second[-1, -1], "dB", ""


def _after_a_jump(channels: Channels) -> Iterator[Row]:
    for noise in "stable", "gaussian":
        result = _run(channels, channel={1: "scenario-2", 2501: "scenario-1"}, noise=noise)
        curve = result.nmsd_db.sel(estimator="RSKF", sample=slice(2501, None)).values
        yield f"From Scenario II to I, {noise}: 300 samples on", curve[299], "dB", "<= -30"
        yield f"From Scenario II to I, {noise}: under −30 dB after", np.argmax(curve < -30) + 1, "samples", ""


def _on_drifting_taps(channels: Channels) -> Iterator[Row]:
    rates = [1e-7, 1e-6, 1e-5, 1e-4, 1e-3]
    best = {"name": "RLS", "tune": {"forgetting": [1 - 2.0**-power for power in range(4, 14)]}}
    for label, setting in {
        "Scenario I": {"channel": "scenario-1"},
        "64 dense taps": {"channel": _random(64)},
        "64 dense taps, pole 0.95": {"channel": _random(64), "input": STEEP_INPUT["pole 0.95"]},
    }.items():
        rivals = {"estimators": ["RSKF", best], "trials": 20, "tuning_trials": 4, "sweep": {"drift": rates}}
        result = _run(channels, noise="gaussian", **setting, **rivals)
        ours, theirs = result.steady_mean_db.transpose("estimator", "drift").values
        for rate, gap in zip(rates, ours - theirs, strict=True):
            yield f"{label}, drift {rate:g}: behind RLS at its best forgetting", gap, "dB", "<= 1.5"


def _against_the_best(channels: Channels) -> Iterator[Row]:
    """The most by which RSKF trails the best of the papers' estimators, at any SNR and sample."""
    place = np.arange(64)
    pulses = np.sinc(place - 12.4) + 0.8 * np.sinc(place - 23.7) - 0.6 * np.sinc(place - 41.5)
    pulses *= np.sqrt(2.7 / (pulses @ pulses))
    few = {"inputs": {"white": "white"} | STEEP_INPUT}
    cases: dict[str, dict[str, Any]] = {
        "Scenario I": {"channel": "scenario-1"},
        "Scenario II": {"channel": "scenario-2"},
        "16 dense taps": {"channel": _random(16), "first": 500},
        "64 dense taps": {"channel": _random(64)},
        "256 dense taps": {"channel": _random(256), "trials": 4, "first": 2048},
        "64 dense taps, stable noise": few | {"channel": _random(64), "noise": "stable"},
        "64 dense taps, mixture noise": few | {"channel": _random(64), "noise": "mixture"},
        "64 dense taps, real": few | {"channel": _random(64), "signals": "real"},
        "One tap of 64": few | {"channel": _random(64, nonzero=1)},
        "Three sinc pulses": few | {"channel": {"taps": pulses.tolist()}},
    }
    for label, case in cases.items():
        setting = {"trials": 40, "noise": "gaussian", "first": 512, "inputs": INPUTS} | case
        first, inputs = setting.pop("first"), setting.pop("inputs")
        sweep = {"input": inputs, "snr_db": [0, 20, 40]}
        result = _run(channels, **setting, samples=first + 500, estimators=["RSKF", *PAPERS], sweep=sweep)
        curves = result.nmsd_db.sel(sample=slice(first, None))
        gaps = curves.sel(estimator="RSKF") - curves.sel(estimator=PAPERS).min("estimator")
        for name, gap in zip(inputs, gaps.max(["snr_db", "sample"]).values, strict=True):
            yield f"{label}, {name}: behind the best by at most", gap, "dB", "<= 0.5"
        if lost := int(result.diverged.sel(estimator="RSKF").sum()):
            yield f"{label}: left out for ending above 0 dB", lost, "trials", ""


def _at_other_levels() -> Iterator[Row]:
    random = np.random.default_rng(SEED)
    change = 0.0
    for _ in range(20):
        x, noise = random.standard_normal(2000), 0.05 * random.standard_t(1.5, 2000)
        taps = random.standard_normal(64) * (random.random(64) < 0.2)
        d = np.convolve(x, taps)[:2000] + noise
        plain = estimators.rskf(64).track(x, d, taps)
        for x_gain, d_gain in product((1e-6, 1, 1e6), repeat=2):
            gain = d_gain / x_gain
            scaled = estimators.rskf(64).track(x_gain * x, d_gain * d, gain * taps) / gain**2
            change = max(change, np.abs(10 * np.log10(scaled / plain)).max())
    yield "Scaling x or d by 1e-6 or 1e6 moves a trial's NMSD by at most", change, "dB", "< 0.1"
