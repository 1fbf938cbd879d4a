"""Arrivals tables for the tests, written out by hand or from the method of images, with no ray tracing."""

import numpy as np
import xarray as xr
from scipy.signal.windows import tukey

from tests.images import images_of
from uwchan.channel.build import build_channel
from uwchan.ocean.scenario import load_scenario

SOUND_SPEED = 1500.0
CARRIER = 12000.0
OCEAN = {
    "frequency_hz": CARRIER,
    "water": {"depth_m": 30, "sound_speed_m_s": SOUND_SPEED},
    "seabed": {"sound_speed_m_s": 1650, "density_kg_m3": 1900, "attenuation_db_wavelength": 0.8},
    "source": {"depth_m": 8},
    "receiver": {"depth_m": 17, "range_m": 1000},
}


def link(delay, gain, launch=0.0, arrival=0.0, surface=0, bottom=0):
    names = ("delay", "gain", "launch_angle", "arrival_angle", "surface_bounces", "bottom_bounces")
    return dict(
        zip(
            names,
            np.broadcast_arrays(np.atleast_1d(delay), gain, launch, arrival, surface, bottom),
            strict=True,
        )
    )


def table(*links, ranges=None):
    """One link, or several at different receiver depths or at the given ranges."""
    paths = {f"path_{name}": ("path", np.concatenate([one[name] for one in links])) for name in links[0]}
    gain = paths.pop("path_gain")[1]
    coords = {"frequency": CARRIER, "source_depth": 8.0, "receiver_depth": 17.0, "receiver_range": 1000.0}
    dims = ()
    if len(links) > 1:
        dims = ("receiver_range",) if ranges else ("receiver_depth",)
        coords[dims[0]] = ranges or np.linspace(10, 20, len(links))
    counts = np.array([len(one["delay"]) for one in links], np.int32).reshape([-1] * len(dims))
    speeds = (dims, np.full(counts.shape, SOUND_SPEED))
    return xr.Dataset(
        {
            **paths,
            "path_gain_real": ("path", gain.real),
            "path_gain_imag": ("path", gain.imag),
            "path_count": (dims, counts),
            "source_sound_speed": speeds,
            "receiver_sound_speed": speeds,
        },
        coords,
    )


def channel_of(arrivals, motion=None, **taps):
    taps = taps if "spacing" in taps else {"bandwidth_hz": 4000, **taps}
    return build_channel(load_scenario({**OCEAN, "taps": taps, "motion": motion}), {"rays": arrivals})


def image_link(**changes):
    """The paths of OCEAN, with its depths or range changed."""
    return link(*vars(images_of(OCEAN, **changes).within(60)).values())


def band_noise(count, fs, centre, width, seed=0):
    """Complex noise that fills `width` about `centre` and fades in and out."""
    random = np.random.default_rng(seed)
    spectrum = random.standard_normal(2 * count).view(complex)
    spectrum[np.abs(np.fft.fftfreq(count, 1 / fs) - centre) > width / 2] = 0
    return np.fft.ifft(spectrum, norm="ortho") * tukey(count, 0.2)
