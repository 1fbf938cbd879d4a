"""The loops that must go a symbol at a time. Importing this compiles them, or loads them from the cache."""

import cmath
import math
from typing import Any

from numba import complex64, complex128, float64, int64

from estimators.kernels.compiler import MATRIX, SIGNAL, VECTORS, kernel, part
from estimators.kernels.matrix import rescale, set_diagonal, sweep
from estimators.kernels.vectors import clear, squared

_ROW, _ROWS = complex128[::1], complex128[:, ::1]
# RLS starts from this over its number of weights, which suits weights whose squares sum to about 1.
_START = 10.0
_ERROR_MEMORY = 256  # symbols


@part
def _expected(estimate: complex, snr: float, points: Any) -> complex:
    """The symbol's mean given its estimate. A doubtful one is small, so a wrong one does little harm."""
    least, mean, total = math.inf, 0j, 0.0
    for index in range(len(points)):
        least = min(least, squared(estimate - points[index]))
    for index in range(len(points)):
        likelihood = math.exp(snr * (least - squared(estimate - points[index])))
        mean += likelihood * points[index]
        total += likelihood
    return mean * (1 / total)


@kernel(SIGNAL, float64, SIGNAL, complex64[:, ::1], int64, _ROW, _ROW, complex128[:, :])
def decide_block(
    feedback: Any, snr: float, points: Any, taps: Any, known: int, estimates: Any, decisions: Any, echoes: Any
) -> None:
    """Fill `decisions` after the first `known`. Take their feedback off `estimates`; add to `echoes`."""
    count = len(estimates)
    for n in range(count):
        if n >= known:
            decisions[n] = _expected(estimates[n], snr, points)
        decision = decisions[n]
        for lag in range(1, count - n):
            estimates[n + lag] -= feedback[lag] * decision
        for hydrophone in range(len(taps)):
            for lag in range(min(count - n, taps.shape[1])):
                echoes[hydrophone, n + lag] += taps[hydrophone, lag] * decision


@kernel(_ROWS, SIGNAL, int64, _ROW, int64, float64, float64, MATRIX, VECTORS, MATRIX, _ROW, float64[::1])
def adapt_directly(
    heard: Any,
    points: Any,
    known: int,
    sent: Any,
    forward: int,
    forgetting: float,
    phase_gain: float,
    matrix: Any,
    vectors: Any,
    locks: Any,
    outputs: Any,
    mean_errors: Any,
) -> None:
    """A decision-feedback equaliser whose weights follow RLS, with a second-order phase lock a hydrophone.

    `sent` starts with a zero for each feedback tap. `locks` has rows of phase, its rate, and each share of
    the output as two parts. The inverse correlation is `scale` × `matrix`, less the square of `pending`.
    """
    inputs, weights, gain, pending = vectors[0], vectors[1], vectors[2], vectors[3]
    feedback, hydrophones = len(sent) - len(outputs), len(heard)
    size = hydrophones * forward + feedback
    scale, mean_error = _START / size, 0.5
    set_diagonal(matrix, size, 1.0)
    for n in range(len(outputs)):
        output = 0j
        for row in range(hydrophones + 1):
            is_heard, share = row < hydrophones, 0j
            turn = cmath.exp(-1j * locks[0, row])
            for lag in range(forward if is_heard else feedback):
                place, value = row * forward + lag, heard[row, n + lag] * turn if is_heard else sent[n + lag]
                inputs[0, place], inputs[1, place] = value.real, value.imag
                share += complex(weights[0, place], -weights[1, place]) * value
            locks[2, row], locks[3, row] = share.real, share.imag
            output += share
        # Least squares shrinks its output by its mean squared error.
        outputs[n], mean_errors[n] = output * (1 / (1 - mean_error)), mean_error
        if n >= known:
            sent[feedback + n] = _expected(outputs[n], 1 / mean_error - 1, points)
        error = sent[feedback + n] - output
        mean_error += (squared(error) - mean_error) / min(n / 4 + 2, _ERROR_MEMORY)
        mean_error = min(max(mean_error, 1e-12), 0.9)
        for row in range(hydrophones):
            slip = min(max(locks[3, row] * error.real - locks[2, row] * error.imag, -1.0), 1.0)
            locks[1, row] += phase_gain * phase_gain / 4 * slip
            locks[0, row] += phase_gain * slip + locks[1, row]

        sweep(matrix, pending, inputs, gain, True)
        spread = forgetting / scale
        for place in range(size):
            spread += inputs[0, place] * gain[0, place] + inputs[1, place] * gain[1, place]
        if not 0 < spread < 1e100:  # Inputs that lack noise or power let the matrix grow until it fails.
            set_diagonal(matrix, size, _START / size / scale)
            clear(pending)
            continue
        scale /= forgetting
        factor = scale if scale > 1e30 else 1.0
        if factor > 1:
            rescale(matrix, factor)
            scale = 1.0
        step, root = error.conjugate() * (1 / spread), math.sqrt(factor / spread)
        for place in range(size):
            change = complex(gain[0, place], gain[1, place]) * step
            weights[0, place] += change.real
            weights[1, place] += change.imag
            pending[0, place], pending[1, place] = gain[0, place] * root, gain[1, place] * root
