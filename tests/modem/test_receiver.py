"""The receivers on plain arrays, against theory and against plain transcriptions of their equations."""

import numpy as np
import pytest

import estimators
from uwchan.modem import measures
from uwchan.modem.constellations import CONSTELLATIONS, bit_table
from uwchan.modem.direct import DirectRls
from uwchan.modem.followers import Estimates, TrueTaps
from uwchan.modem.packet import Outputs, Packet
from uwchan.modem.receiver import receive

QPSK = CONSTELLATIONS["qpsk"]


def gaussian(rng, *shape):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)) / np.sqrt(2)


def multipath(rng, hydrophones, length, paths=12):
    taps = np.zeros((hydrophones, length), complex)
    taps[:, rng.permutation(length)[:paths]] = gaussian(rng, hydrophones, min(paths, length))
    return taps / np.sqrt(np.sum(abs(taps) ** 2) / hydrophones)


def sent_through(rng, taps, snr_db, training=300, symbols=6000, all_known=False, added=0, turn=0):
    sent = QPSK[rng.integers(4, size=training + symbols)]
    heard = np.array([np.convolve(sent, row) for row in taps])
    heard *= np.exp(1j * turn * np.arange(heard.shape[1]))
    heard += gaussian(rng, *heard.shape) * 10 ** (-snr_db / 20) + added
    known = sent if all_known else sent[:training]
    return Packet(heard, QPSK, known, training, sent.size, taps.shape[1]), sent[training:]


def with_true_taps(packet, taps):
    return receive(packet, lambda: TrueTaps(np.arange(2), np.array([taps, taps], np.complex64)))


def salz_db(taps, snr_db):
    spectrum = np.sum(abs(np.fft.fft(taps, 2**16)) ** 2, axis=0) * 10 ** (snr_db / 10)
    return 10 * np.log10(np.expm1(np.log1p(spectrum).mean()))


@pytest.mark.parametrize("name", CONSTELLATIONS)
def test_points_have_unit_power_and_neighbours_differ_in_one_bit(name):
    points, bits = CONSTELLATIONS[name], bit_table(CONSTELLATIONS[name])
    distances = abs(points[:, None] - points) + 9 * np.eye(points.size)
    first, second = np.nonzero(distances < distances.min() + 1e-9)
    assert np.mean(abs(points) ** 2) == pytest.approx(1)
    assert ((bits[first] != bits[second]).sum(axis=1) == 1).all()


@pytest.mark.parametrize("hydrophones", [1, 4])
@pytest.mark.parametrize("snr_db", [0, 15, 35])
@pytest.mark.parametrize("length", [3, 200])
def test_true_taps_and_known_symbols_reach_salzs_bound(hydrophones, snr_db, length):
    rng = np.random.default_rng(0)
    taps = multipath(rng, hydrophones, length)
    packet, sent = sent_through(rng, taps, snr_db, symbols=10_000, all_known=True)
    reached = measures.output_snr_db(with_true_taps(packet, taps), sent)
    assert reached == pytest.approx(salz_db(taps, snr_db), abs=0.3)


def test_a_noisy_hydrophone_counts_for_little():
    rng = np.random.default_rng(0)
    taps = multipath(rng, 2, 30)
    packet, sent = sent_through(rng, taps, 15, added=gaussian(rng, 2, 6329) * [[0], [10]])
    assert measures.output_snr_db(with_true_taps(packet, taps), sent) > salz_db(taps[:1], 15) - 0.3


@pytest.mark.parametrize("size", [3, 1e4])
def test_impulses_cost_little_whether_or_not_they_stand_above_the_signal(size):
    rng = np.random.default_rng(0)
    taps = multipath(rng, 1, 60)
    struck = size * gaussian(rng, 6359) * (rng.random(6359) < 0.01)
    packet, sent = sent_through(rng, taps, 20, added=struck)
    outputs = receive(packet, lambda: Estimates([estimators.create("DSKF", 60)]))
    # Left in, the smaller impulses would cost 10 dB.
    assert measures.output_snr_db(outputs, sent) > salz_db(taps, 20) - 3


@pytest.mark.parametrize("taps", [0, np.nan, 1e30])
def test_an_estimate_that_is_zero_or_blown_up_loses_the_packet(taps):
    packet, sent = sent_through(np.random.default_rng(0), np.ones((1, 3)), 15, symbols=500)
    outputs = with_true_taps(packet, np.full((1, 3), taps))
    assert np.isfinite([*outputs.estimates, *outputs.snr]).all()
    assert measures.output_snr_db(outputs, sent) < 0


def test_direct_rls_is_the_textbooks():
    rng = np.random.default_rng(0)
    taps = np.array([[1, 0.4j, 0.2], [0.8j, -0.3, 0.3]])
    packet, _ = sent_through(rng, taps, 20, training=100, symbols=200, all_known=True)
    outputs = DirectRls(forward=3, feedback=2, forgetting=0.7, phase_gain=0).fitted_to(3, 2).receive(packet)
    heard, sent = packet.heard / np.sqrt(np.mean(abs(packet.heard) ** 2)), np.r_[0, 0, packet.known]
    weights, correlation, expected = np.zeros(8, complex), 0.8 * np.eye(8), []
    for n, symbol in enumerate(packet.known):
        inputs = np.r_[heard[:, n : n + 3].ravel(), sent[n : n + 2]]
        expected.append(weights.conj() @ inputs)
        correlation = 0.7 * correlation + np.outer(inputs, inputs.conj())
        weights += np.linalg.solve(correlation, inputs) * np.conj(symbol - expected[-1])
    np.testing.assert_allclose(measures.linear_estimates(outputs), expected[100:], atol=1e-8)


def test_direct_rls_locks_to_a_turning_phase():
    rng = np.random.default_rng(0)
    taps = multipath(rng, 2, 8)
    packet, sent = sent_through(rng, taps, 15, training=1500, turn=0.003)
    locked, free = (
        measures.output_snr_db(DirectRls(phase_gain=gain).fitted_to(8, 2).receive(packet), sent)
        for gain in (0.01, 0)
    )
    assert locked > salz_db(taps, 15) - 1.5 > free + 3


@pytest.mark.parametrize(("name", "snr_db"), [("bpsk", -3), ("qpsk", 3), ("8psk", 8), ("16qam", 10)])
@pytest.mark.parametrize("confidence", [1, 10])
def test_information_is_the_capacity_of_the_bits_however_sure_the_receiver_is(name, snr_db, confidence):
    points, snr, rng = CONSTELLATIONS[name], 10 ** (snr_db / 10), np.random.default_rng(0)
    nodes, weights = np.polynomial.hermite.hermgauss(30)
    noise, weights = np.add.outer(nodes, 1j * nodes).ravel(), np.outer(weights, weights).ravel() / np.pi
    capacity = 0
    for bits in bit_table(points).T:
        for point, bit in zip(points, bits, strict=True):
            likelihoods = np.exp(-(abs(noise + np.sqrt(snr) * (point - points[:, None])) ** 2))
            capacity += (
                weights @ np.log2(2 * likelihoods[bits == bit].sum(0) / likelihoods.sum(0)) / points.size
            )
    numbers = rng.integers(points.size, size=20_000)
    estimates = points[numbers] + gaussian(rng, 20_000) / np.sqrt(snr)
    outputs = Outputs(estimates, np.full(20_000, snr * confidence))
    assert measures.bits_per_symbol(outputs, numbers, points) == pytest.approx(capacity, abs=0.03)
