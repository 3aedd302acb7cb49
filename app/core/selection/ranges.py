"""The values of k that are tried where the caller sets no end to them."""

from collections.abc import Iterator

FIRST_RANGE = 20
WIDEST_RANGE = 80


def widest_k(n_rows: int, k_min: int = 1) -> int:
    """Past half the rows, most clusters are single rows and the criteria mean little."""
    return max(k_min, min(k_min + WIDEST_RANGE - 1, max(2, n_rows // 2)))


def widening(first: int, widest: int) -> Iterator[int]:
    """Yield the last k of each round, which doubles up to the widest."""
    while first < widest:
        yield first
        first *= 2
    yield widest
