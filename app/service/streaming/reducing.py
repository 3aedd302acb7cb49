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
from app.service.export import columns
from app.service.reduce import ReducePlan
from app.service.schemas.reduce import FeatureVariance
from app.service.streaming import answers
from app.service.streaming.answers import Answer
from app.service.streaming.passes import Passes
from app.service.streaming.preparing import BlockPreparer, MissingCounts
from app.service.streaming.work import Block
from app.service.totals import Totals
from app.storage.row_results import RowResults


@dataclass(frozen=True)
class _Sums(Additive):
    missing_counts: MissingCounts
    rebuilding: Moments
    """Of the rows in the caller's units, then of their errors, unless preparing is linear."""


def reduce(
    plan: ReducePlan, preparer: BlockPreparer, passes: Passes, results: RowResults | None
) -> Answer:
    data, anchor = plan.data, np.empty((1, 0))
    if isinstance(plan.estimator, Pca):
        alike = methods.same_scatter(data.points, preparer.over_points(passes, data.points))
        pca = plan.estimator.fit(alike)
        fit: Embedding = replace(pca, coordinates=pca.projection.transform(data.features.values))
        if not preparer.preprocessor.is_linear:
            anchor = np.append(data.features.raw.mean(axis=0), np.zeros(alike.n_columns))[None]
    else:
        fit = plan.estimator.fit(data.points, passes.next_stage(0.4))
    is_pca, width = isinstance(fit, PcaEmbedding), fit.coordinates.shape[1]
    scan = preparer.scan()
    scan = replace(scan, is_slow=scan.is_slow or not is_pca, n_answers=width)
    step = partial(_placed, preparer, fit.transformer(), plan.request.method, width, anchor)
    sums = passes.last(scan, step, results, "placing the rows")
    sums.missing_counts.report_in(data)
    n_rows = passes.source.n_rows
    data.totals = Totals(n_rows, n_rows - sums.missing_counts.n_dropped)

    result = plan.result_of(fit)
    if anchor.size:
        weight, found = sums.rebuilding.weights[0, 0], sums.rebuilding
        [mean, biases], [variances, errors] = (
            np.split(each[0], 2) for each in (found.means, found.variances)
        )
        variances = variances * weight / (weight - min(1, weight / result.n_samples))
        ranked = [
            FeatureVariance(feature=result.features[column], variance=variances[column])
            for column in np.argsort(-variances, kind="stable").tolist()
        ]
        error = float(np.mean(errors + biases**2))
        exact = {"mean": mean, "feature_variances": ranked, "reconstruction_error": error}
        result = result.model_copy(update=exact)
    return Answer(result, data.table, result.n_samples if is_pca else len(data.points))


def _placed(
    preparer: BlockPreparer,
    fit: Projection | NeighborMap,
    method: str,
    width: int,
    anchor: Floats,
    block: Block,
) -> tuple[_Sums, pa.Table]:
    features = preparer.features(block.table)
    embedding = (
        fit.transform(features.for_metric()) if len(features.values) else np.empty((0, width))
    )
    rebuilding = np.empty((0, anchor.size))
    if anchor.size and isinstance(fit, Projection):
        rebuilt = preparer.preprocessor.inverse_transform(
            fit.inverse_transform(embedding), features.raw
        )
        rebuilding = np.hstack([features.raw, (features.raw - rebuilt).clip(-1e150, 1e150)])
    sums = _Sums(MissingCounts.of(features), Moments.of(rebuilding, anchor, features.weights))
    return sums, answers.as_stored(
        columns.per_row({"embedding": embedding}, method, None), features
    )
