"""/predict, /transform and /drift on a source, in one pass."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from app.core.preprocessing.preprocessor import Prepared
from app.core.preprocessing.substitutions import Substitutions
from app.core.reduction.transformers import Projection
from app.core.streaming.sums import Additive
from app.core.types import silent
from app.formats.parts import Parts
from app.service import predict
from app.service.drift import Counts, DriftPlan
from app.service.export import columns
from app.service.models.loading import SavedModel
from app.service.new_rows import NewRowsPlan, PerRow
from app.service.streaming import answers, sampling
from app.service.streaming.answers import Answer
from app.service.streaming.passes import Passes, Scan, searches_rows
from app.service.streaming.sampling import Sample
from app.service.streaming.work import Block
from app.storage.row_results import RowResults

_ROWS_FOR_PICTURES, _CELLS_FOR_PICTURES = 20_000, 2_000_000


@dataclass(frozen=True)
class _Sums(Additive):
    substitutions: Substitutions
    sizes: Counter[int]
    sample: Sample | None
    counts: Counts | None


def apply(plan: NewRowsPlan, passes: Passes, results: RowResults | None) -> Answer:
    """The plan is of the source's first rows."""
    model, fit, n_rows = plan.model, plan.model.fit, passes.source.n_rows
    encoder, n_answers = model.preprocessor.encoder, 3
    answer: Callable[[Prepared], PerRow] | None = None
    if isinstance(plan, predict.PredictPlan):
        answer = partial(predict.predicted, model, bool(plan.request.include))
        n_answers += len(model.cluster_ids) * bool(plan.request.include)
    elif isinstance(plan, predict.TransformPlan):
        answer = partial(predict.transformed, model)
        n_answers = len(fit.forward) if isinstance(fit, Projection) else n_answers
    width, layout = max(len(encoder.names), n_answers), passes.source.layout
    is_slow = searches_rows(fit) or bool(encoder.of_text.any())
    names = [*model.preprocessor.columns, *filter(None, [layout.id_column])]
    scan = Scan(tuple(dict.fromkeys(names)), width, is_slow, n_answers)
    shown = partial(
        sampling.in_a_draw, n_rows, min(_ROWS_FOR_PICTURES, _CELLS_FOR_PICTURES // width + 1), 0
    )
    sums = passes.last(scan, partial(_applied, model, answer, shown), results, "applying the model")

    assert sums.sample is not None
    sample = sums.sample.table(layout)
    common = plan.common_of(n_rows, sums.substitutions)
    if isinstance(plan, DriftPlan):
        assert sums.counts is not None
        return Answer(plan.result_of(sums.counts, common), sample)
    result = type(plan)(plan.request, Parts.of(sample), plan.context, model).run(silent)
    return Answer(result.model_copy(update=dict(common)), sample, sizes=dict(sums.sizes))


def _applied(
    model: SavedModel,
    answer: Callable[[Prepared], PerRow] | None,
    shown: Callable[[Block], Sample | None],
    block: Block,
) -> tuple[_Sums, pa.Table | None]:
    # Only the sample needs the ids, which are slow to make into a table.
    table = block.layout.table(block.rows.select(block.layout.stored(model.preprocessor.columns)))
    prepared, sample = model.preprocessor.transform(table), shown(block)
    if answer is None:
        counts = Counts.of(model, table, prepared)
        return _Sums(prepared.substitutions, Counter(), sample, counts), None
    per_row = answer(prepared)
    numbers, sizes = np.unique(per_row.get("labels", []), return_counts=True)
    by_number = Counter(dict(zip(numbers.tolist(), sizes.tolist(), strict=True)))
    named = columns.per_row(per_row, model.header["method"], model.cluster_ids.tolist())
    return _Sums(prepared.substitutions, by_number, sample, None), answers.as_stored(named)
