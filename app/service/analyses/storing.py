"""Saving clusters with all that a model shows and can be edited by."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from app.core.cluster.base import Clustering
from app.core.cluster.predictor import NOISE
from app.core.rules import learning
from app.core.rules.conditions import RuleTree
from app.core.supervision.classifier import ClassifiedClustering
from app.formats.table import Name
from app.service.context import Context
from app.service.models import saving
from app.service.summaries import profiles
from app.service.summaries.summary import ClusterSummary

# Rules for more would be no short list, so they are made only on request.
_MOST_CLUSTERS_FOR_RULES, _MOST_COLUMNS_FOR_RULES = 50, 300


def save_clusters(
    name: str,
    fit: Clustering,
    clusters: ClusterSummary,
    facts: dict[str, Any],
    given: Mapping[int, Name],
    context: Context,
) -> saving.Saved:
    """`facts` may have the `rules` and the `profiles` already."""
    data, sizes, centroids, more = clusters.data, clusters.sizes, clusters.centroids_of(fit), {}
    facts = facts | {
        "kind": "cluster",
        "sizes": sizes.tolist(),
        "centroids": None if centroids is None else centroids.tolist(),
        "is_edited": isinstance(fit, ClassifiedClustering),
        "rules": facts.get("rules") or _unasked_rules(fit, clusters, facts.get("max_rules")),
    }
    found = facts.pop("profiles", None)
    if not len(sizes):
        facts["profiles"] = []
    elif len(sizes) <= saving.MOST_PROFILES:
        means = profiles.means_of(clusters)
        found, more = found or profiles.of_rows(data, clusters.labels, means, sizes), means.state()
        facts["profiles"] = [each.model_dump(exclude_unset=True) for each in found]
    return saving.save(name, fit, data.table, data.features, facts, context, more=more, given=given)


def _unasked_rules(
    fit: Clustering, clusters: ClusterSummary, most_rules: int | None
) -> RuleTree | None:
    data, k = clusters.data, len(clusters.sizes)
    is_small = len(data.features.preprocessor.columns) <= _MOST_COLUMNS_FOR_RULES
    if k > _MOST_CLUSTERS_FOR_RULES or not is_small or not learning.has_questions(data.features):
        return None
    features, labels = data.features, clusters.labels
    if np.count_nonzero(labels == NOISE) > clusters.n_noise:
        # Some rows were given no label, which the model does give them.
        labels = fit.predictor().predict(features.for_metric(), features.gaps_in_values).clusters
    return learning.learn(features, data.points, labels, k, most_rules)
