"""/datasets: read a file and store its table, and describe a table."""

import math
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from app.core.errors import Notice
from app.core.types import Floats
from app.formats import builtin, files
from app.formats.table import LARGEST_EXACT_INTEGER, Table
from app.service.context import Context
from app.service.schemas.base import ResultWarning
from app.service.schemas.datasets import Dataset, SourceRequest, UploadForm
from app.storage import datasets, table_file
from app.storage.sources.access import Location
from app.storage.sources.discovery import discover

_PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 1_000
_LONGEST_PREVIEW_CELL = 5_000


def create(dataset_id: str, fields: UploadForm, filename: str | None, context: Context) -> bytes:
    """Store the table in a file, and return its description as JSON."""
    options = fields.model_dump(exclude={"file", "ttl_s"}, exclude_none=True)
    reading = files.read(fields.file, files.Options(**options), context.limits)
    table = replace(reading.table, read_with=options, filename=filename)
    stored = datasets.files(dataset_id)
    original = reading.unzipped or fields.file
    context.store.require_room(len(original))
    table_file.save(context.store, stored.table, table)
    context.store.put(stored.original, original)

    facts = {"filename": filename, "uri": None, "detected": _detected(reading)}
    return _publish(
        _describe(table, **facts, **_dated(dataset_id, fields.ttl_s, reading.notices)), context
    )


def register(dataset_id: str, request: SourceRequest, context: Context) -> bytes:
    """Store a source's list of files and its first rows, and return its description as JSON."""
    found = discover(Location.of(request.uri), context.sources, context.limits)
    source, stored = found.source, datasets.files(dataset_id)
    head = replace(source.layout.table(found.head.slice(0, _PREVIEW_ROWS)), is_source=True)
    table_file.save(context.store, stored.table, head)
    source.save(context.store, stored.original)

    detected = _detected(files.Reading(head, "parquet", files.Options(), []))
    facts = {"filename": None, "uri": request.uri, "detected": detected}
    dataset = _describe(head, **facts, **_dated(dataset_id, request.ttl_s, found.notices))
    dataset.n_rows = source.n_rows
    for column in dataset.columns:
        column.missing = max(column.missing, found.gaps[source.layout.fields[column.name].stored])
    return _publish(dataset, context)


def _dated(dataset_id: str, ttl_s: float | None, notices: Iterable[Notice]) -> dict[str, Any]:
    now = datetime.now(UTC)
    expires_at = now + timedelta(seconds=ttl_s) if ttl_s else None
    warnings = list(map(ResultWarning.of, notices))
    return {"id": dataset_id, "created_at": now, "expires_at": expires_at, "warnings": warnings}


def _publish(dataset: Dataset, context: Context) -> bytes:
    description = dataset.model_dump_json().encode()
    datasets.publish(context.store, dataset.id, description, dataset.expires_at)
    return description


def describe_built_in(name: str) -> bytes:
    of_a_file = dict.fromkeys(["filename", "uri", "created_at", "expires_at", "detected"])
    dataset = _describe(builtin.load(name), id=name, warnings=[], **of_a_file)
    return dataset.model_dump_json().encode()


def _detected(reading: files.Reading) -> dict[str, Any]:
    return {"format": reading.format, **vars(reading.detected)}


def _describe(table: Table, **origin: Any) -> Dataset:
    contents = {
        "n_rows": table.n_rows,
        "n_columns": len(table.names),
        "columns": _columns(table),
        "preview": [
            {name: _shown(table, row, name) for name in table.names[:_PREVIEW_COLUMNS]}
            for row in range(min(table.n_rows, _PREVIEW_ROWS))
        ],
    }
    return Dataset.model_validate(origin | contents)


def _columns(table: Table) -> list[dict[str, Any]]:
    gaps = np.isnan(table.numbers).sum(axis=0).tolist()
    found = {name: ("number", n) for name, n in zip(table.number_names, gaps, strict=True)}
    for name in table.faults:
        found[name] = ("number", table.spellings[name].count(None))
    for name, cells in table.texts.items():
        found[name] = ("text", cells.count(None))
    for name, matrix in table.vectors.items():
        n_gaps = 0 if table.is_sparse(name) else int(np.isnan(matrix).any(axis=1).sum())
        found[name] = ("vector", n_gaps)
    return [
        {
            "name": name,
            "type": found[name][0],
            "role": _role(table, name),
            "missing": found[name][1],
        }
        for name in table.names
    ]


def _role(table: Table, name: str) -> str:
    if name == table.id_column:
        return "id"
    return "other" if name in table.texts or name in table.set_aside else "feature"


def _shown(table: Table, row: int, name: str) -> object:
    if name in table.vectors:
        cells: Any = table.vectors[name][row : row + 1, :_LONGEST_PREVIEW_CELL]
        return _listed((cells.toarray() * 1.0 if table.is_sparse(name) else cells)[0])
    if name in table.texts:
        cell = table.texts[name][row]
    else:
        number = table.numbers.item(row, table.number_positions[name])
        if abs(number) <= LARGEST_EXACT_INTEGER or name not in table.spellings:
            return None if math.isnan(number) else number
        cell = table.spellings[name][row]
    return cell[:_LONGEST_PREVIEW_CELL] if isinstance(cell, str) else cell


def _listed(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
