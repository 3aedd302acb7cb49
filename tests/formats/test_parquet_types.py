"""Parquet's units of time and pandas' indexes, in an upload and in a source."""

from datetime import UTC, datetime, timedelta

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from app.core.preprocessing.column_types.date import Date
from app.core.preprocessing.encoder import Encoder
from app.formats.arrow_tables import Layout
from app.formats.files import Options, parquet
from app.settings import Settings
from app.storage.sources.access import Access, Location
from app.storage.sources.discovery import discover

LIMITS = Settings(memory_limit_mb=200).limits()


@pytest.fixture(params=["upload", "source"])
def read(request, tmp_path):
    def read(rows):
        file = tmp_path / "rows.parquet"
        pq.write_table(pa.table(rows), file)
        if request.param == "upload":
            return parquet.read(file.read_bytes(), Options(), LIMITS).table
        found = discover(Location.on_disk(file), Access((tmp_path.as_uri(),)), LIMITS)
        return found.source.layout.table(found.head)

    return read


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_duration_is_seconds(read, unit):
    waits = [timedelta(minutes=2), None, timedelta(days=4_000, seconds=1), timedelta(seconds=-3)]
    table = read({"wait": pa.array(waits, pa.duration(unit))})
    np.testing.assert_array_equal(table.numbers[:, 0], [120, np.nan, 345_600_001, -3])
    assert table.units == {"wait": "s"}


def test_a_layout_that_was_stored_with_no_unit_keeps_its_ticks():
    stored = b'{"fields":{"w":{"stored":"w","kind":"text"}},"id_column":null,"set_aside":[]}'
    rows = pa.table({"w": pa.array([2_000], pa.duration("ms"))})
    table = msgspec.json.decode(stored, type=Layout).table(rows)
    assert (table.texts, table.units) == ({"w": ["2000"]}, {})


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Paris"])
def test_an_instant_is_one_number_in_any_unit_and_zone(read, zone):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    moments = [start + timedelta(days=30 * n, seconds=n * 1_000.25) for n in range(12)]
    fitted = read({"x": [0] * 12, "at": pa.array(moments, pa.timestamp("ms", "UTC"))})
    encoder = Encoder([Date.of(fitted, "at")])
    for unit in "ms", "us", "ns":
        new = read({"x": [0] * 12, "at": pa.array(moments, pa.timestamp(unit, zone))})
        np.testing.assert_allclose(encoder.transform(new), encoder.transform(fitted), 1e-13)


def test_no_level_of_an_index_is_a_feature(read):
    frame = pd.DataFrame({"shop": list("aabb"), "kind": list("pqpq"), "x": [1.5, 2, 3, 4]})
    table = read(frame.set_index(["shop", "kind"]))
    assert (table.id_column, list(table.set_aside)) == ("shop", ["kind"])


def test_an_index_that_has_lost_its_metadata_is_no_feature(read):
    table = read({"x": [1.5, 2, 3], "__index_level_0__": [7, 0, 40]})
    assert (table.id_column, table.names) == ("row_name", ["row_name", "x"])
