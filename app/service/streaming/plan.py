"""A request on a source: the usual plan on a sample, and the passes that follow it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.types import Progress, silent
from app.errors import DatasetGoneError, InvalidRequestError, TooLargeError
from app.formats.parts import Parts
from app.formats.table import Table
from app.service import answer, inputs, labelling, planning
from app.service.cluster import ClusterPlan
from app.service.context import Context, NotQuickError
from app.service.endpoints import Route
from app.service.evaluate import EvaluatePlan
from app.service.export import columns
from app.service.labelling import Labelling
from app.service.models.loading import SavedModel
from app.service.new_rows import NewRowsPlan
from app.service.plan import Plan
from app.service.preparation import label_columns
from app.service.reduce import ReducePlan
from app.service.registry import METHODS
from app.service.schemas.base import DataRequest, Result, RowsRequest
from app.service.schemas.cluster import BaseClusterRequest
from app.service.select_k import SelectKPlan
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
from app.service.streaming.sample_size import FEWEST_ROWS, features_fit, sample_size
from app.service.streaming.sampling import Sample
from app.service.streaming.work import as_rows_of_the_source
from app.storage import row_results
from app.storage.row_results import RowResults
from app.storage.sources.source import Source, in_blocks

_ROWS_IN_A_STORED_PART = 250_000


class SourcePlan(Plan):
    """Making one reads only the stored first rows, so it refuses less than other plans do."""

    table: Table

    def __init__(
        self,
        route: Route,
        request: RowsRequest,
        head: Table,
        context: Context,
        model: SavedModel | None,
    ) -> None:
        if context.quick and not context.dry_run:
            raise NotQuickError
        self.route, self.request, self.table, self.model = route, request, head, model
        self.context = replace(context, limits=replace(context.limits, cells=2**62))
        self.method = METHODS.get(getattr(request, "method", ""))
        stored = inputs.dataset_files(request.dataset, context)
        assert stored is not None
        try:
            source = Source.load(context.store, stored.original)
        except FileNotFoundError:
            raise DatasetGoneError from None
        context.sources.require(source.reader.root, "The dataset's place")
        id_column = model.id_column if model and model.id_column in head.names else None
        if request.id_column is not None:
            id_column = head.require(request.id_column, "id_column")
        if id_column in head.vectors:
            raise InvalidRequestError("A column of lists cannot name rows.", at=["id_column"])
        self.source = (
            replace(source, layout=source.layout.named_by(id_column)) if id_column else source
        )
        self.results = RowResults(context.store, context.job.rows) if context.job else None
        if isinstance(request, DataRequest):
            refusals.check(request, head)
            if self._sample_size(request) < self.source.n_rows:
                refusals.check_for_a_sample(request)
        else:
            self.on(head)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.n_rows, self.source.layout.width(self.source.layout.fields)

    def on(
        self, table: Table, request: RowsRequest | None = None, context: Context | None = None
    ) -> Plan:
        """Return the usual plan, on some of the rows."""
        request, context = request or self.request, context or self.context
        return planning.plan_on(self.route, request, Parts.of(table), context, self.model)

    def run(self, progress: Progress, check: Callable[[Plan], object] = lambda _: None) -> Result:
        """`check` may refuse the plan on the sample, before a fit that could save a model."""
        self.source.require_unchanged(self.context.sources)
        with passes_over(self.source, self.context, progress) as passes:
            if isinstance(self.request, DataRequest):
                found = self._fit(self.request, passes, check)
            else:
                plan = self.on(self.table)
                assert isinstance(plan, NewRowsPlan)
                found = applying.apply(plan, passes, self.results)
        result = found.result
        if found.fit_rows is not None:
            result = result.model_copy(update={"fit_rows": found.fit_rows})
            if found.fit_rows < result.n_samples:
                step = "placed" if self.route == "reduce" else "labelled"
                notice = answers.fitted_on_a_sample(found.fit_rows, self.source.n_rows, step)
                result = answers.with_warnings(result, [notice])
        if self.results:
            encoded = b"".join(answer.encode(result))
            self.results.finish(found.sample, encoded, found.numbers, found.sizes)
        return self._as_sent(result, is_whole=found.sample.n_rows == self.source.n_rows)

    def _as_sent(self, result: Result, *, is_whole: bool) -> Result:
        given, per_row = result.model_fields_set, {*columns.PER_ROW, "index", "linkage_matrix"}
        if is_whole:
            # No table that can be exported has these.
            per_row -= {"linkage_matrix", *["silhouette_samples"] * (self.route == "evaluate")}
        update: dict[str, Any] = dict.fromkeys(given & per_row)
        if levels := getattr(result, "levels", None):
            update["levels"] = [level.model_copy(update={"labels": None}) for level in levels]
        if "profiles" in given and "profiles" not in getattr(self.request, "include", ()):
            result = result.model_copy()
            result.model_fields_set.discard("profiles")
        return result.model_copy(update=update)

    def _sample_size(self, request: DataRequest) -> int:
        return sample_size(self.route, request, self.source, self.context.limits.memory)

    def _fit(self, request: DataRequest, passes: Passes, check: Callable[[Plan], object]) -> Answer:
        sample = sampling.drawn(passes, self._sample_size(request), request.random_state)
        plan, sample = self._largest_plan(request, sample)
        check(plan)
        with as_rows_of_the_source(sample.number_of):
            if len(sample.numbers) == self.source.n_rows:
                return self._whole(plan, passes)
        refusals.check_for_a_sample(request)
        while (names := _categorical(plan, request)) and (
            larger := sampling.with_rare_values(sample, plan.rows().first, names, passes)
        ):
            del plan
            plan, sample = self._plan_on(request, larger), larger
        if plan.truth and not isinstance(plan, EvaluatePlan):
            plan.truth = _with_every_class(plan, sample, passes)
        return _streamed(plan, request, sample, passes, self.results)

    def _plan_on(self, request: DataRequest, sample: Sample) -> Plan:
        is_sample = len(sample.numbers) < self.source.n_rows
        if self.results and is_sample and isinstance(request, BaseClusterRequest):
            # An export shows them, and cannot go over all the rows again.
            request = request.model_copy(update={"include": [*request.include, "profiles"]})
        table = sample.table(self.source.layout)
        n_rows = f"{len(sample.numbers):,} of the {self.source.n_rows:,} rows"
        note = f" Covey plans the work on a random sample of {n_rows}." * is_sample
        with as_rows_of_the_source(sample.number_of, note):
            return self.on(table, request, replace(self.context, progress=silent))

    def _largest_plan(self, request: DataRequest, sample: Sample) -> tuple[Plan, Sample]:
        """Halve the sample until the method fits in memory."""
        memory = self.context.limits.memory
        while True:
            is_least = (size := len(sample.numbers)) < 2 * FEWEST_ROWS
            try:
                plan = self._plan_on(request, sample)
                if is_least or features_fit(plan.shape, memory):
                    return plan, sample
                del plan
            except TooLargeError:
                if is_least:
                    raise
            sample = sample.take(sampling.numbers_of(size, size // 2, request.random_state))

    def _whole(self, plan: Plan, passes: Passes) -> Answer:
        passes.require_unchanged()
        result = plan.run(passes.next_stage(1))
        fields = vars(result)
        if self.results and self.route in ("cluster", "reduce"):
            rows = answers.as_stored(
                columns.per_row(fields, fields["method"], fields.get("cluster_ids"))
            )
            for part in in_blocks([rows], _ROWS_IN_A_STORED_PART):
                self.results.add(row_results.encode(part))
        return Answer(
            result, plan.rows().first, None if self.route == "evaluate" else result.n_samples
        )


def _streamed(
    plan: Plan, request: DataRequest, sample: Sample, passes: Passes, results: RowResults | None
) -> Answer:
    preparer = preparing.refit(plan.data, request, passes) if plan.data else None
    if isinstance(plan, EvaluatePlan):
        return evaluating.evaluate(plan, preparer, passes)
    assert preparer is not None
    if isinstance(plan, ReducePlan):
        return reducing.reduce(plan, preparer, passes, results)
    if isinstance(plan, SelectKPlan):
        return clustering.select_k(plan, preparer, passes)
    assert isinstance(plan, ClusterPlan)
    found = clustering.cluster(plan, preparer, passes, results)
    for name in found.result.model_fields_set & {"medoids", "exemplars"}:
        setattr(found.result, name, sample.numbers[np.asarray(getattr(found.result, name))])
    return found


def _categorical(plan: Plan, request: DataRequest) -> Sequence[str]:
    """Return the columns whose every value must be in the sample."""
    names = list(label_columns(request)) if isinstance(plan, EvaluatePlan) else []
    if plan.data:
        sources = *plan.data.preparation.encoder.sources, *plan.data.preparation.described.sources
        names += [each.name for each in sources if each.type in ("category", "ordinal")]
    return list(dict.fromkeys(names))


def _with_every_class(plan: Plan, sample: Sample, passes: Passes) -> Labelling | None:
    """The rows of the rare classes stay out of the sample, since they would change the fit."""
    column, table = vars(plan.request)["labels_true"], plan.rows().first
    if not (larger := sampling.with_rare_values(sample, table, [column], passes)):
        return plan.truth
    with as_rows_of_the_source(larger.number_of):
        every = labelling.read(column, larger.table(passes.source.layout), "labels_true")
    return replace(every, codes=every.codes[np.searchsorted(larger.numbers, sample.numbers)])
