"""The receiver that computes its equaliser from a channel estimate, and feeds that its decisions."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

import estimators
from uwchan.modem.equaliser import Equaliser, echoes_of
from uwchan.modem.followers import Follower
from uwchan.modem.impulses import impulses, mended
from uwchan.modem.kernels import decide_block
from uwchan.modem.pace import MOST_PASSES, block_lengths, first_received
from uwchan.modem.packet import Outputs, Packet

NOISE_MEMORY = 256  # symbols
# The noise is held between these shares of the received power, for which single precision is enough.
QUIETEST_NOISE, LOUDEST_NOISE = 1e-7, 1e3
# What the change of the taps within a block may add to the noise, as a share of it.
MOST_CHANGE = 0.01
# A packet is received again if that would leave less than this share of its noise.
WORTH_A_PASS = 0.9

# Forecasts have a kernel of their own, which is compiled here with the receiver's.
estimators.create("DSKF", 1).predict(0)


@np.errstate(all="ignore")
def receive(packet: Packet, new_follower: Callable[[], Follower]) -> Outputs:
    """Receive a packet, and again without them if its decisions uncover impulses that the signal hid."""
    heard = packet.heard - impulses(packet.heard)
    for _ in range(MOST_PASSES):
        outputs, span, explained = _one_pass(replace(packet, heard=heard), new_follower())
        cleaned = mended(packet.heard[:, span], heard[:, span], explained)
        before, after = (np.sum(np.abs(each - explained) ** 2) for each in (heard[:, span], cleaned))
        if not after < WORTH_A_PASS * before:
            break
        heard[:, span] = cleaned
    return outputs.unless_lost()


def _one_pass(packet: Packet, follower: Follower) -> tuple[Outputs, slice, np.ndarray]:
    """Decide a block at a time: cancel the echoes of earlier symbols, equalise what is left, and learn.

    Also gives the span of samples that it went through, and what its decisions and forecasts make of them.
    """
    taps, heard = packet.taps, packet.heard.astype(np.complex64)
    sent = np.pad(packet.known, (taps - 1, packet.symbols - packet.known.size))
    estimates, snr = np.zeros(packet.symbols, complex), np.zeros(packet.symbols)
    explained = np.zeros((len(heard), packet.symbols), complex)
    equalise, (fewest, most) = Equaliser(taps), block_lengths(taps)
    horizons = follower.horizons(most, taps)
    ahead = np.arange(1, most + taps + 1)
    moving = np.array([np.interp(ahead, horizons, row) for row in np.eye(horizons.size)], np.float32)

    start = first = first_received(packet.training, taps)
    follower.learn(packet.known[:first], packet.heard[:, :first])
    power = np.mean(np.abs(packet.heard) ** 2)
    noise = np.full(len(heard), power)
    while start < packet.symbols:
        snapshots, shares, count = follower.forecasts(horizons), moving, most
        if len(snapshots) == 1:
            shares = np.ones_like(moving[:1])
        elif fewest < most:
            change = np.abs(snapshots[1] - snapshots[0]) / np.sqrt(noise[:, None])
            speed = np.sum(change**2) / (horizons[1] - 1) ** 2
            # A steady change strays from its middle value by count²/12 of a sample's, in the mean square.
            count = int(np.fmax(fewest, np.fmin(np.sqrt(12 * MOST_CHANGE / speed), most)))
        stop = min(start + count, packet.training if start < packet.training else packet.symbols)
        span, count = slice(start, stop), stop - start
        echoes = echoes_of(sent[start : start + taps - 1].astype(np.complex64), snapshots, shares)
        # A symbol meets each tap at the time when that tap delivers it.
        met = (snapshots * shares[:, None, count // 2 : count // 2 + taps]).sum(axis=0)
        forward, feedback, believed = equalise(heard[:, start:], echoes, met, noise, count)
        if not np.isfinite(forward).all():  # The estimate is zero or has blown up, so it decides nothing.
            forward, feedback, believed = np.zeros(count, complex), np.zeros(count, complex), 0.0
        decisions, known = sent[taps - 1 :][span], packet.known.size - start
        explained[:, span][:, : taps - 1] = echoes[:, :count]
        estimates[span], snr[span] = forward, believed
        filled = estimates[span], decisions, explained[:, span]
        decide_block(feedback.astype(complex), believed, packet.points, met, known, *filled)
        errors = np.mean(np.abs(heard[:, span] - explained[:, span]) ** 2, axis=1)
        # An estimate that is still worse than none says nothing of the one that the whole training will give.
        loudest = power if start < packet.training else LOUDEST_NOISE * power
        level = np.fmax(np.fmin(errors, loudest), QUIETEST_NOISE * power)
        noise += (level - noise) * count / max(min(stop - first, NOISE_MEMORY), count)
        follower.learn(decisions, packet.heard[:, span])
        start = stop
    data = slice(packet.training, None)
    return Outputs(estimates[data], snr[data]), slice(first, packet.symbols), explained[:, first:]
