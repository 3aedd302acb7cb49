"""Small files for the tests to upload."""

import io
import json
import tempfile
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlwt

from app.errors import CoveyError
from app.storage import datasets, table_file
from tests.support.direct import Direct
from tests.support.harness import problem


def upload(service, content, filename="table", **fields):
    content = content.encode() if isinstance(content, str) else content
    return service.http.post("/datasets", files={"file": (filename, content)}, data=fields)


def dataset(service, content, **fields):
    if isinstance(service, Direct):
        return service.dataset(content, **fields)
    response = upload(service, content, **fields)
    assert response.status_code == 201, (response.text, service.log.read_text()[-3000:])
    return response.json()


def xlsx(change=lambda sheet: None, /, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        change(sheet)
    return _written(book.save)


def xls(**sheets):
    book, as_date = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                sheet.write(row, column, cell, *[as_date] * isinstance(cell, datetime))
    return _written(book.save)


def zipped(parts, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def sav(frame, **options):
    return _saved(lambda path: pyreadstat.write_sav(frame, path, **options))


def dta(frame, **options):
    return _saved(lambda path: pyreadstat.write_dta(frame, path, **options))


def _saved(write):
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / "table")
        return path.read_bytes()


def parquet(table, **options):
    return _written(lambda file: pq.write_table(table, file, **options))


def npy(array):
    return _written(lambda file: np.save(file, array))


def _written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def refused(service, content, **fields):
    if not isinstance(service, Direct):
        return problem(upload(service, content, **fields), 422)["detail"]
    with pytest.raises(CoveyError) as refusal:
        service.dataset(content, **fields)
    assert refusal.value.status == 422
    assert len(json.dumps(refusal.value.problem())) < 2_000
    return refusal.value.detail


def stored(service, uploaded):
    return table_file.load(service.store, datasets.files(uploaded["id"]).table)


def values(uploaded):
    return [list(row.values()) for row in uploaded["preview"]]


def described(uploaded, key):
    return [column[key] for column in uploaded["columns"]]
