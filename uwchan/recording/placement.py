"""Where the taps go: the first path's timing, and the lags after it that hold the response."""

from dataclasses import dataclass

from uwchan.core.errors import InputError
from uwchan.recording import checks
from uwchan.recording.acquisition import MAX_SCALE, sharpening
from uwchan.recording.arrival import Arrival, find_arrival, period
from uwchan.recording.baseband import Timing
from uwchan.recording.drift import find_drift
from uwchan.recording.fit import frame_of
from uwchan.recording.options import MAX_TAPS
from uwchan.recording.pair import Pair
from uwchan.recording.survey import Survey, survey_of


@dataclass(frozen=True)
class Placement:
    """`shows_drift` is false if the probe cannot tell Doppler from delay."""

    timing: Timing
    window: range
    energy_kept: float
    shows_drift: bool


def place_taps(pair: Pair, count: int | None) -> Placement:
    """The place of `count` taps, or of as many as the paths need."""
    received, repeat = pair.received, period(pair.x)
    drift, shows_drift = find_drift(pair.x, received, repeat)
    arrival = find_arrival(pair.x, received, drift, repeat)
    survey = _checked_survey(pair, arrival, shows_drift)
    first = survey.first_path(received.keeps_its_samples(arrival.timing))
    survey = survey.seen_from(first)
    window = survey.window(count)
    if count is None and (spread := max(len(window), arrival.strong_spread)) > MAX_TAPS:
        raise InputError(
            f"the paths spread over {spread / received.band.rate:.3g} s, or {spread:,} taps, over the limit "
            f"of {MAX_TAPS:,}; lower --bandwidth, or give --taps to keep the strongest part. If the signal "
            "was sent more than once, put every repeat in its file"
        )
    return Placement(received.later(arrival.timing, first), window, survey.energy_share(window), shows_drift)


def _checked_survey(pair: Pair, arrival: Arrival, shows_drift: bool) -> Survey:
    x, received, band = pair.x, pair.received, pair.received.band
    if not arrival.is_clear:
        raise InputError(
            "the sent signal was not found in the recording; check that the files belong together, their "
            f"sample rates, --carrier and --bandwidth, and that Doppler is under {MAX_SCALE:.1%}"
        )
    frame = frame_of(x, received, arrival.timing, arrival.lags, range(1))
    if checks.misses_frequencies(x, frame.x):
        raise InputError(
            "the recording starts or ends within the sweep, so it misses part of the band; "
            "give all of it, or a --carrier and --bandwidth for the part that it holds"
        )
    survey = survey_of(frame, arrival.lags.start, band)
    long_frame = frame_of(x, received, arrival.timing, survey.window(None), range(1))
    short_frame = frame_of(x, received, arrival.timing, arrival.paths, range(1))
    if checks.looks_swapped(long_frame, short_frame, band):
        raise InputError("the first looks like a recording of the second; give the sent signal first")
    if not shows_drift and sharpening(frame.x, frame.d, band) > checks.MAX_SHARPENING:
        raise InputError(
            "the paths are smeared by Doppler, which a single sweep cannot tell from delay; "
            "send the sweep twice or more, or a noise-like signal"
        )
    return survey
