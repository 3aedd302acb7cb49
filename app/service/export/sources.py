"""A result on a source as a file. Tables hold every row, and pictures the sample."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from obstore.store import MemoryStore

from app.core.cluster.predictor import NOISE
from app.core.types import silent
from app.errors import NotFoundError
from app.formats.parts import rows_in_a_part
from app.formats.writing import frames
from app.service.export.findings import Findings
from app.service.inputs.base import Inputs
from app.service.requests import RESULT_TYPES
from app.service.streaming.plan import Check, SourcePlan, on_a_sample
from app.service.summaries.per_row import PROBABILITY
from app.storage.row_results import Manifest, RowResults
from app.storage.sources.source import Source, in_blocks
from app.storage.store import Store

_BYTES_OF_A_ROW = 32


def computed(inputs: Inputs[Any], check: Check) -> RowResults:
    """Run a request that is no job, and keep its values for each row in memory."""
    results = RowResults(Store(MemoryStore()), "rows")
    with inputs.explained():
        plan = SourcePlan(inputs, results)
        hint = "Run the request as a job, and export that with `GET /jobs/{id}/export`."
        n_bytes, work = _BYTES_OF_A_ROW * plan.source.n_rows, "An export with no job"
        inputs.context.limits.require_memory(n_bytes, work, hint, ["dataset"])
        plan.run(silent, check)
    return results


def findings(inputs: Inputs[Any], source: Source, results: RowResults) -> Findings:
    """Return a stored result beside its sample."""
    try:
        manifest, sample = results.manifest(), results.sample()
    except FileNotFoundError:
        raise NotFoundError("The job has just been deleted. Submit it again.") from None
    result = RESULT_TYPES[inputs.route].model_validate_json(bytes(manifest.result), extra="ignore")
    sizes = manifest.sizes if sample.n_rows < source.n_rows else None
    return Findings(on_a_sample(inputs, sample).as_resolved(result.parameters), result, sizes)


def rows(
    source: Source, results: RowResults, names: Mapping[int, str], *, with_all_columns: bool
) -> Iterator[pa.Table]:
    """Yield the source's ids, or all its columns, with the stored values added."""
    layout = source.layout
    manifest = results.manifest()
    own = layout.stored(filter(None, [layout.id_column]))
    own = source.reader.schema.names if with_all_columns else own
    size = rows_in_a_part(layout.width(layout.fields) if with_all_columns else 1)
    blocks, start = source.reader.blocks(source.pieces, own, size) if own else None, 0
    for stored in in_blocks(results.parts(manifest), size):
        frame = next(blocks) if blocks else pa.table({"row": np.arange(start, start + len(stored))})
        if not with_all_columns and layout.id_column:
            frame = frame.rename_columns([layout.id_column])
        added = _numbered(stored, manifest, names)
        for name, cells in zip(
            frames.unused(added, frame.column_names), added.values(), strict=True
        ):
            frame = frame.append_column(name, cells)
        start += len(stored)
        yield frame
    # The last file is checked as it is closed.
    for _ in blocks or ():
        pass


def _numbered(
    stored: pa.Table, manifest: Manifest, names: Mapping[int, str]
) -> dict[str, pa.Array]:
    added = dict(zip(stored.column_names, stored.columns, strict=True))
    if (numbers := manifest.numbers) is not None:
        labels = pa.array([NOISE, *numbers], pa.int64()).take(pc.add(added.pop("cluster"), 1))
        by_number = dict(zip(numbers, added.values(), strict=False))
        added = {"cluster": labels} | {f"{PROBABILITY}{n}": by_number[n] for n in sorted(by_number)}
    if not names:
        return added
    positions = pc.index_in(added["cluster"], pa.array(list(names), pa.int64()))
    return {
        "cluster": added["cluster"],
        "cluster_name": pa.array(names.values()).take(positions),
    } | added
