"""POST /evaluate."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.core.scores.agreement import Contingency
from app.core.selection.auto import Auto
from app.core.statistics import renumber
from app.core.supervision.classifier import ClassifiedClustering, predictor_for
from app.core.types import Ints, Progress
from app.errors import InvalidRequestError, TooLargeError
from app.formats.table import Name
from app.service.analyses.known_labels import LONGEST_NAME
from app.service.analyses.plan import Plan, require_savable
from app.service.analyses.storing import save_clusters
from app.service.inputs import labelling
from app.service.inputs.base import Inputs
from app.service.inputs.labelling import Labelling
from app.service.models.saving import Saved
from app.service.schemas.base import ResultWarning
from app.service.schemas.evaluate import EvaluateRequest, EvaluateResult
from app.service.summaries import breakdowns, includes, profiles
from app.service.summaries.common import Common, common_fields, model_facts, without_features
from app.service.summaries.groups import LARGEST_OWN_NUMBER
from app.service.summaries.scoring import Scorecard
from app.service.summaries.summary import ClusterSummary, Comparison


class EvaluatePlan(Plan[EvaluateRequest]):
    def __init__(self, inputs: Inputs[EvaluateRequest]) -> None:
        super().__init__(inputs)
        assert inputs.labels is not None
        self.labels, self.truth, request = inputs.labels, inputs.truth, self.request
        if self.truth:
            lengths = len(self.truth.codes), len(self.labels.codes)
            labelling.require_length("labels_true", *lengths, "`labels`")
        if inputs.has_features:
            includes.check(request, inputs.data, inputs.data.budget(inputs.context))
        elif self.truth is None:
            raise InvalidRequestError(
                "There is nothing to score the labels against. Add `labels_true`, `data`, or both.",
                at=["labels_true"],
            )
        elif parts := [part for part in request.include if part != "contingency"]:
            raise InvalidRequestError(f"`{parts[0]}` needs the rows. Add `data`.", at=["include"])
        if request.save_as is not None:
            self._require_savable()
        if "contingency" in request.include:
            _require_small_contingency(self.labels, self.truth)

    def run(self, progress: Progress) -> EvaluateResult:
        codes, truth = self.labels.codes, self.truth.codes if self.truth else None
        if not self.inputs.has_features:
            return self.answer(Comparison.of(codes, truth, None), len(codes), None, [], progress)
        data, kept = self.inputs.data, self.inputs.data.features.of_kept_rows
        codes, truth = kept(codes), None if truth is None else kept(truth)
        labels, old = self.clusters(codes)
        clusters = ClusterSummary.of(data, labels, int(np.count_nonzero(codes < 0)))
        comparison = Comparison.of(codes, truth, data.replicas)
        return self.answer(comparison, len(codes), clusters, old.tolist(), progress)

    def answer(
        self,
        comparison: Comparison,
        n_samples: int,
        clusters: ClusterSummary | None,
        codes: Sequence[int],
        progress: Progress,
    ) -> EvaluateResult:
        """`codes` has that of each cluster among the labels."""
        request, card, names = self.request, Scorecard(), self.labels.names
        fields: dict[str, Any] = {}
        card.compare(comparison)
        if "contingency" in request.include and self.truth and comparison.table:
            classes = self.truth.names
            counts = comparison.table.dense(len(classes), len(names)).tolist()
            fields["contingency"] = {"labels_true": classes, "labels": names, "counts": counts}
        if clusters:
            card.measure(request, clusters, progress)
            if "silhouette_samples" in request.include:
                fields["silhouette_samples"] = card.silhouettes
            if "profiles" in request.include:
                fields["profiles"] = profiles.describe(clusters, [names[code] for code in codes])
            if "breakdowns" in request.include:
                fields["breakdowns"] = breakdowns.of(clusters.data, clusters.labels)
            common = common_fields(request, clusters.rows, card.notices)
            if request.save_as is not None:
                saved = self._save(
                    request.save_as, clusters, [names[code] for code in codes], common
                )
                fields |= {"model": saved.model, "cluster_names": saved.cluster_names}
                common["warnings"] += map(ResultWarning.of, saved.notices)
        else:
            common = without_features(request, n_samples, card.notices)
        return EvaluateResult(kind="evaluate", scores=card.scores, **common, **fields)

    def _require_savable(self) -> None:
        if not self.inputs.has_features:
            raise InvalidRequestError("A model needs the rows. Add `data`.", at=["save_as"])
        require_savable(data := self.inputs.data)
        if self.clusters(data.features.of_kept_rows(self.labels.codes))[0].max() < 0:
            raise InvalidRequestError("No row is in a cluster. Label some.", at=["labels"])

    def _save(
        self, name: str, clusters: ClusterSummary, labels: list[Name], common: Common
    ) -> Saved:
        """Whole numbers stay the clusters' numbers, and other labels become their names."""
        data, points = clusters.data, clusters.data.points
        is_labelled = data.features.of_kept_rows(self.labels.codes) >= 0
        rule = predictor_for(points.subset(is_labelled), clusters.labels[is_labelled])
        fit = ClassifiedClustering(Auto(), points, clusters.labels, rule)
        given = {
            at: label
            if isinstance(label, int) and 0 <= label < LARGEST_OWN_NUMBER
            else str(label)[:LONGEST_NAME]
            for at, label in enumerate(labels)
        }
        facts, n_unlabelled = (
            model_facts(common, clusters.rows),
            int(np.count_nonzero(~is_labelled)),
        )
        facts["n_samples"] -= n_unlabelled
        facts["n_dropped"] += n_unlabelled
        return save_clusters(name, fit, clusters, facts, given, self.inputs.context)

    def clusters(self, codes: Ints) -> tuple[Ints, Ints]:
        """Return each row's cluster from 0, or -1 if it is not scored, and each cluster's code."""
        scored, labels = codes >= 0, np.full(len(codes), -1)
        if self.request.noise_label in self.labels.names:
            scored &= codes != self.labels.names.index(self.request.noise_label)
        labels[scored], old = renumber(codes[scored])
        return labels, old


def _require_small_contingency(labels: Labelling, truth: Labelling | None) -> None:
    if truth is None:
        raise InvalidRequestError("`contingency` needs `labels_true`. Add it.", at=["include"])
    if len(truth.names) * len(labels.names) > Contingency.MOST_DENSE_CELLS:
        raise TooLargeError(
            f"A table of {len(truth.names):,} classes by {len(labels.names):,} clusters is over "
            f"the limit of {Contingency.MOST_DENSE_CELLS:,} cells. Leave `contingency` out.",
            at=["include"],
        )
