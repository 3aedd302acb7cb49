"""The commands that work on a file, through the same service as a request."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any, cast, get_args

from obstore.store import MemoryStore

from app.cli import flags, options, summaries
from app.cli.destinations import STANDARD_STREAM, Destinations, read_input
from app.cli.outcome import Outcome
from app.cli.terminal import Summary
from app.core import parallel
from app.core.text.sentences import use_model
from app.core.types import Progress
from app.errors import CoveyError, InvalidRequestError, pointer
from app.service import answer, datasets, pipeline
from app.service.context import Context
from app.service.editing import versions
from app.service.endpoints import (
    Cells,
    Endpoint,
    ExportFormat,
    ModelRoute,
    ModelUse,
    Output,
    Route,
    Target,
)
from app.service.export import rendering
from app.service.export.findings import Findings
from app.service.models import loading
from app.service.schemas.datasets import validate_form
from app.service.schemas.models import ModelDescription
from app.settings import Settings
from app.storage import text_model
from app.storage.datasets import BUILT_INS, new_id
from app.storage.disk import Disk
from app.storage.models import ModelStore
from app.storage.store import Store
from app.storage.workspaces import Workspaces

_DRIFTED = 3


def run(
    arguments: Namespace, settings: Settings, destinations: Destinations, progress: Progress
) -> Outcome:
    route, outputs = options.route_of(arguments.command), _outputs(arguments)
    destinations.check([path for path, _ in outputs], arguments.file)
    target: Target = cast(Endpoint, route)
    if route in get_args(ModelRoute):
        target = ModelUse(cast(ModelRoute, route), arguments.model, arguments.version)
    uses_models = isinstance(target, ModelUse) or getattr(arguments, "save_as", None) is not None
    context = _context(settings, arguments.workspace, progress, uses_models=uses_models)

    progress(0, "reading")
    dataset = _read(arguments, target, context)
    columns = {column["name"] for column in dataset["columns"]}
    plan = pipeline.plan(target, _body(arguments, route, dataset["id"], columns), context)
    for _, output in outputs:
        rendering.check(plan.inputs, output)
    found = Findings(plan.inputs, pipeline.run(plan, progress))
    try:
        for path, output in outputs:
            progress(1, "writing")
            rendering.write(found, output, destinations.draft(path), context)
    except CoveyError as error:
        if not getattr(arguments, "save_as", None):
            raise
        saved = f"The model was saved, as version {vars(found.result)['model'].version}."
        raise InvalidRequestError(f"{error.detail} {saved}") from None

    summary = Summary("") if arguments.json else summaries.of_result(found)
    summary.closing.extend(f"Wrote {path}." for path, _ in outputs if path != STANDARD_STREAM)
    warnings = [each["message"] for each in dataset["warnings"]]
    warnings += [each.message for each in found.result.warnings]
    has_failed = getattr(arguments, "check", False) and vars(found.result)["drifted"]
    return Outcome(summary, lambda: answer.encode(found.result), warnings, _DRIFTED * has_failed)


def edit(arguments: Namespace, settings: Settings, progress: Progress) -> ModelDescription:
    use = ModelUse("edit", arguments.model, arguments.version)
    context = _context(settings, arguments.workspace, progress, uses_models=True)
    if arguments.action == "merge":
        body = {"merge": arguments.groups}
    else:
        split = {"cluster": arguments.cluster, "n_clusters": arguments.n_clusters}
        body = {"split": split, "dataset": _read(arguments, use, context)["id"]}
    return versions.add(use, json.dumps(body).encode(), None, context)


def _outputs(arguments: Namespace) -> list[tuple[Path, Output]]:
    outputs, path = [], arguments.output
    if path == STANDARD_STREAM and arguments.json:
        raise InvalidRequestError("-o - and --json both write to standard output. Use one.")
    if path is not None:
        ending = path.suffix.lower()
        # A text file comes back in its own dialect, so it may keep its own ending.
        is_text = ending in (".tsv", ".txt", ".dat") and arguments.file.lower().endswith(ending)
        kind = "csv" if is_text or not ending else ending[1:]
        if kind not in get_args(ExportFormat):
            endings = ", ".join(f".{each}" for each in get_args(ExportFormat))
            raise InvalidRequestError(f"The ending of -o says its format. Use one of {endings}.")
        # In Parquet, cells as they were typed would all be text.
        is_typed = kind != "parquet" or arguments.file.lower().endswith(ending)
        cells: Cells = arguments.cells or ("original" if is_typed else "parsed")
        outputs.append((path, Output(cast(ExportFormat, kind), arguments.plot, cells)))
    if arguments.report and arguments.report.suffix.lower() not in (".html", ".htm", ""):
        raise InvalidRequestError(
            "--report writes HTML, so end its name in .html. Print it for a PDF."
        )
    if arguments.plot and not any(output.format in ("png", "svg") for _, output in outputs):
        raise InvalidRequestError("--plot needs a picture to write. Add -o with a .png or a .svg.")
    return outputs + [(arguments.report, Output("html"))] * (arguments.report is not None)


def _context(
    settings: Settings, workspace: str, progress: Progress, *, uses_models: bool
) -> Context:
    """The table stays in memory, and the data folder is touched only for a model."""
    parallel.use_threads(settings.threads)
    if settings.text_model:
        use_model(text_model.fetch(settings.text_model))
    scratch = Store(MemoryStore())
    models = ModelStore(scratch, settings, workspace)
    if uses_models:
        models = Workspaces(settings, in_child=True)[workspace].models
    disk = Disk(settings.data_dir, settings.min_free_disk_mb)
    return Context(settings.limits(is_alone=True), scratch, models, disk, progress=progress)


def _read(arguments: Namespace, target: Target, context: Context) -> dict[str, Any]:
    if arguments.file in BUILT_INS and not Path(arguments.file).exists():
        return dict(json.loads(datasets.describe_built_in(arguments.file)))
    given = {field: getattr(arguments, field) for field in flags.OF_A_FILE}
    given[flags.OF_BOTH] = flags.split_na_values(arguments.na_values)[0]
    fields = {field: value for field, value in given.items() if value is not None}
    form = validate_form(fields | {"file": read_input(arguments.file)})
    # A name that is not UTF-8 could not be stored.
    filename = Path(arguments.file).name.encode(errors="replace").decode().strip("-") or None
    try:
        return dict(json.loads(datasets.create(new_id(), form, filename, context)))
    except InvalidRequestError as error:
        is_unclear = [fault.pointer for fault in error.faults] == [pointer(["decimal"])]
        if not (is_unclear and isinstance(target, ModelUse)):
            raise
    # The file does not show its decimal mark, but the model may know it.
    form = form.model_copy(update={"decimal": loading.find(target, context).reading.decimal})
    return dict(json.loads(datasets.create(new_id(), form, filename, context)))


def _body(arguments: Namespace, route: Route, dataset: str, columns: set[str]) -> dict[str, Any]:
    given = {
        field: flag.read(getattr(arguments, field), columns)
        for field, flag in flags.of_request(route).items()
        if getattr(arguments, field) is not None
    }
    if (by_column := flags.split_na_values(arguments.na_values)[1]) is not None:
        given[flags.OF_BOTH] = by_column
    body = options.DEFAULTS.get(route, {}) | {"dataset": dataset}
    # A matrix has no columns to prepare.
    if "precomputed" in (given.get("metric"), given.get("affinity")):
        del body["prepare"]
    return body | given
