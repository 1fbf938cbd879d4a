"""The settings and the state of the shared recursion. Imports no Numba."""

import numpy as np

# Error weights. Zero, here and in every setting below, means that the component is absent.
CORRENTROPY, ERROR_ENTROPY = 1, 2
# Penalties.
L0, L1 = 1, 2

SETTINGS = np.dtype(
    [
        (name, np.int64)
        for name in ("length", "recursive", "normalised", "error_weight", "window", "penalty", "automatic")
    ]
    + [
        (name, np.float64)
        for name in (
            *("step", "regularisation", "ceiling"),
            *("kernel_decay", "kernel_height", "risk_sensitivity"),
            *("forgetting_min", "forgetting_max", "error_sensitivity"),
            *("total_gain", "proportionality", "gain_sharpness"),
            *("penalty_weight", "penalty_scale", "penalty_sharpness", "penalty_bound"),
        )
    ]
)

SCALARS = np.dtype(
    [
        ("scale", np.float64),  # P = scale (matrix − pending pendingᴴ), so forgetting touches one number
        ("start", np.float64),  # P's diagonal when it last began
        ("level", np.float64),  # the largest ‖u‖² so far, to within a factor of 2
        ("overloads", np.int64),  # samples in a row that were too large for P
    ]
)

# The vectors, by row.
WEIGHTS = 0  # w
INPUT = 1  # u, newest sample first
PRODUCT = 2  # matrix u
PENDING = 3  # the last sample's update of the matrix, which the next pass applies
STEERED = 4  # the update's direction after the per-tap gain
SLOPE = 5  # z, the penalty's gradient
PULL = 6  # matrix z
UNPULLED = 7  # w as it would be with no penalty
HELD_TRUTH = 8
VECTOR_COUNT = 9

# The error-entropy window, by row.
PAST_ERRORS = 0
AGE_WEIGHTS = 1
