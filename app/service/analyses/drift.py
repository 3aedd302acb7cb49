"""POST /models/{name}/drift."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from app.core.cluster.predictor import NOISE, Predictor
from app.core.drift import shifts
from app.core.drift.histograms import Baseline, Histograms
from app.core.drift.shifts import Shift
from app.core.errors import counted, quote
from app.core.phrases import percent
from app.core.preprocessing.features import Features
from app.core.streaming.sums import Additive, plus
from app.core.types import Ints, Progress
from app.errors import InvalidRequestError
from app.service.analyses.new_rows import NewRowsPlan
from app.service.analyses.predict import predicted
from app.service.inputs.base import Inputs
from app.service.models import catalog
from app.service.models.loading import SavedModel
from app.service.schemas.drift import ClusterShare, DriftResult, FeatureDrift
from app.service.schemas.models import NewRowsRequest
from app.service.summaries.common import Common

_COLUMNS_IN_A_SUMMARY = 2
_FEW_ROWS = 50
_FITTED_OUTLIERS = 0.01


@dataclass(frozen=True)
class Counts(Additive):
    histograms: Histograms
    sizes: Ints
    """Noise is counted last."""
    n_outliers: int

    @classmethod
    def of(cls, model: SavedModel, baseline: Baseline, rows: Features) -> "Counts":
        n_clusters = len(model.cluster_ids)
        sizes, n_outliers = np.zeros(n_clusters + 1, np.int64), 0
        if isinstance(model.fit, Predictor):
            found = predicted(model.fit, np.arange(n_clusters), False, rows)
            np.add.at(sizes, found["labels"], 1)
            n_outliers = int(found["outliers"].sum())
        return cls(baseline.count(rows.table), sizes, n_outliers)


class DriftPlan(NewRowsPlan):
    def __init__(self, inputs: Inputs[NewRowsRequest]) -> None:
        super().__init__(inputs)
        if (baseline := self.model.baseline) is None:
            [notice] = catalog.version_warnings(self.model.version, self.model.header)
            raise InvalidRequestError(notice)
        self._baseline, self.step = baseline, partial(Counts.of, self.model, baseline)

    def run(self, progress: Progress) -> DriftResult:
        total: Any = None

        def count(_: slice, rows: Features) -> None:
            nonlocal total
            total = plus(total, self.step(rows))

        common = self.each_part(count, progress, "comparing")
        return self.answer(total, common)

    def answer(self, total: Counts, common: Common) -> DriftResult:
        model, fit, baseline = self.model, self.model.fit, self._baseline
        counts, sizes, n_outliers = total.histograms, total.sizes, total.n_outliers
        columns = shifts.of_columns(baseline, counts)
        moved = [f"{quote(each.column.name)} {_change(each)}" for each in columns if each.drifted]
        if len(moved) > _COLUMNS_IN_A_SUMMARY:
            rest = counted(len(moved) - _COLUMNS_IN_A_SUMMARY, "more column")
            moved[_COLUMNS_IN_A_SUMMARY:] = [f"{rest} moved"]
        clusters, outlier_share = [], None
        if isinstance(fit, Predictor) and sizes.any():
            clusters, outlier_share = self._shares(sizes), n_outliers / sizes.sum()
            moved += self._moves_of_clusters(fit, total, clusters)
        common.pop("index", None)
        # The columns' tests count the dropped rows too.
        common["n_samples"] = counts.n_rows
        return DriftResult(
            kind="drift",
            model=model.reference,
            drifted=bool(moved),
            summary=_summary(moved, counts.n_rows, model.header.n_samples),
            clusters=clusters,
            cluster_names=model.cluster_names,
            feature_drift=[
                FeatureDrift(
                    feature=each.column.name,
                    score=each.score,
                    drifted=each.drifted,
                    p_value=each.p_value,
                    change=_change(each),
                )
                for each in columns
            ],
            outlier_share=outlier_share,
            **common,
        )

    def _shares(self, sizes: Ints) -> list[ClusterShare]:
        header = self.model.header
        fitted = [*(header.sizes or ()), header.n_samples - sum(header.sizes or ())]
        return [
            ClusterShare(
                cluster=number, fitted_share=old / header.n_samples, share=new / sizes.sum()
            )
            for number, old, new in zip(
                [*self.model.cluster_ids.tolist(), NOISE], fitted, sizes.tolist(), strict=True
            )
            if old or new
        ]

    def _moves_of_clusters(
        self, fit: Predictor, total: Counts, shares: Sequence[ClusterShare]
    ) -> list[str]:
        """Columns can change together while each stays as it was."""
        sizes, n_outliers, baseline = total.sizes, total.n_outliers, self._baseline
        header, n_rows, moves = self.model.header, int(sizes.sum()), []
        n_fitted, fitted = header.n_samples, np.array(header.sizes, np.int64)
        has_text = self.model.preprocessor.encoder.of_text.any()
        if has_text or not shifts.can_judge_clusters(fit, n_fitted):
            return []
        # Predictions heed no size limit, and clusters may follow a date that has moved on.
        is_limited = header.parameters.get("min_size") or header.parameters.get("max_size")
        is_later = shifts.dates_of_another_period(baseline, total.histograms)
        is_comparable = not (is_limited or is_later) and header.n_dropped <= 0.05 * n_fitted
        if is_comparable and shifts.clusters_have_shifted(fitted, sizes[:-1]):
            most = max(
                (each for each in shares if each.cluster != NOISE),
                key=lambda each: abs(each.share - each.fitted_share),
            )
            name = self.model.cluster_names.get(str(most.cluster))
            moves.append(
                f"cluster {quote(name or most.cluster)} holds {percent(most.share)} of the rows "
                f"(was {percent(most.fitted_share)})"
            )
        if header.is_weighted:
            # 1% of its weight was outliers, which may have been any share of its rows.
            return moves
        # The fit's noise and its dropped rows may lie far out too.
        n_all = n_fitted + header.n_dropped
        expected = min(n_all - int(fitted.sum()) + math.ceil(_FITTED_OUTLIERS * n_fitted), n_all)
        if shifts.outliers_have_risen(expected, n_all, n_outliers, n_rows):
            moves.append(f"{percent(n_outliers / n_rows)} of the rows are outliers")
        return moves


def _summary(moves: Sequence[str], n_rows: int, n_fitted: int) -> str:
    if moves:
        return " ".join(f"Drift: {'; '.join(moves)}.".split())
    summary = f"No drift: nothing tells {counted(n_rows, 'new row')} from the fit's {n_fitted:,}."
    return summary + " So few rows show only a large change." * (min(n_rows, n_fitted) < _FEW_ROWS)


def _change(shift: Shift) -> str:
    """Return what follows the column's name in a sentence."""
    column, before, after = shift.column, shift.before, shift.after
    if not shift.score:
        return "is as it was"
    shares = f"in {percent(after)} of the rows (was {percent(before)})"
    if shift.aspect != "values":
        if shift.aspect == "unseen":
            return f"has a value that the fit never saw {shares}"
        value = column.values[shift.position] if shift.aspect == "category" else None
        return f"is {'empty' if value is None else quote(value)} {shares}"
    return column.change(shift.position, before, after, has_moved=shift.is_of_the_center)
