"""The pass over P, where a recursive estimator spends nearly all its time.

P is Hermitian, so M = Re P + Im P holds it: Re P is M's symmetric part and Im P the rest. No rounding error
can make such a P non-Hermitian, and P's diagonal is M's. For v = p + iq and g = a + ib,

    P v = (t + s)/2 + i (t − s)/2,  where  s = Mᵀp − M q  and  t = Mᵀq + M p
    P − g gᴴ  is held by  M − (a + b) aᵀ − (b − a) bᵀ
"""

from typing import Any

from estimators.kernels.aligned import WIDTH
from estimators.kernels.compiler import part
from estimators.kernels.lanes import (
    HAS_WIDE,
    WIDE,
    count,
    fold,
    half_sums,
    load,
    load_like,
    pair_sums,
    splat,
    splat_wide,
    store,
)
from estimators.kernels.vectors import clear


@part
def sweep(matrix: Any, pending: Any, vector: Any, product: Any, is_complex: bool) -> None:
    """P −= pending pendingᴴ (unless pending is None), then product = P vector.

    It takes four rows at a time, so a large P comes from memory once.
    """
    clear(product)
    if not is_complex:
        for i in range(0, len(matrix), WIDTH):
            _real_band(matrix, pending, vector, product, i)
        return
    if HAS_WIDE and len(matrix) % WIDE == 0:
        _complex_bands(matrix, pending, vector, product, splat_wide(0.0))
    else:
        _complex_bands(matrix, pending, vector, product, splat(0.0))
    for j in range(0, len(matrix), WIDTH):
        first, second = load(product, 0, j), load(product, 1, j)
        store(product, 0, j, (second + first) * 0.5)
        store(product, 1, j, (second - first) * 0.5)


@part
def _band(vector: Any, row: int, i: int) -> tuple[float, float, float, float]:
    return vector[row, i], vector[row, i + 1], vector[row, i + 2], vector[row, i + 3]


@part
def _complex_bands(matrix: Any, pending: Any, vector: Any, product: Any, zero: Any) -> None:
    """Update the matrix and leave s and t in product, as many columns at a time as `zero` has lanes."""
    for i in range(0, len(matrix), WIDTH):
        if pending is not None:
            a, b = _band(pending, 0, i), _band(pending, 1, i)
            for j in range(0, len(matrix), count(zero)):
                real, imag = load_like(pending, 0, j, zero), load_like(pending, 1, j, zero)
                for k in range(WIDTH):
                    row = load_like(matrix, i + k, j, zero)
                    store(matrix, i + k, j, row - (a[k] + b[k]) * real - (b[k] - a[k]) * imag)
        upper_real, upper_imag = _multiply_two_rows(matrix, vector, product, i, zero)
        lower_real, lower_imag = _multiply_two_rows(matrix, vector, product, i + 2, zero)
        store(product, 0, i, load(product, 0, i) - half_sums(upper_imag, lower_imag))
        store(product, 1, i, load(product, 1, i) + half_sums(upper_real, lower_real))


@part
def _multiply_two_rows(matrix: Any, vector: Any, product: Any, i: int, zero: Any) -> tuple[Any, Any]:
    """Add the rows' share of Mᵀp and Mᵀq to product, and return their part of M p and M q, half summed."""
    p, q = (vector[0, i], vector[0, i + 1]), (vector[1, i], vector[1, i + 1])
    upper_p = upper_q = lower_p = lower_q = zero
    for j in range(0, len(matrix), count(zero)):
        upper, lower = load_like(matrix, i, j, zero), load_like(matrix, i + 1, j, zero)
        real, imag = load_like(vector, 0, j, zero), load_like(vector, 1, j, zero)
        upper_p, lower_p = upper_p + upper * real, lower_p + lower * real
        upper_q, lower_q = upper_q + upper * imag, lower_q + lower * imag
        store(product, 0, j, load_like(product, 0, j, zero) + p[0] * upper + p[1] * lower)
        store(product, 1, j, load_like(product, 1, j, zero) + q[0] * upper + q[1] * lower)
    return pair_sums(fold(upper_p), fold(lower_p)), pair_sums(fold(upper_q), fold(lower_q))


@part
def _real_band(matrix: Any, pending: Any, vector: Any, product: Any, i: int) -> None:
    """A third of the work: M stays symmetric to the last bit, so P v is a weighted sum of its rows."""
    if pending is not None:
        a = _band(pending, 0, i)
    p = _band(vector, 0, i)
    for j in range(0, len(matrix), WIDTH):
        running = load(product, 0, j)
        if pending is not None:
            real = load(pending, 0, j)
        for k in range(WIDTH):
            row = load(matrix, i + k, j)
            if pending is not None:
                row -= a[k] * real
                store(matrix, i + k, j, row)
            running += p[k] * row
        store(product, 0, j, running)


@part
def set_diagonal(matrix: Any, length: int, value: float) -> None:
    """P = value I"""
    for i in range(length):
        for j in range(0, len(matrix), WIDTH):
            store(matrix, i, j, splat(0.0))
        matrix[i, i] = value


@part
def rescale(matrix: Any, factor: float) -> None:
    """P *= factor"""
    for i in range(len(matrix)):
        for j in range(0, len(matrix), WIDTH):
            store(matrix, i, j, load(matrix, i, j) * factor)
