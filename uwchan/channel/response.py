"""A dataset's impulse responses before they are cut to length, made a block at a time to bound memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from uwchan.channel.paths import Paths
from uwchan.channel.pulses import add_pulses, pulse_span
from uwchan.core.errors import InputError

BLOCK_VALUES = 2**19
MAX_SPAN = 2_000_000

Block = tuple[slice, slice, NDArray[np.complex128]]
"""Some links, some snapshots, and their taps (link, snapshot, tap). A link's blocks come together."""


@dataclass(frozen=True)
class Response:
    """Taps with no limit on their number. Tap 0 of `span` is each link's first kept path."""

    link_count: int
    snapshot_count: int
    rate: float
    span: range
    blocks: Callable[[], Iterator[Block]]

    def __post_init__(self) -> None:
        if self.span.stop - self.span.start > MAX_SPAN:
            raise InputError(
                f"taps: the paths spread over {self.span.stop:,} taps, over the limit of {MAX_SPAN:,}; "
                "lower taps.bandwidth_hz or taps.dynamic_range_db"
            )


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows that are small enough to stay near the processor."""
    step = max(BLOCK_VALUES // width, 1)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def fitted_response(paths: Paths, count: int) -> Response:
    """Each path on its nearest tap, with the longest link's last path on the last tap."""
    if paths.delay.max() == 0:
        raise InputError("taps: `spacing: fit` needs paths at two different delays; give taps.bandwidth_hz")
    rate = (count - 1) / paths.delay.max()
    tap = np.rint(paths.delay * rate).astype(int)

    def blocks() -> Iterator[Block]:
        for links in row_blocks(paths.link_count, count):
            own = slice(paths.bounds[links.start], paths.bounds[links.stop])
            taps = np.zeros((links.stop - links.start, count), complex)
            np.add.at(taps, (paths.link[own] - links.start, tap[own]), paths.gain[own])
            yield links, slice(0, 1), taps[:, None]

    return Response(paths.link_count, 1, rate, range(count), blocks)


def band_limited_response(paths: Paths, bandwidth: float) -> Response:
    """Each path as a pulse at its true delay, with one tap per 1/bandwidth."""
    span = pulse_span(0, paths.delay.max() * bandwidth)
    rank = np.arange(len(paths.link)) - paths.bounds[paths.link]

    def blocks() -> Iterator[Block]:
        for links in row_blocks(paths.link_count, max(len(span), rank.max())):
            own = slice(paths.bounds[links.start], paths.bounds[links.stop])
            shape = (links.stop - links.start, rank[own].max(initial=0) + 1)
            positions, gains = np.zeros(shape), np.zeros(shape, complex)
            cells = (paths.link[own] - links.start, rank[own])
            positions[cells], gains[cells] = paths.delay[own] * bandwidth, paths.gain[own]
            yield links, slice(0, 1), add_pulses(positions, gains, span)[:, None]

    return Response(paths.link_count, 1, bandwidth, span, blocks)
