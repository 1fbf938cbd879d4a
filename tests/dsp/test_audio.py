import numpy as np
import pytest
import soundfile

from uwchan.dsp.audio import read_header, read_tracks


@pytest.mark.parametrize(("start", "frames"), [(0, None), (70_000, None), (5, 66_000), (100, 10**6)])
def test_any_stretch_of_any_tracks(tmp_path, start, frames):
    sound = np.random.default_rng(0).uniform(-1, 1, (80_000, 3))
    soundfile.write(tmp_path / "a.wav", sound, 8000, "DOUBLE")
    assert read_header(tmp_path / "a.wav") == (80_000, 3, 8000)
    found = read_tracks(tmp_path / "a.wav", slice(1, 3), start, frames)
    np.testing.assert_array_equal(found, sound[start:, 1:][:frames])
