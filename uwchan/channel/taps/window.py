"""Choosing the one run of taps that a dataset keeps, and cutting its responses to it."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from uwchan.channel.taps.response import Block, Response
from uwchan.core.errors import InputError
from uwchan.core.limits import MAX_TAPS, MAX_VALUES
from uwchan.ocean.scenario import Taps

ENERGY_SHARE = 0.99


def check_size(links: int, snapshots: int, taps: int) -> None:
    if links * snapshots * taps > MAX_VALUES:
        sizes = {"links": links, "snapshots": snapshots, "taps": taps}
        product = " × ".join(f"{size:,} {name}" for name, size in sizes.items() if size > 1)
        raise InputError(
            f"{product} is over the limit of {MAX_VALUES:,} values in a channel; ask for fewer "
            f"links or taps{', or a shorter motion.duration_s' if snapshots > 1 else ''}"
        )


def choose_window(response: Response, taps: Taps) -> range:
    """The shortest run that holds 99% of every link's energy, or the strongest run of the stated length."""
    if taps.count == "auto":
        window = shortest_window(response)
        if len(window) > MAX_TAPS:
            raise InputError(
                f"taps: {ENERGY_SHARE:.0%} of the energy needs {len(window):,} taps, over the limit of "
                f"{MAX_TAPS:,}; lower taps.bandwidth_hz, or give taps.count with `truncate: true`"
            )
        return window
    check_size(response.link_count, response.snapshot_count, taps.count)
    window, least_share = _strongest_window(response, taps.count)
    if least_share < ENERGY_SHARE and not taps.truncate:
        raise InputError(
            f"taps.count: {taps.count} taps hold only {np.floor(least_share * 1000) / 10:g}% of the energy, "
            f"and {ENERGY_SHARE:.0%} needs {len(shortest_window(response))}; "
            "give that count, `count: auto` or `truncate: true`"
        )
    return window


def shortest_window(response: Response) -> range:
    starts = np.arange(len(response.span))
    lengths = np.ones(len(starts), int)
    with response.one_pass() as blocks:
        for shares in _running_shares(blocks):
            # A start that has already lost too much of one link is out for all.
            usable = np.count_nonzero(shares[:, : len(starts)].max(axis=0) + ENERGY_SHARE <= 1)
            starts, lengths = starts[:usable], lengths[:usable]
            for link in shares:
                lengths = np.maximum(lengths, link.searchsorted(link[:usable] + ENERGY_SHARE) - starts)
            check_size(response.link_count, response.snapshot_count, lengths.min())
    start = response.span[lengths.argmin()]
    return range(start, start + lengths.min())


def _strongest_window(response: Response, count: int) -> tuple[range, float]:
    """The run of `count` taps with the most energy, and the least share of a link's energy in it."""
    starts = np.arange(len(response.span))
    ends = np.minimum(starts + count, len(starts))
    total, least = np.zeros(len(starts)), np.ones(len(starts))
    with response.one_pass() as blocks:
        for shares in _running_shares(blocks):
            held = shares[:, ends] - shares[:, :-1]
            total, least = total + held.sum(axis=0), np.minimum(least, held.min(axis=0))
    # Best is a run that is enough for every link; then the strongest; then the nearest to the first path.
    distance = np.abs(starts + response.span.start)
    best = np.lexsort((distance, -total.round(12), least < ENERGY_SHARE))[0]
    return range(response.span[best], response.span[best] + count), least[best]


def _running_shares(blocks: Iterator[Block]) -> Iterator[NDArray[np.float64]]:
    """For blocks of links that sound reaches, the share of the energy before each tap and after the last."""
    for _, own in groupby(blocks, key=lambda block: block[0]):
        running = np.cumsum(sum(_energy(taps) for _, _, taps in own), axis=1)
        running = running[running[:, -1] > 0]
        if len(running):
            yield np.pad(running / running[:, -1:], ((0, 0), (1, 0)))


def _energy(taps: NDArray[np.complex128]) -> NDArray[np.float64]:
    return (taps.real**2 + taps.imag**2).sum(axis=1)


def cut(response: Response, window: range) -> dict[str, np.ndarray]:
    """The normalised `cir` (link, snapshot, tap), and each link's `gain_db` and `energy_kept`."""
    check_size(response.link_count, response.snapshot_count, len(window))
    cir = np.zeros((response.link_count, response.snapshot_count, len(window)), complex)
    peak, kept, whole = np.zeros((3, response.link_count))
    inside = slice(window.start - response.span.start, window.stop - response.span.start)
    with response.one_pass() as blocks:
        for links, snapshots, taps in blocks:
            part, energy = taps[..., inside], _energy(taps)
            cir[links, snapshots, : part.shape[-1]] = part
            peak[links] = np.maximum(peak[links], np.abs(part).max(axis=(1, 2)))
            kept[links] += energy[:, inside].sum(axis=1)
            whole[links] += energy.sum(axis=1)
    peak[peak == 0] = whole[whole == 0] = np.nan
    parts = cir.view(float)
    parts /= peak[:, None, None]
    return {"cir": cir, "gain_db": 20 * np.log10(peak), "energy_kept": np.minimum(kept / whole, 1)}
