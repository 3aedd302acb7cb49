"""Reading a CSV file of 100 MB, with all of Covey's checks, against pandas with none."""

import io

import numpy as np
import pandas as pd

from benchmarks.work import COVEY, Work, blobs

_ROWS, _COLUMNS = 213_000, 50
_WIDE_ROWS, _WIDE_COLUMNS = 200, 50_000


def as_csv(rows):
    header = ",".join(f"c{number}" for number in range(rows.shape[1]))
    file = io.BytesIO()
    np.savetxt(file, rows, "%.6f", ",", header=header, comments="")
    return file.getvalue()


def tall(scale):
    return as_csv(blobs(_ROWS * scale, _COLUMNS, 20)[0])


def wide(scale):
    """It grows in its columns."""
    return as_csv(blobs(_WIDE_ROWS, _WIDE_COLUMNS * scale, 20)[0])


def ours(content):
    from app.formats import files
    from app.settings import Settings

    limits = Settings(max_cells=10**10, memory_limit_mb=10**6).limits()
    return files.read(content, files.Options(), limits).table.numbers[-1]


def theirs(content):
    return pd.read_csv(io.BytesIO(content)).iloc[-1].to_numpy()


def quality(_, last_row, ours):
    return f"last row within {np.abs(last_row - ours).max():.0e} of Covey"


WORKS = [
    Work(
        f"Reading a CSV of 100 MB, {_ROWS:,} x {_COLUMNS}",
        tall,
        {COVEY: ours, "pandas": theirs},
        quality,
    ),
    Work(
        f"Reading a CSV of 100 MB, {_WIDE_ROWS} x {_WIDE_COLUMNS:,}",
        wide,
        {COVEY: ours, "pandas": theirs},
        quality,
    ),
]
