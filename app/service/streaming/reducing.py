"""/reduce on more rows than its sample."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from app.core.reduction.base import Embedding
from app.core.reduction.pca import Pca, PcaEmbedding
from app.core.reduction.transformers import NeighborMap, Projection
from app.core.streaming import methods
from app.core.streaming.sums import Additive, Moments
from app.core.types import Floats
from app.service.analyses.predict import placed
from app.service.analyses.reduce import ReducePlan, Spread
from app.service.streaming import answers
from app.service.streaming.answers import Answer
from app.service.streaming.preparing import BlockPreparer, RowCounts, Streamed
from app.service.streaming.work import Block
from app.service.summaries.per_row import columns_of
from app.storage.row_results import RowResults


@dataclass(frozen=True)
class _Sums(Additive):
    counts: RowCounts
    rebuilding: Moments
    """Of the rows in the caller's units, then of their errors, unless preparing is linear."""


def reduce(plan: ReducePlan, streamed: Streamed, results: RowResults | None) -> Answer:
    data, preparer, passes, anchor = (
        streamed.data,
        streamed.preparer,
        streamed.passes,
        np.empty((1, 0)),
    )
    if isinstance(plan.estimator, Pca):
        alike = methods.same_scatter(data.points, preparer.over_points(passes, data.points))
        pca = plan.estimator.fit(alike)
        fit: Embedding = replace(pca, coordinates=pca.projection.transform(data.features.values))
        if not preparer.preprocessor.is_linear:
            anchor = np.append(data.features.raw.mean(axis=0), np.zeros(alike.n_columns))[None]
    else:
        fit = plan.estimator.fit(data.points, passes.next_stage(0.4))
    is_pca, scan = isinstance(fit, PcaEmbedding), preparer.scan()
    scan = replace(scan, is_slow=scan.is_slow or not is_pca, n_answers=fit.coordinates.shape[1])
    step = partial(_placed, preparer, fit.transformer(), plan.request.method, anchor)
    sums = passes.last(scan, step, results, "placing the rows")
    rows = streamed.summary(sums.counts)
    result = plan.answer(fit, rows, _spread(sums.rebuilding, rows.n_used) if anchor.size else None)
    return Answer(result, data.table, rows.n_used if is_pca else len(data.points))


def _spread(found: Moments, n_rows: int) -> Spread:
    [mean, biases], [variances, errors] = (
        np.split(m[0], 2) for m in (found.means, found.variances)
    )
    weight = found.weights[0, 0]
    return Spread(mean, variances * weight / (weight - min(1, weight / n_rows)), errors + biases**2)


def _placed(
    preparer: BlockPreparer,
    fit: Projection | NeighborMap,
    method: str,
    anchor: Floats,
    block: Block,
) -> tuple[_Sums, pa.Table]:
    features, rebuilding = preparer.features(block.table), np.empty((0, anchor.size))
    per_row = placed(fit, features)
    if anchor.size and isinstance(fit, Projection):
        scaled = fit.inverse_transform(per_row["embedding"])
        rebuilt = preparer.preprocessor.inverse_transform(scaled, features.raw)
        rebuilding = np.hstack([features.raw, (features.raw - rebuilt).clip(-1e150, 1e150)])
    sums = _Sums(RowCounts.of(features), Moments.of(rebuilding, anchor, features.weights))
    return sums, answers.as_stored(columns_of(per_row, method, None), features)
