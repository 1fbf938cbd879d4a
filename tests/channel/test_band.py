"""Water, seabeds and gains that follow frequency, against images evaluated at each frequency."""

from functools import partial

import numpy as np
import pytest

import uwchan
from tests import broadband
from tests.broadband import absorption_db_km, band, errors_db, flat_sea, mackenzie, reflection, response_of
from tests.images import thorp_db_per_km
from uwchan.channel.expected import expected_shape
from uwchan.channel.storage import write_channel
from uwchan.ocean.scenario import load_scenario
from uwchan.ocean.seabeds import SEABEDS
from uwchan.propagation.trace import trace
from uwchan.report.facts import ocean_facts

CARRIER, BANDWIDTH = 26_000, 15_600
HZ = band(CARRIER, BANDWIDTH)
WATERS = {"fresh": (8, 0), "brackish": (5, 7), "polar": (-1, 33), "tropical": (28, 36)}
LAYERS = {
    "silt over limestone": ("limestone", [(0.5, "silt")]),
    "mud over rock": ("rock", [(0.3, "mud")]),
    "three over basalt": ("basalt", [(0.1, "clay"), (0.2, "muddy sand"), (0.1, "gravel")]),
}
SAND = {"name": "sand"}


def scenario(water=WATERS["tropical"], seabed=SAND, distance=500, count=12_000, **changes):
    temperature, salinity = water
    speed = mackenzie(temperature, salinity, 10)
    return {
        "frequency_hz": CARRIER,
        "water": {"depth_m": 20, "sound_speed_m_s": speed, "salinity_psu": salinity},
        "seabed": seabed,
        "source": {"depth_m": 6},
        "receiver": {"depth_m": 13, "range_m": distance},
        "taps": {"bandwidth_hz": BANDWIDTH, "count": count, "truncate": True},
        "engine": "rays",
    } | changes


def exact(water=WATERS["tropical"], below=SEABEDS["sand"], layers=(), distance=500, hz=HZ):
    speed = mackenzie(*water, 10)
    seabed = partial(reflection, half_space=below, layers=layers, speed=speed)
    ends = {"source": 6, "receiver": 13, "distance": distance, "orders": 30 + int(distance) // 12}
    return flat_sea(hz, depth=20, speed=speed, db_km=absorption_db_km(hz, *water, 10), seabed=seabed, **ends)


def layered(below, layers):
    """A seabed as a scenario has it, and as `exact` does."""
    typed = {"name": below, "layers": [{"thickness_m": size, "name": name} for size, name in layers]}
    return typed, {"below": SEABEDS[below], "layers": [(size, *SEABEDS[name][:3]) for size, name in layers]}


def assert_right(link, truth):
    level, response = errors_db(response_of(link, HZ), truth)
    assert level < 0.3
    assert response < -25


@pytest.mark.parametrize("name", WATERS)
def test_each_water_absorbs_as_it_should_across_the_band(name):
    channel = uwchan.simulate(scenario(WATERS[name], distance=3000), workers=1)
    assert_right(channel, exact(WATERS[name], distance=3000))


@pytest.mark.parametrize("name", SEABEDS)
def test_each_named_seabed_is_its_ratios_to_the_water(name):
    water = list(WATERS.values())[list(SEABEDS).index(name) % len(WATERS)]
    channel = uwchan.simulate(scenario(water, name, distance=150), workers=1)
    assert_right(channel, exact(water, SEABEDS[name], distance=150))


@pytest.mark.parametrize("name", LAYERS)
def test_layers_follow_frequency(name):
    typed, truth = layered(*LAYERS[name])
    assert_right(
        uwchan.simulate(scenario(seabed=typed, distance=200), workers=1), exact(distance=200, **truth)
    )


def test_typed_numbers_are_set_against_the_waters_own_density():
    water = WATERS["tropical"]
    speed, density = mackenzie(*water, 10), broadband.water_density(*water)
    typed = {"sound_speed_m_s": 2600, "density_kg_m3": 2200, "attenuation_db_wavelength": 0.2}
    layer = {
        "sound_speed_m_s": 1600,
        "density_kg_m3": 1500,
        "attenuation_db_wavelength": 0,
        "thickness_m": 0.2,
    }
    typed |= {"shear_speed_m_s": 900, "shear_attenuation_db_wavelength": 0.6, "layers": [layer]}
    below, layers = (
        (2600 / speed, 2200 / density, 0.2, 900 / speed, 0.6),
        [(0.2, 1600 / speed, 1500 / density, 0)],
    )
    assert_right(uwchan.simulate(scenario(seabed=typed), workers=1), exact(water, below, layers))


def test_a_path_in_a_null_at_the_carrier_is_kept():
    # A quarter of a wavelength of the mean impedance reflects nothing, here at the first seabed path's angle.
    water, grazing = WATERS["fresh"], np.arctan2(2 * 20 - 6 - 13, 30)
    speed = mackenzie(*water, 10)
    numbers = {"sound_speed_m_s": speed, "attenuation_db_wavelength": 0}
    thickness = 5 / 4 * speed / CARRIER / np.sin(grazing)
    typed = numbers | {
        "density_kg_m3": 4000,
        "layers": [numbers | {"density_kg_m3": 2000, "thickness_m": thickness}],
    }
    channel = uwchan.simulate(scenario(water, typed, distance=30), workers=1)
    first = channel.isel(path=np.flatnonzero(channel.path_bottom_bounces == 1)[0])
    assert np.hypot(first.path_gain_real, first.path_gain_imag) * 36 < 0.002
    assert_right(channel, exact(water, (1, 4, 0, 0, 0), [(thickness, 1, 2, 0)], distance=30))


def test_stored_arrivals_follow_frequency_when_cut_again_still_or_moving(tmp_path):
    typed, truth = layered(*LAYERS["silt over limestone"])
    grid = {"receiver": {"depth_m": [4, 13], "range_m": 1000}, "taps": {"bandwidth_hz": 1000}}
    write_channel(uwchan.simulate(scenario(seabed=typed, **grid), workers=1), tmp_path / "narrow.nc")
    again = {"from": tmp_path / "narrow.nc", "receiver": {"depth_m": 13}, "taps": scenario()["taps"]}
    assert_right(uwchan.simulate(again), exact(distance=1000, **truth))

    moving = uwchan.simulate(again | {"motion": {"duration_s": 0.5, "receiver_velocity_m_s": 1}})
    taken_out = np.exp(2j * np.pi * float(moving.doppler) * 0.5 * HZ / CARRIER)
    assert_right(moving.isel(time=-1), exact(distance=1000.5, **truth) / taken_out)


def test_each_member_of_an_ensemble_has_its_own_layers():
    typed, truth = layered(*LAYERS["mud over rock"])
    typed |= {"sound_speed_m_s": 1700}
    vary = {"members": 2, "vary": {"seabed.sound_speed_m_s": [1600, 2400]}}
    channel = uwchan.simulate(scenario(seabed=typed, distance=200, ensemble=vary), workers=1)
    for member, speed in enumerate(channel.drawn_seabed_sound_speed_m_s.values):
        below = (speed / mackenzie(*WATERS["tropical"], 10), *SEABEDS["rock"][1:])
        assert_right(channel.isel(member=member), exact(distance=200, **truth | {"below": below}))


def test_layers_on_a_slope_match_the_images_of_a_wedge():
    typed, truth = layered(*LAYERS["silt over limestone"])
    content = scenario(seabed=typed, distance=300)
    content["water"] |= {"depth_m": [[0, 20], [400, 40]]}
    channel = uwchan.simulate(content, workers=1)

    speed, wedge = content["water"]["sound_speed_m_s"], np.arctan(20 / 400)
    source, receiver = 400 + 6j, 700 + 13j  # from the apex
    total = np.zeros(len(HZ), complex)
    for n in range(-25, 26):
        for sign in (1, -1):
            image = abs(receiver) * np.exp(1j * (2 * n * wedge + sign * np.angle(receiver)))
            length, heading = abs(image - source), np.angle(image - source)
            # Unfolded, the seabeds are at odd multiples of the wedge's angle.
            beds = np.sign(n) * (2 * np.arange(abs(n)) + 1) * wedge
            gain = sign * (-1) ** n * 10 ** (-absorption_db_km(HZ, *WATERS["tropical"], 15) * length / 20_000)
            for grazing in abs(heading - beds):
                gain = gain * reflection(HZ, grazing, truth["below"], truth["layers"], speed)
            total += gain * np.exp(-2j * np.pi * HZ * length / speed) / length
    assert_right(channel, total)


def paths_of_a_gradient(channel, top, gradient):
    """Circular arcs in 100 m of water, sampled along each path: its depths and the steps between them."""
    for path in range(channel.sizes["path"]):
        angle, depth, rows = (
            np.radians(float(channel.path_launch_angle[path])),
            float(channel.source_depth),
            [],
        )
        step = float(channel.receiver_range) / 2000
        for _ in range(2000):
            rows.append((depth, step / np.cos(angle)))
            depth, angle = depth + step * np.tan(angle), angle - step * gradient / (top + gradient * depth)
            if not 0 < depth < 100:
                depth, angle = (-depth if depth < 0 else 200 - depth), -angle
        yield path, *np.transpose(rows)


def test_each_path_is_absorbed_by_the_water_that_it_crosses():
    water = {"depth_m": 100, "sound_speed_m_s": [[0, 1540], [100, 1470]]}
    ends = {"source": {"depth_m": 10, "angles_deg": [-25, 25]}, "receiver": {"depth_m": 30, "range_m": 350}}
    wide = {"frequency_hz": 100_000, "taps": {"bandwidth_hz": 60_000, "count": 20_000}}
    channel = uwchan.simulate(scenario(seabed="rock", **ends, **wide) | {"water": water}, workers=1)
    hz, depths = band(100_000, 60_000), np.linspace(0, 100, 21)
    heat = [broadband.sea_temperature(1540 - 0.7 * depth, depth) for depth in depths]
    total = 0
    for path, along, steps in paths_of_a_gradient(channel, 1540, -0.7):
        loss = (
            absorption_db_km(np.r_[100_000, hz][:, None], np.interp(along, depths, heat), 35, along)
            @ steps
            / 1000
        )
        own = channel.isel(path=path)
        assert float(own.path_absorption_db) == pytest.approx(loss[0], abs=0.05)
        gain = complex(own.path_gain_real, own.path_gain_imag) * 10 ** ((loss[0] - loss[1:]) / 20)
        total = total + gain * np.exp(-2j * np.pi * (hz - 100_000) * float(own.path_delay))
    assert np.ptp(channel.path_temperature.values) > 4
    assert errors_db(response_of(channel, hz), total)[0] < 0.1


def test_absorption_changes_along_an_estuary(tmp_path):
    casts = {}
    for at, temperature, salinity in ((0, 26.1, 0), (2000, 12.8, 35)):
        casts[at] = tmp_path / f"{at}.csv"
        rows = "".join(f"{depth},1500,{temperature},{salinity}\n" for depth in (0, 20))
        casts[at].write_text("depth,sound speed,temperature,salinity\n" + rows)
    content = scenario(distance=[500, 2000]) | {"water": {"depth_m": 20, "sound_speed_m_s": casts}}
    channel = uwchan.simulate(content, workers=1)
    fresh, salt = absorption_db_km(CARRIER, np.array([26.1, 12.8]), np.array([0, 35]), 10)
    direct = channel.path_absorption_db[[0, int(channel.path_count[0])]]
    np.testing.assert_allclose(direct, [0.5 * (7 * fresh + salt) / 8, fresh + salt], atol=0.03)


def test_the_angle_at_layers_under_refracting_water_is_the_same_by_snell_and_by_tracing():
    water = {"depth_m": 20, "sound_speed_m_s": [[0, 1520], [20, 1500]]}
    content = scenario(seabed=layered(*LAYERS["mud over rock"])[0], distance=200)
    flat = uwchan.simulate(content | {"water": water}, workers=1)
    tilted = uwchan.simulate(content | {"water": water | {"depth_m": [[0, 20], [300, 20.00001]]}}, workers=1)
    assert (flat.sizes["bounce"], tilted.sizes["bounce"] > 1) == (1, True)
    assert errors_db(response_of(tilted, HZ), response_of(flat, HZ))[1] < -25


@pytest.mark.parametrize(
    ("suffix", "options", "db_km"),
    [
        (".env", "'CVWF'\n5 7 8 10", absorption_db_km(HZ, 5, 7, 10)),
        (".env", "'CVWT'", thorp_db_per_km(HZ)),
        (".arr", "'CVWT'", thorp_db_per_km(HZ)),
    ],
)
def test_bellhops_own_files_follow_frequency_too(tmp_path, suffix, options, db_km):
    (tmp_path / "bay.env").write_text(
        f"'bay'\n26000\n1\n{options}\n0 0 20\n0 1500 /\n20 1500 /\n'A' 0\n20 1650 0 1.9 0.8 /\n"
        "1\n6 /\n1\n13 /\n1\n1 /\n'A'\n3000\n-32 32 /\n20 21 1.01\n"
    )
    content = {"from": tmp_path / "bay.env", "taps": scenario()["taps"]}
    if suffix == ".arr":
        trace(load_scenario(content), tmp_path / "run")
        (content["from"],) = (tmp_path / "run").glob("*.arr")
    seabed = partial(reflection, half_space=(1.1, 1.9, 0.8, 0, 0))
    ends = {"source": 6, "receiver": 13, "distance": 1000}
    truth = flat_sea(HZ, depth=20, speed=1500, db_km=db_km, seabed=seabed, **ends)
    assert_right(uwchan.simulate(content, workers=1), truth)


def test_echoes_past_the_limit_are_refused():
    layer = {"name": "clay", "thickness_m": 500, "attenuation_db_wavelength": 0}
    with pytest.raises(
        uwchan.InputError, match=r"seabed.layers: their echoes need .* over the limit of 65,536"
    ):
        uwchan.simulate(scenario(seabed={"name": "sand", "layers": [layer]}), workers=1)


def test_the_channel_states_its_water_seabed_and_absorption():
    typed, _ = layered(*LAYERS["silt over limestone"])
    content = scenario(seabed=typed, distance=200) | {"water": {"depth_m": 20, "sound_speed_m_s": 1500}}
    facts = ocean_facts(uwchan.simulate(content, workers=1))
    assert facts["Water"].startswith("1500 m/s, 12.8")
    assert facts["Water"].endswith("salinity 35")
    assert facts["Absorption"].startswith("Francois–Garrison, 4.9")
    assert facts["Seabed"] == (
        "0.5 m of silt (1575 m/s, 1745 kg/m³, 1 dB/λ); "
        "over limestone (3000 m/s, 2464 kg/m³, 0.1 dB/λ, shear 1500 m/s)"
    )


@pytest.mark.parametrize("seabed", ["clay", "sand", "limestone", layered(*LAYERS["mud over rock"])[0]])
def test_the_number_of_taps_can_be_guessed_without_tracing(seabed):
    ends = {"receiver": {"depth_m": [4, 13], "range_m": [300, 600]}, "taps": {"bandwidth_hz": 4000}}
    content = scenario(seabed=seabed, **ends)
    guess, channel = expected_shape(load_scenario(content)), uwchan.simulate(content, workers=1)
    assert (guess.taps, guess.links) == (pytest.approx(channel.sizes["tap"], rel=0.4), 4)
