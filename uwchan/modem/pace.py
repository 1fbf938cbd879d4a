"""How often the receiver does its work. Planning reads this without loading the receiver's libraries."""

MOST_PASSES = 3  # over one packet
# Nominal seconds for a block, and for each tap of each hydrophone in it.
BLOCK_SECONDS, TAP_SECONDS = 1.5e-4, 1.5e-7


def block_lengths(taps: int) -> tuple[int, int]:
    """The fewest and most symbols between equalisers. They grow with the taps, to spread the cost of FFTs."""
    most = 16 * max(taps // 128, 1)
    return min(max(taps // 8, 2), most), most


def first_received(training: int, taps: int) -> int:
    """The end of the training is received as data are, which measures the noise and the estimate's error."""
    return training - min(2 * block_lengths(taps)[1], training // 2)


def symbol_seconds(taps: int, hydrophones: int) -> float:
    """The nominal time of one pass over a symbol, without the estimators'."""
    return (BLOCK_SECONDS + TAP_SECONDS * taps * hydrophones) / block_lengths(taps)[1]
