"""Tables as Parquet."""

from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.parquet as pq

from app.formats.writing.destination import Destination
from app.formats.writing.frames import Frames


def write(frames: Frames, destination: Destination) -> None:
    # A column may be all gaps, or all whole numbers, in only some of the parts.
    kinds = list(zip(*(frame.schema for frame in frames()), strict=True))
    fields = [max(each, key=lambda field: _breadth(field.type)) for each in kinds]
    schema = pa.schema(fields, next(iter(frames())).schema.metadata)
    stream((frame.cast(schema) for frame in frames()), destination)


def stream(frames: Iterator[pa.Table], destination: Destination) -> None:
    """Write in one go, as to a pipe. The parts have one schema."""
    first = next(frames)
    with destination.open() as file:
        # After a fault there must be no footer, which would make the rows so far look whole.
        writer = pq.ParquetWriter(file, first.schema)
        try:
            for frame in chain([first], frames):
                writer.write_table(frame)
        except BaseException:
            writer.is_open = False
            raise
        writer.close()


def _breadth(kind: pa.DataType) -> int:
    return {pa.null(): 0, pa.float64(): 2, pa.string(): 3}.get(kind, 1)
