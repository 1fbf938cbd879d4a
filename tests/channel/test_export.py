import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import uwchan
from uwchan.channel.export import FORMATS, export


def test_mat_holds_every_variable_and_attribute(channel_file, tmp_path):
    channel = uwchan.open_channel(channel_file)
    export(channel, "mat", tmp_path / "out.mat")
    content = loadmat(tmp_path / "out.mat", simplify_cells=True)
    for name, variable in channel.variables.items():
        np.testing.assert_array_equal(content[name], variable.squeeze())
    assert content["dimensions"]["cir"].split() == list(channel.cir.dims)
    assert content["units"]["delay"] == "s"
    assert content["attributes"] == channel.attrs


def test_csv_has_a_row_for_every_tap_with_what_places_it(channel_file, tmp_path):
    channel = uwchan.open_channel(channel_file)
    channel = channel.isel(time=slice(3), missing_dims="ignore")
    export(channel, "csv", tmp_path / "out.csv")
    rows = pd.read_csv(tmp_path / "out.csv", float_precision="round_trip")
    assert {*channel.cir.dims, "delay", "frequency", "gain_db", "travel_time"} <= set(rows.columns)
    whole = channel.assign(cir_real=channel.cir.real, cir_imag=channel.cir.imag)
    for name in rows.columns:
        expected = whole[name].variable.set_dims(dict(channel.cir.sizes)).values.ravel()
        np.testing.assert_array_equal(rows[name], expected)


@pytest.mark.parametrize("to", FORMATS)
def test_an_export_holds_no_clock_time(channel_files, tmp_path, monkeypatch, to):
    channel = uwchan.open_channel(channel_files["moving"])
    [first] = export(channel, to, tmp_path / "first")
    monkeypatch.setattr("time.asctime", lambda: "another day")
    [second] = export(channel, to, tmp_path / "second")
    assert first.read_bytes() == second.read_bytes()


def test_a_failure_midway_leaves_no_file(channel_files, tmp_path, monkeypatch):
    def fill_the_disk(draft, _):
        draft.write_text("half")
        if draft.stem.endswith("3"):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("uwchan.channel.formats.watermark.write_v5", fill_the_disk)
    with pytest.raises(ValueError, match="No space left"):
        export(uwchan.open_channel(channel_files["grid"]), "watermark", tmp_path / "out.mat")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "to", "output", "message"),
    [
        ("link", "uwa_channels", "out.mat", "did you mean 'uwa-channels'"),
        ("link", "csv", "", "is a folder"),
        ("ensemble", "uwa-channels", "out.mat", "one carrier"),
    ],
)
def test_what_cannot_be_exported_is_refused(channel_files, tmp_path, name, to, output, message):
    with pytest.raises(ValueError, match=message):
        export(uwchan.open_channel(channel_files[name]), to, tmp_path / output)
