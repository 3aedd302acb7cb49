"""POST /evaluate."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from app.algorithms.arrays import Flags
from app.algorithms.groups import renumber
from app.algorithms.points import Points
from app.algorithms.progress import Progress
from app.algorithms.scores.contingency import Contingency
from app.errors import InvalidRequestError, Notice, TooLargeError, counted, quote
from app.messages import Limits
from app.schemas.evaluate import EvaluateRequest, EvaluateResult
from app.service import inputs
from app.service.results import common_fields
from app.service.scoring import Scorecard
from app.tables import labelling
from app.tables.features import Features
from app.tables.labelling import Labelling
from app.tables.table import Table

_MAX_CONTINGENCY_CELLS = 1_000_000


@dataclass(frozen=True)
class Plan:
    request: EvaluateRequest
    labels: Labelling
    truth: Labelling | None
    data: tuple[Features, Points] | None


def check(request: EvaluateRequest, limits: Limits) -> Plan:
    table = inputs.optional_table(request, limits)
    labels = labelling.read(request.labels, table, "labels")
    truth = None
    if request.labels_true is not None:
        truth = labelling.read(request.labels_true, table, "labels_true")
        labelling.require_length("labels_true", len(truth.codes), len(labels.codes), "`labels`")
    data = None
    if table is not None and not _holds_only_labels(table, request):
        data = inputs.prepare(request, table, request.metric, request.labels, request.labels_true)

    if truth is None and data is None:
        raise InvalidRequestError(
            "There is nothing to score the labels against. Add `labels_true`, `data`, or both.",
            at=["labels_true"],
        )
    if "silhouette_samples" in request.include and data is None:
        raise InvalidRequestError(
            "`silhouette_samples` needs the rows. Add `data`.", at=["include"]
        )
    if "contingency" in request.include:
        _require_small_contingency(labels, truth)
    return Plan(request, labels, truth, data)


def run(plan: Plan, progress: Progress) -> EvaluateResult:
    request, labels, truth = plan.request, plan.labels, plan.truth
    card = Scorecard()
    card.note_nulls(*(given.codes for given in (labels, truth) if given is not None))
    parts: dict[str, Any] = {}

    if truth is not None:
        table = card.compare(labels.codes, truth.codes)
        if "contingency" in request.include:
            parts["contingency"] = _contingency(table, labels, truth)

    if plan.data is not None:
        chosen, points = plan.data
        scored = _rows_to_score(request, labels, card)
        per_row = "silhouette_samples" in request.include
        card.measure(
            points.subset(scored),
            chosen.values if scored.all() else chosen.values[scored],
            renumber(labels.codes[scored])[0],
            sample_size=request.sample_size,
            per_row=per_row,
            seed=request.random_state,
            progress=progress,
        )
        if per_row:
            parts["silhouette_samples"] = _in_their_rows(card, scored)

    common = common_fields(
        request,
        plan.data[0] if plan.data else None,
        n_samples=len(labels.codes),
        resolved={},
        notices=card.notices,
    )
    return EvaluateResult(kind="evaluate", scores=card.scores, **common, **parts)


def _holds_only_labels(table: Table, request: EvaluateRequest) -> bool:
    return set(table.names) <= inputs.named_columns(request.labels, request.labels_true)


def _require_small_contingency(labels: Labelling, truth: Labelling | None) -> None:
    if truth is None:
        raise InvalidRequestError("`contingency` needs `labels_true`. Add it.", at=["include"])
    if len(truth.names) * len(labels.names) > _MAX_CONTINGENCY_CELLS:
        raise TooLargeError(
            f"A table of {len(truth.names):,} classes by {len(labels.names):,} clusters is over "
            f"the limit of {_MAX_CONTINGENCY_CELLS:,} cells. Leave `contingency` out.",
            at=["include"],
        )


def _contingency(table: Contingency, labels: Labelling, truth: Labelling) -> dict[str, Any]:
    counts = np.zeros((len(truth.names), len(labels.names)), np.int64)
    counts[table.classes, table.clusters] = table.counts
    return {"labels_true": truth.names, "labels": labels.names, "counts": counts.tolist()}


def _rows_to_score(request: EvaluateRequest, labels: Labelling, card: Scorecard) -> Flags:
    scored: Flags = labels.codes >= 0
    if request.noise_label in labels.names:
        noise = labels.codes == labels.names.index(request.noise_label)
        scored &= ~noise
        card.notices.append(
            Notice(
                "noise_left_out",
                f"Left out of the scores on data as noise: {counted(int(noise.sum()), 'row')} "
                f'labelled {quote(request.noise_label)}. Send "noise_label": null to score them.',
            )
        )
    return scored


def _in_their_rows(card: Scorecard, scored: Flags) -> list[float | None] | None:
    if card.silhouettes is None:
        return None
    values = iter(card.silhouettes.tolist())
    return [next(values) if is_scored else None for is_scored in scored.tolist()]
