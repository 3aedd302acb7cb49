"""Whether a source's ids repeat, which its first rows cannot tell."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from app.limits import Limits
from app.storage.sources.source import Piece, Reader

# A caller waits for this, and each id's hash is held twice.
_MOST_IDS, _BYTES_OF_AN_ID = 10_000_000, 32
_ROWS_AT_ONCE = 16_384


def are_distinct(
    reader: Reader, pieces: Sequence[Piece], column: str, limits: Limits, n_threads: int
) -> bool:
    """Of too many ids, each file gives its first, which shows a numbering that starts again."""
    n_rows = sum(sum(piece.row_groups) for piece in pieces)
    share = min(_MOST_IDS, limits.memory / _BYTES_OF_AN_ID) / n_rows

    def hashes_of(piece: Piece) -> list[NDArray[np.uint64]]:
        wanted = math.ceil(share * sum(piece.row_groups))
        size = min(wanted, _ROWS_AT_ONCE)
        blocks = islice(reader.blocks([piece], [column], size), math.ceil(wanted / size))
        return [_hashed(block[0].combine_chunks()) for block in blocks]

    with ThreadPoolExecutor(n_threads) as pool:
        by_file = pool.map(hashes_of, [each for each in pieces if sum(each.row_groups)])
        hashes = np.concatenate([block for blocks in by_file for block in blocks])
    hashes.sort()
    return bool((hashes[1:] != hashes[:-1]).all())


def _hashed(cells: pa.Array) -> NDArray[np.uint64]:
    if cells.null_count:
        # A gap names a row no better than a repeat does.
        return np.zeros(2, np.uint64)
    cells = cells.storage if isinstance(cells, pa.ExtensionArray) else cells
    cells = cells.cast(pa.string()) if pa.types.is_decimal(cells.type) else cells
    values = cells.to_numpy(zero_copy_only=False)
    return np.asarray(pd.util.hash_array(values, categorize=False))
