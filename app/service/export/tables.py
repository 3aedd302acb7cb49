"""A result as CSV, Parquet or a workbook."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from app.errors import DatasetGoneError
from app.formats import files
from app.formats.parts import rows_in_a_part
from app.formats.writing import csv, frames, parquet, workbook
from app.formats.writing.original import Original
from app.formats.writing.workbook import Sheet
from app.service import inputs
from app.service.context import Context
from app.service.endpoints import Output
from app.service.export import columns
from app.service.export.columns import Columns
from app.service.export.findings import Findings
from app.service.plan import Plan

_PROFILE_TITLES = "cluster", "name", "rows", "summary", "feature", "mean", "overall_mean", "effect"


def write(findings: Findings, output: Output, path: Path, context: Context) -> None:
    if own := columns.own_table(findings.result):
        return write_once(iter([frames.of_columns(own[1])]), own[0], findings, output, path)
    added = columns.added(findings)
    original = _original(findings.plan, context) if output.cells == "original" else None
    match original and original.format, output.format:
        case "csv", "csv" if original:
            path.write_bytes(original.as_text_file(list(added), _by_row(added)))
            return None
        case "csv" | "json" | "xlsx", "xlsx" if original:
            rows = original.as_sheet("Rows", list(added), _by_row(added))
            return workbook.write([rows, *_other_sheets(findings)], path)
        case ("csv" | "json" | "xlsx", _) | ("parquet", "parquet") if original:
            callers = original.frames()
        case _:
            callers = frames.of_parts(findings.plan.rows(), with_vectors=output.format == "parquet")
    table = frames.with_added(callers, added)
    if output.format == "xlsx":
        return write_once(iter(table()), "Rows", findings, output, path)
    return csv.write(table, path) if output.format == "csv" else parquet.write(table, path)


def write_once(
    rows: Iterator[pa.Table], name: str, findings: Findings, output: Output, path: Path
) -> None:
    """Write rows that are read only once, and whose parts have one schema if it is Parquet."""
    if output.format == "parquet":
        return parquet.stream(rows, path)
    plain = map(frames.as_plain, rows)
    if output.format == "csv":
        return csv.stream(plain, path)
    first = next(plain)
    cells = chain([first.column_names], frames.rows_of(lambda: chain([first], plain)))
    return workbook.write([Sheet(name, cells), *_other_sheets(findings)], path)


def _original(plan: Plan, context: Context) -> Original | None:
    parts, stored = plan.rows(), inputs.dataset_files(plan.request.dataset, context)
    if stored is None or parts.first.read_with is None:
        return None
    try:
        content = context.store.read(stored.original)
    except FileNotFoundError:
        raise DatasetGoneError from None
    original = Original(content, files.Options(**parts.first.read_with), context.limits)
    # A later release may find another table in the same file.
    is_same = original.grid is None or original.grid.columns[0].n_rows == parts.n_rows
    return original if is_same else None


def _by_row(added: Columns) -> Iterator[Sequence[Any]]:
    n_rows, step = len(next(iter(added.values()))), rows_in_a_part(len(added))
    for start in range(0, n_rows, step):
        parts = (frames.as_array(c[start : start + step], keeps_type=True) for c in added.values())
        yield from zip(*(part.to_pylist() for part in parts), strict=True)


def _other_sheets(findings: Findings) -> Iterator[Sheet]:
    profiles: list[Sequence[Any]] = []
    for number, profile in findings.profiles.items():
        is_own = findings.plan.labels is not None
        name = findings.groups.names[number] if is_own else findings.cluster_names.get(number)
        cluster = [number, name, profile.size, profile.summary]
        features = [list(vars(feature).values()) for feature in profile.features]
        profiles += [[*cluster, *feature] for feature in features or [[]]]
    if profiles:
        yield Sheet("Profiles", [_PROFILE_TITLES, *profiles], formats={7: "0.00"})
    for title, entries in (
        ("Preparation", findings.preparation),
        ("Warnings", findings.result.warnings),
    ):
        if entries:
            rows = (list(vars(entry).values()) for entry in entries)
            yield Sheet(title, [list(vars(entries[0])), *rows])
