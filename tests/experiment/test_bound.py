import numpy as np
import pytest
from scipy import integrate, special
from scipy.linalg import toeplitz

from tests.experiment.helpers import SMALL, draws, run
from uwchan.experiment.headline import flags
from uwchan.experiment.signals import noises


def information(density, radii, dimensions):
    """About a shift along one axis, by differences of a density that is given against the radius."""
    shell = 2 if dimensions == 1 else 2 * np.pi * radii
    return integrate.trapezoid(shell * np.gradient(density, radii) ** 2 / density, radii) / dimensions


@pytest.mark.parametrize(
    ("model", "is_complex", "expected"),
    [
        (noises.Stable(alpha=2, scale=3), False, 18),
        (noises.Stable(alpha=2, scale=3), True, 36),
        (noises.Cauchy(scale=3), False, 18),
        (noises.Cauchy(scale=3), True, 36),
        (noises.Cauchy(scale=3, isotropic=True), True, 2 * 9 * 5 / 3),
        (noises.Laplace(scale=3), True, 18),
        (noises.K(shape=1, scale=18), False, 9),  # this is Laplace noise
        (noises.K(shape=1e6, scale=1e-6), True, 1),
        (noises.Mixture(variance=2, impulse_share=0), True, 2),
        (noises.Bursts(alpha=2, scale=1, variance=4, burst_share=0.5), True, 1 / (0.5 / 8 + 0.5 / 4)),
    ],
)
def test_fisher_information_meets_its_closed_forms(model, is_complex, expected):
    assert model.equivalent_variance(is_complex) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("alpha", [0.8, 1.5, 1.9])
@pytest.mark.parametrize("dimensions", [1, 2])
def test_that_of_stable_noise_meets_the_inverse_of_its_characteristic_function(alpha, dimensions):
    radii, t = np.linspace(0, 25, 1001), np.linspace(0, 20 ** (1 / alpha), 4001)
    phase = np.outer(radii, t)
    wave = np.cos(phase) / np.pi if dimensions == 1 else special.j0(phase) * t / (2 * np.pi)
    density = integrate.simpson(wave * np.exp(-(t**alpha)), x=t)
    variance = noises.Stable(alpha=alpha, scale=1, isotropic=True).equivalent_variance(dimensions == 2)
    assert dimensions / variance == pytest.approx(information(density, radii, dimensions), rel=0.01)


def test_those_of_k_and_mixed_noise_meet_their_densities():
    radii = np.linspace(1e-4, 20, 40_001)
    k = 2 / np.pi * radii * special.kv(1, 2 * radii)
    mixed = sum(share / (np.pi * v) * np.exp(-(radii**2) / v) for share, v in [(0.95, 0.01), (0.05, 25)])
    for model, density in (noises.K(), k), (noises.Mixture(), mixed):
        assert 2 / model.equivalent_variance(True) == pytest.approx(information(density, radii, 2), rel=0.005)


@pytest.mark.parametrize(("signals", "variance"), [("real", 2e-4), ("complex", 4e-4)])
def test_it_is_the_inverse_of_the_information_on_the_support(signals, variance):
    keys = {"signals": signals, "input": "coloured", "noise": {"model": "cauchy", "scale": 0.01}, "trials": 1}
    taps = np.array(SMALL["channel"]["taps"])
    sent = toeplitz(draws(**keys).trial(0).x, np.zeros(6))[:, taps != 0]
    curve = run(estimators=["bound"], **keys).nmsd_db[0]
    for samples in (50, 400):
        trace = variance * np.trace(np.linalg.inv(sent[:samples].conj().T @ sent[:samples])).real
        assert curve.sel(sample=samples) == pytest.approx(10 * np.log10(trace / (taps @ taps)), abs=0.02)


def test_maximum_likelihood_reaches_it_in_impulsive_noise():
    keys = {"channel": {"random": {"length": 8}}, "noise": {"model": "cauchy", "isotropic": True}}
    keys |= {"gsnr_db": 15, "samples": 1000, "trials": 100}
    source, errors = draws(**keys), []
    for trial in map(source.trial, range(100)):
        sent, taps, scale = toeplitz(trial.x, np.zeros(8)), np.zeros(8), 0.2 * trial.noise_gain
        for _ in range(15):
            weighted = sent.conj().T / (scale**2 + np.abs(trial.d - sent @ taps) ** 2)
            taps = np.linalg.solve(weighted @ sent, weighted @ trial.d)
        errors.append(np.sum(np.abs(taps - trial.stretches()[0].taps) ** 2) / 2.7)
    bound = run(estimators=["bound"], **keys).nmsd_db[0, -1].item()
    assert 10 * np.log10(np.mean(errors)) == pytest.approx(bound, abs=0.4)


@pytest.mark.parametrize("drift", [0, 1e-5])
def test_the_kalman_filter_reaches_it_in_gaussian_noise(drift):
    result = run(estimators=["oracle", "bound"], drift=drift, trials=150)
    oracle, bound = result.nmsd_db[:, 200:].mean("sample").values
    assert oracle == pytest.approx(bound, abs=0.5)


def test_on_band_limited_taps_it_lies_a_little_below_the_oracle():
    delays = np.arange(64) - 20.3
    pulse = np.sinc(delays) * np.exp(-((delays / 12) ** 2))
    result = run(channel={"taps": pulse.tolist()}, estimators=["oracle", "bound"], samples=1000, trials=20)
    assert 0 < result.nmsd_db[0, -1] - result.nmsd_db[1, -1] < 1.5


def test_noise_without_a_finite_information_has_none():
    result = run(estimators=["RLS", "bound"], noise={"model": "k", "shape": 0.5})
    assert "bound did not run: K noise of shape 0.5 has infinite" in flags(result)[0]
