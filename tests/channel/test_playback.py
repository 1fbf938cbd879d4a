import tracemalloc

import numpy as np
import pytest
import soundfile
from scipy.io import savemat
from scipy.signal import welch
from scipy.stats import kurtosis
from typer.testing import CliRunner

import uwchan
from tests.channel.arrivals import CARRIER, band_noise
from tests.channel.conftest import QUICK
from tests.channel.test_formats import PHASE, trial
from tests.images import error_db
from uwchan.channel.replay import streaming
from uwchan.channel.replay.sound_files import transmit_file
from uwchan.cli import app

FS = 48000
FAR = {"receiver_range": 1000}


@pytest.fixture
def send(tmp_path):
    def send(channel, signal, subtype="FLOAT", fs=FS, **options):
        soundfile.write(tmp_path / "sent.wav", signal, fs, subtype)
        lines = transmit_file(channel, tmp_path / "sent.wav", tmp_path / "heard.wav", **options)
        return soundfile.read(tmp_path / "heard.wav", always_2d=True)[0].T, "\n".join(lines)

    return send


def signal(seconds=1.5, width=1500, fs=FS):
    return 0.3 * band_noise(int(seconds * fs), fs, CARRIER, width).real


def flat(seconds=1.5):
    """Noise that fills the band evenly, with no fade at its ends."""
    return signal(2 * seconds, 2000)[int(seconds * FS / 2) :][: int(seconds * FS)]


@pytest.mark.parametrize(("fs", "true_delay"), [(FS, False), (44100, True)])
def test_pieces_join_as_one_transmission(channel_files, send, monkeypatch, fs, true_delay):
    monkeypatch.setattr(streaming, "_PIECE", 1100)
    options = {"true_gain": True, "true_delay": true_delay, "start_s": 0.2}
    heard, _ = send(channel_files["array"], signal(fs=fs), fs=fs, place=FAR, noise="none", **options)
    whole = uwchan.transmit(
        uwchan.open_channel(channel_files["array"]).sel(FAR), signal(fs=fs), fs, **options
    )
    assert heard.shape == whole.shape and len(heard) == 3
    assert error_db(heard, whole) < -55


@pytest.mark.parametrize("tracking", [{"theta_hat": PHASE}, {"phi_hat": 30 * PHASE, "f_resamp": 1.001}])
def test_a_measured_array_gives_a_track_for_each_member(send, tmp_path, monkeypatch, tracking):
    monkeypatch.setattr(streaming, "_PIECE", 4000)
    savemat(tmp_path / "trial.mat", trial(**tracking))
    uwchan.write_channel(uwchan.simulate({"from": tmp_path / "trial.mat"}), tmp_path / "trial.nc")
    heard, _ = send(tmp_path / "trial.nc", signal(), true_gain=True)
    assert error_db(heard, uwchan.transmit(tmp_path / "trial.nc", signal(), FS, true_gain=True)) < -50


@pytest.mark.parametrize("noise", ["ambient", "impulsive"])
@pytest.mark.parametrize("snr_db", [None, 7])
def test_the_snr_in_the_output_is_the_budgets_or_the_one_asked_for(channel_files, send, noise, snr_db):
    padded, options = np.pad(flat(), (0, FS // 3)), {"place": FAR, "true_gain": True}
    clean, _ = send(channel_files["array"], padded, noise="none", **options)
    noisy, _ = send(channel_files["array"], padded, noise=noise, snr_db=snr_db, **options)
    added = noisy - clean
    measured = 10 * np.log10(np.mean(clean[:, : len(flat())] ** 2) / np.mean(added**2))
    budget = float(uwchan.open_channel(channel_files["array"])["snr_db"].sel(FAR))
    assert measured == pytest.approx(snr_db or budget, abs=0.1 if snr_db else 0.3)
    assert (kurtosis(added.ravel()) > 10) == (noise == "impulsive")
    assert abs(np.corrcoef(added)[0, 1]) < 0.1


def test_noise_keeps_to_the_band_and_to_the_slope_of_the_wind(send, tmp_path):
    wide = QUICK | {"taps": {"bandwidth_hz": 12000}, "ambient": {}, "motion": {"wind_speed_m_s": 10}}
    uwchan.write_channel(uwchan.simulate(wide, workers=1), tmp_path / "wide.nc")
    heard, _ = send(tmp_path / "wide.nc", signal(3), snr_db=-60)
    power_db = 10 * np.log10(welch(heard[0], FS, nperseg=96)[1])
    assert power_db[16] - power_db[32] == pytest.approx(20 * np.log10(8 / 16 * (16.4 / 8.4) ** 2), abs=0.5)
    assert power_db[4] < power_db[16] - 50


def test_a_loud_file_is_turned_down_and_not_clipped(channel_files, send, tmp_path):
    loud = np.sin(2 * np.pi * (CARRIER - 800 + 800 * np.arange(FS) / FS) * np.arange(FS) / FS)
    heard, said = send(channel_files["link"], loud, "PCM_16")
    assert "Turned down" in said and soundfile.info(tmp_path / "heard.wav").subtype == "PCM_16"
    exact = uwchan.transmit(channel_files["link"], loud, FS)
    assert error_db(heard[0], 0.99 * exact / abs(exact).max()) < -60


def test_what_lies_outside_the_band_is_told(channel_files, send):
    assert "33% of the signal's energy is outside" in send(channel_files["link"], signal(3, width=3000))[1]
    with pytest.warns(UserWarning, match="outside the channel's band"):
        uwchan.transmit(channel_files["link"], signal(width=3000), FS)


def test_memory_does_not_grow_with_the_file(channel_files, tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "_PIECE", 2048)
    peaks = []
    for seconds in (5, 30):
        soundfile.write(tmp_path / "sent.wav", signal(seconds), FS)
        tracemalloc.start()
        transmit_file(channel_files["link"], tmp_path / "sent.wav", tmp_path / "heard.wav", snr_db=10)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(
    ("name", "samples", "options", "message"),
    [
        ("grid", signal(), {}, r"--depth-m \(10, 17\) and --range-m"),
        ("array", signal(), {"place": {"receiver_range": 1}}, "1 is outside"),
        ("array", signal(), {"place": {"receiver_range": 21}}, "no sound reaches"),
        ("array", signal(3), {"place": FAR}, "lengthen motion.duration_s"),
        ("link", signal(), {"noise": "impulsive"}, "needs a level"),
        ("link", signal(), {"fs": 16000}, "cannot hold"),
        ("link", np.zeros(100), {}, "silent"),
        ("link", np.zeros(0), {}, "empty"),
        ("link", np.r_[0, np.nan], {}, "sample 2 is NaN"),
        ("link", np.ones((100, 2)), {}, "--track"),
        ("link", np.ones(1000), {}, "most of it is outside"),
    ],
)
def test_what_cannot_be_sent_is_refused_and_writes_nothing(
    channel_files, send, tmp_path, name, samples, options, message
):
    with pytest.raises(uwchan.InputError, match=message):
        send(channel_files[name], samples, **options)
    assert [file.name for file in tmp_path.iterdir()] == ["sent.wav"]


def test_the_command_takes_the_nearest_link_and_spares_its_input(channel_files, tmp_path):
    soundfile.write(sent := str(tmp_path / "sent.wav"), signal(), FS)
    start, place = ["transmit", str(channel_files["grid"]), sent], ["--range-m", "980", "--depth-m", "17"]
    said = CliRunner().invoke(app, [*start, str(tmp_path / "heard.wav"), *place, "--snr-db", "15"]).output
    assert "receiver 17 m, range 1000 m" in said and "15.0 dB" in said
    assert "being read" in str(CliRunner().invoke(app, [*start, sent, *place]).exception)
