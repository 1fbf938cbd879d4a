"""The state of DSKF. Imports no Numba.

As in the other kernels, vectors hold the conjugates of the taps.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from estimators.kernels import aligned
from estimators.kernels.aligned import WIDTH

BLOCK_SIZE = 16  # samples from one step of learning to the next
ORDER = 4  # of the predictor that whitens the input
REACH = 12  # taps on each side of a path that lies half-way between two

SCALARS = np.dtype(
    [
        ("length", np.int64),
        ("filled", np.int64),  # samples of the present block
        ("blocks", np.int64),  # those that taught something
        ("recorded", np.int64),  # samples that have gone into the record
        ("age", np.int64),  # samples in the still model
        ("shrink_age", np.int64),  # the age at which its shrinkage is next renewed
        ("refit_age", np.int64),  # and at which it is next fitted afresh
        ("log_level", np.float64),  # the running mean of log |e|²
        ("first_log_level", np.float64),  # what that was when the still model began
        ("slope", np.float64),  # the mean slope of the weighted errors, over their mean weight
        ("scatter", np.float64),  # the variance of the gradient, over the precision that it claims
        ("log_precision", np.float64),  # the running mean of the log of a block's precision
        ("decided", np.float64),  # the share of the taps that the data decide, as against the prior
        ("odds", np.float64),  # the log-likelihood of the moving model, less that of the still one
        ("moving_share", np.float64),
        ("predictor", np.complex128, ORDER),
    ]
)

# The complex vectors, with a value for each tap. A name ending in _HALF is for the places half a tap later.
WEIGHTS, STEP = 0, 1  # the estimate, and what each sample adds to it
STILL, SUMS = 2, 3  # the still model's estimate, and the sum of its measurements times their precisions
MOVING, MOVING_HALF, RATE, RATE_HALF = 4, 5, 6, 7  # the moving model in mid-block, and its change in a block
GRADIENT, GRADIENT_HALF = 8, 9
PHASE, TURN = 10, 11  # of each tap's turning frame, and its turn in a block
HELD_TRUTH = 12
VECTOR_COUNT = 13

# The real rows, with a value for each tap.
IS_TAP = 0  # 0 in the padding
PRECISION, TOTAL_PRECISION = 1, 2  # of this block's measurement, and of all in the still model
KEPT = 3  # the share of a tap's mean measurement that the sparse prior leaves
GAIN = 4  # of the moving model, over both places
DOPPLER = 5  # radians a block
TURNING, POWER = 6, 7  # running means, whose ratio is the Doppler
SPARE = 8  # and the next
ROW_COUNT = 10

# The delay lines, newest first. The first three are complex, and take two rows.
INPUT, INNOVATION, INSTRUMENT, INNOVATION_POWER = 0, 2, 4, 6

# A row of the bank serves WIDTH places. It has these fields, and then those of each tracker.
MIXED, EMPTY_WEIGHT = 0, 2 * WIDTH
FIRST_TRACKER = 3 * WIDTH
LEVEL, LEVEL_RATE, SCORE, WEIGHT = 0, 2 * WIDTH, 4 * WIDTH, 5 * WIDTH
TRACKER_SIZE = 6 * WIDTH

# What a mixture is fitted to and gives back, by row.
VALUE, SCALE, MEAN_INVERSE = 0, 1, 2
# A mixture has a row for each Gaussian.
RUNG, SHARE, TALLY, LIKELIHOOD = 0, 1, WIDTH, 2 * WIDTH


def _trackers(bandwidths: Any, rate_gain: float, damping: float, spring: float) -> Any:
    """Rows of the gains of the level and the rate, the share of the rate that lasts, and the pull to zero."""
    gain = 1 - np.exp(-bandwidths)
    return np.c_[gain, rate_gain * gain**2 / (2 - gain), np.exp(-damping * bandwidths), spring * gain**2]


# Paths that keep their strength, and paths that fade. Bandwidths are in radians a block.
TRACKERS = np.r_[
    _trackers(0.25 / 3.5 ** np.arange(5), 1.0, 0.2, 0.0), _trackers(0.6 / 2.2 ** np.arange(4), 1.5, 0.7, 0.2)
]
# A sinc under a parabolic window, at 1/2, 3/2, ... taps from its centre.
_OFFSETS = np.arange(REACH) + 0.5
PULSE = np.sinc(_OFFSETS) * (1 - (_OFFSETS / REACH) ** 2)


class State(NamedTuple):
    scalars: Any
    vectors: Any
    rows: Any
    lines: Any
    margined: Any  # a complex vector with REACH zeros on each side
    bank: Any
    population: Any  # for each tracker and then the empty one: its share of all places, and its last change
    record: Any  # a ring of x, d and the errors, as columns
    noise_mixture: Any
    noise_values: Any
    tap_mixture: Any
    tap_values: Any


@functools.cache
def refit_ages(length: int) -> list[int]:
    """The ages at which the still model is fitted afresh. They double up to 9 samples a tap, or 256."""
    first = BLOCK_SIZE * max(1, 9 * length // (4 * BLOCK_SIZE))
    return [first << power for power in range(5) if power < 3 or first << power <= 256]


def noise_mixture() -> Any:
    """Variances in units of the errors' level."""
    return _mixture(4.0 ** np.arange(-1, 5), np.array([1, 25, 1, 1, 1, 1]))


def tap_mixture() -> Any:
    """Variances in units of that of the best-measured tap's noise."""
    return _mixture(np.r_[0, 4.0 ** np.arange(7)], 8.0 ** -np.arange(8))


def _mixture(rungs: Any, odds: Any) -> Any:
    mixture = aligned.zeros(len(rungs), 3 * WIDTH)
    mixture[:, RUNG], mixture[:, SHARE] = rungs, odds / odds.sum()
    return mixture


def initial_state(length: int) -> State:
    """The state of a filter that has seen nothing."""
    padded = aligned.padded(length)
    scalars = np.zeros(1, SCALARS)
    scalars["length"], scalars["refit_age"] = length, refit_ages(length)[0]
    scalars["first_log_level"], scalars["slope"], scalars["odds"] = np.inf, 1, -4
    vectors, rows = aligned.vectors(length, VECTOR_COUNT), aligned.zeros(ROW_COUNT, padded)
    vectors[[PHASE, TURN], 0] = rows[IS_TAP, :length] = 1

    population = aligned.zeros(len(TRACKERS) + 1, 2 * WIDTH)
    population[:, :2] = 0.5 / len(TRACKERS), 1
    population[-1, 0] = 0.5
    bank = aligned.zeros(2 * padded // WIDTH, FIRST_TRACKER + len(TRACKERS) * TRACKER_SIZE)
    bank[:, EMPTY_WEIGHT:FIRST_TRACKER] = population[-1, 0]
    bank[:, FIRST_TRACKER:].reshape(len(bank), -1, TRACKER_SIZE)[..., WEIGHT:] = population[0, 0]
    return State(
        scalars,
        vectors,
        rows,
        aligned.zeros(INNOVATION_POWER + 1, padded + BLOCK_SIZE + 2 * ORDER),
        aligned.zeros(2, padded + 2 * REACH),
        bank,
        population,
        np.zeros((refit_ages(length)[-1] + BLOCK_SIZE * (length // BLOCK_SIZE + 2), 3), np.complex128),
        noise_mixture(),
        aligned.zeros(3, BLOCK_SIZE),
        tap_mixture(),
        aligned.zeros(3, padded),
    )
