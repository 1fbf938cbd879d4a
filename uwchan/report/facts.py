"""A channel in a few lines of text, for the page and for `uwchan show`."""

import json

import numpy as np
import xarray as xr

from uwchan.channel.arrays import hydrophone_count
from uwchan.channel.summary import link_table
from uwchan.propagation.links import link_names

MOST_NAMED_LINKS = 50
FORMULAS = {"francois-garrison": "Francois–Garrison", "thorp": "Thorp", "none": "none"}

# The variable, its label, the factor to the unit shown, and the unit.
QUANTITIES = [
    ("frequency", "Carrier", 1e-3, "kHz"),
    ("tap_rate", "Tap rate", 1e-3, "kHz"),
    ("source_depth", "Source depth", 1, "m"),
    ("receiver_depth", "Receiver depth", 1, "m"),
    ("receiver_range", "Range", 1, "m"),
    ("travel_time", "Travel time", 1, "s"),
    ("loss_db", "Loss", 1, "dB"),
    ("noise_db", "Noise", 1, "dB"),
    ("snr_db", "SNR", 1, "dB"),
    ("gain_db", "Gain", 1, "dB"),
    ("rms_delay_spread", "RMS delay spread", 1e3, "ms"),
    ("sparsity", "Sparsity", 1, ""),
    ("energy_kept", "Energy in the taps", 100, "%"),
    ("time", "Record", 1, "s"),
    ("doppler", "Doppler taken out", 1, "Hz"),
    ("coherence_time", "Coherence time", 1, "s"),
]


def channel_facts(channel: xr.Dataset) -> dict[str, str]:
    """Labels and values. A quantity that differs between links is given as its range."""
    facts = {"Links": f"{channel['gain_db'].size:,}", "Taps": f"{channel.sizes['tap']:,}"}
    links = link_table(channel)
    for name, label, factor, unit in QUANTITIES:
        stored = channel[name] if name in channel.variables else [link.get(name, np.nan) for link in links]
        if span := _span(factor * np.ravel(stored), unit):
            facts[label] = span
    if json.loads(channel.attrs.get("taps", "{}")).get("spacing") == "fit":
        facts["Tap rate"] += f", from fitting the paths into {facts['Taps']} taps; it is no modem's bandwidth"
    facts |= _engine_facts(channel) | ocean_facts(channel)
    if "residual_db" in channel.attrs:
        facts["Left unexplained"] = _amount(channel.attrs["residual_db"], "dB")
    return facts


def _engine_facts(channel: xr.Dataset) -> dict[str, str]:
    """Which engine made the taps, and how far the rays are from the modes where both were run."""
    if "tap_engine" not in channel:
        return {}
    links, by_modes = channel["tap_engine"].size, int(channel["tap_engine"].sum())
    checked = int(channel["ray_level_gap_db"].count()) if "ray_level_gap_db" in channel else 0
    solved = int(channel["modes_start"].count()) if "modes_start" in channel else 0
    unchecked = links - solved // hydrophone_count(channel)
    counts = {
        "modes": by_modes,
        "rays, checked by modes": links - by_modes - unchecked,
        "rays, not checked by modes": unchecked,
    }
    parts = [what if count == links else f"{what} ({count:,})" for what, count in counts.items() if count]
    facts = {"Taps from": "; ".join(parts)}
    if checked:
        level, response = (
            _span(channel[f"ray_{of}_gap_db"].values.round(1), "dB") for of in ("level", "response")
        )
        facts["Rays less modes"] = f"{level} in level; {response} in response"
    return facts


def ocean_facts(channel: xr.Dataset) -> dict[str, str]:
    """The water, its absorption and the seabed, as far as the channel states them."""
    facts = {}
    water = [
        f"{label}{_span(channel[name].values, unit)}"
        for name, label, unit in (
            ("sound_speed", "", "m/s"),
            ("temperature", "", "°C"),
            ("salinity", "salinity ", ""),
        )
        if name in channel
    ]
    if water:
        facts["Water"] = ", ".join(water)
    if formula := FORMULAS.get(channel.attrs.get("absorption", "")):
        known = "absorption_db_km" in channel
        facts["Absorption"] = formula + (
            f", {_span(channel['absorption_db_km'].values, 'dB/km')}" if known else ""
        )
    if "stratum" in channel.dims:
        facts["Seabed"] = "; over ".join(_stratum(channel, at) for at in range(1, channel.sizes["stratum"]))
    return facts


def _stratum(channel: xr.Dataset, at: int) -> str:
    def span(name: str, unit: str) -> str:
        return _span(channel[f"stratum_{name}"].values[..., at], unit)

    name = channel.attrs["strata"].split(", ")[at]
    thickness, shear = span("thickness", "m"), span("shear_speed", "m/s")
    numbers = [span("sound_speed", "m/s"), span("density", "kg/m³"), span("attenuation", "dB/λ")]
    numbers += [] if shear == "0 m/s" else [f"shear {shear}"]
    return f"{thickness and thickness + ' of '}{name} ({', '.join(numbers)})"


def channel_warnings(channel: xr.Dataset) -> list[str]:
    """What a reader should know before trusting the channel."""
    names = np.array(link_names(channel))
    silent = np.isnan(channel["gain_db"].values).ravel()
    warnings = []
    if silent.any():
        warnings.append(f"In a shadow zone, so NaN and left out of trials: {_listed(names[silent])}.")
    # Where modes were found, how well the rays settled no longer matters.
    doubtful = (np.ravel(channel.get("settled", 1)) == 0) & np.isnan(
        np.ravel(channel.get("modes_start", np.nan))
    )
    if doubtful.any() and (unsettled := doubtful.reshape(len(silent), -1).any(axis=1) & ~silent).any():
        warnings.append(
            f"Did not settle: {_listed(names[unsettled])}. More beams or a shorter step still change the "
            "taps; to go further, set beams.count and beams.step_m."
        )
    if np.isnan(channel.attrs.get("doppler_scale", 0)):
        warnings.append("This probe cannot tell motion from delay, so the link is taken to have been still.")
    for end, side in (("above", "up to the surface"), ("below", "down to the seabed")):
        if extended := channel.attrs.get(f"profile_extended_{end}_m"):
            warnings.append(f"The sound-speed profile was extended by {extended:.3g} m {side}.")
    return warnings


def channel_summary(channel: xr.Dataset) -> str:
    facts = [f"  {label:<20}{value}" for label, value in channel_facts(channel).items()]
    return "\n".join([channel.attrs["scenario_title"], *facts, *channel_warnings(channel)])


def _span(values: np.ndarray, unit: str) -> str:
    """One amount, or the least and the most; nothing if all are NaN."""
    known = np.ravel(values)[~np.isnan(values).ravel()]
    return (
        " to ".join(dict.fromkeys(_amount(end, unit) for end in (known.min(), known.max())))
        if known.size
        else ""
    )


def _amount(value: float, unit: str) -> str:
    if np.isinf(value) and unit == "s":
        return "over half the record"
    digits = np.format_float_positional(value, precision=4, fractional=False, trim="-")
    return f"{digits} {unit}".replace("-", "−").strip()


def _listed(names: np.ndarray) -> str:
    more = f"; and {names.size - MOST_NAMED_LINKS:,} more" if names.size > MOST_NAMED_LINKS else ""
    return "; ".join(names[:MOST_NAMED_LINKS]) + more
