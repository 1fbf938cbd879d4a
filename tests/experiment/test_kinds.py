"""Batch, block and learned classes."""

import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.linalg import toeplitz

from tests.experiment.helpers import SMALL, draws, run, true_taps, turning_channel
from uwchan import InputError, run_experiment
from uwchan.experiment.headline import flags


def least_squares(x, d, length):
    return np.linalg.lstsq(toeplitz(x, np.zeros(length)), d, rcond=None)[0]


class Fits:
    def __init__(self, length, ridge=0.0, name="plain"):
        self.length = length

    def fit(self, x, d):
        delayed = np.stack([np.pad(x, (k, 0))[: x.size] for k in range(self.length)], axis=1)
        self.cir = np.linalg.solve(delayed.conj().T @ delayed, delayed.conj().T @ d)
        return self


class Returns(Fits):
    def fit(self, x, d):
        return least_squares(x, d, self.length)


class Refits:
    def __init__(self, length):
        self.cir, self.x, self.d = np.zeros(length), [], []

    def update(self, x, d):
        self.x += list(x)
        self.d += list(d)
        self.cir = least_squares(self.x, self.d, self.cir.size)


class Finishes(Refits):
    def update(self, x, d):
        self.x += list(x)
        self.d += list(d)

    def finish(self):
        self.cir = least_squares(self.x, self.d, self.cir.size)


def lstsq_db(count, at=None, **keys):
    """For each trial, the NMSD at sample `at` of NumPy's fit to its first `count` samples."""
    values = []
    for trial in map(draws(**keys).trial, range(SMALL["trials"])):
        truth = true_taps(trial)[(at or count) - 1]
        error = least_squares(trial.x[:count], trial.d[:count], truth.size) - truth
        values.append(20 * np.log10(np.linalg.norm(error) / np.linalg.norm(truth)))
    return np.array(values)


@pytest.mark.parametrize("kind", [Fits, Returns, Finishes])
@pytest.mark.parametrize("keys", [{}, {"signals": "real"}, {"drift": 1e-5}])
def test_a_batch_class_scores_what_lstsq_gives_on_the_same_draws(kind, keys):
    result = run(estimators=[{"name": kind, "fit_lengths": [100, 30, 9000]}], **keys).isel(estimator=0)
    np.testing.assert_allclose(result.steady_db, lstsq_db(400, **keys), atol=1e-9)
    for count, at in ((30, 30), (30, 99), (100, 100), (400, 400)):
        assert result.mean_db.sel(sample=at) == pytest.approx(lstsq_db(count, at, **keys).mean())
    assert abs(result.mean_db.sel(sample=29)) < 1e-12


def test_its_lengths_grow_by_default_and_cross_the_stretches_of_a_moving_channel(tmp_path):
    curve = run(estimators=[Fits]).mean_db.values[0]
    assert (np.flatnonzero(np.diff(curve)) + 2).tolist() == [
        12,
        17,
        24,
        34,
        48,
        68,
        96,
        136,
        192,
        272,
        384,
        400,
    ]
    keys = {
        "channels": {"sea": turning_channel(tmp_path / "sea.nc", taps=300)},
        "channel": "sea",
        "samples": 1000,
    }
    result = run(estimators=[{"name": Fits, "fit_lengths": 700}], **keys)
    assert result.mean_db[0].sel(sample=900) == pytest.approx(lstsq_db(700, 900, **keys).mean())


def test_a_streaming_class_can_work_in_blocks():
    result = run(estimators=[Refits], sweep={"Refits.block_samples": [150, 1000]}).isel(estimator=0)
    np.testing.assert_allclose(result.steady_db[0], (lstsq_db(300) + lstsq_db(400)) / 2)
    np.testing.assert_allclose(result.steady_db[1], lstsq_db(400))
    assert result.mean_db[0].sel(sample=299) == pytest.approx(lstsq_db(150).mean())
    by_attribute = run(estimators=[type("Blocks", (Refits,), {"block_samples": 150})])
    np.testing.assert_array_equal(by_attribute.mean_db[0], result.mean_db[0])

    class ByDefault(Refits):
        def __init__(self, length, block_samples=150):
            super().__init__(length)

    np.testing.assert_array_equal(run(estimators=[ByDefault]).mean_db[0], result.mean_db[0])


def test_batch_and_block_classes_can_feed_a_modem():
    methods = [Fits, {"name": Refits, "block_samples": 100}, "oracle"]
    keys = {"channel": SMALL["channel"], "modem": {"training": 200, "symbols": 300}, "trials": 2}
    snr = run_experiment(keys | {"estimators": methods}).output_snr_db
    np.testing.assert_allclose(snr, snr[-1].item(), atol=1)


def test_the_result_records_its_defaults():
    result = run(estimators=[{"name": Fits, "ridge": np.float32(2)}])
    assert json.loads(result.parameters.item()) == {"fit_lengths": None, "ridge": 2.0, "name": "plain"}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"name": Refits, "block_samples": 0}, "block_samples takes whole numbers above 0"),
        ({"name": Fits, "fit_lengths": "many"}, "fit_lengths takes whole numbers"),
        ({"name": Fits, "block_samples": 8}, "unexpected keyword argument 'block_samples'"),
        (Fits(3), "name or its class, not a Fits"),
    ],
)
def test_what_cannot_be_fed_is_refused(entry, message):
    with pytest.raises(InputError, match=message):
        run(estimators=[entry])


def test_a_learned_class_trains_once_on_draws_that_no_trial_or_tuning_uses():
    trained, tried = [], []

    class Learns(Fits):
        training_trials = 5

        def train(self, examples):
            trained.append([x[0] for x, _, _ in examples])
            for x, d, cir in examples:
                np.testing.assert_allclose(least_squares(x, d, cir.size), cir, atol=0.05)
            self.fits = 0

        def fit(self, x, d):
            assert not self.fits
            self.fits += 1
            tried.append(x[0])
            return super().fit(x, d)

    result = run(estimators=[Learns], channel={"random": {"length": 6}})
    assert (len(trained), len(set(trained[0])), len(set(tried))) == (1, 5, 3)
    assert not flags(result)
    on_one_channel = run(estimators=[{"name": Learns, "tune": {"ridge": [0, 1]}}])
    assert len(set(tried)) == 6 and not set(tried) & set(np.ravel(trained))
    assert "Learns" in flags(on_one_channel)[0] and "memorised" in flags(on_one_channel)[0]
    with pytest.raises(InputError, match="lower `training_trials`"):
        run(estimators=[{"name": Learns, "training_trials": 10**9}])


def test_a_generator_without_a_seed_repeats_and_the_callers_state_is_kept():
    class Dithers(Fits):
        def fit(self, x, d):
            return super().fit(x, d).cir + 0.01 * np.random.default_rng().random()

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    np.testing.assert_array_equal(run(estimators=[Dithers]).steady_db, run(estimators=[Dithers]).steady_db)
    np.testing.assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002
    assert np.random.default_rng().random() != np.random.default_rng().random()


TORCH = """
import uwchan, uwchan.experiment.workers

class Net:
    training_trials = 4

    def __init__(self, length):
        import torch
        self.layer, self.length = torch.nn.Linear(40, length), length

    def guess(self, d):
        import torch
        return torch.nn.functional.dropout(self.layer(torch.tensor(d[:40]).float()), 0.1)

    def train(self, draws):
        import torch
        for x, d, cir in draws:
            self.layer.zero_grad()
            ((self.guess(d) - torch.tensor(cir)) ** 2).sum().backward()
            self.layer.weight.data -= 0.001 * self.layer.weight.grad

    def fit(self, x, d):
        return self.guess(d)

keys = {"channel": {"random": {"length": 20}}, "signals": "real", "trials": 3, "estimators": [Net]}
uwchan.experiment.workers.WORTHWHILE_SECONDS = 0
for workers in (1, 1, 2):
    print(uwchan.run_experiment(keys, workers=workers).steady_db.values.tobytes().hex())
"""


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
def test_pytorch_gives_the_same_numbers_however_late_it_is_imported():
    runs = subprocess.check_output([sys.executable, "-c", TORCH], text=True).split()
    assert len(runs) == 3 and len(set(runs)) == 1
