"""What makes RSKF sparse: it learns a prior for the taps, and applies it to one tap at a time."""

from typing import Any

from estimators.kernels.compiler import part
from estimators.kernels.rskf.mixture import update_shares, weigh
from estimators.kernels.rskf.sites import LEAST_REST, cavity, move, replace, shrink
from estimators.kernels.rskf.state import PENDING, PRODUCT, SENSITIVITY, WEIGHTS, State
from estimators.kernels.vectors import inner, squared

_FITTING_ROUNDS, _PRIOR_COUNT = 10, 0.5
# So many variances of a freed tap's power are put down to noise, while the prior suits the channel.
_ALLOWANCE = 3.0
_MISFIT_MEMORY, _LARGEST_MISFIT = 48, 6.0


@part
def refit_tap(state: State, is_complex: bool) -> None:
    """Fit the next tap's site. A prior is a sample too: it says that 0 = wᵢ + a draw from the mixture."""
    scalars, vectors, i = state.scalars, state.vectors, state.scalars.next_tap
    weights, column = vectors[WEIGHTS], vectors[PRODUCT]
    scalars.tap_energy = inner(weights, weights).real
    for j in range(scalars.length):
        entry = _entry(state.matrix, vectors[PENDING], j, i)
        column[0, j], column[1, j] = entry.real, entry.imag
    mean, spread = _at(weights, i), scalars.scale * column[0, i]
    rest, cavity_mean, cavity_spread = cavity(state.taps[i], scalars.scale, mean, spread)
    if rest >= LEAST_REST and spread > 0:
        scalars.freedom += rest - scalars.freedom / scalars.length
        power = _apparent_power(state, i, cavity_mean, cavity_spread)
        # The ladder reaches up to the energy found, plus what could still be hidden in the errors.
        anchor = scalars.tap_energy + scalars.length * min(cavity_spread, scalars.level / scalars.energy)
        weight, curvature = weigh(state.tap_mixture, i, anchor, power, cavity_spread, is_complex)
        shrinkage, step = replace(
            state.taps[i], scalars.scale, mean, spread, -weight * cavity_mean, curvature
        )
        move(vectors, shrinkage, step, _at(vectors[SENSITIVITY], i))
        shrink(state.matrix, shrinkage, column)
    scalars.next_tap += 1
    if scalars.next_tap == scalars.length:
        scalars.next_tap = 0
        for _ in range(_FITTING_ROUNDS):
            update_shares(state.tap_mixture, 0.0, _PRIOR_COUNT)


@part
def _apparent_power(state: State, i: int, cavity_mean: complex, cavity_spread: float) -> float:
    """The power by which to judge a tap.

    Coloured input ties neighbours together, so taps held at zero can hide each other, as in the tail of a
    pulse. If freeing the neighbours moves taps more than chance would, the freed value is believed.
    """
    scalars = state.scalars
    free_mean, free_spread = _freed(state, i)
    chance = max(free_spread - cavity_spread, free_spread / 1000)
    misfit = min(squared(free_mean - cavity_mean) / chance, _LARGEST_MISFIT)
    scalars.misfit += (misfit - scalars.misfit) / _MISFIT_MEMORY
    allowance = _ALLOWANCE / max(scalars.misfit, 1.0) ** 8
    return max(squared(cavity_mean), squared(free_mean) - allowance * free_spread)


@part
def _freed(state: State, i: int) -> Any:
    """A tap's mean and variance without its site or its two neighbours', given its column of the matrix."""
    taps, matrix, vectors = state.taps, state.matrix, state.vectors
    weights, pending, column = vectors[WEIGHTS], vectors[PENDING], vectors[PRODUCT]
    left, right = max(i - 1, 0), min(i + 1, len(taps) - 1)
    mean, variance = _at(weights, i), column[0, i]
    right_mean, right_variance = _at(weights, right), _entry(matrix, pending, right, right).real
    right_link = _at(column, right).conjugate()
    if left < i:
        growth, step = _release(taps[left], _at(weights, left), _entry(matrix, pending, left, left).real)
        link, across = _at(column, left).conjugate(), _entry(matrix, pending, right, left)
        mean, variance = mean + step * link, variance + growth * squared(link)
        right_mean, right_variance = right_mean + step * across, right_variance + growth * squared(across)
        right_link += growth * link * across.conjugate()
    if right > i:
        growth, step = _release(taps[right], right_mean, right_variance)
        mean, variance = mean + step * right_link, variance + growth * squared(right_link)
    growth, step = _release(taps[i], mean, variance)
    return mean + step * variance, state.scalars.scale * variance * (1 + growth * variance)


@part
def _release(site: Any, mean: complex, variance: float) -> Any:
    """The factors of matrix += growth g gᴴ and w += step g that take a tap's site out, if enough is left."""
    rest = 1 - site.precision * variance
    if rest < LEAST_REST:
        return 0.0, 0j
    return site.precision / rest, (site.precision * mean - site.shift) * (1 / rest)


@part
def _at(vector: Any, i: int) -> complex:
    return complex(vector[0, i], vector[1, i])


@part
def _entry(matrix: Any, pending: Any, i: int, j: int) -> complex:
    """Element (i, j) of matrix − pending pendingᴴ."""
    held = complex((matrix[i, j] + matrix[j, i]) / 2, (matrix[i, j] - matrix[j, i]) / 2)
    return held - _at(pending, i) * _at(pending, j).conjugate()
