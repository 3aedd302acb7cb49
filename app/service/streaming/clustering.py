"""/cluster and /select-k on more rows than their sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from app.core.cluster.base import CenterClustering, Clustering
from app.core.cluster.kmeans import KMeansClustering
from app.core.cluster.lloyd import nearest_centers
from app.core.cluster.predictor import NOISE
from app.core.points import Points
from app.core.preprocessing.features import Features
from app.core.streaming import methods
from app.core.streaming.sums import Additive
from app.core.supervision.classifier import ClassifiedClustering
from app.core.types import Ints
from app.service.analyses.cluster import ClusterPlan, Outcome
from app.service.analyses.predict import PerRow, predicted
from app.service.analyses.select_k import SelectKPlan
from app.service.inputs.labelling import Labelling
from app.service.streaming import answers, tally
from app.service.streaming.answers import Answer
from app.service.streaming.passes import searches_rows
from app.service.streaming.preparing import BlockPreparer, RowCounts, Streamed
from app.service.streaming.tally import Anchors, ClusterSums, ContingencyCounts
from app.service.streaming.work import Block
from app.service.summaries.per_row import columns_of
from app.service.summaries.summary import ClusterSummary
from app.storage.row_results import RowResults

Assign = Callable[[Features], PerRow]
"""Its `distances` are what each row adds to the inertia."""


@dataclass(frozen=True)
class _Sums(Additive):
    counts: RowCounts
    tally: ClusterSums
    pairs: ContingencyCounts
    inertia: float


@dataclass(frozen=True)
class _LabelStep:
    preparer: BlockPreparer
    assign: Assign
    anchors: Anchors
    truth: tuple[str, Labelling] | None

    def __call__(self, block: Block) -> tuple[_Sums, pa.Table]:
        features = self.preparer.features(block.table)
        found = self.assign(features)
        labels, costs = found["labels"], found["distances"]
        truth, weights = labels[:0], features.weights
        if self.truth:
            column, known = self.truth
            truth = features.of_kept_rows(tally.codes_in(block.table, column, "labels_true", known))
        sums = _Sums(
            RowCounts.of(features),
            ClusterSums.of(self.anchors, features, labels, block.start),
            # Noise counts as one more group.
            ContingencyCounts.of(
                truth, labels[: len(truth)] - NOISE, weights if self.truth else None
            ),
            float(costs.sum() if weights is None else costs @ weights),
        )
        per_row = {"labels": labels, "probabilities": found.get("probabilities")}
        named = columns_of(per_row, "", range(len(self.anchors.observed) - 1))
        return sums, answers.as_stored(named, features)


def cluster(
    plan: ClusterPlan, streamed: Streamed, truth: Labelling | None, results: RowResults | None
) -> Answer:
    data, passes, request = streamed.data, streamed.passes, plan.request
    estimator = plan.estimator.for_features(data.features)
    fit, live = plan.continued(estimator.fit(data.points, passes.next_stage()), data)
    if streams := methods.streams(estimator) and not isinstance(fit, ClassifiedClustering):
        width = vars(estimator)["n_clusters"] * (not isinstance(fit, KMeansClustering))
        fit = methods.refined(fit, streamed.preparer.over_points(passes, data.points, width))
    known = (str(request.labels_true), replace(truth, codes=truth.codes[:0])) if truth else None
    with_probabilities = "probabilities" in request.include
    fit, sums, order = _label_all(fit, streamed, known, with_probabilities, results)
    clusters = _summary(fit, streamed, sums, streams=streams)
    # An export shows the profiles, and cannot go over all the rows again.
    include = [*request.include, *["profiles"] * (results is not None)]
    comparison = sums.pairs.comparison(has_truth=truth is not None)
    result = plan.answer(
        Outcome(estimator, fit, clusters, comparison, live), include, passes.next_stage(1)
    )
    numbers = np.asarray(result.cluster_ids)
    sizes = dict(zip(numbers.tolist(), clusters.sizes.tolist(), strict=True))
    sizes |= {NOISE: clusters.n_noise} if clusters.n_noise else {}
    n_fitted = result.n_samples if streams else len(data.points)
    return Answer(result, data.table, n_fitted, sizes, numbers[np.argsort(order)].tolist())


def select_k(plan: SelectKPlan, streamed: Streamed) -> Answer:
    data = streamed.data
    found = plan.search.run(data.points, streamed.passes.next_stage(0.6))
    fit, sums, _ = _label_all(found.clustering, streamed, None, False, None)
    clusters = _summary(fit, streamed, sums, streams=False)
    result = plan.answer(replace(found, clustering=fit), clusters)
    return Answer(result, data.table, len(data.points), dict(enumerate(clusters.sizes.tolist())))


def _label_all(
    fit: Clustering,
    streamed: Streamed,
    truth: tuple[str, Labelling] | None,
    with_probabilities: bool,
    results: RowResults | None,
) -> tuple[Clustering, _Sums, Ints]:
    """Return the fit and the sums with clusters numbered as they appear, and their old order."""
    k = len(fit.centers) if isinstance(fit, CenterClustering) else int(fit.labels.max()) + 1
    anchors, preparer, is_slow = Anchors.of(streamed.data, fit.labels, k), streamed.preparer, False
    if isinstance(fit, KMeansClustering):
        assign: Assign = partial(_nearest, fit.points.with_values(fit.centers))
        if not fit.points.metric.is_spherical:
            anchors.measured[:-1] = fit.points.inverse_transform(fit.centers)
    else:
        predictor = fit.predictor()
        assign = partial(predicted, predictor, np.arange(k), with_probabilities)
        is_slow = searches_rows(predictor)
    more = [source.name for source in anchors.described.sources] + ([truth[0]] if truth else [])
    scan = preparer.scan(*more, width=k * with_probabilities)
    scan = replace(scan, is_slow=scan.is_slow or is_slow, n_answers=1 + k * with_probabilities)
    step = _LabelStep(preparer, assign, anchors, truth)
    sums = streamed.passes.last(scan, step, results, "labelling the rows")

    order = np.argsort(sums.tally.first_rows[:-1], kind="stable")
    of_all = {"inertia": sums.inertia, "n_noise": int(sums.tally.sizes[-1])}
    own: dict[str, Any] = {name: value for name, value in of_all.items() if hasattr(fit, name)}
    fit, sums = (
        replace(fit.reordered(order), **own),
        replace(sums, tally=sums.tally.reordered(order)),
    )
    return fit, sums, order


def _summary(fit: Clustering, streamed: Streamed, sums: _Sums, *, streams: bool) -> ClusterSummary:
    centers = fit.centers if streams and isinstance(fit, CenterClustering) else None
    n_noise = int(sums.tally.sizes[-1])
    return sums.tally.summary(streamed.summary(sums.counts), fit.labels, n_noise, centers)


def _nearest(centers: Points, features: Features) -> PerRow:
    labels, errors = nearest_centers(features.points_like(centers), centers.values)
    return {"labels": labels, "distances": errors * centers.unit**2}
