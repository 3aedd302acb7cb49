"""A result on a source as a file. Tables hold every row, and pictures the sample."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from obstore.store import MemoryStore

from app.core.cluster.predictor import NOISE
from app.core.types import silent
from app.errors import NotFoundError
from app.formats.parts import rows_in_a_part
from app.formats.writing import frames
from app.service.export.columns import PROBABILITY
from app.service.export.findings import Findings
from app.service.plan import Plan
from app.service.schemas.requests import RESULT_TYPES
from app.service.streaming.plan import SourcePlan
from app.storage.row_results import Manifest, RowResults
from app.storage.sources.source import in_blocks
from app.storage.store import Store

_BYTES_OF_A_ROW = 32


def findings(
    plan: SourcePlan, check: Callable[[Plan], object], *, is_stored: bool, needs_points: bool
) -> Findings:
    """Run the request, unless a job has. Return its result beside its sample."""
    if not is_stored:
        hint = "Run the request as a job, and export that with GET /jobs/{id}/export."
        n_bytes, work = _BYTES_OF_A_ROW * plan.source.n_rows, "An export with no job"
        plan.context.limits.require_memory(n_bytes, work, hint, ["dataset"])
        plan.results = RowResults(Store(MemoryStore()), "rows")
        plan.run(silent, check)
    assert plan.results is not None
    try:
        manifest, sample = plan.results.manifest(), plan.results.sample()
    except FileNotFoundError:
        raise NotFoundError("The job has just been deleted. Submit it again.") from None
    result = RESULT_TYPES[plan.route].model_validate_json(bytes(manifest.result), extra="ignore")
    is_sample = sample.n_rows < plan.source.n_rows
    on_the_sample = plan.on(sample, context=replace(plan.context, dry_run=not needs_points))
    return Findings(on_the_sample, result, manifest.sizes if is_sample else None)


def rows(
    plan: SourcePlan, names: Mapping[int, str], *, with_all_columns: bool
) -> Iterator[pa.Table]:
    """Yield the source's ids, or all its columns, with the stored values added."""
    source, layout, results = plan.source, plan.source.layout, plan.results
    assert results is not None
    source.require_unchanged(plan.context.sources)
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
