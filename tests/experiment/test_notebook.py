"""Running experiments from a notebook or a script."""

import shutil
import subprocess
import sys
import threading

import nbformat
import numpy as np
import pytest
import xarray as xr
from nbclient import NotebookClient

import uwchan
from tests.experiment.helpers import run
from tests.experiment.test_kinds import Fits
from tests.studies import REPOSITORY, SHORT, edit, make, small_study
from uwchan.experiment import pieces, workers
from uwchan.experiment.methods.own_code import refusing_code
from uwchan.experiment.results import write_results
from uwchan.study.dependencies import Dependencies
from uwchan.study.folder import Study
from uwchan.study.scaffold import init_study

MINE = """\
import numpy as np

class Mine:
    training_trials = 2

    def __init__(self, length, gain=1.0):
        self.length, self.gain = length, gain * np.loadtxt("gain.txt")

    def train(self, draws):
        self.mean = np.mean([cir for _, _, cir in draws], axis=0) * np.random.uniform(0.8, 0.9)

    def fit(self, x, d):
        return self.gain * self.mean + 0.01 * np.random.randn(self.length) + 1e-3 * d[-1]
"""
MIXED = """\
sweep: {channel: all, snr_db: [10, 20]}
trials: 40
baseline: RLS
estimators: [RLS, {name: LMS, tune: {step: [0.001, 0.01]}}, {name: "mine.py:Mine", tune: {gain: [1, 2]}}]
"""
SCRIPT = """\
import os, uwchan, uwchan.experiment.workers
print("started")

class Where:
    def __init__(self, length):
        self.cir = [0.5 if os.getpid() == CALLER else 0.9] * length

    def fit(self, x, d):
        pass

CALLER = os.getpid()
uwchan.experiment.workers.WORTHWHILE_SECONDS = 0
result = uwchan.run_experiment({"channel": {"taps": [1]}, "estimators": [Where], "trials": 4}, workers=2)
print(*result.steady_db.values[0].round())
"""


def test_the_notebook_goes_from_a_class_to_a_figure_and_a_table_in_under_30_lines(tmp_path):
    notebook = nbformat.read(REPOSITORY / "docs/idea-to-paper.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert sum(len(cell.source.splitlines()) for cell in cells) < 30
    assert all(cell.execution_count for cell in cells)
    init_study(tmp_path)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert "image/png" in cells[-2].outputs[-1].data
    assert (tmp_path / "curves.pdf").stat().st_size
    assert "\nHuber & $-" in (tmp_path / "table.tex").read_text()


@pytest.fixture
def study(tmp_path, monkeypatch):
    small_study(tmp_path, {"short.yaml": SHORT})
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_one_core_two_cores_and_the_workflow_give_the_same_bytes(study, monkeypatch):
    for name, text in {"mixed.yaml": MIXED, "mine.py": MINE, "gain.txt": "1.01"}.items():
        (study / "data/experiments" / name).write_text(text)
    depends = Dependencies(Study())
    make(depends, depends.channel("short"))
    for product in (
        *(product for product, _ in depends.batches("mixed").values()),
        depends.draw_experiment("mixed"),
    ):
        make(depends, product)
    assert {"table.tex", "table.csv"} < {
        file.name for file in study.glob("results/figures/experiments/mixed/*")
    }
    monkeypatch.setattr(workers, "WORTHWHILE_SECONDS", 0)
    monkeypatch.chdir(study.parent)
    for count in (1, 2):
        result = uwchan.run_experiment(study / "data/experiments/mixed.yaml", workers=count)
        write_results(result, study / "a.nc", study / "a.csv", study / "timing.csv")
        assert (study / "a.nc").read_bytes() == (study / "results/nmsd/mixed.nc").read_bytes()


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    printed = subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True)
    assert printed.split() == ["started", "-6.0", "-20.0", "-20.0", "-20.0"]


def test_no_process_is_started_for_little_work_an_archive_or_a_class_that_cannot_travel(monkeypatch):
    monkeypatch.setattr(workers, "_shared_out", None)
    monkeypatch.setattr(pieces, "PIECE_SECONDS", 1e-9)
    monkeypatch.setattr(pieces, "OWN_PIECE_SECONDS", 1e-9)
    alone = run().steady_db
    monkeypatch.setattr(workers, "WORTHWHILE_SECONDS", 0)
    with refusing_code():
        xr.testing.assert_identical(run().steady_db, alone)
    assert run(estimators=[type("Locked", (Fits,), {"lock": threading.Lock()})]).steady_mean_db < -20


def test_a_studys_channel_is_found_and_is_never_stale(study, monkeypatch):
    monkeypatch.chdir(study / "data")
    assert run(channel="short").taps == 64
    monkeypatch.chdir(study)
    depends = Dependencies(Study())
    assert depends.cut("short").is_current()
    make(depends, depends.channel("short"))
    edit(study / "data/scenarios/short.yaml", "count: 64", "count: 32")
    assert run(channel="short").taps == 32
    given = {"old": uwchan.open_channel(study / "results/channels/short.nc")}
    assert run(given, channel="all").channel.values.tolist() == ["old"]
    assert run(given, sweep={"channel": ["old", "short"]}).taps.values.tolist() == [64, 32]
    shutil.rmtree(study / "results")
    with refusing_code(), pytest.raises(uwchan.InputError, match="no scenario 'short'"):
        run(channel="short")


@pytest.mark.parametrize("channels", [{"bay": np.ones(3)}, {"bay": xr.Dataset()}, xr.Dataset(), ["bay.nc"]])
def test_what_is_no_channel_is_refused(channels):
    with pytest.raises(uwchan.InputError, match=r"^channels: "):
        run(channels, channel="bay")


def test_a_class_that_is_defined_again_is_another_estimator():
    def constant(value):
        return type("Same", (Fits,), {"fit": lambda self, x, d: np.array([value])})

    listed = [{"name": constant(0.9), "label": "a"}, {"name": constant(0.99), "label": "b"}]
    np.testing.assert_allclose(run(channel={"taps": [1]}, estimators=listed).steady_mean_db, [-20, -40])
