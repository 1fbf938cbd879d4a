"""The transmission-loss map."""

import numpy as np
import pytest
import xarray as xr

from tests import fullwave
from tests.images import images_of
from tests.propagation.links import PLAIN, ROOT, TAPS, plain, traced
from uwchan.core.inputs import read_yaml
from uwchan.ocean.scenario import load_scenario
from uwchan.propagation.loss import transmission_loss, views


def errors_db(loss, scenario, intensity):
    cells = loss[30:100:9, 100::23].stack(cell=["depth", "range"])
    gains = [images_of(scenario, receiver_depth=z, receiver_range=r).gain for z, r in cells.cell.values]
    return abs(cells.values + 10 * np.log10(list(map(intensity, gains))))


@pytest.mark.parametrize("number", [1, 2])
def test_the_papers_scenarios_show_their_interference(number):
    scenario = read_yaml(ROOT / "data" / "scenarios" / f"scenario-{number}.yaml")
    loss = transmission_loss(load_scenario(scenario))
    assert loss.kind == "coherent"
    assert np.median(errors_db(loss, scenario, lambda gain: abs(gain.sum()) ** 2)) < 0.5


def test_fringes_too_fine_to_draw_give_the_mean_level():
    loss = transmission_loss(load_scenario(plain(source={"pattern_db": [[-90, -50], [90, -50]]}))) - 50
    assert errors_db(loss, PLAIN, lambda gain: np.sum(abs(gain) ** 2)).max() < 0.2


def test_an_env_gives_its_oceans_map_and_a_arr_none(tmp_path):
    scenario = plain(water={"depth_m": [[0, 25], [1000, 12]]})
    traced(scenario | {"beams": {"count": 500, "step_m": 25}}, tmp_path)
    own = transmission_loss(load_scenario(scenario))
    env, arr = (
        load_scenario({"from": str(tmp_path / f"arrivals.{kind}"), **TAPS}) for kind in ("env", "arr")
    )
    assert own.kind == "incoherent"
    np.testing.assert_array_equal(own.isel(range=-1).isnull(), own.depth > 12.02)
    np.testing.assert_allclose(transmission_loss(env), own, atol=0.01)
    assert transmission_loss(arr) is None


@pytest.mark.parametrize("fan", [[-90, 90], [0.1, 0.5]])
def test_eigenrays_run_from_the_source_to_the_receiver_as_their_images_do(fan, tmp_path):
    scenario = plain(source={"angles_deg": fan})
    views(load_scenario(scenario)).to_netcdf(tmp_path / "views.nc")
    found = xr.load_dataset(tmp_path / "views.nc")
    lengths = np.nansum(np.hypot(np.diff(found.eigenray_range), np.diff(found.eigenray_depth)), axis=1)
    exact = images_of(scenario)
    strongest = np.argsort(-abs(exact.gain))[:10]
    np.testing.assert_allclose(np.sort(lengths), np.sort(1500 * exact.delay[strongest]), atol=0.02)
    assert "Seabed: 1600 m/s, 1600 kg/m³, 0.5 dB/λ\nAbsorption: Thorp" in found.ocean


def test_a_link_in_shadow_has_a_map_and_no_eigenrays(tmp_path):
    found = views(load_scenario(plain(source={"angles_deg": [-0.2, -0.1]})))
    found.to_netcdf(tmp_path / "views.nc")
    assert found.sizes["eigenray"] == 0
    assert found.transmission_loss.notnull().any()


def test_water_too_shallow_for_rays_is_mapped_by_modes():
    found = views(load_scenario(plain(frequency_hz=250, taps={"bandwidth_hz": 100})))
    cells = found.transmission_loss[10::40, 50::150]
    ocean = fullwave.Ocean([[0, 1500], [25, 1500]], fullwave.Material(*PLAIN["seabed"].values()))
    exact = fullwave.field(ocean, 250, 5, cells.depth.values, cells.range.values)[0]
    np.testing.assert_allclose(cells, -20 * np.log10(abs(exact)), atol=0.2)
    assert found.sizes["eigenray"] == 0


def test_shallow_water_is_mapped_right_up_to_the_source():
    shallow = plain(frequency_hz=250, receiver={"range_m": 3}, taps={"bandwidth_hz": 100})
    cells = transmission_loss(load_scenario(shallow))[50:110:25, ::133]
    ocean = fullwave.Ocean([[0, 1500], [25, 1500]], fullwave.Material(*PLAIN["seabed"].values()))
    # These depths are 5 m or more from the source, so the field is level across the first half metre.
    exact = fullwave.field(ocean, 250, 5, cells.depth.values, np.maximum(cells.range.values, 0.4))[0]
    np.testing.assert_allclose(cells, -20 * np.log10(abs(exact)), atol=0.2)
