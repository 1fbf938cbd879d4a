import numpy as np
import pytest
import xarray as xr

from tests.experiment.helpers import DATA, batches, run
from uwchan.channel.shape import ChannelShape
from uwchan.core.fingerprints import fingerprint
from uwchan.experiment import plan as planning
from uwchan.experiment.model import load_experiment
from uwchan.experiment.plan import BATCH_SECONDS, plan


def keys_of(**keys):
    return [batch.key for batch in batches(**keys)]


def test_adding_a_scenario_leaves_the_other_batches_alone():
    file = DATA / "experiments/comparison.yaml"
    shapes = {"a": ChannelShape(64), "b": ChannelShape(2000, True, 10**5), "c": ChannelShape(300)}
    whole = plan(load_experiment(file, list(shapes)), shapes)
    for name, shape in shapes.items():
        expected = [batch.key for batch in whole if batch.scenarios == [name]]
        for listed in [name], list(shapes):
            assert [batch.key for batch in plan(load_experiment(file, listed), {name: shape})] == expected
    assert len({batch.key for batch in whole}) == len(whole)


def test_a_scenario_is_planned_and_limited_as_random_taps_of_its_length_are():
    keys = {"samples": None, "trials": 200, "estimators": ["RLS"]}
    real = batches({"bay": ChannelShape(912)}, channel="bay", **keys)
    assert len(real) == len(batches(channel={"random": {"length": 912}}, **keys)) > 20
    with pytest.raises(ValueError, match="hours of one core"):
        batches({"bay": ChannelShape(8192)}, channel="bay", **keys)


@pytest.mark.parametrize("taps", [64, 256, 500, 2000, 8192])
@pytest.mark.parametrize("moves", [False, True])
def test_every_scenario_gets_the_default_comparison(taps, moves):
    shapes = {"bay": ChannelShape(taps, moves, 10**6 if moves else None)}
    experiment = load_experiment(DATA / "experiments/comparison.yaml", ["bay"])
    planned = plan(experiment, shapes)
    ran = {name for batch in planned for name in batch.built_ins}
    quadratic = {"RKRSL", "PRKRSL", "VFF-PRKRSL", "CR-RMEE", "RSKF"}
    assert ran == set(experiment.built_ins) - (quadratic if taps >= 2000 else set())
    assert sum(batch.seconds for batch in planned) < (90 if taps == 2000 else 130 * max(1, taps / 2000))


def test_identity_follows_labels_and_the_override_of_trials_but_not_comments_or_folders(tmp_path):
    def identity(folder, text="", trials=None, label="A"):
        file = tmp_path / folder / "mine.yaml"
        file.parent.mkdir()
        file.write_text(f"channel: {{taps: [1]}}\nestimators: [{{name: LMS, label: {label}}}]\n{text}")
        return fingerprint(load_experiment(file, [], trials).identity())

    assert identity("a") == identity("b", "# a remark")
    others = {identity("c", "title: New"), identity("d", trials=2), identity("e", label="B"), identity("f")}
    assert len(others) == 4


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2},
        {"trials": 4},
        {"samples": 401},
        {"snr_db": 19},
        {"snr_db": "absolute"},
        {"noise": {"model": "gaussian", "variance": 0.01}},
        {"input": "qpsk"},
        {"signals": "real"},
        {"drift": 1e-6},
        {"channel": {"taps": [1, 0, -0.5, 0, 0, "0.25j"]}},
        {"estimators": [{"name": "RLS", "forgetting": 0.9}]},
        {"estimators": [{"name": "RLS", "tune": {"forgetting": [0.9]}}]},
    ],
)
def test_whatever_moves_the_numbers_moves_the_key(change):
    assert keys_of(**change) != keys_of()


def test_words_and_stated_defaults_do_not_move_the_key():
    renamed = [{"name": "rls", "label": "Mine"}]
    assert keys_of(title="New", curve="mean_db", snr_db=20, seed=1, estimators=renamed) == keys_of()


def test_sweeping_one_estimator_runs_the_others_once():
    [batch] = batches(estimators=["LMS", "RLS"], sweep={"LMS.step": [0.01, 0.02, 0.03]})
    assert sorted(each.method.name for share in batch.shares for each in share.entrants) == ["LMS"] * 3 + [
        "RLS"
    ]


def test_small_points_share_a_batch_and_large_ones_are_split():
    assert len(batches(sweep={"seed": list(range(50))})) == 1
    large = batches(channel={"random": {"length": 64}}, trials=10_000, samples=5000)
    assert all(BATCH_SECONDS / 2 < batch.seconds <= 1.01 * BATCH_SECONDS for batch in large)
    numbers = [number for batch in large for share in batch.shares for number in share.numbers]
    assert numbers == list(range(10_000))


def test_a_point_is_tuned_once_however_large():
    tuned = {"name": "LMS", "tune": {"step": [0.01, 0.02]}}
    large = batches(trials=50_000, samples=5000, estimators=["RLS", tuned])
    assert (
        sum(bool(share.entrants[0].method.grid) for batch in large for share in batch.shares)
        == 1
        < len(large)
    )


def test_the_result_does_not_depend_on_how_trials_are_split(monkeypatch):
    # At this SNR some trials diverge, so some shares hold no converged trial.
    keys = {
        "trials": 12,
        "noise": "cauchy",
        "snr_db": -30,
        "estimators": ["RLS", {"name": "LMS", "step": 0.08}],
    }
    whole = run(**keys)
    monkeypatch.setattr(planning, "BATCH_SECONDS", 1e-4)
    assert len(batches(**keys)) > 6
    assert 0 < whole.diverged.sel(estimator="LMS") < 12
    split = run(**keys)
    np.testing.assert_array_equal(split.steady_db, whole.steady_db)
    xr.testing.assert_allclose(split[["nmsd_db", "mean_db"]], whole[["nmsd_db", "mean_db"]], atol=1e-10)
