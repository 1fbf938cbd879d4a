"""Choosing between rays and modes, saying so, and cutting such a channel again."""

import numpy as np
import pytest
import xarray as xr

import uwchan
from tests.propagation.waveguides import exact_response, misses_db, ocean
from uwchan.channel.build import build_channel
from uwchan.channel.storage import write_channel
from uwchan.channel.summary import link_table
from uwchan.core.errors import InputError
from uwchan.ocean.scenario import load_scenario
from uwchan.propagation.engines import engines_for, solve
from uwchan.report.facts import channel_facts

# Rays hold at the near range, and the far one is in a shadow.
SUMMER = ocean(6000, 2000, [[0, 1530], [20, 1515]], "clay", 5, 10, [60, 700])
SHALLOW = ocean(250, 100, [[0, 1500], [20, 1500]], "sand", 8, 17, 1000)
DRIFT = {"duration_s": 0.2, "receiver_velocity_m_s": 0.3}


@pytest.fixture(scope="module")
def solutions(tmp_path_factory):
    scenario, folder = load_scenario(SUMMER), tmp_path_factory.mktemp("engines")
    return {engine.name: solve(engine, scenario, folder) for engine in engines_for(scenario)}


@pytest.fixture(scope="module")
def channel(solutions):
    return build_channel(load_scenario(SUMMER), solutions)


@pytest.fixture
def again(channel, tmp_path):
    write_channel(channel, tmp_path / "summer.nc")
    return lambda **keys: uwchan.simulate({"from": str(tmp_path / "summer.nc"), **keys})


def test_modes_take_only_the_links_where_rays_miss(channel, again):
    truth = exact_response(SUMMER, 24)
    assert channel["tap_engine"].values.tolist() == [0, 1]
    assert abs(misses_db(channel, *truth)[0]).max() < 0.3
    level, response = misses_db(again(engine="rays", taps={"bandwidth_hz": 2000, "count": 300}), *truth)
    assert abs(level[1]) > 1
    assert channel["ray_level_gap_db"].values == pytest.approx(level, abs=0.7)
    assert channel["ray_response_gap_db"].values[1] == pytest.approx(response[1], abs=1)


def test_the_channel_says_which_engine_made_it(channel, again):
    assert [link["tap_engine"] for link in link_table(channel)] == ["rays", "modes"]
    assert channel_facts(channel)["Taps from"] == "modes (1); rays, checked by modes (1)"
    assert "in level" in channel_facts(channel)["Rays less modes"]
    assert channel_facts(again(engine="rays"))["Taps from"] == "rays, not checked by modes"
    assert np.isnan(channel["sparsity"].values).tolist() == [False, True]


def test_modes_time_a_link_as_paths_do(channel):
    by_modes = uwchan.simulate(SUMMER | {"engine": "modes"}).isel(receiver_range=0)
    by_rays = channel.isel(receiver_range=0)
    assert by_modes["travel_time"] == pytest.approx(float(by_rays["travel_time"]), abs=0.5 / 2000)
    assert by_modes["rms_delay_spread"] == pytest.approx(float(by_rays["rms_delay_spread"]), rel=0.2)


def test_dropping_paths_on_purpose_does_not_call_in_modes(again):
    sparse = again(taps={"bandwidth_hz": 2000, "dynamic_range_db": 0.1})
    assert sparse["tap_engine"].values.tolist() == [0, 1]


def test_cutting_again_gives_the_same_taps_or_those_of_a_narrower_band(channel, again):
    xr.testing.assert_equal(again(taps=SUMMER["taps"])["cir"], channel["cir"])
    taps = {"bandwidth_hz": 700, "count": 80}
    far = {"receiver": {"depth_m": [10], "range_m": 700}, "taps": taps}
    assert misses_db(again(**far), *exact_response(SUMMER | far, 7))[1] < -30


@pytest.mark.parametrize(
    ("keys", "reason"), [({"taps": {"bandwidth_hz": 3000}}, "of up to 2000"), ({"motion": DRIFT}, "motion")]
)
def test_rays_that_are_known_to_miss_are_taken_only_on_request(again, keys, reason):
    with pytest.raises(InputError, match=f"{reason}.* the rays miss on 1 of"):
        again(**keys)
    for allowed in (again(**keys, engine="rays"), again(**keys, receiver={"range_m": 60})):
        assert not allowed["tap_engine"].any()
        assert "modes_start" not in allowed


def test_modes_fill_in_where_rays_find_no_path(solutions):
    rays = solutions["rays"].isel(path=slice(0)).assign_attrs(silence="no sound, because of a shadow")
    rays["path_count"] = xr.zeros_like(rays["path_count"])
    channel = build_channel(load_scenario(SUMMER), solutions | {"rays": rays})
    assert channel["tap_engine"].all()
    assert "silence" not in channel.attrs
    with pytest.raises(InputError, match="because of a shadow"):
        build_channel(load_scenario(SUMMER), {"rays": rays})


def test_a_channel_from_modes_alone_is_stored_and_cut_again(tmp_path):
    channel = uwchan.simulate(SHALLOW)
    write_channel(channel, tmp_path / "shallow.nc")
    stored = {"from": str(tmp_path / "shallow.nc")}
    xr.testing.assert_equal(uwchan.simulate(stored | {"taps": SHALLOW["taps"]})["cir"], channel["cir"])
    for keys in ({"motion": DRIFT}, {"engine": "rays"}, {"taps": {"spacing": "fit", "count": 8}}):
        with pytest.raises(InputError, match="from modes alone"):
            uwchan.simulate(stored | keys)


def test_an_array_keeps_its_hydrophones_in_step(tmp_path):
    taps, place = {"bandwidth_hz": 100, "count": 60}, {"range_m": 1000}
    array = uwchan.simulate(SHALLOW | {"receiver": place | {"depth_m": 5, "array_m": [0, 6, 12]}})
    write_channel(array, tmp_path / "array.nc")
    again = uwchan.simulate({"from": str(tmp_path / "array.nc"), "taps": taps})
    truth = exact_response(SHALLOW | {"receiver": place | {"depth_m": [5, 11, 17]}}, 7)
    assert misses_db(again, *truth)[1].max() < -30
