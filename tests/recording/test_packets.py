"""Recordings that hold more than the sent file says: other sound, other packets, and repeats."""

import numpy as np
import pytest
from scipy import signal

import uwchan
from tests.recording.links import (
    PASSBAND,
    Link,
    as_arrays,
    as_wavs,
    error_db,
    noisy,
    probe,
    sparse_taps,
    taps_error_db,
    taps_of,
    white,
)
from uwchan.recording.estimate import estimate_channel

TAPS, LEAD = sparse_taps(), 300
M_SEQUENCE = 2.0 * signal.max_len_seq(9)[0] - 1 + 0j


def sweep(count):
    return np.exp(1j * np.pi * np.arange(-count / 2, count / 2) ** 2 / count)


def heard(played, rng, taps=TAPS):
    clean = np.pad(np.convolve(played, taps), LEAD)
    return clean + 0.03 * white(len(clean), rng)


def estimate(folder, sent, received, **options):
    return estimate_channel(*as_arrays(folder, sent, received), sample_rate_hz=4000, **options)


@pytest.mark.parametrize("gap", [0, 60])
def test_a_part_that_was_sent_louder_gives_no_late_taps(tmp_path, rng, gap):
    head, payload = np.pad(sweep(400), (0, gap)), 0.15 * white(200, rng)
    channel = estimate(tmp_path, np.r_[head, payload], heard(np.r_[head, 2.5 * payload], rng))
    assert channel.sizes["tap"] < 90
    assert taps_error_db(channel, TAPS, LEAD) < -30


@pytest.mark.parametrize("width", [0.3, 0.99])
def test_a_payload_that_the_sent_file_lacks_gives_no_late_taps(tmp_path, rng, width):
    payload = signal.lfilter(signal.firwin(31, width), 1, white(1500, rng))
    channel = estimate(tmp_path, sweep(400), heard(np.r_[sweep(400), np.zeros(60), payload], rng))
    assert channel.sizes["tap"] < 90
    assert taps_error_db(channel, TAPS, LEAD) < -30


def test_a_knock_far_louder_than_the_probe_is_passed_over(tmp_path, rng):
    received = np.pad(heard(sweep(400), rng), (3000, 0)) + 0.01 * white(4063, rng)
    received[500:800] += 20 * white(300, rng)
    assert taps_error_db(estimate(tmp_path, sweep(400), received), TAPS, 3000 + LEAD) < -30


def test_weak_echoes_long_after_a_ping_are_kept(tmp_path, rng):
    lags, taps = [0, 150, 330, 750], np.zeros(751)
    taps[lags] = [1, -0.8, 0.3, 0.05]
    channel = estimate(tmp_path, sweep(400), heard(sweep(400), rng, taps))
    found = taps_of(channel)[np.isin(np.rint(channel["delay"] * 4000), lags)]
    np.testing.assert_allclose(found, taps[lags], atol=0.015)


def test_reverberation_that_outlasts_the_probe_is_kept(tmp_path, rng):
    taps = white(500, rng) * np.exp(-np.arange(500) / 200)
    channel = estimate(tmp_path, sweep(120), heard(sweep(120), rng, taps))
    assert 400 < channel.sizes["tap"] < 550


@pytest.mark.parametrize("pause", [0, 700])
@pytest.mark.parametrize("place", [0, 2])
def test_the_packet_that_matches_is_found_among_louder_ones(tmp_path, rng, pause, place):
    packets = [np.r_[sweep(300), 0.3 * white(200, rng)] for _ in range(4)]
    played = [np.pad(each, (0, pause)) * (1 if at == place else 1.5) for at, each in enumerate(packets)]
    channel = estimate(tmp_path, packets[place], heard(np.concatenate(played), rng))
    assert channel.attrs["repeats"] == 1
    assert np.nan_to_num(channel.attrs["frequency_shift_hz"]) == 0
    assert taps_error_db(channel, TAPS, LEAD + place * (500 + pause)) < -20


PATHS = {
    0: lambda times: 1 + 0 * times,
    9: lambda times: 0.6 * np.exp(2j * np.pi * times),
    30: lambda times: 0.5 * np.cos(2 * np.pi * 0.6 * times),
    63: lambda times: 0.3 * np.exp(-2j * np.pi * 0.8 * times),
}


def heard_moving(played, rng):
    """Only the first path has a mean."""
    times = np.arange(len(played) + 63) / 4000
    clean = sum(gain(times) * np.pad(played, (lag, 63 - lag)) for lag, gain in PATHS.items())
    return np.pad(clean, LEAD) + 0.05 * white(len(clean) + 2 * LEAD, rng)


@pytest.mark.parametrize(
    ("one", "pause", "in_file"),
    [(M_SEQUENCE, 0, 30), (M_SEQUENCE, 0, 1), (sweep(512), 0, 30), (sweep(256), 344, 1)],
    ids=["m-sequences", "a looped m-sequence", "sweeps", "pings"],
)
def test_repeats_give_the_channel_over_time(tmp_path, rng, one, pause, in_file):
    played = np.tile(np.pad(one, (0, pause)), 30)
    channel = estimate(tmp_path, np.tile(one, in_file), heard_moving(played, rng))
    assert channel.attrs["repeats"] == 30
    assert channel["travel_time"].item() == pytest.approx(LEAD / 4000)
    truth, times = np.zeros(channel["cir"].shape, complex), channel["time"].values
    for lag, gain in PATHS.items():
        truth[:, np.abs(channel["delay"].values * 4000 - lag).argmin()] = gain(times)
    assert error_db(taps_of(channel)[1:-2], truth[1:-2]) < -30


def test_a_channel_over_time_replays_its_own_recording(tmp_path, rng):
    sent = np.tile(M_SEQUENCE, 30)
    received = heard_moving(sent, rng)
    uwchan.write_channel(estimate(tmp_path, sent, received), tmp_path / "pier.nc")
    channel = uwchan.simulate({"from": tmp_path / "pier.nc"})
    replayed = uwchan.transmit(channel, sent, true_gain=True, true_delay=True)
    assert error_db(replayed[1000:14_000], received[1000:14_000]) < -23


def test_repeats_at_uneven_times_follow_each_path_against_the_first(tmp_path, rng):
    played = np.concatenate([np.pad(sweep(200), (0, pause)) for pause in rng.integers(100, 300, 20)])
    channel = estimate(tmp_path, sweep(200), heard_moving(played, rng))
    first, second = (
        taps_of(channel)[1:-2, np.abs(channel["delay"].values * 4000 - lag).argmin()] for lag in (0, 9)
    )
    assert channel.attrs["repeats"] == 20
    assert error_db(second / first, PATHS[9](channel["time"].values[1:-2])) < -20


@pytest.mark.parametrize(("pause", "scale"), [(0, 0), (0, 1e-3), (3001, 0)])
def test_repeats_through_a_still_channel_give_their_mean(tmp_path, rng, pause, scale):
    link, one = Link(scale=scale), probe("chirp", 0.125, rng)
    received = noisy(link.hear(np.tile(np.pad(one, (0, pause)), 8)), 10, rng)
    channel = estimate_channel(*as_wavs(tmp_path, one, received), **PASSBAND)
    assert (channel.attrs["repeats"], channel["cir"].dims) == (8, ("tap",))
    assert link.nmsd_db(channel) < -26
    # Only a loop has a period that the sent file gives.
    assert channel.attrs["doppler_scale"] == pytest.approx(np.nan if pause else scale, abs=1e-6, nan_ok=True)


def test_a_count_of_taps_that_spans_two_arrivals_makes_them_echoes(tmp_path, rng):
    sent, taps = M_SEQUENCE - M_SEQUENCE.mean(), np.r_[1, np.zeros(999), 0.9]
    received = heard(sent, rng, taps)
    assert estimate(tmp_path, sent, received).attrs["repeats"] == 2
    assert taps_error_db(estimate(tmp_path, sent, received, taps=1100), taps, LEAD) < -20


def test_the_delay_spread_is_that_of_the_paths(tmp_path, passband):
    link, channel = Link(), estimate_channel(*as_wavs(tmp_path, *passband), **PASSBAND)
    spread = np.sqrt(np.cov(link.delays, aweights=link.gains**2, bias=True))
    assert channel["rms_delay_spread"].item() == pytest.approx(spread, rel=0.03)
