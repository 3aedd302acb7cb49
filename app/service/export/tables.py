"""A result as CSV, Parquet or a workbook."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from app.errors import DatasetGoneError
from app.formats import files
from app.formats.parts import rows_in_a_part
from app.formats.writing import csv, frames, parquet, workbook
from app.formats.writing.destination import Destination
from app.formats.writing.original import ZIP, Original
from app.formats.writing.workbook import Formatted, Layout, Sheet
from app.service.context import Context
from app.service.endpoints import Output
from app.service.export import columns
from app.service.export.findings import Findings
from app.service.inputs.base import Inputs
from app.service.inputs.tables import dataset_files
from app.service.schemas.evaluate import ProfileFeature
from app.service.schemas.models import PredictResult
from app.service.summaries.per_row import Columns


def write(findings: Findings, output: Output, destination: Destination, context: Context) -> None:
    if own := columns.own_table(findings.result):
        return write_once(iter([frames.of_columns(own[1])]), own[0], findings, output, destination)
    added, parts = columns.added(findings), findings.inputs.parts
    upload = _upload(findings.inputs, output, context)
    is_typed = output.cells == "original" and upload and upload.has_cells(parts.n_rows)
    original = upload if is_typed else None
    if original and original.is_text_file and output.format == "csv":
        return destination.write(original.as_text_file(list(added), _by_row(added)))
    if original and original.grid and output.format == "xlsx":
        rows = original.as_sheet("Rows", list(added), _by_row(added), parts.first.id_column)
        return workbook.write([rows, *_other_sheets(findings)], destination)
    is_parquet = output.format == "parquet"
    callers = (
        original.frames(as_plain=not is_parquet)
        if original
        else frames.of_parts(parts, with_vectors=is_parquet)
    )
    table = frames.with_added(callers, added)
    if is_parquet:
        return parquet.write(table, destination)
    if output.format == "csv":
        return csv.write(table, destination, as_typed=original is not None)
    hidden = upload.hidden_columns() if upload else ()
    return write_once(iter(table()), "Rows", findings, output, destination, hidden)


def write_once(
    rows: Iterator[pa.Table],
    name: str,
    findings: Findings,
    output: Output,
    destination: Destination,
    hidden: Collection[str] = (),
) -> None:
    """Write rows that are read only once, and whose parts have one schema if it is Parquet."""
    if output.format == "parquet":
        return parquet.stream(rows, destination)
    plain = map(frames.as_plain, rows)
    if output.format == "csv":
        return csv.stream(plain, destination)
    first = next(plain)
    cells = chain([first.column_names], frames.rows_of(lambda: chain([first], plain)))
    layout = Layout({n for n, title in enumerate(first.column_names) if title in hidden})
    return workbook.write([Sheet(name, cells, 0, layout), *_other_sheets(findings)], destination)


def _upload(inputs: Inputs[Any], output: Output, context: Context) -> Original | None:
    """Parsed cells need the uploaded file only to keep a workbook's hidden columns hidden."""
    options, stored = inputs.table.read_with, dataset_files(inputs.request.dataset, context)
    is_parsed = output.cells == "parsed"
    if stored is None or options is None or (is_parsed and output.format != "xlsx"):
        return None
    try:
        if is_parsed:
            with context.store.open(stored.original) as file:
                if file.read(len(ZIP)) != ZIP:
                    return None
        content = context.store.read(stored.original)
    except FileNotFoundError:
        raise DatasetGoneError from None
    return Original(content, files.Options(**options), context.limits)


def _by_row(added: Columns) -> Iterator[Sequence[Any]]:
    n_rows, step = len(next(iter(added.values()))), rows_in_a_part(len(added))
    for start in range(0, n_rows, step):
        parts = (frames.as_array(c[start : start + step], keeps_type=True) for c in added.values())
        yield from zip(*(part.to_pylist() for part in parts), strict=True)


def _other_sheets(findings: Findings) -> Iterator[Sheet]:
    if findings.profiles:
        is_new = findings.inputs.model is not None
        yield Sheet("Profiles", list((_beside_the_fit if is_new else _profiles)(findings)))
    if reports := findings.preparation:
        rows = (list(vars(column).values()) for column in reports)
        yield Sheet("Preparation", [list(vars(reports[0])), *rows])
    if warnings := findings.result.warnings:
        yield Sheet("Warnings", [("code", "message"), *((w.code, w.message) for w in warnings)])
    if rules := findings.rules:
        names, fidelity = findings.cluster_names, rules.fidelity and Formatted(rules.fidelity, "0%")
        lines = [
            (each.cluster, names.get(each.cluster), each.text, fidelity) for each in rules.rules
        ]
        yield Sheet("Rules", [("cluster", "name", "rule", "fidelity_of_all_rules"), *lines])
    if findings.breakdowns:
        yield Sheet("Breakdowns", list(_breakdowns(findings)))


def _profiles(findings: Findings) -> Iterator[Sequence[Any]]:
    yield "cluster", "name", "rows", "summary", "feature", "mean", "overall_mean", "effect"
    for number, profile in findings.profiles.items():
        is_own = findings.inputs.labels is not None
        name = findings.groups.names[number] if is_own else findings.cluster_names.get(number)
        features = [(each.feature, *_figures(each)) for each in profile.features]
        for feature in features or [()]:
            yield number, name, profile.size, profile.summary, *feature


def _breakdowns(findings: Findings) -> Iterator[Sequence[Any]]:
    yield "column", "value", "cluster", "rows", "share_of_cluster"
    numbers, labels = findings.clusters
    sizes = np.bincount(labels[labels >= 0]).tolist()
    for each in findings.breakdowns:
        for number, size, counts in zip(numbers.tolist(), sizes, each.counts, strict=True):
            for value, count in zip(each.values, counts, strict=True):
                yield each.column, value, number, count, Formatted(count / size, "0%")


def _beside_the_fit(findings: Findings) -> Iterator[Sequence[Any]]:
    """A figure that the new rows cannot give is blank."""
    of_features = "feature", "new_mean", "new_overall_mean", "fit_mean", "fit_overall_mean"
    yield "cluster", "name", "new_rows", "fit_rows", "fit_summary", *of_features, "fit_effect"
    is_scored, means = isinstance(findings.result, PredictResult), findings.new_means
    sizes = dict(zip(*(each.tolist() for each in findings.sizes), strict=True)) if is_scored else {}
    for number, profile in findings.profiles.items():
        size = sizes.get(number, 0) if is_scored and findings.all_sizes != {} else None
        cluster = number, findings.cluster_names.get(number), size, profile.size, profile.summary
        features = [
            (each.feature, *(means.get((n, each.feature)) for n in (number, None)), *_figures(each))
            for each in profile.features
        ]
        for feature in features or [()]:
            yield *cluster, *feature


def _figures(feature: ProfileFeature) -> Sequence[Any]:
    return feature.mean, feature.overall_mean, Formatted(feature.effect, "0.00")
