"""How well a packet was received."""

import numpy as np

from uwchan.modem.constellations import bit_table
from uwchan.modem.packet import Outputs

# A lost packet has no SNR to speak of, and must not outweigh all the others in a mean of dB.
LOWEST_SNR_DB, HIGHEST_SNR_DB = -10.0, 100.0
RUNNING_SYMBOLS = 101
SYMBOL_SECONDS = 2e-6  # nominal, for all the measures


def linear_estimates(outputs: Outputs) -> np.ndarray:
    """Shrunk for the least mean squared error, so that symbols in a fade count for little."""
    return outputs.estimates * (outputs.snr / (1 + outputs.snr))


def output_snr_db(outputs: Outputs, sent: np.ndarray) -> float:
    """The power in step with the symbols, over the rest. A wrong gain is forgiven, but not a wrong phase."""
    estimates = linear_estimates(outputs)
    wanted = sent * max(np.mean((estimates * sent.conj()).real), 0) / np.mean(np.abs(sent) ** 2)
    signal, rest = (np.mean(np.abs(part) ** 2) + 1e-300 for part in (wanted, estimates - wanted))
    decibels = 10 * (np.log10(signal) - np.log10(rest)) if wanted.any() else -np.inf
    return float(np.clip(decibels, LOWEST_SNR_DB, HIGHEST_SNR_DB))


def running_snr_db(outputs: Outputs, sent: np.ndarray) -> np.ndarray:
    """From the mean squared error of the symbols around each."""
    errors = np.pad(np.abs(linear_estimates(outputs) - sent) ** 2, RUNNING_SYMBOLS // 2, "symmetric")
    error = np.convolve(errors, np.full(RUNNING_SYMBOLS, 1 / RUNNING_SYMBOLS), "valid")
    ratio = 1 / error.clip(10 ** (-HIGHEST_SNR_DB / 10)) - 1
    return 10 * np.log10(ratio.clip(10 ** (LOWEST_SNR_DB / 10)))


def bit_errors(outputs: Outputs, numbers: np.ndarray, points: np.ndarray) -> int:
    bits, decided = bit_table(points), np.abs(outputs.estimates[:, None] - points).argmin(axis=1)
    return int(np.count_nonzero(bits[decided] != bits[numbers]))


def bits_per_symbol(outputs: Outputs, numbers: np.ndarray, points: np.ndarray) -> float:
    """The generalised mutual information of the bits' log-likelihood ratios: a rate that a code can reach."""
    bits = bit_table(points)
    logs = -outputs.snr * np.abs(outputs.estimates - points[:, None]) ** 2
    ratios = np.array([np.logaddexp.reduce(logs[ones]) - np.logaddexp.reduce(logs[~ones]) for ones in bits.T])
    towards_truth = np.where(bits[numbers].T, ratios, -ratios)
    # The best scale for the ratios is where the information, which is concave in it, stops rising.
    low, high = -30.0, 10.0
    for _ in range(12):
        middle = (low + high) / 2
        is_rising = np.sum(towards_truth * (1 - np.tanh(2**middle / 2 * towards_truth))) >= 0
        low, high = (middle, high) if is_rising else (low, middle)
    lost = np.logaddexp(0, -(2**low) * towards_truth).mean() / np.log(2)
    return len(ratios) * max(1 - float(lost), 0.0)
