"""From a request, or a job's stored result, to the file that was asked for."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.errors import NotFoundError
from app.formats.payload import Payload, read
from app.formats.writing import workbook
from app.service import pipeline
from app.service.context import Context
from app.service.endpoints import Output, Target, route_of
from app.service.export import choice, rows, tables
from app.service.export.findings import Findings
from app.service.models import catalog
from app.service.new_rows import NewRowsPlan
from app.service.plan import Plan
from app.service.schemas.base import Result
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.requests import RESULT_TYPES
from app.service.streaming import export as streaming
from app.service.streaming.plan import SourcePlan
from app.storage.models import History

_NEED_NO_POINTS = ("csv", "parquet", "json")
_WITH_ROWS = ("cluster", "reduce", "predict", "transform")


def render(
    target: Target,
    body: Payload,
    stored: Payload | None,
    output: Output,
    path: Path,
    context: Context,
) -> None:
    """Run a request, unless its result is `stored` as a job's is, and write the file."""
    needs_points = stored is None or output.format not in _NEED_NO_POINTS
    planning = replace(context, dry_run=not needs_points)
    plan = pipeline.plan(target, body, planning, for_export=True)
    if isinstance(plan, SourcePlan):
        return _render_on_a_source(target, plan, stored is not None, output, path)
    check(target, plan, output)
    if stored is None:
        result = pipeline.run(plan)
    else:
        # A later release may have stored fields that this one does not know.
        result = RESULT_TYPES[route_of(target)].model_validate_json(read(stored), extra="ignore")
        result = _with_todays_names(result, plan, context)
    return write(Findings(plan, result), output, path, context)


def _render_on_a_source(
    target: Target, plan: SourcePlan, is_stored: bool, output: Output, path: Path
) -> None:
    has_rows = output.is_table and plan.route in _WITH_ROWS
    if has_rows and output.format == "xlsx":
        workbook.require_fits(plan.source.n_rows, 1)
    needs_points = output.format not in _NEED_NO_POINTS
    checking = partial(check, target, output=output)
    found = streaming.findings(plan, checking, is_stored=is_stored, needs_points=needs_points)
    found = replace(found, result=_with_todays_names(found.result, found.plan, plan.context))
    if output.format == "json":
        path.write_bytes(rows.encode(found, output.most_rows, plan.source.n_rows))
        return None
    if not has_rows:
        return write(found, output, path, plan.context)
    every = streaming.rows(plan, found.cluster_names, with_all_columns=output.cells == "original")
    return tables.write_once(every, "Rows", found, output, path)


def check(target: Target, plan: Plan, output: Output) -> None:
    """Refuse before any work."""
    route = route_of(target)
    if output.format in ("png", "svg"):
        choice.choose(plan, output.plot)
    elif output.format == "xlsx" and route in _WITH_ROWS:
        first = plan.rows().first
        workbook.require_fits(plan.rows().n_rows, len(first.names) - len(first.vectors) + 1)


def write(findings: Findings, output: Output, path: Path, context: Context) -> None:
    if output.is_table:
        tables.write(findings, output, path, context)
        return
    if output.format == "json":
        path.write_bytes(rows.encode(findings, output.most_rows, findings.plan.rows().n_rows))
        return
    from app.formats.pictures import style
    from app.service.export import plots, report

    if output.format == "png" or output.format == "svg":
        figure = plots.draw(choice.choose(findings.plan, output.plot), findings)
        path.write_bytes(style.encode(figure, output.format))
    else:
        path.write_text(report.render(findings), encoding="utf-8")


def _with_todays_names(result: Result, plan: Plan, context: Context) -> Result:
    """Clusters are mostly named after the job that found them."""
    if isinstance(plan, NewRowsPlan) and "cluster_names" in type(result).model_fields:
        return result.model_copy(update={"cluster_names": plan.model.cluster_names})
    if isinstance(result, ClusterResult) and result.model and context.job:
        models, saved, submission = context.models, result.model, context.job.submission

        def renamed(history: History) -> Result:
            header = models.header(history.find(saved.version))
            if header["saved_by"] != submission:
                return result
            names = catalog.names_of(models, history, header)
            return result.model_copy(update={"cluster_names": names})

        with suppress(NotFoundError):
            return models.read(saved.name, renamed)
    return result
