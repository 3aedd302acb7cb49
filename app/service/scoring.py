"""The scores that /cluster and /evaluate share, with a warning for each that is undefined."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from app.core.errors import Notice, counted
from app.core.metrics import COSINE
from app.core.points import Points
from app.core.scores.agreement import Agreement, Contingency, agreement
from app.core.scores.dispersion import dispersion
from app.core.scores.silhouette import has_silhouette, mean_silhouettes, silhouette_samples
from app.core.statistics import renumber
from app.core.types import Ints, Progress
from app.service.data import Data
from app.service.schemas.cluster import BaseClusterRequest
from app.service.schemas.evaluate import EvaluateRequest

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

    def compare(self, labels: Ints, truth: Ints, data: Data | None) -> Contingency:
        """Add the scores against the true classes. Rows with a null, -1, are skipped."""
        if data and data.replicas is not None:
            labels, truth = labels[data.replicas], truth[data.replicas]
        known = (labels >= 0) & (truth >= 0)
        if not known.all():
            labels, truth = labels[known], truth[known]
        table = Contingency.of(truth, labels)
        if len(labels):
            self.scores.update(vars(agreement(table)))
        else:
            names = [score.name for score in fields(Agreement)]
            self.scores.update(dict.fromkeys(names))
            self.undefined(names, "no row has both labels", "Label some rows.")
        return table

    def measure(
        self,
        request: BaseClusterRequest | EvaluateRequest,
        data: Data,
        labels: Ints,
        progress: Progress,
    ) -> None:
        """Add the scores on the data. `labels` run from 0 with no gaps, and -1 is left out."""
        sample_size, per_row = request.sample_size, "silhouette_samples" in request.include
        points, values = data.points, data.features.values
        if (rows := data.replicas) is not None:
            points, values, labels = points.repeated(rows), values[rows], labels[rows]
        if rows is not None or data.totals:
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
            clusters = counted(len(np.bincount(labels)), "cluster")
            self.undefined(
                _DATA_SCORES,
                f"the labels put {counted(len(labels), 'row')} in {clusters}",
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
                'To have them, send "sample_size": null, with mode=async.',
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
        flat = Points.of(values[scored]) if points.metric is COSINE else points.as_euclidean()
        spread = dispersion(flat.values, labels, compares_pairs=compares_pairs)
        self.scores.update(
            calinski_harabasz=spread.calinski_harabasz, davies_bouldin=spread.davies_bouldin
        )
        if spread.calinski_harabasz is None:
            self.undefined(["calinski_harabasz"], "no cluster has any spread", "Use the others.")
        if spread.davies_bouldin is None and compares_pairs:
            self.undefined(["davies_bouldin"], "two clusters share a centroid", "Use the others.")

    def note_nulls(self, n_null: int) -> None:
        if n_null:
            self.notices.append(
                Notice(
                    "null_labels_skipped",
                    f"Skipped for a null label: {counted(n_null, 'row')}. "
                    "To have a row scored, give it a label.",
                )
            )

    def note_noise(self, n_rows: int, hint: str = _ABOUT_NOISE) -> None:
        message = f"Left out of the scores on data as noise: {counted(n_rows, 'row')}. {hint}"
        self.notices += [Notice("noise_left_out", message)] if n_rows else []

    def undefined(self, names: Sequence[str], reason: str, hint: str) -> None:
        message = f"No value for {', '.join(names)}, because {reason}. {hint}"
        self.notices.append(Notice("undefined_score", message))


def count_nulls(*labellings: Ints) -> int:
    return int(np.logical_or.reduce([codes < 0 for codes in labellings]).sum())
