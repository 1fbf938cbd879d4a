"""DSKF's loop over the samples, and how each block is shared between the still and the moving model."""

import math
from typing import Any

import numba

from estimators.kernels.aligned import WIDTH
from estimators.kernels.compiler import BLOCK, MATRIX, VECTORS, kernel, part
from estimators.kernels.dskf.measure import correlate, weigh_errors, whiten
from estimators.kernels.dskf.moving import RENEWAL, follow, reweigh
from estimators.kernels.dskf.state import (
    BLOCK_SIZE,
    GAIN,
    GRADIENT,
    HELD_TRUTH,
    INNOVATION_POWER,
    INPUT,
    KEPT,
    MOVING,
    PRECISION,
    RATE,
    SCALARS,
    STEP,
    STILL,
    SUMS,
    TOTAL_PRECISION,
    WEIGHTS,
    State,
)
from estimators.kernels.dskf.still import TINY, restart, shrink
from estimators.kernels.lanes import load, maximum, splat, store, total
from estimators.kernels.vectors import clear, deviation, power_at

# The estimate passes from one model to the other between log-odds of ± the first. They stop at ± the second.
_DECISIVE, _CERTAIN = 4.0, 16.0
# A still model that loses is restarted if it is this many times its own variance from the moving one.
_STALE = 8.0


@part
def _predict(state: State, place: int) -> complex:
    """Move the estimate on by a sample, and return its output."""
    weights, step, lines = state.vectors[WEIGHTS], state.vectors[STEP], state.lines
    real_real = imag_imag = real_imag = imag_real = splat(0.0)
    for j in range(0, weights.shape[1], WIDTH):
        real, imag = load(weights, 0, j) + load(step, 0, j), load(weights, 1, j) + load(step, 1, j)
        store(weights, 0, j, real)
        store(weights, 1, j, imag)
        input_real, input_imag = load(lines, INPUT, place + j), load(lines, INPUT + 1, place + j)
        real_real += real * input_real
        imag_imag += imag * input_imag
        real_imag += real * input_imag
        imag_real += imag * input_real
    return complex(total(real_real + imag_imag), total(real_imag - imag_real))


@part
def _compare(state: State, trust: float, usual: float) -> Any:
    """Scale the measurement by `trust`, and score the two models on it.

    Returns their distance in units of the still one's variance, and gᴴP g for the estimate's variances P.
    """
    scalars, vectors, rows = state.scalars, state.vectors, state.rows
    share, odds, distance, load_ = scalars.moving_share, splat(0.0), splat(0.0), splat(0.0)
    for j in range(0, rows.shape[1], WIDTH):
        precision, so_far = load(rows, PRECISION, j) * trust, load(rows, TOTAL_PRECISION, j)
        store(rows, PRECISION, j, precision)
        for row in range(2):
            gradient = load(vectors[GRADIENT], row, j) * trust
            store(vectors[GRADIENT], row, j, gradient)
            gap = load(vectors[MOVING], row, j) - load(vectors[STILL], row, j)
            odds += gap * (2.0 * gradient + precision * gap * (2 * share - 1))
            distance += so_far * gap * gap
        still = load(rows, KEPT, j) / (so_far + precision + TINY)
        moving = load(rows, GAIN, j) / maximum(precision, usual)
        load_ += power_at(vectors[GRADIENT], j) * (still * (1 - share) + moving * share)
    scalars.odds = min(max(scalars.odds + total(odds), -_CERTAIN), _CERTAIN)
    return total(distance), total(load_)


@part
def _share_out(state: State, damper: float) -> None:
    """Add the measurement to the still model, and leave the gradient as the moving one alone would see it."""
    vectors, rows, share = state.vectors, state.rows, state.scalars.moving_share
    for j in range(0, rows.shape[1], WIDTH):
        precision = load(rows, PRECISION, j)
        store(rows, TOTAL_PRECISION, j, load(rows, TOTAL_PRECISION, j) + precision * damper)
        for row in range(2):
            still, moving = load(vectors[STILL], row, j), load(vectors[MOVING], row, j)
            seen = load(vectors[GRADIENT], row, j) + precision * (still + (moving - still) * share)
            store(vectors[SUMS], row, j, load(vectors[SUMS], row, j) + seen * damper)
            store(vectors[GRADIENT], row, j, seen - precision * moving)


@part
def _publish(state: State) -> None:
    """Mix the two models into the estimate at the block's last sample, and its step for each of the next."""
    scalars, vectors = state.scalars, state.vectors
    share = scalars.moving_share = min(max(0.5 + scalars.odds / (2 * _DECISIVE), 0.0), 1.0)
    for row in range(2):
        for j in range(0, vectors.shape[2], WIDTH):
            step = load(vectors[RATE], row, j) * (share / BLOCK_SIZE)
            middle = load(vectors[STILL], row, j) * (1 - share) + load(vectors[MOVING], row, j) * share
            store(vectors[STEP], row, j, step)
            store(vectors[WEIGHTS], row, j, middle - step * ((BLOCK_SIZE + 1) / 2))


@part
def _learn(state: State, block: Any, first_refit: int, is_complex: bool) -> None:
    scalars = state.scalars
    scalars.blocks += 1
    energy = weigh_errors(state, block, is_complex)
    trust = correlate(state, block)
    usual = math.exp(scalars.log_precision)
    distance, correction = _compare(state, trust, usual)
    if scalars.odds == _CERTAIN and distance > _STALE * (scalars.length + BLOCK_SIZE):
        restart(state, first_refit)
    # Each tap acts as if it alone were wrong. Together they must not correct more than the whole error.
    damper = 1 / max(correction / (trust * energy), 1.0)
    _share_out(state, damper)
    follow(state, usual, damper)
    if scalars.blocks % RENEWAL == 0:
        reweigh(state)
    shrink(state, is_complex)
    _publish(state)


@part
def _end_block(state: State, first_refit: int, is_complex: bool) -> None:
    """Learn from the block, unless x or d was silent throughout. Time then stands still."""
    scalars, lines = state.scalars, state.lines
    block = state.record[scalars.recorded % len(state.record) :]
    whiten(state)
    is_sent = is_heard = False
    for place in range(scalars.length + BLOCK_SIZE - 1):
        if lines[INPUT, place] != 0 or lines[INPUT + 1, place] != 0:
            is_sent = True
            break
    for n in range(BLOCK_SIZE):
        is_heard |= block[n, 1] != 0
    if is_sent and is_heard:
        _learn(state, block, first_refit, is_complex)
    else:
        clear(state.vectors[STEP])
    scalars.recorded += BLOCK_SIZE * is_sent
    scalars.age += BLOCK_SIZE * is_sent
    for row in range(INNOVATION_POWER + 1):
        for j in range(lines.shape[1] - BLOCK_SIZE - WIDTH, -1, -WIDTH):
            store(lines, row, j + BLOCK_SIZE, load(lines, row, j))


@kernel(
    *BLOCK,
    numba.from_dtype(SCALARS)[::1],
    VECTORS,
    *[MATRIX] * 5,
    numba.complex128[:, ::1],
    *[MATRIX] * 4,
    numba.int64,
    numba.int64,
    numba.boolean,
)
def filter_block(
    x: Any,
    d: Any,
    truth: Any,
    errors: Any,
    deviations: Any,
    all_scalars: Any,
    vectors: Any,
    rows: Any,
    lines: Any,
    margined: Any,
    bank: Any,
    population: Any,
    record: Any,
    noise_mixture: Any,
    noise_values: Any,
    tap_mixture: Any,
    tap_values: Any,
    start: int,
    first_refit: int,
    is_complex: bool,
) -> int:
    """Run the samples from `start` until they end or a refit is due. Returns where it stopped."""
    scalars = all_scalars[0]
    state = State(
        scalars, vectors, rows, lines, margined, bank, population, record,
        noise_mixture, noise_values, tap_mixture, tap_values,
    )  # fmt: skip
    for n in range(start, len(x)):
        place, slot = BLOCK_SIZE - 1 - scalars.filled, scalars.recorded % len(record) + scalars.filled
        lines[INPUT, place], lines[INPUT + 1, place] = x[n].real, x[n].imag
        errors[n] = d[n] - _predict(state, place)
        record[slot, 0], record[slot, 1], record[slot, 2] = x[n], d[n], errors[n]
        scalars.filled = (scalars.filled + 1) % BLOCK_SIZE
        if not scalars.filled:
            _end_block(state, first_refit, is_complex)
        if len(truth):
            deviations[n] = deviation(vectors[WEIGHTS], truth, n, vectors[HELD_TRUTH])
        if scalars.age == scalars.refit_age:
            return n + 1
    return len(x)
