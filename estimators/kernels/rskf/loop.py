"""RSKF's loop over the samples: what it keeps of each, and which sites it fits when."""

from typing import Any

import numba

from estimators.kernels.aligned import WIDTH
from estimators.kernels.compiler import BLOCK, MATRIX, VECTORS, kernel, part
from estimators.kernels.lanes import load, store
from estimators.kernels.matrix import sweep
from estimators.kernels.rskf.change import BLOCK_SIZE, open_up, review, watch
from estimators.kernels.rskf.noise import follow_colour, follow_level, refit_sample
from estimators.kernels.rskf.state import (
    HELD_TRUTH,
    INPUT,
    PENDING,
    PRODUCT,
    SAMPLE,
    SCALARS,
    TAP,
    WEIGHTS,
    State,
)
from estimators.kernels.rskf.taps import refit_tap
from estimators.kernels.vectors import deviation, inner, squared

_OPENING_SAMPLES = 8
# The first P is a guess, so all but a trace of it gives way to the learned prior.
_GUESSED_SHARE = 1 - 1e-6
# From so many zeros in a row, d counts as missing.
_DROPOUT = 4
# A smaller colour is the estimate's own jitter, and whitening by it would only spread impulses.
_FAINTEST_COLOUR = 0.2
# Old samples that are weighed again after each new one, while the filter settles.
_REVISITS = 3
# A tap's site is fitted after every sample until the age is so many times the length, then at this stride.
_EAGER_LENGTHS, _TAP_STRIDE = 8, 4


@part
def _load_input(state: State, place: int, colour: complex) -> None:
    """u = the delay line at a place in the history, less colour times the one before it."""
    history, u = state.history, state.vectors[INPUT]
    for j in range(0, u.shape[1], WIDTH):
        real, imag = load(history, 0, place + j + 1), load(history, 1, place + j + 1)
        store(u, 0, j, load(history, 0, place + j) - colour.real * real + colour.imag * imag)
        store(u, 1, j, load(history, 1, place + j) - colour.real * imag - colour.imag * real)
    for j in range(state.scalars.length, u.shape[1]):
        u[0, j] = u[1, j] = 0.0


@part
def _record(state: State, x: complex, d: complex) -> complex:
    """Put a sample into the history, and return its a-priori error."""
    scalars, history, capacity = state.scalars, state.history, len(state.samples)
    place = scalars.newest = (scalars.newest if scalars.newest else capacity) - 1
    history[0, place] = history[0, place + capacity] = x.real
    history[1, place] = history[1, place + capacity] = x.imag
    scalars.dropped = scalars.dropped + 1 if d == 0 else 0
    sample = state.samples[place]
    sample.colour = scalars.colour if squared(scalars.colour) > _FAINTEST_COLOUR**2 else 0j
    sample.target = (d - sample.colour * scalars.last_desired).conjugate()
    sample.precision, sample.shift, sample.live = 0.0, 0j, scalars.dropped < _DROPOUT
    scalars.last_desired = d
    scalars.age += scalars.heard > 0
    _load_input(state, place, 0j)
    return d - inner(state.vectors[WEIGHTS], state.vectors[INPUT])


@part
def _guess_levels(state: State, d: complex, is_new: bool) -> bool:
    """Take geometric means, which one wild sample barely moves. Says whether they are complete."""
    scalars, energy = state.scalars, inner(state.vectors[INPUT], state.vectors[INPUT]).real
    if not is_new:  # No more may come.
        scalars.heard = _OPENING_SAMPLES
    elif squared(d) > 0 and energy > 0:
        scalars.heard += 1
        scalars.age = max(scalars.age, 1)
        share = 1 / scalars.heard
        scalars.level = scalars.level ** (1 - share) * squared(d) ** share
        scalars.energy = scalars.energy ** (1 - share) * energy**share
    return scalars.heard == _OPENING_SAMPLES


@part
def _next_old_place(state: State) -> int:
    """Go round the samples since P was opened, oldest first."""
    scalars = state.scalars
    if scalars.next_age >= scalars.age - 1:
        scalars.next_age = 0
    scalars.next_age += 1
    return (scalars.newest + scalars.age - scalars.next_age) % len(state.samples)


@part
def _refit_samples(state: State, is_new: bool, is_complex: bool) -> bool:
    """Take in the newest sample, and old ones while the filter settles. False if rounding broke P."""
    scalars, vectors, u = state.scalars, state.vectors, state.vectors[INPUT]
    is_settling = scalars.length < scalars.age <= scalars.settling or not is_new
    for visit in range(0 if is_new else 1, 1 + _REVISITS * is_settling):
        place = _next_old_place(state) if visit else scalars.newest
        sample = state.samples[place]
        _load_input(state, place, sample.colour)
        energy = inner(u, u).real
        if sample.live and energy > 0:
            sweep(state.matrix, vectors[PENDING], u, vectors[PRODUCT], is_complex)
            scalars.energy, scalars.spread = energy, scalars.scale * inner(u, vectors[PRODUCT]).real
            if not scalars.spread > 0:
                return False
            error, weight = refit_sample(state, sample, is_complex)
            if visit == 0:
                watch(state, error, weight)
    return True


@kernel(
    *BLOCK,
    numba.from_dtype(SCALARS)[::1],
    MATRIX,
    VECTORS,
    MATRIX,
    numba.from_dtype(SAMPLE)[::1],
    numba.from_dtype(TAP)[::1],
    MATRIX,
    MATRIX,
    numba.boolean,
)
def filter_block(
    x: Any,
    d: Any,
    truth: Any,
    errors: Any,
    deviations: Any,
    record: Any,
    matrix: Any,
    vectors: Any,
    history: Any,
    samples: Any,
    taps: Any,
    noise_mixture: Any,
    tap_mixture: Any,
    is_complex: bool,
) -> None:
    """Run a block of samples."""
    scalars = record[0]
    state = State(scalars, matrix, vectors, history, samples, taps, noise_mixture, tap_mixture)
    for n in range(len(x)):
        scalars.silent = scalars.silent + 1 if x[n] == 0 else 0
        pause = scalars.silent - scalars.length  # for so long the delay line has been empty
        is_new = pause <= 0
        errors[n] = _record(state, x[n], d[n]) if is_new else d[n]
        # A pause adds no sample and forgets nothing, but a young filter uses it to settle.
        is_settling = pause <= scalars.settling and 0 < scalars.age <= scalars.settling
        if (is_new or is_settling) and scalars.heard < _OPENING_SAMPLES:
            if _guess_levels(state, d[n], is_new):
                open_up(state, scalars.age, _GUESSED_SHARE)
        elif is_new or is_settling:
            if is_new:
                follow_colour(scalars, errors[n])
            else:
                follow_level(scalars, scalars.level, squared(d[n]), 0.0, is_complex)
            is_sound = _refit_samples(state, is_new, is_complex)
            is_eager = scalars.age <= _EAGER_LENGTHS * scalars.length or not is_new
            if is_eager or scalars.age % _TAP_STRIDE == 0:
                refit_tap(state, is_complex)
            if not is_sound or (is_new and scalars.age % BLOCK_SIZE == 0 and review(state, is_complex)):
                open_up(state, scalars.suspects + 2 * BLOCK_SIZE, 0.0)
        if len(truth):
            deviations[n] = deviation(vectors[WEIGHTS], truth, n, vectors[HELD_TRUTH])
