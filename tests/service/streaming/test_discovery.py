"""Folders whose files disagree, or that belong to a table with a log."""

from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from app.errors import InvalidRequestError
from app.settings import Settings
from app.storage.sources.access import Access, Location
from app.storage.sources.discovery import discover
from tests.support.harness import warning_codes
from tests.support.sources import TABLE_LOGS, exported, finished, register

LIMITS = Settings(memory_limit_mb=200).limits()
X = [0.5, 9.5]


def write(folder, *files, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for number, rows in enumerate(files):
        pq.write_table(pa.table(rows), folder / f"{number}.parquet", **options)
    return folder


def found_in(folder, limits=LIMITS):
    return discover(Location.on_disk(folder), Access((folder.as_uri(),)), limits)


def table_of(found):
    source = found.source
    [rows] = source.reader.blocks(source.pieces, source.reader.schema.names, source.n_rows)
    return source.layout.table(rows)


def codes(found):
    return [notice.code for notice in found.notices]


@pytest.mark.parametrize(
    "indexes",
    [(None, [0, 2, 7]), ([0, 2, 7], None), ([0, 2, 7], [0, 1, 5])],
    ids=["in the second", "in the first", "in both"],
)
def test_a_filtered_frames_row_numbers_are_no_feature_and_no_id(streaming, folder, indexes):
    frames = [
        pd.DataFrame({"who": list(names), "x": [0.5, 1, 9]}, index)
        for names, index in zip(["abc", "def"], indexes, strict=True)
    ]
    dataset = register(streaming, write(folder, *frames)).json()
    assert warning_codes(dataset) == []
    job_id, result = finished(streaming, "/cluster", dataset=dataset["id"], n_clusters=2)
    assert result["features"] == ["x"]
    assert exported(streaming, job_id).to_pydict() == {
        "who": list("abcdef"),
        "cluster": [0, 0, 1] * 2,
    }


def test_an_index_that_only_a_later_file_has_is_no_feature(tmp_path):
    later = pd.DataFrame({"x": X}, pd.Index([5, 3], name="visit"))
    assert found_in(write(tmp_path, {"x": X}, later)).source.layout.set_aside == ["visit"]


@pytest.mark.parametrize(("log", "place", "words"), TABLE_LOGS)
def test_no_folder_of_a_table_with_a_log_is_read(tmp_path, log, place, words):
    (tmp_path / "table" / log).parent.mkdir(parents=True)
    (tmp_path / "table" / log).write_text("{}")
    inside = write(tmp_path / "table" / place, {"x": X})
    with pytest.raises(InvalidRequestError, match=words):
        found_in(inside)
    write(tmp_path / "links", {"x": X}).joinpath("more").symlink_to(inside)
    with pytest.raises(InvalidRequestError, match=words):
        discover(Location.on_disk(tmp_path / "links"), Access((tmp_path.as_uri(),)), LIMITS)
    assert found_in(write(tmp_path / "table-export", {"x": X})).source.n_rows == 2


def test_a_folder_beside_some_other_metadata_is_read(tmp_path):
    write(tmp_path / "metadata").joinpath("schema.json").write_text("{}")
    assert found_in(write(tmp_path / "data", {"x": X})).source.n_rows == 2


def test_parquet_with_no_ending_is_read_beside_the_rest(tmp_path):
    content = (write(tmp_path, {"x": X}) / "0.parquet").read_bytes()
    for name in "000000_0", "1.parquet.gzip", "0.parquet.bak":
        (tmp_path / name).write_bytes(content)
    (tmp_path / "README").write_text("Events")
    source = found_in(tmp_path).source
    assert (source.n_rows, [f.name for f in source.others]) == (6, ["0.parquet.bak", "README"])


def test_a_tensor_is_a_vector(tmp_path):
    tensors = np.arange(8, dtype="f4").reshape(2, 2, 2)
    rows = {"x": X, "v": pa.FixedShapeTensorArray.from_numpy_ndarray(tensors)}
    vectors = table_of(found_in(write(tmp_path, rows, {"x": X}))).vectors["v"]
    np.testing.assert_array_equal(vectors, [*tensors.reshape(2, 4), *np.full((2, 4), np.nan)])


def test_vectors_that_begin_below_the_first_rows_are_kept(tmp_path):
    write(tmp_path, {"x": np.full(10_001, 0.5)}, {"x": X, "v": [None, [1.0, 2]]})
    assert table_of(found_in(tmp_path)).vectors["v"][-1].tolist() == [1, 2]


@pytest.mark.parametrize("zone", ["Etc/UTC", "+00:00", "Asia/Tokyo"])
def test_zones_may_differ_but_not_be_absent(tmp_path, zone):
    def at(unit, zone):
        return {"at": pa.array([datetime(2024, 1, 1, 12, tzinfo=UTC)], pa.timestamp(unit, zone))}

    table = table_of(found_in(write(tmp_path, at("ms", "UTC"), at("us", zone))))
    assert table.texts["at"] == ["2024-01-01 12:00:00.000000Z"] * 2
    with pytest.raises(InvalidRequestError, match="Give it one type"):
        found_in(write(tmp_path, at("ms", "UTC"), at("ms", None)))


def test_durations_of_two_units_are_seconds(tmp_path):
    files = ({"wait": pa.array([1_500], pa.duration(unit))} for unit in ("s", "ms"))
    assert table_of(found_in(write(tmp_path, *files))).numbers.tolist() == [[1_500], [1.5]]


@pytest.mark.parametrize("has_statistics", [True, False])
@pytest.mark.parametrize(
    "blank",
    [
        pa.nulls(2),
        pa.nulls(2, pa.int32()),
        pa.array([np.nan] * 2),
        pa.nulls(2, pa.list_(pa.int8())),
    ],
    ids=["null", "integer", "NaN", "list"],
)
def test_a_column_with_no_value_in_a_file_takes_the_type_of_the_others(
    tmp_path, blank, has_statistics
):
    empty = {"x": X, "note": blank, "never": blank}
    write(tmp_path, empty, empty | {"note": ["a", "b"]}, empty, write_statistics=has_statistics)
    found = found_in(tmp_path)
    assert table_of(found).texts == {
        "note": [None, None, "a", "b", None, None],
        "never": [None] * 6,
    }
    assert (found.gaps["note"], found.gaps["never"], codes(found)) == (4, 6, ["empty_column"])


@pytest.mark.parametrize("kind", [int, str, Decimal])
@pytest.mark.parametrize(("last", "id_column"), [(20_000, "id"), (17, None), (None, None)])
def test_ids_are_checked_below_the_first_rows(tmp_path, kind, last, id_column):
    first = {"id": list(map(kind, range(20_000))), "x": np.full(20_000, 0.5)}
    later = {"id": [kind(30_000), last and kind(last)], "x": X}
    found = found_in(write(tmp_path, first, later, write_statistics=False))
    layout = found.source.layout
    assert layout.id_column == id_column
    assert (layout.set_aside, codes(found)) == (
        ([], []) if id_column else (["id"], ["ids_not_distinct"])
    )


def test_a_numbering_that_starts_again_is_found_among_too_many_ids(tmp_path):
    rows = {"id": np.arange(200_000), "x": np.full(200_000, 0.5)}
    limits = Settings(memory_limit_mb=1).limits()
    assert found_in(write(tmp_path, rows, rows), limits).source.layout.id_column is None
