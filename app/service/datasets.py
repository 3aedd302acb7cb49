"""/datasets: read a file and store its table, and describe a table."""

import math
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from app.algorithms.arrays import Floats
from app.messages import Payload, Upload, read
from app.schemas import form
from app.schemas.datasets import Dataset
from app.service.context import Context
from app.storage import datasets, table_file
from app.tables import builtin, files
from app.tables.table import Table

_PREVIEW_ROWS = 5


def create(upload: Upload, body: Payload, context: Context) -> bytes:
    """Store the uploaded table, and return its description as JSON."""
    fields, filename = form.decode(read(body), upload.content_type)
    options = files.Options(**fields.model_dump(exclude={"file", "ttl_s"}))
    reading = files.read(fields.file, options, context.limits)
    table = reading.table
    stored = datasets.files(upload.dataset_id)
    context.store.require_room(len(fields.file))
    table_file.save(context.store, stored.table, table)
    context.store.put(stored.original, fields.file)

    now = datetime.now(UTC)
    dataset = _describe(
        table,
        id=upload.dataset_id,
        filename=filename,
        created_at=now,
        expires_at=now + timedelta(seconds=fields.ttl_s) if fields.ttl_s else None,
        detected={"format": reading.format, **vars(reading.detected)},
        warnings=[vars(notice) for notice in reading.notices],
    )
    description = dataset.model_dump_json().encode()
    datasets.publish(context.store, dataset.id, description, dataset.expires_at)
    return description


def describe_built_in(name: str) -> bytes:
    of_a_file = dict.fromkeys(["filename", "created_at", "expires_at", "detected"])
    dataset = _describe(builtin.load(name), id=name, warnings=[], **of_a_file)
    return dataset.model_dump_json().encode()


def _describe(table: Table, **origin: Any) -> Dataset:
    contents = {
        "n_rows": table.n_rows,
        "n_columns": len(table.names),
        "columns": _columns(table),
        "preview": [_row(table, row) for row in range(min(table.n_rows, _PREVIEW_ROWS))],
    }
    return Dataset.model_validate(origin | contents)


def _columns(table: Table) -> list[dict[str, Any]]:
    gaps = np.isnan(table.numbers).sum(axis=0).tolist()
    found = {name: ("number", n) for name, n in zip(table.number_names, gaps, strict=True)}
    for name, cells in table.texts.items():
        found[name] = ("text", cells.count(None))
    for name, matrix in table.vectors.items():
        found[name] = ("vector", int(np.isnan(matrix).any(axis=1).sum()))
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


def _row(table: Table, row: int) -> dict[str, Any]:
    cells: dict[str, Any] = dict(zip(table.number_names, _listed(table.numbers[row]), strict=True))
    cells |= {name: column[row] for name, column in table.texts.items()}
    cells |= {name: _listed(matrix[row]) for name, matrix in table.vectors.items()}
    return {name: cells[name] for name in table.names}


def _listed(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
