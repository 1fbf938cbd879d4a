"""Exact rays between layers of constant gradient, where each is an arc. It shares no code with uwchan."""

import numpy as np

from tests.images import rayleigh


def _legs(profile, depths, slowness):
    """Range and time from a ray's upper turn to each of `depths` and its lower turn, and where it bounces.

    The ray starts at the first of `depths`. The range is NaN to one that it never reaches.
    """
    z = np.union1d(profile[:, 0], depths)
    c = np.interp(z, *profile.T)
    gradient = np.diff(c) / np.diff(z)
    gradient = np.where(abs(gradient) < 1e-6, 1e-6, gradient)
    p = slowness[:, None]
    top, bottom = (np.minimum(p * speed, 1) for speed in (c[:-1], c[:-1] + gradient * np.diff(z)))
    ranges = abs((np.sqrt(1 - top**2) - np.sqrt(1 - bottom**2)) / (p * gradient))
    times = abs((np.arccosh(1 / top) - np.arccosh(1 / bottom)) / gradient)
    rows = z.searchsorted(depths)
    too_fast = p * c >= 1
    turns = np.cumsum(too_fast, axis=1)
    reached = (turns == turns[:, rows[:1]]) & ~too_fast
    entered = reached[:, :-1] | reached[:, 1:]
    x, t = (np.cumsum(np.pad(entered * leg, ((0, 0), (1, 0))), axis=1) for leg in (ranges, times))
    x[:, rows[1]] = np.where(reached[:, rows[1]], x[:, rows[1]], np.nan)
    return x[:, [*rows, -1]], t[:, [*rows, -1]], reached[:, 0], reached[:, -1]


def eigenrays(profile, seabed, frequency_hz, source, receiver, distance, steepest_deg=45, samples=4000):
    """The delays and baseband gains of one link, with no absorption. `seabed` is as `images` takes it."""
    profile = np.asarray(profile, float)
    at_source, at_receiver = np.interp([source, receiver], *profile.T)

    def trace(launch, leaves, arrives):
        """`leaves` and `arrives` are 1 downward and -1 upward."""
        x, t, surface, bottom = _legs(profile, [source, receiver], np.cos(launch) / at_source)
        cycles = (distance - arrives * x[:, 1] + leaves * x[:, 0]) / (2 * x[:, 2])
        return cycles, x, t, surface, bottom

    # Paths crowd beside the angles at which a ray just reaches a row of the profile or the receiver.
    speeds = np.r_[profile[:, 1], at_receiver]
    corners = np.r_[0, np.arccos(at_source / speeds[speeds > at_source])]
    beside = np.add.outer(corners, np.outer([-1, 1], np.geomspace(1e-8, 1e-3, 12)).ravel()).ravel()
    grid = np.union1d(np.linspace(1e-8, np.radians(steepest_deg), samples), beside[beside > 0])
    delays, gains = [], []
    for leaves, arrives in (1, 1), (1, -1), (-1, 1), (-1, -1):
        whole = np.floor(trace(grid, leaves, arrives)[0])
        found = np.flatnonzero(abs(np.diff(whole)) == 1)
        low, high, cycles = grid[found], grid[found + 1], np.maximum(whole[found], whole[found + 1])
        rises = whole[found + 1] > whole[found]
        for _ in range(32):
            middle = (low + high) / 2
            is_past = (trace(middle, leaves, arrives)[0] > cycles) == rises
            low, high = np.where(is_past, low, middle), np.where(is_past, middle, high)
        there, x, t, surface, bottom = trace(low, leaves, arrives)
        spread = -2 * x[:, 2] * (trace(low + 1e-9, leaves, arrives)[0] - there) / 1e-9  # d range / d launch
        lower, upper = cycles, cycles + (arrives - leaves) // 2
        steep = np.sqrt(1 - (np.cos(low) * at_receiver / at_source) ** 2)
        grazing = np.arccos(np.minimum(np.cos(low) * profile[-1, 1] / at_source, 1))
        delay = 2 * cycles * t[:, 2] + arrives * t[:, 1] - leaves * t[:, 0]
        # A turn touches a caustic, which adds a quarter cycle, unless the last one is still ahead.
        gain = (
            np.sqrt(np.cos(low) * at_receiver / at_source / (distance * steep * abs(spread)))
            * np.where(surface, -1, 1j) ** upper
            * np.where(bottom, rayleigh(grazing, profile[-1, 1], *seabed), 1j) ** lower
            * np.where(spread > 0, -1j, 1)
            * np.exp(-2j * np.pi * frequency_hz * delay)
        )
        is_root = abs(there - cycles) < 1e-6  # and not a jump from one duct to the next
        delays.append(delay[is_root])
        gains.append(gain[is_root])
    return np.concatenate(delays), np.concatenate(gains)
