"""How RSKF follows a channel that drifts or jumps.

Noise, however loud, cannot be foreseen from the input. Errors that can be foreseen mean that the taps moved.
"""

import math
from typing import Any

from estimators.kernels.compiler import part
from estimators.kernels.matrix import rescale, set_diagonal
from estimators.kernels.rskf.state import (
    INPUT,
    PENDING,
    PRIOR,
    SENSITIVITY,
    SHARES,
    STAGED,
    STALE,
    SUSPECTED,
    WEIGHTS,
    State,
)
from estimators.kernels.vectors import add_scaled, clear, inner, set_scaled, squared

BLOCK_SIZE = 8
# An open P explains this many times the errors' level, which lags behind them.
_OPENING_WIDTH = 32
# A still channel is forgotten at this rate times 1/age, which costs under 0.1 dB.
_SLOWEST = 0.3
_LARGEST_STEP = 0.5
_LARGEST_SCALE = 2.0**20
# A block's correlation between errors and their forecast, soon after a jump.
_JUMP_CORRELATION = 0.55
# How much of the suspected change is taken to be the loss of the present taps.
_UNDOING = 0.7
# The log-likelihood ratio that reopens P if the errors have grown, and if they were always large.
_EVIDENCE, _OVERWHELMING_EVIDENCE = 14.0, 100.0


@part
def open_up(state: State, age: int, prior_share: float) -> None:
    """Start P again, wide enough to explain the errors, with the last `age` samples still to be weighed.

    The taps stay. `prior_share` of the new precision is held in the taps' sites, to be replaced.
    """
    scalars = state.scalars
    variance = _OPENING_WIDTH * scalars.level / scalars.energy
    set_diagonal(state.matrix, scalars.length, variance)
    for row in range(SENSITIVITY, len(state.vectors)):
        clear(state.vectors[row])
    clear(state.vectors[PENDING])
    for k in range(state.tap_mixture.shape[1]):
        state.tap_mixture[SHARES, k] = state.tap_mixture[PRIOR, k]
    for tap in state.taps:
        tap.precision, tap.shift = prior_share / variance, 0j
    for sample in state.samples:
        sample.precision, sample.shift = 0.0, 0j
    scalars.rate = max(scalars.rate, _SLOWEST / scalars.settling)
    scalars.scale, scalars.usual_level, scalars.evidence = 1.0, scalars.level, 0.0
    scalars.age, scalars.next_age, scalars.suspects = min(age, 2 * scalars.length + 16), 0, 0


@part
def watch(state: State, error: complex, weight: float) -> None:
    """Compare a new sample's error with what earlier errors foretold."""
    scalars, vectors, u = state.scalars, state.vectors, state.vectors[INPUT]
    scalars.rate_gradient += weight * (error.conjugate() * inner(u, vectors[SENSITIVITY + STALE])).real
    limit = 9 * scalars.usual_level
    clipped = error * math.sqrt(limit / max(squared(error), limit))
    forecast = inner(u, vectors[SUSPECTED + STALE])
    scalars.agreement += (clipped.conjugate() * forecast).real
    scalars.error_energy += squared(clipped)
    scalars.forecast_energy += squared(forecast)
    add_scaled(vectors[SUSPECTED], clipped * (1 / math.sqrt(scalars.energy)), u)
    scalars.scale *= 1 + scalars.rate


@part
def review(state: State, is_complex: bool) -> bool:
    """End a block: adjust the forgetting, and say whether the channel has jumped."""
    scalars = state.scalars
    if scalars.age > scalars.settling:
        _adjust_forgetting(scalars)
    if scalars.scale > _LARGEST_SCALE:
        _fold_scale(state)
    _gather_evidence(scalars, is_complex)
    scalars.rate_gradient = scalars.agreement = scalars.error_energy = scalars.forecast_energy = 0.0
    _renew_forecasts(scalars, state.vectors)

    rise = scalars.level / scalars.usual_level
    scalars.usual_level *= rise ** (BLOCK_SIZE / min(scalars.age, 4 * scalars.length + 256))
    # A P that already explains a fair share of the errors is open enough.
    is_narrow = scalars.level > 16 * scalars.spread
    # The level of narrow-band noise wanders, so it has to rise further.
    has_risen = rise * (1 - squared(scalars.colour)) > 2
    return is_narrow and scalars.evidence > (_EVIDENCE if has_risen else _OVERWHELMING_EVIDENCE)


@part
def _renew_forecasts(scalars: Any, vectors: Any) -> None:
    """Forecasts are a block late, so that briefly correlated noise cannot foretell itself."""
    for row in range(SUSPECTED + STALE, SUSPECTED, -1):
        set_scaled(vectors[row], 1.0, vectors[row - STAGED])
    suspected = vectors[SUSPECTED]
    if scalars.tap_energy > 0:
        size = math.sqrt(inner(suspected, suspected).real / scalars.tap_energy)
        add_scaled(vectors[SUSPECTED + STAGED], complex(-_UNDOING * size), vectors[WEIGHTS])
    set_scaled(suspected, 1 - BLOCK_SIZE / (scalars.length + 16), suspected)


@part
def _adjust_forgetting(scalars: Any) -> None:
    """Follow the gradient of the errors' likelihood. Moving P as well as its rate damps the loop."""
    gradient = min(max(scalars.rate_gradient / (scalars.freedom + 8), -_LARGEST_STEP), _LARGEST_STEP)
    rate, youth = scalars.rate, 1 / scalars.age
    # P must not claim more than the data gave, so a push downwards is owed and set against later ones.
    push = gradient * rate / (rate + youth) - scalars.owed
    scalars.scale *= 1 + max(push, 0.0)
    scalars.owed = min(max(-push, 0.0), _LARGEST_STEP)
    rate += gradient * (rate + youth) - BLOCK_SIZE * rate * youth
    scalars.rate = min(max(rate, _SLOWEST * youth), 2 / (scalars.length + 8))


@part
def _gather_evidence(scalars: Any, is_complex: bool) -> None:
    """Page's cumulative sum. Coloured noise scatters the correlation more, so that is measured."""
    size = math.sqrt(scalars.error_energy) * math.sqrt(scalars.forecast_energy)
    correlation = scalars.agreement / size if size > 0 else 0.0
    scatter = (correlation - scalars.last_correlation) ** 2 / 2
    scalars.correlation_variance += (scatter - scalars.correlation_variance) / 32
    scalars.last_correlation = correlation
    variance = max(scalars.correlation_variance, (0.5 if is_complex else 1.0) / BLOCK_SIZE)
    gained = _JUMP_CORRELATION * (correlation - _JUMP_CORRELATION / 2) / variance
    scalars.evidence = min(max(scalars.evidence + gained, 0.0), 2 * _OVERWHELMING_EVIDENCE)
    scalars.suspects = scalars.suspects + BLOCK_SIZE if scalars.evidence else 0


@part
def _fold_scale(state: State) -> None:
    """Move the scale into the numbers that are held relative to it."""
    scale = state.scalars.scale
    rescale(state.matrix, scale)
    set_scaled(state.vectors[PENDING], math.sqrt(scale), state.vectors[PENDING])
    for tap in state.taps:
        tap.precision, tap.shift = tap.precision / scale, tap.shift * (1 / scale)
    for sample in state.samples:
        sample.precision, sample.shift = sample.precision / scale, sample.shift * (1 / scale)
    state.scalars.scale = 1.0
