"""From a block of errors to a measurement of each tap, and its precision."""

import math
from typing import Any

from estimators.kernels.aligned import WIDTH
from estimators.kernels.compiler import part
from estimators.kernels.dskf.mixture import weigh
from estimators.kernels.dskf.state import (
    BLOCK_SIZE,
    GRADIENT,
    INNOVATION,
    INNOVATION_POWER,
    INPUT,
    INSTRUMENT,
    IS_TAP,
    MEAN_INVERSE,
    ORDER,
    PRECISION,
    SCALE,
    VALUE,
    State,
)
from estimators.kernels.lanes import load, splat, store, total
from estimators.kernels.vectors import squared

# Running means of the errors' level and shape reach back so many blocks.
MEMORY = 8
# Errors further below d than this are rounding.
FAINTEST = 1e-14
# The fourth largest |e|² of a block is typically this, for real or complex Gaussians of unit variance.
UPPER_QUARTILE = 1.5
LEAST_SLOPE = 0.3
_PREDICTOR_STEP = 1 / 16
# The input is whitened down to a floor: this share of its power times the odds against a tap's mattering.
_FLOOR = 0.3


@part
def at(lines: Any, row: int, place: int) -> complex:
    """A value of a complex delay line."""
    return complex(lines[row, place], lines[row + 1, place])


@part
def whiten(state: State) -> None:
    """Extend the innovation A x and the instrument Aᴴ A x by a block, and improve the predictor in A."""
    scalars, lines = state.scalars, state.lines
    predictor, energy = scalars.predictor, 0.0
    for n in range(BLOCK_SIZE + ORDER):
        energy += squared(at(lines, INPUT, n))
    for n in range(BLOCK_SIZE):
        value = at(lines, INPUT, n)
        for lag in range(ORDER):
            value -= predictor[lag] * at(lines, INPUT, n + lag + 1)
        lines[INNOVATION, n], lines[INNOVATION + 1, n] = value.real, value.imag
        lines[INNOVATION_POWER, n] = squared(value)
    # Innovations still to come count as zero, and join in with the next block.
    for n in range(BLOCK_SIZE + ORDER):
        value = at(lines, INNOVATION, n)
        for lag in range(min(ORDER, n)):
            value -= predictor[lag].conjugate() * at(lines, INNOVATION, n - lag - 1)
        lines[INSTRUMENT, n], lines[INSTRUMENT + 1, n] = value.real, value.imag
    if energy > 0:
        leak = 1 / (1 + _PREDICTOR_STEP * _FLOOR * (1 / max(scalars.decided, 0.01) - 1))
        for lag in range(ORDER):
            value = 0j
            for n in range(BLOCK_SIZE):
                value += at(lines, INNOVATION, n) * at(lines, INPUT, n + lag + 1).conjugate()
            predictor[lag] = (predictor[lag] + value * (_PREDICTOR_STEP / energy)) * leak


@part
def weigh_errors(state: State, block: Any, is_complex: bool) -> float:
    """Leave each error's weight in `noise_values`. Returns the sum of their weighted powers."""
    scalars, values = state.scalars, state.noise_values
    # A median would not do: with binary input, two wrong taps can cancel in half of the samples.
    first = second = third = fourth = 0.0
    for n in range(BLOCK_SIZE):
        power = values[VALUE, n] = squared(block[n, 2]) + FAINTEST * squared(block[n, 1])
        fourth, third = max(fourth, min(third, power)), max(third, min(second, power))
        second, first = max(second, min(first, power)), max(first, power)
    level = (fourth if fourth > 0 else first) / UPPER_QUARTILE
    scalars.log_level += (math.log(level) - scalars.log_level) / min(scalars.blocks, MEMORY)
    unit = math.exp(-scalars.log_level)
    for n in range(BLOCK_SIZE):
        values[VALUE, n], values[SCALE, n] = values[VALUE, n] * unit, 1.0
    slope = weigh(state.noise_mixture, values, 0.0, float(MEMORY * BLOCK_SIZE), is_complex)
    scalars.slope = max(scalars.slope + (slope - scalars.slope) / (2 * MEMORY), LEAST_SLOPE)
    energy = 0.0
    for n in range(BLOCK_SIZE):
        energy += values[VALUE, n] * values[MEAN_INVERSE, n]
        values[MEAN_INVERSE, n] *= unit
    return energy


@part
def correlate(state: State, block: Any) -> float:
    """Set each tap's gradient and precision. Returns the factor that makes them agree in scale."""
    scalars, lines, rows, gradient = state.scalars, state.lines, state.rows, state.vectors[GRADIENT]
    values = state.noise_values
    for n in range(BLOCK_SIZE):
        weighted = block[n, 2] * values[MEAN_INVERSE, n]
        values[VALUE, n], values[SCALE, n] = weighted.real, weighted.imag
    powers = precisions = squares = splat(0.0)
    for j in range(0, rows.shape[1], WIDTH):
        real_real = imag_imag = imag_real = real_imag = precision = splat(0.0)
        for n in range(BLOCK_SIZE):
            place = j + BLOCK_SIZE - 1 - n
            real, imag = load(lines, INSTRUMENT, place), load(lines, INSTRUMENT + 1, place)
            real_real += real * values[VALUE, n]
            imag_imag += imag * values[SCALE, n]
            imag_real += imag * values[VALUE, n]
            real_imag += real * values[SCALE, n]
            precision += load(lines, INNOVATION_POWER, place) * values[MEAN_INVERSE, n]
        is_tap = load(rows, IS_TAP, j)
        real, imag = (real_real + imag_imag) * is_tap, (imag_real - real_imag) * is_tap
        precision = precision * is_tap * scalars.slope
        store(gradient, 0, j, real)
        store(gradient, 1, j, imag)
        store(rows, PRECISION, j, precision)
        powers += real * real + imag * imag
        precisions += precision
        squares += precision * precision
    step = 1 / min(scalars.blocks, 2 * MEMORY)
    scalars.scatter += step * (total(powers) / total(precisions) - scalars.scatter)
    trust = 1 / max(scalars.scatter, 1e-6)
    usual = math.log(trust * total(squares) / total(precisions))
    scalars.log_precision += (usual - scalars.log_precision) / min(scalars.blocks, MEMORY)
    return trust
