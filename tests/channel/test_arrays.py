import numpy as np
import pytest

import uwchan
from uwchan.channel.storage import write_channel
from uwchan.core.errors import InputError
from uwchan.ocean.scenario import load_scenario
from uwchan.report.facts import channel_summary

OFFSETS = [0, 0.5, 6]
SEA = {
    "frequency_hz": 12000,
    "water": {"depth_m": 40, "sound_speed_m_s": 1500},
    "seabed": "silt",
    "source": {"depth_m": 10},
    "receiver": {"depth_m": [20, 26], "range_m": [200, 300], "array_m": OFFSETS},
    "taps": {"bandwidth_hz": 2000},
}
MOTION = {"duration_s": 2, "source_velocity_m_s": 0.5, "wind_speed_m_s": 4}


def simulate(scenario):
    return uwchan.simulate(scenario, workers=1)


def spectrum(link):
    """On one clock and one scale, over the middle of the band."""
    offsets = np.linspace(-0.4, 0.4, 200) * float(link["tap_rate"])
    delays = link["delay"].values + float(link["travel_time"])
    gains = link["cir"].values * 10 ** (float(link["gain_db"]) / 20)
    return gains @ np.exp(-2j * np.pi * np.outer(delays, offsets))


def gap_db(one, other):
    return 20 * np.log10(np.linalg.norm(one - other) / np.linalg.norm(other) + 1e-15)


@pytest.fixture(scope="module")
def array():
    return simulate(SEA)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"frequency_hz": 300, "taps": {"bandwidth_hz": 200}},
        {"frequency_hz": 500, "taps": {"bandwidth_hz": 200}},
    ],
)
def test_a_hydrophone_hears_what_a_lone_receiver_there_would(keys):
    array = simulate(SEA | keys)
    lone = simulate(SEA | keys | {"receiver": {"depth_m": [26, 26.5, 32], "range_m": 300}})
    assert array["cir"].dims == ("receiver_depth", "receiver_range", "hydrophone", "tap")
    assert array["gain_db"].dims == array["travel_time"].dims == ("receiver_depth", "receiver_range")
    link = array.sel(receiver_depth=26, receiver_range=300)
    assert abs(link["cir"]).max() == pytest.approx(1)
    for number in range(3):
        assert gap_db(spectrum(link)[number], spectrum(lone.isel(receiver_depth=number))) < -14
    mean_db = -10 * np.log10((10 ** (-lone["loss_db"] / 10)).mean())
    assert float(link["loss_db"]) == pytest.approx(float(mean_db), abs=0.3)
    assert "Loss" in channel_summary(array)


def test_moving_hydrophones_share_a_doppler_and_a_sea():
    channel = simulate(
        SEA | {"receiver": {"depth_m": 20, "range_m": 300, "array_m": [0, 0.001]}, "motion": MOTION}
    )
    assert channel["cir"].dims == ("hydrophone", "time", "tap")
    assert channel["doppler"].dims == ()
    assert gap_db(*channel["cir"].values) < -30
    assert "Doppler" in channel_summary(channel)


def test_an_array_hangs_from_each_depth_that_an_ensemble_draws():
    receiver = {"depth_m": 20, "range_m": 200, "array_m": OFFSETS}
    ensemble = {"members": 2, "vary": {"receiver.depth_m": [15, 25]}}
    channel = simulate(SEA | {"receiver": receiver, "ensemble": ensemble})
    member = channel.isel(member=1)
    alone = simulate(SEA | {"receiver": receiver | {"depth_m": float(member["receiver_depth"])}})
    assert channel["cir"].dims == ("member", "hydrophone", "tap")
    assert gap_db(spectrum(member), spectrum(alone)) < -20


def test_a_stored_array_is_chosen_from_and_cut_again(array, tmp_path):
    write_channel(array, tmp_path / "array.nc")
    receiver = {"depth_m": 26, "range_m": 300, "array_m": [0.5, 6]}
    chosen = simulate({"from": tmp_path / "array.nc", "receiver": receiver})
    link = array.sel(receiver_depth=26, receiver_range=300, hydrophone=[0.5, 6])
    assert gap_db(spectrum(chosen), spectrum(link)) < -20
    moving = simulate({"from": tmp_path / "array.nc", "receiver": {"depth_m": 20}, "motion": MOTION})
    assert moving["cir"].dims == ("receiver_range", "hydrophone", "time", "tap")


def test_a_stored_grid_becomes_an_array(array, tmp_path):
    write_channel(
        simulate(SEA | {"receiver": {"depth_m": [20, 20.5, 23, 26], "range_m": 200}}), tmp_path / "grid.nc"
    )
    made = simulate({"from": tmp_path / "grid.nc", "receiver": {"depth_m": 20, "array_m": OFFSETS}})
    assert gap_db(spectrum(made), spectrum(array.sel(receiver_depth=20, receiver_range=200))) < -20


@pytest.mark.parametrize(
    ("offsets", "message"),
    [
        ([0, 15], "array_m: 41 m is not above the seabed"),
        ([-20, 0], "not under the surface"),
        ([1, 1], "twice"),
    ],
)
def test_an_impossible_array_is_refused(offsets, message):
    with pytest.raises(InputError, match=message):
        load_scenario(SEA | {"receiver": SEA["receiver"] | {"array_m": offsets}})
