"""Tables as Parquet."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from app.formats.writing.frames import Frames


def write(frames: Frames, path: Path) -> None:
    # A column may be all gaps, or all whole numbers, in only some of the parts.
    kinds = list(zip(*(frame.schema for frame in frames()), strict=True))
    fields = [max(each, key=lambda field: _breadth(field.type)) for each in kinds]
    schema = pa.schema(fields, next(iter(frames())).schema.metadata)
    with pq.ParquetWriter(path, schema) as writer:
        for frame in frames():
            writer.write_table(frame.cast(schema))


def _breadth(kind: pa.DataType) -> int:
    return {pa.null(): 0, pa.float64(): 2, pa.string(): 3}.get(kind, 1)
