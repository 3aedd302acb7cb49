"""A result and its rows as a table or a picture."""

from dataclasses import replace

from app.formats.payload import Payload, read
from app.formats.pictures import style
from app.service import pipeline
from app.service.context import Context
from app.service.endpoints import Endpoint, ExportFormat, Plot
from app.service.export import choice, plots, tables
from app.service.export.plots import PlotData
from app.service.schemas.base import Result
from app.service.schemas.requests import RESULT_TYPES


def render(
    endpoint: Endpoint,
    body: Payload,
    stored: Payload | None,
    output: ExportFormat,
    plot: Plot | None,
    context: Context,
) -> bytes:
    """Run a request, unless its result is `stored` as a job's is, and return the file."""
    needs_points = stored is None or output != "csv"
    plan = pipeline.plan(endpoint, body, replace(context, dry_run=not needs_points))

    def result() -> Result:
        if stored is None:
            return pipeline.run(plan)
        # A later release may have stored fields that this one does not know.
        return RESULT_TYPES[endpoint].model_validate_json(read(stored), extra="ignore")

    if output == "csv":
        return tables.to_csv(plan, result())
    return style.encode(plots.draw(choice.choose(plan, plot), PlotData(plan, result())), output)
