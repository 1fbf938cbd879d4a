"""Jobs, run in this process: what they leave when something goes wrong."""

import os
import shutil
import zipfile
from types import SimpleNamespace

import pytest

import uwchan
from tests.studies import REPOSITORY, SHORT, edit, make, small_study
from uwchan import jobs
from uwchan.channel.expected import expected_shape
from uwchan.core.errors import InputError, about, plain_errors
from uwchan.core.progress import progress, reported_to
from uwchan.ocean.scenario import load_scenario
from uwchan.study.dependencies import Dependencies
from uwchan.study.folder import Study
from uwchan.study.forecast import Forecast
from uwchan.study.products import Product, prune
from uwchan.study.run import Run

CAST = "depth (m),sound speed (m/s)\n0,1500\n10,1500\n"


@pytest.fixture
def folder(tmp_path):
    return small_study(tmp_path, {"a.yaml": SHORT.replace("1548.52", "cast.csv"), "cast.csv": CAST})


def first_piece(folder):
    depends = Dependencies(Study(folder))
    return depends, depends.pieces("a")["rays"][0]


def test_the_published_channel_is_the_one_that_simulate_gives(folder):
    edit(folder / "data/config.yaml", "\n", "\ndataset: {creator: Åsa}\n")
    make(depends := Dependencies(Study(folder)), depends.channel("a"))
    published = uwchan.open_channel(folder / "results/channels/a.nc")
    assert published.identical(
        uwchan.simulate(folder / "data/scenarios/a.yaml").assign_attrs(creator_name="Åsa")
    )


def test_a_job_refuses_inputs_that_changed_after_the_run_began(folder):
    _, planned = first_piece(folder)
    edit(folder / "data/scenarios/cast.csv", "10,1500", "10,1501")
    with pytest.raises(InputError, match="changed during the run"):
        jobs.run(Dependencies(Study(folder)), planned.key, *planned.job)
    assert not planned.is_current()


def test_a_job_keeps_nothing_if_a_file_changes_under_it(folder, monkeypatch):
    _, product = first_piece(folder)
    monkeypatch.setitem(
        jobs._JOBS, "solve", lambda *_: edit(folder / "data/scenarios/cast.csv", "0,15", "0,14")
    )
    with pytest.raises(InputError, match=r"cast\.csv changed during the run"):
        jobs.run(Dependencies(Study(folder)), product.key, *product.job)
    assert not list(product.folder.parent.iterdir())


def test_stilling_a_stored_channel_builds_it_again(folder):
    scenario = folder / "data/scenarios/a.yaml"
    with zipfile.ZipFile(REPOSITORY / "tests/released/archive-0.1.0.zip") as archive:
        scenario.with_name("old.nc").write_bytes(archive.read("released/data/channels/moving.nc"))
    for text, moves in (("from: old.nc", True), ("from: old.nc\nmotion: null", False)):
        scenario.write_text(text)
        make(depends := Dependencies(Study(folder)), depends.channel("a"))
        assert ("time" in uwchan.open_channel(folder / "results/channels/a.nc").dims) == moves


def test_the_loss_map_follows_the_bellhop_where_modes_give_the_taps(folder):
    (folder / "data/scenarios/a.yaml").write_text(
        "frequency_hz: 2000\nwater: {depth_m: 20, sound_speed_m_s: 1500}\nseabed: sand\nengine: modes\n"
        "source: {depth_m: 6}\nreceiver: {depth_m: 9, range_m: 1000}\ntaps: {bandwidth_hz: 100}\n"
    )
    (folder / "bellhop.exe").touch(0o755)
    built_in, own = (Dependencies(Study(folder, {"bellhop": name})) for name in ("pelagic", "bellhop.exe"))
    assert built_in.cut("a") == own.cut("a")
    assert built_in.views("a") != own.views("a")


def test_a_scenario_cannot_start_from_its_own_result(folder):
    make(depends := Dependencies(Study(folder)), depends.channel("a"))
    (folder / "data/scenarios/a.yaml").write_text("from: ../../results/channels/a.nc")
    with pytest.raises(InputError, match="a run would replace that file"):
        Study(folder).check(["a"], [])


@pytest.mark.parametrize("name", ["a", "b"])
def test_a_scenario_cannot_start_from_arrivals_that_a_run_replaces(folder, name):
    make(depends := Dependencies(Study(folder)), depends.channel("a"))
    text = "from: ../../results/arrivals/a/arrivals.arr\ntaps: {bandwidth_hz: 4000}"
    (folder / f"data/scenarios/{name}.yaml").write_text(text)
    with pytest.raises(InputError, match="a run would replace that file"):
        Dependencies(Study(folder)).channel(name)


def test_the_forecast_of_a_moving_channel_grows_with_its_record(folder):
    edit(folder / "data/scenarios/a.yaml", "{spacing: fit, count: 64}", "{bandwidth_hz: 4000, count: 1000}")
    edit(folder / "data/scenarios/a.yaml", "taps:", "motion: {duration_s: 1, wind_speed_m_s: 6}\ntaps:")
    short = Forecast(Dependencies(Study(folder))).scenario("a")
    edit(folder / "data/scenarios/a.yaml", "duration_s: 1,", "duration_s: 600,")
    assert Forecast(Dependencies(Study(folder))).scenario("a") > 3 * short


@pytest.mark.parametrize("motion", [{"wind_speed_m_s": 6}, {"receiver_velocity_m_s": 1}])
def test_the_guess_at_the_snapshots_is_near(motion):
    keys = {
        "frequency_hz": 20000,
        "water": {"depth_m": 15, "sound_speed_m_s": 1490},
        "seabed": "sand",
        "source": {"depth_m": 4},
        "receiver": {"depth_m": 7, "range_m": 300},
        "taps": {"bandwidth_hz": 2000},
        "motion": motion | {"duration_s": 5},
    }
    guess = expected_shape(load_scenario(keys)).snapshots
    assert 1 / 2 < guess / uwchan.simulate(keys, workers=1).sizes["time"] < 2


def test_a_full_disk_gets_a_plain_message(folder, monkeypatch):
    _, product = first_piece(folder)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(SystemExit, match="the disk is full"), plain_errors(), product.drafted():
        raise RuntimeError("NetCDF: HDF error")


def test_read_only_results_are_not_up_to_date_after_an_edit(folder, monkeypatch):
    make(*first_piece(folder))
    monkeypatch.setattr("os.access", lambda *_: False)  # Permissions do not bind root.
    depends, product = first_piece(folder)
    assert Run(depends).has(product)
    edit(folder / "data/scenarios/a.yaml", "range_m: 1000", "range_m: 900")
    depends, product = first_piece(folder)
    with pytest.raises(OSError, match="read-only"):
        Run(depends).has(product)


def test_a_bug_keeps_its_traceback():
    with pytest.raises(ValueError, match=r"^could not broadcast$"), plain_errors(), about("a.yaml"):
        raise ValueError("could not broadcast")


def test_a_jobs_progress_reaches_the_run(tmp_path):
    product = Product(("solve",), tmp_path / ("0" * 16))
    assert product.share_done() == 0
    with product.drafted() as draft, reported_to(draft.tell), progress("outer", 8) as advance:
        advance(2)
        with progress("inner", 1) as inner:
            inner(1)
        assert product.share_done() == 0.25
    assert product.share_done() == 1


def test_pruning_keeps_the_version_before_and_other_scenarios(tmp_path):
    names = [f"{'a' * 16}-0", f"{'b' * 16}-0", f"{'b' * 16}-1", f"{'c' * 16}-0", ".partial-x", "nested"]
    for age, name in enumerate(names):
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, (age, age))
    prune([Product(("solve",), tmp_path / names[3])])
    assert {path.name for path in tmp_path.iterdir()} == {*names[1:4], "nested"}
