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
from app.core.cluster.predictor import NOISE, Predictor
from app.core.points import Points
from app.core.preprocessing.features import Features
from app.core.streaming import methods
from app.core.streaming.sums import Additive
from app.core.types import Floats, Ints
from app.service.cluster import ClusterPlan
from app.service.export import columns
from app.service.labelling import Labelling
from app.service.schemas.clustering import ClusterResult
from app.service.scoring import Scorecard
from app.service.select_k import SelectKPlan
from app.service.streaming import answers, tally
from app.service.streaming.answers import Answer
from app.service.streaming.passes import Passes, searches_rows
from app.service.streaming.preparing import BlockPreparer, MissingCounts
from app.service.streaming.tally import Anchors, ClusterSums, ContingencyCounts
from app.service.streaming.work import Block
from app.storage.row_results import RowResults

Assign = Callable[[Features], tuple[Ints, Floats, Floats | None]]
"""Gives each row's cluster, what it adds to the inertia, and any probabilities."""


@dataclass(frozen=True)
class _Sums(Additive):
    missing_counts: MissingCounts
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
        labels, costs, probabilities = self.assign(features)
        truth, weights = labels[:0], features.weights
        if self.truth:
            column, known = self.truth
            truth = features.of_kept_rows(tally.codes_in(block.table, column, "labels_true", known))
        sums = _Sums(
            MissingCounts.of(features),
            ClusterSums.of(self.anchors, features, labels, block.start),
            # Noise counts as one more group.
            ContingencyCounts.of(
                truth, labels[: len(truth)] - NOISE, weights if self.truth else None
            ),
            float(costs.sum() if weights is None else costs @ weights),
        )
        per_row = {"labels": labels, "probabilities": probabilities}
        named = columns.per_row(per_row, "", range(len(self.anchors.observed) - 1))
        return sums, answers.as_stored(named, features)


def cluster(
    plan: ClusterPlan, preparer: BlockPreparer, passes: Passes, results: RowResults | None
) -> Answer:
    data, estimator = plan.data, plan.estimator
    fit, streams = estimator.fit(data.points, passes.next_stage()), methods.streams(estimator)
    if streams:
        width = vars(estimator)["n_clusters"] * (not isinstance(fit, KMeansClustering))
        fit = methods.refined(fit, preparer.over_points(passes, data.points, width))
    fit, sums, order = _label_all(plan, fit, preparer, passes, results, streams=streams)
    card = Scorecard()
    card.note_noise(n_noise := int(sums.tally.sizes[-1]))
    result: ClusterResult = tally.rescored(
        plan.result_of(fit, passes.next_stage(1)),
        sums.tally,
        sums.pairs if plan.truth else None,
        card,
    )
    numbers = np.asarray(result.cluster_ids)
    sizes = dict(zip(numbers.tolist(), sums.tally.sizes.tolist(), strict=False))
    sizes |= {NOISE: n_noise} if n_noise else {}
    n_fitted = result.n_samples if streams else len(data.points)
    return Answer(result, data.table, n_fitted, sizes, numbers[np.argsort(order)].tolist())


def select_k(plan: SelectKPlan, preparer: BlockPreparer, passes: Passes) -> Answer:
    found = plan.search.run(plan.data.points, passes.next_stage(0.6))
    fit, sums, _ = _label_all(plan, found.clustering, preparer, passes, None, streams=False)
    result = plan.result_of(replace(found, clustering=fit))
    sizes = dict(enumerate(sums.tally.sizes[:-1].tolist()))
    return Answer(result, plan.data.table, len(plan.data.points), sizes)


def _label_all(
    plan: ClusterPlan | SelectKPlan,
    fit: Clustering,
    preparer: BlockPreparer,
    passes: Passes,
    results: RowResults | None,
    *,
    streams: bool,
) -> tuple[Clustering, _Sums, Ints]:
    """Return the fit and the sums with clusters numbered as they appear, and their old order."""
    data, request = plan.data, vars(plan.request)
    k = len(fit.centers) if isinstance(fit, CenterClustering) else int(fit.labels.max()) + 1
    with_probabilities, is_slow = "probabilities" in request.get("include", ()), False
    if isinstance(fit, KMeansClustering):
        assign: Assign = partial(_nearest, fit.points.with_values(fit.centers))
    else:
        predictor = fit.predictor()
        assign = partial(_predicted, predictor, with_probabilities)
        is_slow = searches_rows(predictor)
    anchors = Anchors.of(data, fit.labels, k)
    if isinstance(fit, KMeansClustering) and not fit.points.metric.is_spherical:
        anchors.measured[:-1] = fit.points.inverse_transform(fit.centers)
    truth = (
        (request["labels_true"], Labelling(plan.truth.codes[:0], plan.truth.names))
        if plan.truth
        else None
    )
    more = [source.name for source in anchors.described.sources] + ([truth[0]] if truth else [])
    scan = preparer.scan(*more, width=k * with_probabilities)
    scan = replace(scan, is_slow=scan.is_slow or is_slow, n_answers=1 + k * with_probabilities)
    sums = passes.last(
        scan, _LabelStep(preparer, assign, anchors, truth), results, "labelling the rows"
    )

    order = np.argsort(sums.tally.first_rows[:-1], kind="stable")
    sums = replace(sums, tally=sums.tally.reordered(order))
    sums.missing_counts.report_in(data)
    fit = fit.reordered(order)
    centers = fit.centers if streams and isinstance(fit, CenterClustering) else None
    data.totals = sums.tally.totals(data, passes.source.n_rows, centers)
    of_all = {"inertia": sums.inertia, "n_noise": int(sums.tally.sizes[-1])}
    own: dict[str, Any] = {name: value for name, value in of_all.items() if hasattr(fit, name)}
    return replace(fit, **own), sums, order


def _nearest(centers: Points, features: Features) -> tuple[Ints, Floats, None]:
    labels, errors = nearest_centers(features.points_like(centers), centers.values)
    return labels, errors * centers.unit**2, None


def _predicted(
    predictor: Predictor, with_probabilities: bool, features: Features
) -> tuple[Ints, Floats, Floats | None]:
    rows, gaps = features.for_metric(), None if features.preprocessor.projection else features.gaps
    if not len(rows):
        none = np.empty((0, len(predictor.prototypes))) if with_probabilities else None
        return np.empty(0, np.int64), np.empty(0), none
    found = predictor.predict(rows, gaps)
    probabilities = predictor.probabilities(rows, gaps) if with_probabilities else None
    return found.clusters, found.distances, probabilities
