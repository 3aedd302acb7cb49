"""A sample of a result's rows as JSON, by column."""

import msgspec
import numpy as np
import pyarrow as pa

from app.core.points import draw
from app.errors import InvalidRequestError
from app.formats.writing import frames
from app.service.export import columns
from app.service.export.findings import Findings

_MOST_CELLS, _MOST_COLUMNS = 3_000_000, 200


def encode(findings: Findings, most_rows: int, n_rows: int) -> bytes:
    if columns.own_table(findings.result):
        raise InvalidRequestError("This job has no value for each row. Get its result instead.")
    parts, added = findings.plan.rows(), columns.added(findings)
    width = min(len(parts.first.names), _MOST_COLUMNS) + len(added)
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
            "columns": [{"name": name, "values": values} for name, values in own.items()],
            "added": {
                name: frames.as_array(values, keeps_type=True).take(chosen).to_pylist()
                for name, values in added.items()
            },
        }
    )
