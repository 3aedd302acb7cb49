"""POST /models/{name}/drift."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.core.cluster.predictor import NOISE, Predictor
from app.core.drift import shifts
from app.core.drift.histograms import Histograms
from app.core.drift.shifts import Shift
from app.core.errors import counted, quote
from app.core.preprocessing import dates
from app.core.preprocessing.preprocessor import Prepared
from app.core.streaming.sums import Additive
from app.core.text.vocabulary import MEASURES, Vocabulary
from app.core.types import Ints, Progress
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service.models import catalog
from app.service.models.loading import SavedModel
from app.service.new_rows import NewRowsPlan
from app.service.phrases import format_pair, percent
from app.service.plan import Common
from app.service.schemas.drift import ClusterShare, DriftResult, FeatureDrift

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
    def of(cls, model: SavedModel, table: Table, prepared: Prepared) -> "Counts":
        assert model.baseline is not None
        sizes, n_outliers = np.zeros(len(model.cluster_ids) + 1, np.int64), 0
        if isinstance(model.fit, Predictor):
            found = model.fit.predict(prepared.values, prepared.gaps)
            np.add.at(sizes, found.clusters, 1)
            n_outliers = int(found.outliers.sum())
        return cls(model.baseline.count(table), sizes, n_outliers)


class DriftPlan(NewRowsPlan):
    def _check(self) -> None:
        super()._check()
        if self.model.baseline is None:
            [notice] = catalog.version_warnings(self.model.version, self.model.header)
            raise InvalidRequestError(notice.message)

    def run(self, progress: Progress) -> DriftResult:
        total: Counts | None = None

        def count(_: slice, part: Table, prepared: Prepared) -> None:
            nonlocal total
            own = Counts.of(self.model, part, prepared)
            total = total + own if total else own

        common = self.each_part(count, progress, "comparing")
        assert total is not None
        return self.result_of(total, common)

    def result_of(self, total: Counts, common: Common) -> DriftResult:
        model, fit, baseline = self.model, self.model.fit, self.model.baseline
        counts, sizes, n_outliers = total.histograms, total.sizes, total.n_outliers
        assert baseline is not None
        columns = shifts.of_columns(baseline, counts)
        moved = [f"{quote(each.column.name)} {_change(each)}" for each in columns if each.drifted]
        if len(moved) > _COLUMNS_IN_A_SUMMARY:
            rest = counted(len(moved) - _COLUMNS_IN_A_SUMMARY, "more column")
            moved[_COLUMNS_IN_A_SUMMARY:] = [f"{rest} moved"]
        clusters, outlier_share = [], None
        if isinstance(fit, Predictor):
            clusters, outlier_share = self._shares(sizes), n_outliers / counts.n_rows
            moved += self._moves_of_clusters(fit, sizes, n_outliers, clusters)
        common.pop("index", None)
        return DriftResult(
            kind="drift",
            model=model.reference,
            drifted=bool(moved),
            summary=_summary(moved, counts.n_rows, model.header["n_samples"]),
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
        fitted = [*header["sizes"], header["n_samples"] - sum(header["sizes"])]
        return [
            ClusterShare(
                cluster=number, fitted_share=old / header["n_samples"], share=new / sizes.sum()
            )
            for number, old, new in zip(
                [*header["cluster_ids"], NOISE], fitted, sizes.tolist(), strict=True
            )
            if old or new
        ]

    def _moves_of_clusters(
        self, fit: Predictor, sizes: Ints, n_outliers: int, shares: Sequence[ClusterShare]
    ) -> list[str]:
        """Columns can change together while each stays as it was."""
        header, n_rows, moves = self.model.header, int(sizes.sum()), []
        n_fitted, fitted = header["n_samples"], np.array(header["sizes"], np.int64)
        has_text = self.model.preprocessor.encoder.of_text.any()
        if has_text or not shifts.can_judge_clusters(fit, n_fitted):
            return []
        # Predictions heed no size limit, and drop no row.
        is_limited = header["parameters"].get("min_size") or header["parameters"].get("max_size")
        is_comparable = not is_limited and header["n_dropped"] <= 0.05 * n_fitted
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
        if header.get("is_weighted"):
            # 1% of its weight was outliers, which may have been any share of its rows.
            return moves
        # The fit's noise and its dropped rows may lie far out too.
        n_all = n_fitted + header["n_dropped"]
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
        value = (column.categories or ())[shift.position] if shift.aspect == "category" else None
        return f"is {'empty' if value is None else quote(value)} {shares}"
    if isinstance(column.text, Vocabulary):
        if shift.position >= len(MEASURES):
            return (
                f"has the word {quote(column.text.common[shift.position - len(MEASURES)])} {shares}"
            )
        if MEASURES[shift.position] == "length":
            return f"has {after:,.1f} words on average (was {before:,.1f})"
        return f"has {percent(after)} rare or new words (was {percent(before)})"
    where = f" in element {shift.position}" if column.length else ""
    if not shift.is_of_the_center:
        return f"is spread differently{where}"
    if column.type == "date":
        side = "later" if after > before else "earlier"
        return f"is {side} (mean {dates.as_text(after)}, was {dates.as_text(before)})"
    side = "higher" if after > before else "lower"
    now, then = format_pair(after, before)
    return f"is {side}{where} (mean {'rank ' * bool(column.levels)}{now}, was {then})"
