"""`covey models`."""

import json
from argparse import Namespace
from pathlib import Path

from app.cli.destinations import STANDARD_STREAM, Destinations, read_input
from app.cli.outcome import Outcome
from app.cli.terminal import Summary
from app.core.errors import counted, quote
from app.core.types import Progress
from app.errors import InvalidRequestError
from app.service.models import catalog
from app.service.schemas.models import ModelDescription, ModelPage
from app.service.schemas.rules import Rules
from app.settings import DEFAULT_WORKSPACE, Settings
from app.storage.workspaces import Workspaces


def run(
    arguments: Namespace, settings: Settings, destinations: Destinations, progress: Progress
) -> Outcome:
    models = Workspaces(settings, in_child=True)[arguments.workspace].models
    if arguments.action in (None, "list"):
        return _listed(ModelPage(items=list(catalog.summaries(models)), next_cursor=None))
    name, closing = arguments.model, []
    if arguments.action == "import":
        # Only this and an edit load a fit, and so the numerical libraries.
        from app.service.models import importing

        return _described(importing.add(models, name, read_input(arguments.file), None), [])
    if arguments.action in ("merge", "split"):
        from app.cli import analyses

        edited = analyses.edit(arguments, settings, progress)
        undo = f"covey models delete {name} --version {edited.version}"
        if arguments.workspace != DEFAULT_WORKSPACE:
            undo += f" --workspace {arguments.workspace}"
        return _described(edited, [f"To undo it: {undo}"])
    if arguments.action == "delete":
        models.delete(name, arguments.version)
        deleted = f"version {arguments.version} of {name}" if arguments.version else name
        return Outcome(Summary(f"Deleted {deleted}."), lambda: [b"{}"])
    if arguments.action == "name":
        catalog.rename(models, name, arguments.version, _names(arguments.names))
    model = catalog.describe(models, name, arguments.version)
    if arguments.action == "rules":
        return _rules(catalog.rules(models, name, model.version), model, arguments.format)
    if arguments.action == "alias":
        catalog.set_alias(
            models, name, arguments.alias, None if arguments.delete else model.version
        )
        model = catalog.describe(models, name, model.version)
    if arguments.action == "export":
        path = arguments.output or Path(f"{name}.covey")
        if path == STANDARD_STREAM and arguments.json:
            raise InvalidRequestError("-o - and --json both write to standard output. Use one.")
        destinations.check([path])
        destinations.draft(path).write_bytes(catalog.archive(models, name, model.version))
        closing.append(f"Wrote {path}.")
    return _described(model, closing)


def _names(given: list[str]) -> dict[str, str | None]:
    if odd := [each for each in given if "=" not in each]:
        raise InvalidRequestError(f"{quote(odd[0])} has no number. Write a name as in 0=Dormant.")
    names = dict(each.split("=", 1) for each in given)
    return catalog.read_names(json.dumps({"cluster_names": names}).encode())


def _rules(rules: Rules, model: ModelDescription, kind: str) -> Outcome:
    if kind == "sql":
        return Outcome(None, lambda: [catalog.as_sql(rules).rstrip().encode()])
    lines = [(r.cluster, model.cluster_names.get(str(r.cluster), ""), r.text) for r in rules.rules]
    summary = Summary(
        f"{model.name}, version {model.version}.",
        rules.sentences(),
        ("cluster", "name", "if"),
        lines,
    )
    return Outcome(summary, lambda: [rules.model_dump_json().encode()])


def _listed(page: ModelPage) -> Outcome:
    header = "name", "version", "kind", "method", "rows", "saved"
    rows = [
        (
            m.name,
            m.version,
            m.kind,
            m.method,
            f"{m.n_samples:,}",
            f"{m.created_at:%Y-%m-%d %H:%M} UTC",
        )
        for m in page.items
    ]
    summary = Summary(
        "" if rows else "There are no models. Save one with --save-as.", (), header, rows
    )
    return Outcome(summary, lambda: [page.model_dump_json().encode()])


def _described(model: ModelDescription, closing: list[str]) -> Outcome:
    traits = {profile.cluster: profile.description for profile in model.profiles or ()}
    sizes = dict(zip(model.cluster_ids or (), model.sizes or (), strict=False))
    aliases = [f"Version {number} is {alias}." for alias, number in model.aliases.items()]
    summary = Summary(
        f"{model.name}, version {model.version}.",
        [f"A fit of {model.method} on {counted(model.n_samples, 'row')}.", *aliases],
        ("cluster", "name", "rows", "what sets it apart"),
        [
            (n, model.cluster_names.get(str(n), ""), sizes.get(n, ""), traits.get(n, ""))
            for n in sorted(model.cluster_ids or ())
        ],
        closing,
    )
    warnings = [warning.message for warning in model.warnings]
    return Outcome(summary, lambda: [model.model_dump_json(exclude_unset=True).encode()], warnings)
