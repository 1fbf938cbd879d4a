import pytest

from uwchan.core.errors import suggest
from uwchan.core.inputs import read_yaml


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("LSM", "LMS"), ("depth", "depth_m"), ("Rang_m", "range_m"), ("vff-prksl", "VFF-PRKRSL")],
)
def test_the_nearest_word_is_suggested(typed, meant):
    assert suggest(typed, ["RLS", "LMS", "VFF-PRKRSL", "depth_m", "range_m"]) == f"did you mean {meant!r}?"


def test_exponents_are_numbers_and_no_is_a_word(tmp_path):
    (tmp_path / "a.yaml").write_text("drift: 1e-6\ntitle: no\n")
    assert read_yaml(tmp_path / "a.yaml") == {"drift": 1e-6, "title": "no"}
