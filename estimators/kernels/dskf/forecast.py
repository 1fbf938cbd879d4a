"""Where DSKF's moving model expects the taps to go. Imports no Numba."""

from typing import Any

import numpy as np

from estimators.kernels.aligned import WIDTH
from estimators.kernels.dskf.state import (
    BLOCK_SIZE,
    DOPPLER,
    EMPTY,
    FIRST_TRACKER,
    LEVEL,
    PHASE,
    PULSE,
    REACH,
    TRACKER_SIZE,
    TRACKERS,
    TURN,
    WEIGHT,
    State,
)

# Each tracker's step of its level and rate over a block in which it measures nothing.
_STEPS = np.array([[[1 - spring, lasting], [-spring, lasting]] for _, _, lasting, spring in TRACKERS])
_WHOLE_PULSE = np.r_[PULSE[::-1], PULSE]


def forecast(state: State, samples_ahead: float) -> Any:
    """The moving model's taps if its trackers run on by whole blocks, and then along their rates."""
    length = state.scalars["length"][0]
    blocks, samples = divmod(state.scalars["filled"][0] + samples_ahead, BLOCK_SIZE)
    # The axes are register, half, tracker, field and lane.
    fields = state.bank[:, FIRST_TRACKER:][:, : EMPTY * TRACKER_SIZE].reshape(-1, 2, EMPTY, 6, WIDTH)
    weighted = fields[:, :, :, LEVEL // WIDTH :] * fields[:, :, :, WEIGHT // WIDTH, None]
    # One product steps every tracker and sums them, into the real and imaginary level and rate.
    steps = np.hstack(list(np.kron(np.linalg.matrix_power(_STEPS, int(blocks)), np.eye(2))))
    mixed = (steps @ weighted.reshape(-1, 2, 4 * EMPTY, WIDTH)).transpose(2, 1, 0, 3).reshape(2, 2, 2, -1)
    level, rate = mixed[:, 0] + 1j * mixed[:, 1]
    phase, turn = state.vectors[[PHASE, TURN], 0] + 1j * state.vectors[[PHASE, TURN], 1]
    from_middle = (samples - (BLOCK_SIZE + 1) / 2) / BLOCK_SIZE
    level += (rate + 1j * state.rows[DOPPLER] * level) * from_middle
    whole, half = level * phase * np.exp(1j * blocks * np.angle(turn))
    return (whole[:length] + np.convolve(half, _WHOLE_PULSE)[REACH - 1 :][:length]).conj()
