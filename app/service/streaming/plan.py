"""A request on a source: the usual plan on a sample, and the passes that follow it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.types import Progress, silent
from app.errors import DatasetGoneError, InvalidRequestError, TooLargeError
from app.formats.parts import Parts
from app.formats.table import Table
from app.service import answer
from app.service.analyses.cluster import ClusterPlan
from app.service.analyses.evaluate import EvaluatePlan
from app.service.analyses.new_rows import NewRowsPlan
from app.service.analyses.plan import Plan
from app.service.analyses.reduce import ReducePlan
from app.service.analyses.routes import plan_for
from app.service.analyses.select_k import SelectKPlan
from app.service.context import NotQuickError
from app.service.inputs import labelling, tables
from app.service.inputs.base import Inputs
from app.service.inputs.labelling import Labelling
from app.service.inputs.options import label_columns
from app.service.schemas.base import DataRequest, Result, ResultWarning, RowsRequest
from app.service.streaming import (
    answers,
    applying,
    clustering,
    evaluating,
    preparing,
    reducing,
    refusals,
    sampling,
)
from app.service.streaming.answers import Answer
from app.service.streaming.passes import Passes, passes_over
from app.service.streaming.preparing import Streamed
from app.service.streaming.sample_size import FEWEST_ROWS, features_fit, sample_size
from app.service.streaming.sampling import Sample
from app.service.streaming.work import as_rows_of_the_source
from app.service.summaries.per_row import PER_ROW, columns_of
from app.storage import row_results
from app.storage.row_results import RowResults
from app.storage.sources.source import Source, in_blocks

_ROWS_IN_A_STORED_PART = 250_000

Check = Callable[[Inputs[Any]], object]


def open_source(inputs: Inputs[Any]) -> Source:
    context, head, model = inputs.context, inputs.table, inputs.model
    stored = tables.dataset_files(inputs.request.dataset, context)
    assert stored is not None
    try:
        source = Source.load(context.store, stored.original)
    except FileNotFoundError:
        raise DatasetGoneError from None
    context.sources.require(source.reader.root, "The dataset's place")
    id_column = model.id_column if model and model.id_column in head.names else None
    if inputs.request.id_column is not None:
        id_column = head.require(inputs.request.id_column, "id_column")
    if id_column in head.vectors:
        raise InvalidRequestError("A column of lists cannot name rows.", at=["id_column"])
    return replace(source, layout=source.layout.named_by(id_column)) if id_column else source


def on_a_sample(inputs: Inputs[Any], table: Table) -> Inputs[Any]:
    """The limit on cells is for what callers send, and memory limits a sample."""
    limits = replace(inputs.context.limits, cells=2**62)
    context = replace(inputs.context, limits=limits, progress=silent)
    return replace(inputs, context=context).on(Parts.of(table))


class SourcePlan(Plan[RowsRequest]):
    """Making one reads only the stored first rows, so it refuses less than other plans do."""

    def __init__(self, inputs: Inputs[RowsRequest], results: RowResults | None = None) -> None:
        """The values for each row go to `results`, or else to the job's."""
        super().__init__(inputs)
        context = inputs.context
        if context.quick and not context.dry_run:
            raise NotQuickError
        self.source, self._memory = open_source(inputs), context.limits.memory
        self._results = RowResults(context.store, context.job.rows) if context.job else results
        if isinstance(self.request, DataRequest):
            refusals.check(self.request, inputs.table)
            if self._sample_size(self.request) < self.source.n_rows:
                refusals.check_for_a_sample(self.request)
        else:
            self._of_new_rows = plan_for(inputs)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.n_rows, self.source.layout.width(self.source.layout.fields)

    def run(self, progress: Progress, check: Check = lambda _: None) -> Result:
        """`check` may refuse the sample, before a fit that could save a model."""
        self.source.require_unchanged(self.inputs.context.sources)
        with passes_over(self.source, self.inputs.context, progress) as passes:
            if isinstance(self.request, DataRequest):
                found = self._fit(self.request, passes, check)
            else:
                assert isinstance(self._of_new_rows, NewRowsPlan)
                found = applying.apply(self._of_new_rows, passes, self._results)
        result = found.result
        if found.fit_rows is not None:
            result = result.model_copy(update={"fit_rows": found.fit_rows})
            if found.fit_rows < result.n_samples:
                step = "placed" if self.inputs.route == "reduce" else "labelled"
                notice = answers.fitted_on_a_sample(found.fit_rows, self.source.n_rows, step)
                result.warnings = [*result.warnings, ResultWarning.of(notice)]
        if self._results:
            encoded = b"".join(answer.encode(result))
            self._results.finish(found.sample, encoded, found.numbers, found.sizes)
        return self._as_sent(result, is_whole=found.sample.n_rows == self.source.n_rows)

    def _as_sent(self, result: Result, *, is_whole: bool) -> Result:
        given, per_row = result.model_fields_set, {*PER_ROW, "index", "linkage_matrix"}
        if is_whole:
            # No table that can be exported has these.
            per_row -= {
                "linkage_matrix",
                *["silhouette_samples"] * (self.inputs.route == "evaluate"),
            }
        update: dict[str, Any] = dict.fromkeys(given & per_row)
        if levels := getattr(result, "levels", None):
            update["levels"] = [level.model_copy(update={"labels": None}) for level in levels]
        sent = result.model_copy(update=update)
        if "profiles" not in getattr(self.request, "include", ()):
            sent.model_fields_set.discard("profiles")
        return sent

    def _sample_size(self, request: DataRequest) -> int:
        return sample_size(self.inputs.route, request, self.source, self._memory)

    def _fit(self, request: DataRequest, passes: Passes, check: Check) -> Answer:
        plan, sample = self._largest_plan(request, passes)
        check(plan.inputs)
        with as_rows_of_the_source(sample.number_of):
            if len(sample.numbers) == self.source.n_rows:
                return self._whole(plan, passes)
        refusals.check_for_a_sample(request)
        while (names := _with_every_value(plan.inputs)) and (
            larger := sampling.with_rare_values(sample, plan.inputs.table, names, passes)
        ):
            del plan
            plan, sample = self._plan_on(larger), larger
        return _streamed(plan, sample, passes, self._results)

    def _plan_on(self, sample: Sample) -> Plan[Any]:
        table, size = sample.table(self.source.layout), len(sample.numbers)
        rows = f"{size:,} of the {self.source.n_rows:,} rows"
        note = f"Covey plans the work on a random sample of {rows}."
        with as_rows_of_the_source(sample.number_of, note * (size < self.source.n_rows)):
            return plan_for(on_a_sample(self.inputs, table))

    def _largest_plan(self, request: DataRequest, passes: Passes) -> tuple[Plan[Any], Sample]:
        """Halve the sample until the method fits in memory."""
        seed, weights = request.random_state, request.sample_weight
        assert isinstance(weights, str | None)
        sample = sampling.drawn(passes, self._sample_size(request), seed, weights)
        while True:
            is_least = (size := len(sample.numbers)) < 2 * FEWEST_ROWS
            try:
                plan = self._plan_on(sample)
                if is_least or features_fit(plan.shape, self._memory):
                    return plan, sample
                del plan
            except TooLargeError:
                if is_least:
                    raise
            if weights is not None and size == self.source.n_rows:
                sample = sampling.drawn(passes, size // 2, seed, weights)
            else:
                sample = sample.take(sampling.numbers_of(size, size // 2, seed))

    def _whole(self, plan: Plan[Any], passes: Passes) -> Answer:
        passes.require_unchanged()
        result, route = plan.run(passes.next_stage(1)), self.inputs.route
        fields = vars(result)
        if self._results and route in ("cluster", "reduce"):
            rows = answers.as_stored(
                columns_of(fields, fields["method"], fields.get("cluster_ids"))
            )
            for part in in_blocks([rows], _ROWS_IN_A_STORED_PART):
                self._results.add(row_results.encode(part))
        return Answer(result, plan.inputs.table, None if route == "evaluate" else result.n_samples)


def _streamed(
    plan: Plan[Any], sample: Sample, passes: Passes, results: RowResults | None
) -> Answer:
    if isinstance(plan, EvaluatePlan) and not plan.inputs.has_features:
        return evaluating.evaluate(plan, None, passes)
    truth = _with_every_class(plan, sample, passes) if isinstance(plan, ClusterPlan) else None
    data, preparer = preparing.refit(plan.inputs.data, plan.request, passes)
    streamed = Streamed(data, preparer, sample.numbers, passes)
    match plan:
        case ClusterPlan():
            return clustering.cluster(plan, streamed, truth, results)
        case ReducePlan():
            return reducing.reduce(plan, streamed, results)
        case SelectKPlan():
            return clustering.select_k(plan, streamed)
        case EvaluatePlan():
            return evaluating.evaluate(plan, streamed, passes)
    raise NotImplementedError(plan)


def _with_every_value(inputs: Inputs[Any]) -> Sequence[str]:
    """Return the columns whose every value must be in the sample."""
    names = list(label_columns(inputs.request)) if inputs.route == "evaluate" else []
    if inputs.has_features:
        sources = *inputs.data.decisions.encoder.sources, *inputs.data.decisions.described.sources
        names += [each.name for each in sources if each.values]
    return list(dict.fromkeys(names))


def _with_every_class(plan: ClusterPlan, sample: Sample, passes: Passes) -> Labelling | None:
    """The rows of the rare classes stay out of the sample, since they would change the fit."""
    column, table = str(plan.request.labels_true), plan.inputs.table
    if not plan.truth or not (larger := sampling.with_rare_values(sample, table, [column], passes)):
        return plan.truth
    with as_rows_of_the_source(larger.number_of):
        every = labelling.read(column, larger.table(passes.source.layout), "labels_true")
    return replace(every, codes=every.codes[np.searchsorted(larger.numbers, sample.numbers)])
