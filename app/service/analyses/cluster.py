"""POST /cluster."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from app.core.cluster.base import Clusterer, Clustering
from app.core.cluster.predictor import NOISE
from app.core.selection.auto import AutoClustering
from app.core.selection.discrete import misled_by_ties, split_by_code
from app.core.supervision.classifier import ClassifiedClustering
from app.core.supervision.edits import carried_into
from app.core.types import Progress, part_of
from app.service.analyses import method_memory
from app.service.analyses.known_labels import Guide
from app.service.analyses.plan import Plan, require_savable
from app.service.analyses.storing import save_clusters
from app.service.inputs.base import Inputs
from app.service.inputs.data import Data
from app.service.models.refit import Live
from app.service.registry import METHODS
from app.service.schemas.base import ResultWarning
from app.service.schemas.cluster import BaseClusterRequest
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.rules import Rules
from app.service.summaries import candidates, includes
from app.service.summaries.common import common_fields, model_facts, own_fields, resolved_by
from app.service.summaries.includes import INCLUDES, Clustered
from app.service.summaries.scoring import Scorecard
from app.service.summaries.summary import ClusterSummary, Comparison
from app.service.summaries.verdict import verdict_of

# In fits.
_EFFORT_OF_SCORING = 0.25


class Outcome(NamedTuple):
    estimator: Clusterer
    fit: Clustering
    clusters: ClusterSummary
    comparison: Comparison
    live: Live | None


class ClusterPlan(Plan[BaseClusterRequest]):
    def __init__(self, inputs: Inputs[BaseClusterRequest]) -> None:
        super().__init__(inputs)
        request, method = self.request, METHODS[self.request.method]
        includes.require_offered(request, method.extras)
        self.truth, data = inputs.truth, inputs.data
        budget = data.budget(inputs.context)
        if request.save_as is not None:
            require_savable(data)
        self.estimator: Clusterer = method.build(request)
        self._for_data = self.estimator.for_features(data.features)
        method_memory.require(budget, method, self._for_data, request)
        self._fit = self._for_data.bind(data.points)
        self._guide = Guide.of(inputs.known_labels, data, self._for_data)
        includes.check(request, data, budget)

    def run(self, progress: Progress) -> ClusterResult:
        data, comparison = self.inputs.data, Comparison(None, 0)
        fitted = 1 / (1 + _effort(self.request.include))
        fitting, guide = part_of(progress, 0, fitted), self._guide
        fresh = (
            guide.known.cluster(self._for_data, self._fit, fitting) if guide else self._fit(fitting)
        )
        fit, live = self.continued(fresh, data)
        if self.truth and self.request.scores:
            truth = data.features.of_kept_rows(self.truth.codes)
            # Noise counts as one more group.
            comparison = Comparison.of(fit.labels - NOISE, truth, data.replicas)
        clusters, rest = ClusterSummary.of(data, fit.labels), part_of(progress, fitted, 1)
        outcome = Outcome(self._for_data, fit, clusters, comparison, live)
        return self.answer(outcome, self.request.include, rest)

    def continued(self, fresh: Clustering, data: Data) -> tuple[Clustering, Live | None]:
        """Go on from the live version, if this is a refit that is to."""
        name, features = self.request.save_as, data.features
        live = Live.of(name, data.table, features, self.inputs.context) if name else None
        if not live or self._guide or not live.is_continued_by(self.request, features):
            return fresh, live
        if live.model.header.is_edited:
            return carried_into(fresh, live.found), live
        return fresh.continued(live.found), live

    def answer(
        self, outcome: Outcome, include: Collection[str], progress: Progress
    ) -> ClusterResult:
        estimator, fit, clusters, comparison, live = outcome
        request, data, card = self.request, clusters.data, Scorecard()
        done, whole = _EFFORT_OF_SCORING, _effort(include)
        if request.scores:
            card.compare(comparison)
            card.measure(request, clusters, part_of(progress, 0, done / whole))
        found = Clustered(request, estimator, fit, clusters, card)
        fields: dict[str, Any] = own_fields(fit, ClusterResult)
        names = self._guide.names_for(fit.labels) if self._guide else {}
        fields["cluster_names"] = {str(number): name for number, name in sorted(names.items())}
        if isinstance(fit, ClassifiedClustering) and clusters.n_noise:
            fields["n_noise"] = clusters.n_noise
        for name, part in INCLUDES.items():
            if name in include:
                start, done = done, done + part.effort
                fields[name] = part.compute(found, part_of(progress, start / whole, done / whole))
        for name in fields.keys() & {"exemplars", "medoids"}:
            fields[name] = clusters.rows.numbers_of(fields[name])
        notices = list(fit.notices)
        if isinstance(fit, AutoClustering):
            fields["candidates"] = candidates.ranked(fit)
            notices += split_by_code(data.features, fit.labels)
        notices += [*misled_by_ties(fit), *card.notices]

        common = common_fields(request, clusters.rows, notices, **resolved_by(fit, estimator))
        ids, centroids = np.arange(len(clusters.sizes)), clusters.centroids_of(fit)
        if request.save_as is not None:
            facts = model_facts(common, clusters.rows) | {"max_rules": request.max_rules}
            facts |= {name: fields.get(name) for name in ("profiles", "rules")}
            saved = save_clusters(request.save_as, fit, clusters, facts, names, self.inputs.context)
            fields |= {"model": saved.model, "cluster_names": saved.cluster_names}
            common["warnings"] += map(ResultWarning.of, saved.notices)
            ids = saved.cluster_ids
            for profile, number in zip(fields.get("profiles", ()), ids.tolist(), strict=False):
                profile.cluster = number
        if fields.get("rules"):
            fields["rules"] = Rules.of(fields["rules"], ids.tolist())
        labels = np.append(ids, NOISE)[fit.labels]
        fields |= {"changes": live.changes(labels, clusters.rows.n_used)} if live else {}
        result = ClusterResult(
            kind="cluster",
            method=request.method,
            labels=data.for_all_rows(labels),
            n_clusters=len(ids),
            cluster_ids=ids,
            sizes=clusters.sizes,
            centroids=centroids,
            scores=card.scores if request.scores else None,
            **common,
            **fields,
        )
        result.verdict = verdict_of(result)
        return result


def _effort(include: Collection[str]) -> float:
    """Return the time of all that follows the fit, in fits."""
    return _EFFORT_OF_SCORING + sum(INCLUDES[name].effort for name in set(include))
