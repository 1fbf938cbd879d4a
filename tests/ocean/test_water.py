"""Temperature, salinity, absorption and the seabed that a scenario's keys come to."""

import numpy as np
import pytest

from tests import broadband
from tests.images import thorp_db_per_km
from tests.ocean.scenarios import medium_of, ordinary, refusal, saved
from uwchan.ocean.scenario import load_scenario
from uwchan.ocean.seabeds import SEABEDS


def water(depth=25, **keys):
    return {"water": {"depth_m": depth, **keys}}


@pytest.mark.parametrize("speed", [1445, 1500, 1545])
def test_speeds_alone_mean_a_sea_of_the_temperature_that_fits(speed):
    medium = medium_of(speed=speed)
    heat = broadband.sea_temperature(speed, 25)
    assert medium.temperatures[-1, 0] == pytest.approx(heat, abs=0.15)
    hz = np.array([500, 5e3, 5e4, 5e5])
    np.testing.assert_allclose(
        medium.absorption_db_km(hz)[:, -1, 0], broadband.absorption_db_km(hz, heat, 35, 25), rtol=0.01
    )
    assert medium.seabed.water_density_kg_m3 == pytest.approx(broadband.water_density(heat, 35), abs=1.5)


def test_an_idealised_deep_sea_is_cold_below_and_not_refused():
    assert medium_of(depth=6000).temperatures[[0, -1], 0] == pytest.approx([13, -2], abs=0.2)


@pytest.mark.parametrize(("name", "rate"), [("Thorp", thorp_db_per_km(25000)), ("none", 0), (None, 0)])
def test_other_formulas_ask_nothing_of_the_water(name, rate):
    medium = medium_of(**water(sound_speed_m_s=1400, absorption=name))
    np.testing.assert_allclose(medium.absorption_db_km(25000), rate)
    assert (medium.temperatures, medium.seabed.water_density_kg_m3) == (None, 1000)


@pytest.mark.parametrize("name", ["Francois-Garrison", "François–Garrison", "francois_garrison"])
def test_the_formula_may_be_spelled_as_people_do(name):
    assert medium_of(**water(sound_speed_m_s=1500, absorption=name)).absorption == "francois-garrison"


def test_temperature_with_salinity_stands_in_for_the_speed():
    medium = medium_of(**water(100, temperature_c=[[100, 6], [0, 24], [10, 24]], salinity_psu=33))
    depths = np.linspace(0, 100, 41)
    exact = broadband.mackenzie(np.interp(depths, [10, 100], [24, 6]), 33, depths)
    np.testing.assert_allclose(medium.speed_at(depths, np.zeros(1))[:, 0], exact, atol=0.2)


def test_a_casts_own_water_is_used_unless_some_is_typed(tmp_path):
    cast = str(saved(tmp_path, "depth,temperature,salinity\n0,5,7\n25,5,7\n"))
    assert (medium_of(speed=cast).salinities == 7).all()
    typed = medium_of(**water(sound_speed_m_s=cast, salinity_psu=[[0, 0], [10, 6]]))
    assert typed.at(typed.salinities, [0, 10, 25], 0) == pytest.approx([0, 6, 6])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sound_speed_m_s": 1439}, "give water.salinity_psu, which is 0 in a lake"),
        ({"sound_speed_m_s": 1600}, "no sea of salinity 35 has 1600 m/s at 0 m"),
        ({"sound_speed_m_s": 1466, "temperature_c": 15}, "give water.salinity_psu (0 fits)"),
        ({"sound_speed_m_s": 1560, "salinity_psu": 0}, "no water of salinity 0 has 1560 m/s"),
        ({"temperature_c": 10}, "give both temperature_c and salinity_psu"),
        ({"temperature_c": 283.15, "salinity_psu": 35}, "if that is K, write 10"),
        ({"temperature_c": [[0, 59], [25, 10]], "salinity_psu": 35}, "if that is °F, write 15"),
        (
            {"temperature_c": [[0, 10], [5, 9]], "salinity_psu": 35},
            "water.temperature_c covers only 0 to 5 m",
        ),
        ({"temperature_c": 10, "salinity_psu": 350}, "outside 0 to 45"),
        ({"temperature_c": "cast.csv", "salinity_psu": 35}, "should be a number or [[depth_m, value], ...]"),
        ({"sound_speed_m_s": 1500, "absorption": "thorpe"}, "did you mean 'thorp'"),
    ],
)
def test_water_that_cannot_be_is_refused_with_the_fix(keys, message):
    assert message in refusal(**water(**keys))


@pytest.mark.parametrize(
    ("seabed", "message"),
    [
        ({"name": "sand", "shear_speed_m_s": 1600}, "give a shear_speed_m_s under 1429"),
        ({"name": "chalk", "shear_speed_m_s": 1.1}, "if that is km/s, write 1100"),
        ({"name": "rock", "layers": [{"name": "silt"}]}, "seabed.layers.0.thickness_m is missing"),
        ({"name": "rock", "layers": [{"thickness_m": 1}]}, "seabed.layers.0: sound_speed_m_s is missing"),
        ({"name": "rock", "layers": [{"name": "chalk", "thickness_m": 1}]}, "layers are fluid"),
        (
            {"name": "rock", "layers": [{"name": "sand", "thickness_m": 1, "shear_speed_m_s": 90}]},
            "unknown key",
        ),
        ({"name": "rock", "layers": 101 * [{"name": "sand", "thickness_m": 1}]}, "at most 100"),
    ],
)
def test_a_seabed_that_cannot_be_is_refused(seabed, message):
    assert message in refusal(seabed=seabed)


@pytest.mark.parametrize("name", SEABEDS)
def test_a_name_reflects_alike_under_any_water(name):
    layers = [{"thickness_m": 0.4, "name": "silt"}]
    seabed = medium_of(speed=[[0, 1520], [25, 1460]], seabed={"name": name, "layers": layers}).seabed
    hz, angles = np.array([[900], [25000]]), np.linspace(0.1, 90, 200)
    for speed, local in ((1460, None), (1510, 1510)):
        exact = broadband.reflection(
            hz, np.radians(angles), SEABEDS[name], [(0.4, *SEABEDS["silt"][:3])], speed
        )
        np.testing.assert_allclose(seabed.reflection(hz, angles, local), exact, atol=0.01)


def test_an_ensemble_varies_the_water_and_shear():
    vary = {
        "water.temperature_c": [5, 20],
        "water.salinity_psu": [0, 35],
        "seabed.shear_speed_m_s": [100, 400],
    }
    content = ordinary(**water(temperature_c=10, salinity_psu=35), ensemble={"members": 3, "vary": vary})
    scenario = load_scenario(content)
    for member, drawn in zip(scenario.members(), zip(*scenario.drawn().values(), strict=True), strict=True):
        medium = member.medium()
        assert (
            medium.temperatures[0, 0],
            medium.salinities[0, 0],
            medium.seabed.half_space.shear_speed_m_s,
        ) == drawn


def test_a_receiver_may_be_straight_below_but_not_at_the_source():
    assert load_scenario(ordinary(receiver={"depth_m": 10, "range_m": 0})).medium().is_flat
    assert "a receiver is where the source is" in refusal(receiver={"depth_m": [5, 10], "range_m": [0, 9]})
