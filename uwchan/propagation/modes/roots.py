"""The modes over the true seabed, trapped and leaky, at one frequency.

With x the square of the horizontal wavenumber, Y the seabed's admittance, and λ and b the rigid modes'
squares and values at the seabed, a mode is a root of 1 + Y(x) Σ b²/(x − λ).
"""

from dataclasses import dataclass

import numpy as np

from uwchan.propagation.modes.column import RigidModes
from uwchan.propagation.modes.plan import Complexes, Floats, Plan, Waveguide

_ROUNDS = 20
# A mode whose square the seabed moves by less than this share is left as it is: rounding would hide its root.
_ALOOF = 1e-11
# A mode that has lost this many nepers more than the strongest is dropped.
_FAINT = 14
# The relative step of a derivative.
_NUDGE = 1e-8


@dataclass(frozen=True)
class Modes:
    """The modes of one frequency. Shapes have a column for each mode."""

    frequency_hz: float
    squares: Complexes  # of the horizontal wavenumbers
    slopes: Floats  # of the squares against ω²
    at_sources: Complexes
    at_receivers: Complexes

    def field(self, frequencies_hz: Floats, ranges: Floats) -> Complexes:
        """Pressure over (source, receiver, range, frequency): exact at its own frequency, close near it."""
        change = 4 * np.pi**2 * (frequencies_hz**2 - self.frequency_hz**2)
        wavenumbers = np.sqrt(self.squares[:, None] + np.outer(self.slopes, change))
        waves = outgoing(wavenumbers[:, None] * ranges[:, None])
        return np.tensordot(-1j * np.pi * self.at_sources[:, None] * self.at_receivers, waves, 1)

    def own_field(self, ranges: Floats) -> Complexes:
        return self.field(np.array([self.frequency_hz]), ranges)[..., 0]


def outgoing(phase: Complexes) -> Complexes:
    """The Hankel function H₀⁽²⁾, within 0.1% from a phase of 4."""
    inverse = 1 / phase
    series = 1 + inverse * (1j / 8 - 9 / 128 * inverse)
    return np.sqrt(2j / np.pi) * np.sqrt(inverse) * np.exp(-1j * phase) * series


def find_modes(rigid: RigidModes, plan: Plan) -> Modes:
    guide, frequency = plan.guide, rigid.frequency_hz
    steepest = np.count_nonzero(rigid.squares.real > plan.wavenumbers(frequency)[0] ** 2)
    wanted = np.arange(len(rigid.squares)) <= steepest
    shifts = guide.admittance(frequency, np.sqrt(rigid.squares)) * rigid.at_seabed**2
    aloof = abs(shifts) < _ALOOF * abs(rigid.squares)
    poles, couplings = rigid.squares[~aloof], rigid.at_seabed[~aloof]
    roots = _roots(poles, couplings**2, np.count_nonzero(wanted & ~aloof), guide, frequency)
    nepers = -np.sqrt(roots).imag * plan.ranges.min()
    roots = roots[nepers < nepers.min(initial=np.inf) + _FAINT]

    # Each mode is a mixture of the rigid ones.
    squares = np.r_[roots, rigid.squares[aloof & wanted]]
    mixtures = np.zeros((len(aloof), len(squares)), complex)
    mixtures[~aloof, : len(roots)] = couplings[:, None] / (roots - poles[:, None])
    mixtures[aloof & wanted, np.arange(len(roots), len(squares))] = 1
    admittance, by_square = _admittance(guide, frequency, squares)
    in_water, on_seabed = np.einsum("jm,jm->m", mixtures, mixtures), (rigid.at_seabed @ mixtures) ** 2
    norms = in_water + by_square * on_seabed

    # Hellmann and Feynman's theorem gives how each square moves with frequency.
    higher = guide.admittance(frequency * np.sqrt(1 + _NUDGE), np.sqrt(squares))
    by_omega2 = (higher - admittance) / (_NUDGE * (2 * np.pi * frequency) ** 2)
    shapes = (rigid.in_cells @ mixtures.astype(np.complex64).view(np.float32)).view(np.complex64)
    usual = rigid.cell_slowness2.mean()
    slowness2 = usual * in_water + np.float32(rigid.cell_slowness2 - usual) @ shapes**2
    slopes = ((slowness2 - by_omega2 * on_seabed) / norms).real
    squares.imag = -abs(squares.imag)  # in a lossless ocean, rounding must not make a mode grow
    at_sources, at_receivers = rigid.at_sources @ mixtures / norms, rigid.at_receivers @ mixtures
    return Modes(frequency, squares, slopes, at_sources, at_receivers)


def _admittance(guide: Waveguide, frequency_hz: float, squares: Complexes) -> tuple[Complexes, Complexes]:
    """Y and dY/dx."""
    here, near = guide.admittance(frequency_hz, np.sqrt([squares, squares * (1 + _NUDGE)]))
    return here, (near - here) / (_NUDGE * squares)


@np.errstate(all="ignore")
def _roots(
    poles: Complexes, weights: Complexes, count: int, guide: Waveguide, frequency_hz: float
) -> Complexes:
    """Those near the first `count` poles, by Aberth's iteration: guesses repel, so find different roots."""
    # The guesses are where the roots would be if the poles were evenly spaced and alike.
    spacing = -np.gradient(poles.real)[:count] / np.pi
    admittance = guide.admittance(frequency_hz, np.sqrt(poles[:count]))
    roots = poles[:count] - spacing * np.arctan(admittance * weights[:count] / spacing)
    # Where the seabed resonates, it adds a mode of its own between two of the water's.
    extra = np.flatnonzero((admittance.real[:-1] < 0) & (admittance.real[1:] >= 0))
    roots = np.r_[roots, (poles[extra] + poles[extra + 1]) / 2 - 0.3j * spacing[extra]]

    moving, found = np.arange(len(roots)), np.zeros(len(roots), bool)
    for _ in range(_ROUNDS):
        guesses = roots[moving]
        inverse = 1 / (guesses[:, None] - poles)
        total, slope = inverse @ weights, -(inverse**2 @ weights)
        admittance, by_square = _admittance(guide, frequency_hz, guesses)
        apart = guesses[:, None] - roots
        apart[np.arange(len(moving)), moving] = np.inf
        pull = inverse[:, :count].sum(axis=1) - (1 / apart).sum(axis=1)
        value = 1 + admittance * total
        step = value / (by_square * total + admittance * slope + value * pull)
        # A guess with no root to find runs away, and may overflow.
        near = abs(step) < 10 * abs(poles).max()
        roots[moving[near]] -= step[near]
        found[moving] = abs(value) < 1e-3
        moving = moving[near & ~found[moving]]
        if not len(moving):
            break
    return roots[found]
