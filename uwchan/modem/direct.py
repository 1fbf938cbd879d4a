"""The field's usual receiver, which adapts its equaliser directly and estimates no channel."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from estimators.kernels import aligned
from uwchan.core.inputs import Model
from uwchan.core.limits import MAX_TRIAL_TAPS
from uwchan.modem.impulses import impulses
from uwchan.modem.packet import Outputs, Packet

# Over more training symbols than this, a moving path would turn too far to be found by correlation.
CORRELATED_SYMBOLS = 512


class DirectRls(Model):
    """The parameters that an experiment may give."""

    forward: int | None = Field(None, ge=1, le=MAX_TRIAL_TAPS, description="Taps for each hydrophone")
    feedback: int | None = Field(None, ge=0, le=MAX_TRIAL_TAPS, description="Taps on past decisions")
    forgetting: float | None = Field(None, ge=0.5, le=1)
    phase_gain: float = Field(0.01, ge=0, le=0.5, description="Radians of correction for a radian of error")

    def fitted_to(self, taps: int, hydrophones: int) -> "DirectReceiver":
        """By default the feedback spans the channel, and the forward filters together half of it."""
        forward = self.forward or max(taps // (2 * hydrophones), min(4 * taps - 3, 16))
        feedback = taps - 1 if self.feedback is None else self.feedback
        forgetting = self.forgetting or round(1 - 1 / max(3 * (hydrophones * forward + feedback), 200), 5)
        return DirectReceiver(forward, feedback, forgetting, self.phase_gain)


@dataclass(frozen=True)
class DirectReceiver:
    """A decision-feedback equaliser under RLS, with a phase lock for each hydrophone."""

    forward: int
    feedback: int
    forgetting: float
    phase_gain: float

    def weights(self, hydrophones: int) -> int:
        return hydrophones * self.forward + self.feedback

    def receive(self, packet: Packet) -> Outputs:
        from uwchan.modem.kernels import adapt_directly

        heard = packet.heard - impulses(packet.heard)
        # The forward filters start a little before the strongest arrival.
        first = max(_strongest_delay(packet, heard) - self.forward // 3, 0)
        heard = np.pad(heard[:, first:], [(0, 0), (0, self.forward)]) / np.sqrt(np.mean(np.abs(heard) ** 2))
        sent = np.pad(packet.known, (self.feedback, packet.symbols - packet.known.size))
        size = self.weights(len(heard))
        state = aligned.matrix(size), aligned.vectors(size, 4), np.zeros((4, len(heard) + 1))
        estimates, errors = np.empty(packet.symbols, complex), np.empty(packet.symbols)
        settings = self.forward, self.forgetting, self.phase_gain
        adapt_directly(heard, packet.points, packet.known.size, sent, *settings, *state, estimates, errors)
        data = slice(packet.training, None)
        return Outputs(estimates[data], 1 / errors[data] - 1).unless_lost()


def _strongest_delay(packet: Packet, heard: np.ndarray) -> int:
    probe = packet.known[: min(packet.training, CORRELATED_SYMBOLS)]
    found = [np.correlate(row[: probe.size + packet.taps - 1], probe) for row in heard]
    return int(np.argmax((np.abs(found) ** 2).sum(axis=0)))
