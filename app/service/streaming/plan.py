"""A request on a source: what it may ask, how large its sample is, and which passes follow."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.core.preprocessing.columns import named
from app.core.streaming import methods
from app.core.types import Progress, silent
from app.errors import DatasetGoneError, InvalidRequestError, TooLargeError
from app.formats.parts import Parts
from app.formats.table import Table
from app.service import answer, inputs, planning
from app.service.cluster import ClusterPlan
from app.service.context import Context, NotQuickError
from app.service.endpoints import Route
from app.service.evaluate import EvaluatePlan
from app.service.export import columns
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
    sampling,
)
from app.service.streaming.answers import Answer
from app.service.streaming.passes import Passes, passes_over
from app.service.streaming.sampling import Sample
from app.service.streaming.work import as_rows_of_the_source
from app.storage import row_results
from app.storage.row_results import RowResults
from app.storage.sources.source import Source, in_blocks

_MOST_CELLS = 10_000_000
_ROWS_TO_START_FROM, _ROWS_TO_FIT, _FEWEST_ROWS = 100_000, 50_000, 1_000
_MOST_ROWS_FITTED_WHOLE = 100_000
# Measured. A number is held as it was read, in the table, as a feature, as a point, and in the
# copies of a method, and the threads' blocks need room beside them.
_BYTES_OF_A_NUMBER, _BYTES_OF_A_TEXT = 160, 200
_ROWS_IN_A_STORED_PART = 250_000
_PER_ROW = (
    *("labels", "embedding", "distances", "outliers", "probabilities", "strengths", "map"),
    *("silhouette_samples", "linkage_matrix"),
)
_NEED_ALL_ROWS = ("silhouette_samples", "strengths", "outliers", "map")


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
            _check(request, head)
            if self.source.n_rows > self._most_rows(whole=True):
                _check_for_a_sample(request)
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

    def run(self, progress: Progress) -> Result:
        self.source.require_unchanged(self.context.sources)
        with passes_over(self.source, self.context, progress) as passes:
            if isinstance(self.request, DataRequest):
                found = self._fit(self.request, passes)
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
        return self._as_sent(result)

    def _as_sent(self, result: Result) -> Result:
        given = result.model_fields_set
        update: dict[str, Any] = dict.fromkeys(given & {*_PER_ROW, "index"})
        if levels := getattr(result, "levels", None):
            update["levels"] = [level.model_copy(update={"labels": None}) for level in levels]
        if "profiles" in given and "profiles" not in getattr(self.request, "include", ()):
            result = result.model_copy()
            result.model_fields_set.discard("profiles")
        return result.model_copy(update=update)

    def _most_rows(self, *, whole: bool) -> int:
        """Return the most that are taken whole, or else the size of the sample."""
        layout, request = self.source.layout, self.request
        n_texts = sum(field.kind == "text" for field in layout.fields.values())
        n_bytes = _BYTES_OF_A_NUMBER * self.shape[1] + 2 * self.source.bytes_per_row
        fitting = self.context.limits.memory / (n_bytes + _BYTES_OF_A_TEXT * (n_texts + 1))
        streams = self.route == "evaluate" or getattr(request, "method", "") == "pca"
        if isinstance(request, BaseClusterRequest):
            streams = methods.streams(METHODS[request.method].build(request))
        if whole:
            wanted = math.inf if streams else _MOST_ROWS_FITTED_WHOLE
        else:
            wanted = _ROWS_TO_START_FROM if streams else _ROWS_TO_FIT
        return max(int(min(wanted, _MOST_CELLS / self.shape[1], fitting)), _FEWEST_ROWS)

    def _fit(self, request: DataRequest, passes: Passes) -> Answer:
        n_rows, seed = self.source.n_rows, request.random_state
        size = n_rows if n_rows <= self._most_rows(whole=True) else self._most_rows(whole=False)
        sample = sampling.drawn(passes, size, seed)
        plan, sample = self._largest_plan(request, sample)
        with as_rows_of_the_source(sample.number_of):
            if len(sample.numbers) == n_rows:
                return self._whole(plan, passes)
        _check_for_a_sample(request)
        while (names := _categorical(plan, request)) and (
            larger := sampling.with_rare_values(sample, plan.rows().first, names, passes)
        ):
            del plan
            plan, sample = self._plan_on(request, larger), larger
        return _streamed(plan, request, sample, passes, self.results)

    def _plan_on(self, request: DataRequest, sample: Sample) -> Plan:
        is_sample = len(sample.numbers) < self.source.n_rows
        if self.results and is_sample and isinstance(request, BaseClusterRequest):
            # An export shows them, and cannot go over all the rows again.
            request = request.model_copy(update={"include": [*request.include, "profiles"]})
        table = sample.table(self.source.layout)
        with as_rows_of_the_source(sample.number_of):
            return self.on(table, request, replace(self.context, progress=silent))

    def _largest_plan(self, request: DataRequest, sample: Sample) -> tuple[Plan, Sample]:
        """Halve the sample until the method fits in memory."""
        memory = self.context.limits.memory
        while True:
            is_least = (size := len(sample.numbers)) < 2 * _FEWEST_ROWS
            try:
                plan = self._plan_on(request, sample)
                # Categories and text make more features than they have cells.
                if is_least or _BYTES_OF_A_NUMBER * math.prod(plan.shape) <= 2 * memory:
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
    recipe = preparing.refit(plan.data, request, passes) if plan.data else None
    if isinstance(plan, EvaluatePlan):
        return evaluating.evaluate(plan, recipe, passes)
    assert recipe is not None
    if isinstance(plan, ReducePlan):
        return reducing.reduce(plan, recipe, passes, results)
    if isinstance(plan, SelectKPlan):
        return clustering.select_k(plan, recipe, passes)
    assert isinstance(plan, ClusterPlan)
    found = clustering.cluster(plan, recipe, passes, results)
    for name in found.result.model_fields_set & {"medoids", "exemplars"}:
        setattr(found.result, name, sample.numbers[np.asarray(getattr(found.result, name))])
    return found


def _categorical(plan: Plan, request: DataRequest) -> Sequence[str]:
    """Return the columns whose every value must be in the sample."""
    names = [] if isinstance(plan, ReducePlan) else list(label_columns(request))
    if plan.data:
        sources = *plan.data.preparation.encoder.sources, *plan.data.preparation.described.sources
        names += [each.name for each in sources if each.type in ("category", "ordinal")]
    return list(dict.fromkeys(names))


def _check(request: DataRequest, head: Table) -> None:
    for field in "labels", "labels_true", "sample_weight":
        if isinstance(given := getattr(request, field, None), str):
            head.require(given, field)
        elif given is not None:
            message = f"For a dataset from a `uri`, `{field}` is the name of a column. Name one."
            raise InvalidRequestError(message, at=[field])
    for field in "features", "exclude", "describe", "types", "transforms", "column_weights":
        named(head, list(getattr(request, field) or ()), field)
    if request.point_metric().is_matrix:
        message = "A precomputed matrix cannot be read in parts. Upload it, or use the rows."
        raise InvalidRequestError(message, at=["dataset"])
    if "reconstruction" in getattr(request, "include", ()):
        message = (
            "`reconstruction` is as large as the source. Remove it, or upload some of the rows."
        )
        raise InvalidRequestError(message, at=["include"])


def _check_for_a_sample(request: DataRequest) -> None:
    asked = [part for part in getattr(request, "include", ()) if part in _NEED_ALL_ROWS]
    limits = [name for name in ("min_size", "max_size") if getattr(request, name, None) is not None]
    if isinstance(getattr(request, "preference", None), list):
        limits.append("preference")
    for name in *asked, *limits:
        raise InvalidRequestError(
            f"`{name}` needs all the rows in memory, and this source has too many. Remove it, or "
            "register or upload a part of the rows.",
            at=["include" if name in asked else name],
        )
