"""Small files for the tests to upload."""

import io

import numpy as np
import openpyxl
import pyarrow.parquet as pq

from app.storage import datasets, table_file
from tests.support.harness import problem


def upload(service, content, filename="table", **fields):
    content = content.encode() if isinstance(content, str) else content
    return service.http.post("/datasets", files={"file": (filename, content)}, data=fields)


def dataset(service, content, **fields):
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


def parquet(table, **options):
    return _written(lambda file: pq.write_table(table, file, **options))


def npy(array):
    return _written(lambda file: np.save(file, array))


def _written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def refused(service, content, **fields):
    return problem(upload(service, content, **fields), 422)["detail"]


def stored(service, uploaded):
    return table_file.load(service.store, datasets.files(uploaded["id"]).table)


def values(uploaded):
    return [list(row.values()) for row in uploaded["preview"]]


def described(uploaded, key):
    return [column[key] for column in uploaded["columns"]]
