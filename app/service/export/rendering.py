"""From a request, or a job's stored result, to the file that was asked for."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from app.errors import NotFoundError
from app.formats.payload import Payload, read
from app.formats.writing import workbook
from app.formats.writing.destination import Destination
from app.service import pipeline
from app.service.analyses.routes import plan_for
from app.service.context import Context, NotQuickError
from app.service.endpoints import Output, Target
from app.service.export import choice, rows, sources, tables
from app.service.export.findings import Findings
from app.service.inputs.base import Inputs
from app.service.models import catalog
from app.service.requests import RESULT_TYPES
from app.service.schemas.base import Result
from app.service.schemas.clustering import ClusterResult
from app.service.streaming.plan import open_source
from app.storage.models import History
from app.storage.row_results import RowResults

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
    inputs = pipeline.read(target, body, context, for_export=True)
    if inputs.is_of_a_source:
        return _render_on_a_source(inputs, output, path)
    if stored is None:
        plan = plan_for(inputs)
        check(inputs, output)
        return write(Findings(inputs, pipeline.run(plan)), output, path, context)
    # A later release may have stored fields that this one does not know.
    result = RESULT_TYPES[inputs.route].model_validate_json(read(stored), extra="ignore")
    check(inputs, output)
    found = Findings(inputs.as_resolved(result.parameters), _with_todays_names(result, inputs))
    return write(found, output, path, context)


def _render_on_a_source(inputs: Inputs[Any], output: Output, path: Path) -> None:
    context, has_rows = inputs.context, output.is_table and inputs.route in _WITH_ROWS
    if context.quick:
        raise NotQuickError
    with inputs.explained():
        source = open_source(inputs)
    if has_rows and output.format == "xlsx":
        workbook.require_fits(source.n_rows, 1)
    if context.job:
        results = RowResults(context.store, context.job.rows)
    else:
        results = sources.computed(inputs, partial(check, output=output))
    found = sources.findings(inputs, source, results)
    found = replace(found, result=_with_todays_names(found.result, inputs))
    with context.disk.writing(path) as destination:
        if output.format == "json":
            destination.write(rows.encode(found, output.most_rows, source.n_rows))
        elif has_rows:
            source.require_unchanged(context.sources)
            has_all = output.cells == "original"
            every = sources.rows(source, results, found.cluster_names, with_all_columns=has_all)
            tables.write_once(every, "Rows", found, output, destination)
        else:
            _write(found, output, destination, context)


def check(inputs: Inputs[Any], output: Output) -> None:
    """Refuse before any work."""
    if output.format in ("png", "svg"):
        choice.choose(inputs, output.plot)
    elif output.format == "xlsx" and inputs.route in _WITH_ROWS:
        first = inputs.table
        workbook.require_fits(inputs.parts.n_rows, len(first.names) - len(first.vectors) + 1)


def write(findings: Findings, output: Output, path: Path, context: Context) -> None:
    with context.disk.writing(path) as destination:
        _write(findings, output, destination, context)


def _write(findings: Findings, output: Output, destination: Destination, context: Context) -> None:
    if output.is_table:
        tables.write(findings, output, destination, context)
        return
    if output.format == "json":
        destination.write(rows.encode(findings, output.most_rows, findings.inputs.parts.n_rows))
        return
    from app.formats.pictures import style
    from app.service.export import plots, report

    if output.format == "png" or output.format == "svg":
        figure = plots.draw(choice.choose(findings.inputs, output.plot), findings)
        destination.write(style.encode(figure, output.format))
    else:
        destination.write(report.render(findings).encode())


def _with_todays_names(result: Result, inputs: Inputs[Any]) -> Result:
    """Clusters are mostly named after the job that found them."""
    context = inputs.context
    if inputs.model and "cluster_names" in type(result).model_fields:
        return result.model_copy(update={"cluster_names": inputs.model.cluster_names})
    if isinstance(result, ClusterResult) and result.model and context.job:
        models, saved, submission = context.models, result.model, context.job.submission

        def renamed(history: History) -> Result:
            header = models.header(history.find(saved.version))
            if header.saved_by != submission:
                return result
            names = catalog.names_of(models, history, header)
            return result.model_copy(update={"cluster_names": names})

        with suppress(NotFoundError):
            return models.read(saved.name, renamed)
    return result
