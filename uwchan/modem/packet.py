"""What a receiver is given, and what it gives back."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Packet:
    """`heard` has a row for each hydrophone. Its sample n holds symbol n on the channel's first tap.

    The first `training` of the `symbols` teach the receiver. `known` holds those, and any later ones that
    it is to feed back in place of its decisions.
    """

    heard: np.ndarray
    points: np.ndarray
    known: np.ndarray
    training: int
    symbols: int
    taps: int


@dataclass(frozen=True)
class Outputs:
    """For each symbol after the training: its unbiased estimate, and the SNR that the receiver expects."""

    estimates: np.ndarray
    snr: np.ndarray

    def unless_lost(self) -> "Outputs":
        """With zeros, which say nothing, where a filter has blown up."""
        is_sane = (np.abs(self.estimates) < 1e30) & np.isfinite(self.snr)
        return Outputs(np.where(is_sane, self.estimates, 0), np.where(is_sane, self.snr, 0))
