"""POST /evaluate."""

from typing import Any

import numpy as np

from app.core.errors import quote
from app.core.scores.agreement import Contingency
from app.core.statistics import renumber
from app.core.types import Ints, Progress
from app.errors import InvalidRequestError, TooLargeError
from app.formats.table import Table
from app.service import labelling, profiles
from app.service.context import Context
from app.service.data import Data
from app.service.labelling import Labelling
from app.service.plan import Plan
from app.service.preparation import label_columns
from app.service.schemas.evaluate import EvaluateRequest, EvaluateResult
from app.service.scoring import Scorecard, count_nulls


class EvaluatePlan(Plan):
    request: EvaluateRequest
    labels: Labelling

    def __init__(self, request: EvaluateRequest, table: Table | None, context: Context) -> None:
        self.request, self.table = request, table
        self.labels = labelling.read(request.labels, table, "labels")
        if request.labels_true is not None:
            self.truth = labelling.read(request.labels_true, table, "labels_true")
            lengths = len(self.truth.codes), len(self.labels.codes)
            labelling.require_length("labels_true", *lengths, "`labels`")
        if table is not None and not _holds_only_labels(table, request):
            self.data = Data(request, table, context)

        if self.truth is None and self.data is None:
            raise InvalidRequestError(
                "There is nothing to score the labels against. Add `labels_true`, `data`, or both.",
                at=["labels_true"],
            )
        for part in ("silhouette_samples", "profiles"):
            if part in request.include and self.data is None:
                raise InvalidRequestError(f"`{part}` needs the rows. Add `data`.", at=["include"])
        if "profiles" in request.include and self.data:
            profiles.check(self.data)
        if "contingency" in request.include:
            _require_small_contingency(self.labels, self.truth)

    def run(self, progress: Progress) -> EvaluateResult:
        card, codes = Scorecard(), self._kept(self.labels)
        optional: dict[str, Any] = {}
        card.note_nulls(count_nulls(codes, *([self._kept(self.truth)] if self.truth else [])))
        if self.truth:
            table = card.compare(codes, self._kept(self.truth), self.data)
            if "contingency" in self.request.include:
                classes, clusters = self.truth.names, self.labels.names
                counts = table.dense(len(classes), len(clusters)).tolist()
                optional["contingency"] = {
                    "labels_true": classes,
                    "labels": clusters,
                    "counts": counts,
                }
        if self.data:
            labels, old = self.clusters()
            self.note_noise(card, int(np.count_nonzero((labels < 0) & (codes >= 0))))
            card.measure(self.request, self.data, labels, progress)
            if "silhouette_samples" in self.request.include:
                optional["silhouette_samples"] = card.silhouettes
            if "profiles" in self.request.include:
                names = [self.labels.names[code] for code in old.tolist()]
                optional["profiles"] = profiles.describe(self.data, labels, names)
        common = self.common(len(codes), card.notices)
        return EvaluateResult(kind="evaluate", scores=card.scores, **common, **optional)

    def _kept(self, labels: Labelling) -> Ints:
        return self.data.features.of_kept_rows(labels.codes) if self.data else labels.codes

    def clusters(self) -> tuple[Ints, Ints]:
        """Return each used row's cluster from 0, or -1 if it is not scored, and each one's code."""
        codes = self._kept(self.labels)
        scored, labels = codes >= 0, np.full(len(codes), -1)
        if self.request.noise_label in self.labels.names:
            scored &= codes != self.labels.names.index(self.request.noise_label)
        labels[scored], old = renumber(codes[scored])
        return labels, old

    def note_noise(self, card: Scorecard, n_rows: int) -> None:
        hint = (
            f'They are labelled {quote(self.request.noise_label)}; "noise_label": null scores them.'
        )
        card.note_noise(n_rows, hint)


def _holds_only_labels(table: Table, request: EvaluateRequest) -> bool:
    others = set(table.names) - label_columns(request).keys() - {table.id_column}
    return request.features is None and request.sample_weight is None and not others


def _require_small_contingency(labels: Labelling, truth: Labelling | None) -> None:
    if truth is None:
        raise InvalidRequestError("`contingency` needs `labels_true`. Add it.", at=["include"])
    if len(truth.names) * len(labels.names) > Contingency.MOST_DENSE_CELLS:
        raise TooLargeError(
            f"A table of {len(truth.names):,} classes by {len(labels.names):,} clusters is over "
            f"the limit of {Contingency.MOST_DENSE_CELLS:,} cells. Leave `contingency` out.",
            at=["include"],
        )
