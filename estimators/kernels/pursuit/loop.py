"""Orthogonal matching pursuit on the normal equations R w = p, with R = Σ u uᴴ and p = Σ u d*."""

import math
from typing import Any

import numba

from estimators.kernels.compiler import BLOCK, MATRIX, VECTORS, kernel, part
from estimators.kernels.pursuit.state import (
    AUTOCORRELATION,
    CROSS_CORRELATION,
    HELD_TRUTH,
    INPUT,
    SCALARS,
    UNEXPLAINED,
    WEIGHTS,
)
from estimators.kernels.vectors import add_scaled, clear, deviation, element, inner, push, set_scaled, squared

_FALSE_DISCOVERY_RATE = 0.05
# With fewer samples a tap than this, taps not yet found can mask the next one, so the search goes on past
# a tap that fails the test.
_AMPLE_SAMPLES = 16
_ROUNDING = 1e-13

_STATE = (numba.from_dtype(SCALARS)[::1], VECTORS, VECTORS, VECTORS, numba.intp[::1], numba.boolean)


@part
def _fill_gram(gram: Any, first_column: Any, regressor: Any) -> None:
    """R from its first column and the latest u, since R[i + 1, j + 1] = R[i, j] − uᵢ uⱼ*."""
    set_scaled(gram[0], 1.0, first_column)
    for j in range(1, len(gram)):
        set_scaled(gram[j], 1.0, gram[j - 1])
        add_scaled(gram[j], -element(regressor, j - 1).conjugate(), regressor)
        push(gram[j], len(gram), element(first_column, j).conjugate())


@part
def _best_match(gram: Any, unexplained: Any, least_energy: float) -> int:
    """The tap whose normalised regressor is most like the residual, or −1 if none is."""
    best, best_match = -1, 0.0
    for i in range(len(gram)):
        energy, match = gram[i, 0, i], squared(element(unexplained, i))
        if energy > least_energy and match > best_match * energy:
            best, best_match = i, match / energy
    return best


@part
def _pursue(state: Any, unexplained: Any, gram: Any, factor: Any, support: Any, is_complex: bool) -> int:
    """Choose taps one by one, growing the Cholesky factor of their part of R. Return how many to keep."""
    length, samples, residual = len(gram), state.samples, state.energy
    kept, evidence, least_energy = 0, 0.0, _ROUNDING * gram[0, 0, 0]
    for k in range(min(state.nonzero, samples) if state.nonzero else min(length, (samples + 1) // 2)):
        tap = support[k] = _best_match(gram, unexplained, least_energy)
        if tap < 0 or residual <= _ROUNDING * state.energy:
            break
        column = factor[k]
        set_scaled(column, 1.0, gram[tap])
        for earlier in range(k):
            add_scaled(column, -element(factor[earlier], tap).conjugate(), factor[earlier])
        pivot = column[0, tap]
        if pivot <= _ROUNDING * gram[tap, 0, tap]:
            break
        set_scaled(column, 1 / math.sqrt(pivot), column)
        projection = element(unexplained, tap) / math.sqrt(pivot)
        add_scaled(unexplained, -projection, column)
        gram[tap, 0, tap] = 0.0  # so that it is never the best match again

        # The gain in log-likelihood, less what the best of the remaining taps would gain by chance.
        remaining = max(residual - squared(projection), _ROUNDING * state.energy)
        evidence += (samples - k) * math.log(residual / remaining) * (1.0 if is_complex else 0.5)
        evidence -= math.log(length / (_FALSE_DISCOVERY_RATE * (k + 1)))
        residual = remaining
        if state.nonzero or evidence > 0:
            kept, evidence = k + 1, 0.0
        elif samples >= _AMPLE_SAMPLES * length:
            break
    return kept


@kernel(MATRIX, *_STATE)
def fit(
    weights: Any, record: Any, vectors: Any, gram: Any, factor: Any, support: Any, is_complex: bool
) -> None:
    """Fit the weights to all the samples so far. gram, factor and support are scratch space."""
    _fill_gram(gram, vectors[AUTOCORRELATION], vectors[INPUT])
    set_scaled(vectors[UNEXPLAINED], 1.0, vectors[CROSS_CORRELATION])
    kept = _pursue(record[0], vectors[UNEXPLAINED], gram, factor, support, is_complex)
    clear(weights)
    for k in range(kept):  # Forward substitution, then backward, each in place.
        tap = support[k]
        value = element(vectors[CROSS_CORRELATION], tap)
        for earlier in range(k):
            value -= element(factor[earlier], tap) * element(weights, support[earlier])
        weights[0, tap], weights[1, tap] = value.real / factor[k, 0, tap], value.imag / factor[k, 0, tap]
    for k in range(kept - 1, -1, -1):
        tap = support[k]
        value = element(weights, tap)
        for later in range(k + 1, kept):
            value -= element(factor[k], support[later]).conjugate() * element(weights, support[later])
        weights[0, tap], weights[1, tap] = value.real / factor[k, 0, tap], value.imag / factor[k, 0, tap]


@kernel(*BLOCK, *_STATE)
def accumulate(
    x: Any,
    d: Any,
    truth: Any,
    errors: Any,
    deviations: Any,
    record: Any,
    vectors: Any,
    gram: Any,
    factor: Any,
    support: Any,
    is_complex: bool,
) -> None:
    """Add a block of samples to the normal equations, and fit again at every multiple of the stride."""
    state, weights, regressor = record[0], vectors[WEIGHTS], vectors[INPUT]
    for n in range(len(x)):
        push(regressor, len(gram), x[n])
        errors[n] = d[n] - inner(weights, regressor)
        add_scaled(vectors[AUTOCORRELATION], x[n].conjugate(), regressor)
        add_scaled(vectors[CROSS_CORRELATION], d[n].conjugate(), regressor)
        state.energy += squared(d[n])
        state.samples += 1
        if state.samples % state.stride == 0:
            fit(weights, record, vectors, gram, factor, support, is_complex)
        if len(truth):
            deviations[n] = deviation(weights, truth, n, vectors[HELD_TRUTH])
