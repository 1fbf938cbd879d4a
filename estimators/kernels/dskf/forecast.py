"""Where DSKF's moving model expects the taps to go. Imports no Numba."""

from typing import Any

import numpy as np

from estimators.kernels.aligned import WIDTH
from estimators.kernels.dskf.state import (
    BLOCK_SIZE,
    DOPPLER,
    FIRST_TRACKER,
    MOVING,
    PHASE,
    PULSE,
    RATE,
    REACH,
    TRACKERS,
    TURN,
    WEIGHT,
    State,
)

# Each tracker's step of (level, rate) over a block, when it measures nothing.
_STEPS = np.array([[[1 - spring, lasting], [-spring, lasting]] for _, _, lasting, spring in TRACKERS])


def moving_change(state: State, samples_ahead: float) -> Any:
    """The change of the taps if the trackers run on by whole blocks, and then along their rates."""
    length, filled = state.scalars["length"][0], state.scalars["filled"][0]
    blocks, ahead = divmod(filled + samples_ahead, BLOCK_SIZE)
    phase, turn, now, rate_now = (
        state.vectors[row, 0] + 1j * state.vectors[row, 1] for row in (PHASE, TURN, MOVING, RATE)
    )
    # Axes: register, half, tracker, field, lane.
    fields = state.bank[:, FIRST_TRACKER:].reshape(len(state.bank) // 2, 2, len(TRACKERS), -1, WIDTH)
    weighted = fields[:, :, :, :4] * fields[:, :, :, WEIGHT // WIDTH, None]
    steps = np.linalg.matrix_power(_STEPS, int(blocks))
    # Rows: the real and imaginary parts of the level, and of the rate.
    parts = np.kron(steps, np.eye(2)).transpose(1, 0, 2).reshape(4, -1) @ weighted.reshape(
        -1, 2, 4 * len(steps), WIDTH
    )
    parts = parts.transpose(2, 1, 0, 3).reshape(4, 2, -1)
    level, rate = parts[0] + 1j * parts[1], parts[2] + 1j * parts[3]
    rate += 1j * state.rows[DOPPLER] * level
    whole, half = (level + rate * _from_middle(ahead)) * phase * np.exp(1j * blocks * np.angle(turn))
    later = whole + np.convolve(half, np.r_[PULSE[::-1], PULSE])[REACH - 1 :][: len(whole)]
    return (later - now - rate_now * _from_middle(filled))[:length].conj()


def _from_middle(samples: float) -> float:
    """The time in blocks from the middle of a block to when it has so many samples."""
    return (samples - (BLOCK_SIZE + 1) / 2) / BLOCK_SIZE
