"""/predict, /transform and /drift on a source, in one pass."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from app.core.preprocessing.features import Features
from app.core.preprocessing.substitutions import Substitutions
from app.core.streaming.sums import Additive
from app.core.types import silent
from app.formats.parts import Parts
from app.service.analyses.drift import Counts, DriftPlan
from app.service.analyses.new_rows import NewRowsPlan
from app.service.analyses.predict import PerRow, PerRowPlan
from app.service.analyses.routes import plan_for
from app.service.models.loading import SavedModel
from app.service.streaming import answers, sampling
from app.service.streaming.answers import Answer
from app.service.streaming.passes import Passes, Scan, searches_rows
from app.service.streaming.sampling import Sample
from app.service.streaming.work import Block
from app.service.summaries.per_row import columns_of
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
    model, layout, n_rows = plan.model, passes.source.layout, passes.source.n_rows
    encoder, n_answers = (
        model.preprocessor.encoder,
        plan.width if isinstance(plan, PerRowPlan) else 1,
    )
    width = max(len(encoder.names), n_answers, 3)
    is_slow = searches_rows(model.fit) or bool(encoder.of_text.any())
    names = [*model.preprocessor.columns, *filter(None, [layout.id_column])]
    scan = Scan(tuple(dict.fromkeys(names)), width, is_slow, n_answers)
    n_shown = min(_ROWS_FOR_PICTURES, _CELLS_FOR_PICTURES // width + 1)
    step = partial(_applied, model, plan.step, partial(sampling.in_a_draw, n_rows, n_shown, 0))
    sums = passes.last(scan, step, results, "applying the model")

    assert sums.sample is not None
    sample, common = sums.sample.table(layout), plan.common(n_rows, sums.substitutions)
    if isinstance(plan, DriftPlan) and sums.counts:
        return Answer(plan.answer(sums.counts, common), sample)
    on_the_sample = plan_for(plan.inputs.on(Parts.of(sample)))
    assert isinstance(on_the_sample, PerRowPlan)
    per_row, of_the_sample = on_the_sample.for_each_row(silent)
    result = on_the_sample.answer(per_row, of_the_sample | common)
    return Answer(result, sample, sizes=dict(sums.sizes))


def _applied(
    model: SavedModel,
    step: Callable[[Features], PerRow | Counts],
    shown: Callable[[Block], Sample | None],
    block: Block,
) -> tuple[_Sums, pa.Table | None]:
    # Only the sample needs the ids, which are slow to make into a table.
    table = block.layout.table(block.rows.select(block.layout.stored(model.preprocessor.columns)))
    features, sample = model.features(model.read(table)), shown(block)
    if isinstance(found := step(features), Counts):
        return _Sums(features.substitutions, Counter(), sample, found), None
    numbers, sizes = np.unique(found.get("labels", []), return_counts=True)
    by_number = Counter(dict(zip(numbers.tolist(), sizes.tolist(), strict=True)))
    named = columns_of(found, model.header.method, model.cluster_ids.tolist())
    return _Sums(features.substitutions, by_number, sample, None), answers.as_stored(
        named, features
    )
