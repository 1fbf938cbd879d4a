"""A user's own bellhop.exe, played by small programs."""

import sys

import numpy as np
import pytest

from tests.images import error_db
from tests.propagation.links import links, plain, traced
from uwchan.ocean.scenario import load_scenario
from uwchan.propagation.engines import find_program
from uwchan.propagation.loss import transmission_loss

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are scripts")

SCENARIO = plain(
    receiver={"depth_m": np.linspace(5, 20, 26).tolist(), "range_m": [200, 300]},
    beams={"count": 1000, "step_m": 10},
)
WRAPPER = """
import pelagic, tempfile
with tempfile.TemporaryDirectory(dir=".") as scratch:
    pelagic.bellhop.load(f"{stem}.env").run().write_native(Path(scratch, "out"))
    for file in Path(scratch, "out").glob("case.[as]*"):
        file.replace(stem + file.suffix)
Path(f"{stem}.prt").write_text("CPU Time = 0.01")
"""


def program(folder, body):
    path = folder / "my tools; v2" / "bellhop.exe"
    path.parent.mkdir()
    path.write_text(f"#!{sys.executable}\nimport sys\nfrom pathlib import Path\nstem = sys.argv[1]\n{body}")
    path.chmod(0o755)
    return str(path)


def test_a_program_gets_the_same_files_and_gives_the_same_arrivals(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "their folder"
    expected, found = traced(SCENARIO, ours), traced(SCENARIO, theirs, bellhop=program(tmp_path, WRAPPER))
    assert sorted(file.name for file in theirs.iterdir()) == ["arrivals.arr", "arrivals.env"]
    assert (theirs / "arrivals.env").read_bytes() == (ours / "arrivals.env").read_bytes()
    assert found.engine == "bellhop.exe"
    assert all(error_db(a[1], b[1]) < -80 for a, b in zip(links(found), links(expected), strict=True))


def test_a_program_gives_the_same_map(tmp_path):
    scenario = load_scenario(SCENARIO)
    found = transmission_loss(scenario, program(tmp_path, WRAPPER))
    np.testing.assert_array_equal(found, transmission_loss(scenario))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "Path(f'{stem}.prt').write_text('echo\\n *** FATAL ERROR ***\\n No room\\n')",
            "FATAL ERROR.*\nNo room",
        ),
        (
            "sys.exit('Fortran runtime error: Bad real number')",
            r"exit code 1\): Fortran runtime error: Bad real",
        ),
        ("", "wrote no .arr file"),
        ("Path(f'{stem}.arr').write_text(\"'2D'\\n25000\\n1 5\\n\")", "truncated"),
    ],
)
def test_a_failure_is_told_in_the_programs_own_words(body, words, tmp_path, capfd):
    with pytest.raises(ValueError, match=f"^scenario: .*{words}"):
        traced(SCENARIO, bellhop=program(tmp_path, body))
    assert capfd.readouterr() == ("", "")


def test_a_program_that_cannot_run_is_named(tmp_path):
    find_program("Pelagic")
    path = tmp_path / "bellhop.exe"
    with pytest.raises(ValueError, match=r"^bellhop: .* was not found"):
        find_program(str(path))
    path.write_text("not a program")
    with pytest.raises(ValueError, match="chmod"):
        find_program(str(path))
    path.chmod(0o755)
    with pytest.raises(ValueError, match="could not be started"):
        traced(SCENARIO, bellhop=str(path))
