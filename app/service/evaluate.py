"""POST /evaluate."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.core.arrays import Flags
from app.core.groups import renumber
from app.core.points import Points
from app.core.progress import Progress
from app.core.scores.contingency import Contingency
from app.errors import InvalidRequestError, TooLargeError, quote
from app.formats.table import Table
from app.service import inputs, labelling, profiles
from app.service.context import Context
from app.service.features import Features
from app.service.labelling import Labelling
from app.service.results import common_fields
from app.service.schemas.evaluate import EvaluateRequest, EvaluateResult
from app.service.scoring import Scorecard


@dataclass(frozen=True)
class Plan:
    request: EvaluateRequest
    labels: Labelling
    truth: Labelling | None
    data: tuple[Features, Points] | None


def check(request: EvaluateRequest, context: Context) -> Plan:
    limits = context.limits
    table = inputs.optional_table(request, context)
    labels = labelling.read(request.labels, table, "labels")
    truth = None
    if request.labels_true is not None:
        truth = labelling.read(request.labels_true, table, "labels_true")
        labelling.require_length("labels_true", len(truth.codes), len(labels.codes), "`labels`")
    data = None
    if table is not None and not _holds_only_labels(table, request):
        data = inputs.prepare(
            request, table, request.metric, limits, request.labels, request.labels_true
        )

    if truth is None and data is None:
        raise InvalidRequestError(
            "There is nothing to score the labels against. Add `labels_true`, `data`, or both.",
            at=["labels_true"],
        )
    for part in ("silhouette_samples", "profiles"):
        if part in request.include and data is None:
            raise InvalidRequestError(f"`{part}` needs the rows. Add `data`.", at=["include"])
    if "profiles" in request.include and data is not None:
        profiles.check(data[1])
    if "contingency" in request.include:
        _require_small_contingency(labels, truth)
    return Plan(request, labels, truth, data)


def run(plan: Plan, context: Context, progress: Progress) -> EvaluateResult:
    chosen = plan.data[0] if plan.data else None
    labels, truth = (
        _of_kept_rows(plan.labels, chosen),
        plan.truth and _of_kept_rows(plan.truth, chosen),
    )
    card = Scorecard()
    card.note_nulls(*(given.codes for given in (labels, truth) if given is not None))
    parts: dict[str, Any] = {}
    if truth is not None:
        table = card.compare(labels.codes, truth.codes)
        if "contingency" in plan.request.include:
            parts["contingency"] = _contingency(table, labels, truth)
    if plan.data is not None:
        parts |= _on_data(plan.request, *plan.data, labels, card, progress)
    common = common_fields(
        plan.request, chosen, n_samples=len(labels.codes), resolved={}, notices=card.notices
    )
    return EvaluateResult(kind="evaluate", scores=card.scores, **common, **parts)


def _of_kept_rows(labels: Labelling, chosen: Features | None) -> Labelling:
    return replace(labels, codes=chosen.of_kept_rows(labels.codes)) if chosen else labels


def _on_data(
    request: EvaluateRequest,
    chosen: Features,
    points: Points,
    labels: Labelling,
    card: Scorecard,
    progress: Progress,
) -> dict[str, Any]:
    """Add the scores on the data to the card, and return the parts that were asked for."""
    scored = _rows_to_score(request, labels, card)
    dense, codes = renumber(labels.codes[scored])
    clusters = np.full(len(scored), -1)
    clusters[scored] = dense
    card.measure(
        chosen,
        points,
        clusters,
        sample_size=request.sample_size,
        per_row="silhouette_samples" in request.include,
        seed=request.random_state,
        progress=progress,
    )
    parts: dict[str, Any] = {}
    if "silhouette_samples" in request.include:
        parts["silhouette_samples"] = card.silhouettes
    if "profiles" in request.include:
        names = [labels.names[code] for code in codes.tolist()]
        parts["profiles"] = profiles.describe(chosen, points, clusters, names)
    return parts


def _holds_only_labels(table: Table, request: EvaluateRequest) -> bool:
    labels = inputs.named_columns(request.labels, request.labels_true)
    return request.features is None and set(table.names) <= {*labels, table.id_column}


def _require_small_contingency(labels: Labelling, truth: Labelling | None) -> None:
    if truth is None:
        raise InvalidRequestError("`contingency` needs `labels_true`. Add it.", at=["include"])
    if len(truth.names) * len(labels.names) > Contingency.MOST_DENSE_CELLS:
        raise TooLargeError(
            f"A table of {len(truth.names):,} classes by {len(labels.names):,} clusters is over "
            f"the limit of {Contingency.MOST_DENSE_CELLS:,} cells. Leave `contingency` out.",
            at=["include"],
        )


def _contingency(table: Contingency, labels: Labelling, truth: Labelling) -> dict[str, Any]:
    counts = table.dense(len(truth.names), len(labels.names))
    return {"labels_true": truth.names, "labels": labels.names, "counts": counts.tolist()}


def _rows_to_score(request: EvaluateRequest, labels: Labelling, card: Scorecard) -> Flags:
    scored: Flags = labels.codes >= 0
    if request.noise_label in labels.names:
        noise = labels.codes == labels.names.index(request.noise_label)
        scored &= ~noise
        hint = f'They are labelled {quote(request.noise_label)}; "noise_label": null scores them.'
        card.note_noise(int(noise.sum()), hint)
    return scored
