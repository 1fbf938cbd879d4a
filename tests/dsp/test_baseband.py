import numpy as np
import pytest

from uwchan.dsp.baseband import envelope, to_passband

CARRIER, BANDWIDTH = 12_000, 4000


def pulse(times):
    """An envelope that is known at every time, and fills nine tenths of the band."""
    tones = np.exp(2j * np.pi * (np.outer(times, np.linspace(-1800, 1800, 7)) + np.arange(7) ** 2 / 7))
    return tones.sum(axis=1) * np.exp(-(((times - 0.1) / 0.02) ** 2))


def passband(fs):
    times = np.arange(int(0.2 * fs)) / fs
    return (pulse(times) * np.exp(2j * np.pi * CARRIER * times)).real


@pytest.mark.parametrize(("fs", "tolerance"), [(48_000, 1e-9), (44_100, 1e-9), (31_234.5, 2e-3)])
@pytest.mark.parametrize("start", [0, -0.01234])
def test_samples_of_a_passband_signal_are_its_envelope(fs, tolerance, start):
    found = envelope(passband(fs), fs, CARRIER, BANDWIDTH).samples(BANDWIDTH, 3000, start)
    np.testing.assert_allclose(found, pulse(start + np.arange(3000) / BANDWIDTH), atol=tolerance)


def test_a_complex_signal_is_read_at_any_times_and_does_not_repeat():
    times = np.random.default_rng(0).uniform(-1, 1, 2000)
    band = envelope(pulse(np.arange(1000) / 5000), 5000, 0, 5000)
    np.testing.assert_allclose(band.at(times), pulse(times), atol=1e-3)


def test_the_share_is_that_of_the_tones_within_the_band():
    assert envelope(passband(48_000), 48_000, CARRIER, 2000).share == pytest.approx(3 / 7)


def test_an_envelope_goes_back_to_passband():
    np.testing.assert_allclose(
        to_passband(pulse, 9600, 48_000, CARRIER, BANDWIDTH), passband(48_000), atol=1e-9
    )
