"""The link that the tests change one thing in: 25 m of water, 1 km, 25 kHz."""

from pathlib import Path

import pytest

from uwchan.ocean.scenario import load_scenario

ROOT = Path(__file__).parents[2]


def ordinary(*, depth=25, speed=1500, **changes):
    return {
        "frequency_hz": 25000,
        "water": {"depth_m": depth, "sound_speed_m_s": speed},
        "seabed": "sand",
        "source": {"depth_m": 5},
        "receiver": {"depth_m": 10, "range_m": 1000},
        "taps": {"bandwidth_hz": 4000},
    } | changes


def medium_of(**changes):
    return load_scenario(ordinary(**changes)).medium()


def refusal(**changes):
    with pytest.raises(ValueError, match=r"^scenario: ") as caught:
        load_scenario(ordinary(**changes))
    return str(caught.value)


def saved(folder, text, name="table.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def sample(name):
    path = ROOT.parent / "shared" / "samples" / name
    if not path.exists():
        pytest.skip("the public sample files are not beside this checkout")
    return path
