"""The state of matching pursuit. Imports no Numba."""

import numpy as np

SCALARS = np.dtype(
    [
        ("nonzero", np.int64),  # 0 leaves it to the stopping rule
        ("stride", np.int64),
        ("samples", np.int64),
        ("energy", np.float64),  # Σ|d|²
    ]
)

# The vectors, by row.
WEIGHTS = 0  # w
INPUT = 1  # u, newest sample first
AUTOCORRELATION = 2  # R's first column
CROSS_CORRELATION = 3  # p
UNEXPLAINED = 4  # p − R w for the taps chosen so far
HELD_TRUTH = 5
VECTOR_COUNT = 6
