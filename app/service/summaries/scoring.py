"""The scores that /cluster and /evaluate share, with a warning for each that is undefined."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from app.core.errors import Notice, Remedy, counted, quote
from app.core.points import Points
from app.core.scores.agreement import Agreement, agreement
from app.core.scores.dispersion import dispersion
from app.core.scores.silhouette import has_silhouette, mean_silhouettes, silhouette_samples
from app.core.statistics import renumber
from app.core.types import Progress
from app.service.schemas.cluster import BaseClusterRequest
from app.service.schemas.evaluate import EvaluateRequest
from app.service.summaries.summary import ClusterSummary, Comparison

_DATA_SCORES = ("silhouette", "calinski_harabasz", "davies_bouldin")
_ABOUT_NOISE = "Compare scores only between results with about as much noise."
# About five seconds on two cores.
_MOST_WORK_ON_PAIRS = 12e9
_COLUMNS_THAT_A_PAIR_COSTS = 20


@dataclass
class Scorecard:
    scores: dict[str, float | None] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    silhouettes: object = None
    """Of each row of the table, if they were asked for and are defined."""

    def compare(self, comparison: Comparison) -> None:
        """Add the scores against the true classes."""
        if comparison.n_null:
            cause = f"Skipped for a null label: {counted(comparison.n_null, 'row')}."
            advice = "To have a row scored, give it a label."
            self.notices.append(Notice("null_labels_skipped", f"{cause} {advice}"))
        if (table := comparison.table) is None:
            return
        if len(table.counts):
            self.scores.update(vars(agreement(table)))
        else:
            names = [score.name for score in fields(Agreement)]
            self.scores.update(dict.fromkeys(names))
            self.undefined(names, "no row has both labels", "Label some rows.")

    def measure(
        self,
        request: BaseClusterRequest | EvaluateRequest,
        clusters: ClusterSummary,
        progress: Progress,
    ) -> None:
        """Add the scores on the data, which leave out the rows in no cluster."""
        data, labels = clusters.data, clusters.labels
        self._note_noise(request, clusters.n_noise)
        sample_size, per_row = request.sample_size, "silhouette_samples" in request.include
        points, values = data.points, data.features.values
        if (rows := data.replicas) is not None:
            points, values, labels = points.repeated(rows), values[rows], labels[rows]
        if rows is not None or clusters.rows.sampled is not None:
            # A small cluster may have none of these rows.
            labels = labels.copy()
            labels[labels >= 0] = renumber(labels[labels >= 0])[0]
        scored = labels >= 0
        points, labels = points.subset(scored), labels[scored]
        self.scores.update(dict.fromkeys(_DATA_SCORES), silhouette_rows=0)
        if not points.metric.is_distance:
            self.undefined(_DATA_SCORES, "affinities are not distances", "Use /evaluate with rows.")
            return
        if not has_silhouette(labels):
            count = counted(len(np.bincount(labels)), "cluster")
            self.undefined(
                _DATA_SCORES,
                f"the labels put {counted(len(labels), 'row')} in {count}",
                "They need at least two clusters, and more rows than clusters.",
            )
            return

        k = int(labels.max()) + 1
        pairs = k * k * (points.n_columns + _COLUMNS_THAT_A_PAIR_COSTS)
        compares_pairs = per_row or k <= (sample_size or k) or pairs <= _MOST_WORK_ON_PAIRS
        if not compares_pairs:
            self.undefined(
                ["silhouette", "davies_bouldin"],
                f"they compare every pair of {k:,} clusters, which is slow",
                'To have them, send `"sample_size": null`, with `mode=async`.',
                {"sample_size": None},
            )
        elif per_row:
            [each] = silhouette_samples(points, [labels], progress)
            self.silhouettes = data.for_all_rows(each, scored)
            self.scores.update(silhouette=float(each.mean()), silhouette_rows=len(labels))
        else:
            seed = request.random_state
            [(mean, n_rows)] = mean_silhouettes(points, [labels], sample_size, seed, progress)
            self.scores.update(silhouette=mean, silhouette_rows=n_rows)

        if points.metric.is_matrix:
            self.undefined(_DATA_SCORES[1:], "distances have no centroids", "Send the rows.")
            return
        if clusters.dispersion:
            spread = clusters.dispersion(compares_pairs)
        else:
            has_lengths = points.metric.ignores_length
            flat = Points.of(values[scored]) if has_lengths else points.as_euclidean()
            spread = dispersion(flat.values, labels, compares_pairs=compares_pairs)
        self.scores.update(
            calinski_harabasz=spread.calinski_harabasz, davies_bouldin=spread.davies_bouldin
        )
        if spread.calinski_harabasz is None:
            self.undefined(["calinski_harabasz"], "no cluster has any spread", "Use the others.")
        if spread.davies_bouldin is None and compares_pairs:
            self.undefined(["davies_bouldin"], "two clusters share a centroid", "Use the others.")

    def undefined(
        self, names: Sequence[str], reason: str, advice: str, remedy: Remedy | None = None
    ) -> None:
        cause = f"No value for {', '.join(names)}, because {reason}."
        self.notices.append(Notice("undefined_score", cause, advice, remedy=remedy))

    def _note_noise(self, request: BaseClusterRequest | EvaluateRequest, n_rows: int) -> None:
        cause = f"Left out of the scores on data as noise: {counted(n_rows, 'row')}."
        if n_rows and isinstance(request, EvaluateRequest):
            label = quote(request.noise_label)
            advice = f'They are labelled {label}; `"noise_label": null` scores them.'
            self.notices.append(
                Notice("noise_left_out", cause, advice, remedy={"noise_label": None})
            )
        elif n_rows:
            self.notices.append(Notice("noise_left_out", f"{cause} {_ABOUT_NOISE}"))
