"""A sample of a result's rows as JSON, by column."""

import msgspec
import numpy as np
import pyarrow as pa

from app.core.points import draw
from app.errors import InvalidRequestError
from app.formats.writing import frames
from app.service.export import columns
from app.service.export.axes import telling_columns
from app.service.export.findings import Findings

_MOST_CELLS, _MOST_COLUMNS = 3_000_000, 200
# So that a fit with its map and a prediction with its names give the same sample of one table.
_USUALLY_ADDED = 4


def encode(findings: Findings, most_rows: int, n_rows: int) -> bytes:
    if columns.own_table(findings.result):
        raise InvalidRequestError("This job has no value for each row. Get its result instead.")
    parts, added = findings.inputs.parts, columns.added(findings)
    width = min(len(parts.first.names), _MOST_COLUMNS) + max(len(added), _USUALLY_ADDED)
    numbers = draw(parts.n_rows, min(most_rows, _MOST_CELLS // width), np.random.default_rng(0))
    own: dict[str, list[object]] = {}
    for span, part in parts:
        if len(rows := numbers[(span.start <= numbers) & (numbers < span.stop)] - span.start):
            frame = frames.of_table(part.take(rows), with_vectors=False)
            for name in frame.column_names[:_MOST_COLUMNS]:
                own.setdefault(name, []).extend(frame[name].to_pylist())
    chosen = pa.array(numbers)
    return msgspec.json.encode(
        {
            "n_rows": n_rows,
            "numbers": numbers.tolist() if findings.all_sizes is None else None,
            "axes": telling_columns(findings),
            "columns": [{"name": name, "values": values} for name, values in own.items()],
            "added": {
                name: frames.as_array(values, keeps_type=True).take(chosen).to_pylist()
                for name, values in added.items()
            },
        }
    )
