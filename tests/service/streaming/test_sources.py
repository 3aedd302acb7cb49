"""Which files are read, how, and which never are."""

import os
import shutil
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.harness import problem, warning, warning_codes
from tests.support.sources import exported, finished, register, registered, written

SMALL = pd.DataFrame({"id": range(100, 106), "x": [0.0, 0, 1, 9, 9, 10], "y": [0, 1, 0, 9, 10, 9]})


def labelled(streaming, place, query="", **fields):
    job_id, _ = finished(
        streaming, "/cluster", dataset=registered(streaming, place), n_clusters=2, **fields
    )
    return exported(streaming, job_id, query).to_pydict()


def test_a_folder_is_read_as_spark_duckdb_and_pandas_leave_it(streaming, folder):
    def write(path, **columns):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), folder / path)

    words = pa.array(["a", "b"]).dictionary_encode()
    write(
        "year=2024/shop=a%2Fb/part-0.snappy.parquet",
        id=[1, 2],
        x=pa.array([0, 1], pa.int8()),
        note=words,
    )
    write("year=2024/shop=a%2Fb/part-1.snappy.parquet", id=pa.array([], pa.string()))
    write("year=2025/shop=__HIVE_DEFAULT_PARTITION__/part-0.parquet", x=[90.5], id=[3])
    write("_temporary/0/part-9.parquet", id=[4], x=[1])
    for marker in "_SUCCESS", ".part-0.crc", "README.txt":
        (folder / marker).write_text("x")
    (folder / "empty.parquet").touch()

    dataset = register(streaming, folder).json()
    assert [(c["name"], c["type"], c["role"], c["missing"]) for c in dataset["columns"]] == [
        ("id", "number", "id", 0),
        ("x", "number", "feature", 0),
        ("note", "text", "other", 1),
        ("year", "number", "feature", 0),
        ("shop", "text", "other", 1),
    ]
    assert (dataset["n_rows"], dataset["uri"]) == (3, folder.as_uri())
    assert "README.txt" in warning(dataset, "files_skipped")
    assert '"note"' in warning(dataset, "columns_absent")
    assert labelled(streaming, folder, "&cells=original") == {
        "id": [1, 2, 3],
        "x": [0, 1, 90.5],
        "note": ["a", "b", None],
        "year": [2024, 2024, 2025],
        "shop": ["a/b", "a/b", None],
        "cluster": [0, 0, 1],
    }


def test_one_huge_row_group_and_many_small_files_give_the_same(streaming, folder, rng):
    frame = pd.DataFrame(
        {"x": rng.standard_normal(1_200_000).astype("f4") + np.arange(1_200_000) % 2 * 9}
    )
    huge = labelled(
        streaming,
        written(frame, folder / "huge", 1, row_group_size=2_000_000) / "00000.parquet",
        scores=False,
    )
    assert huge == labelled(streaming, written(frame, folder / "many", 1_000), scores=False)
    assert huge["row"] == list(range(len(frame)))
    assert np.mean(np.array(huge["cluster"]) == np.arange(len(frame)) % 2) > 0.999


def test_odd_types_and_an_index_are_read_as_in_an_upload(streaming, covey, folder):
    frame = pd.DataFrame(
        {
            "price": [Decimal("1.5"), Decimal("2.5"), Decimal("90.0")],
            "vector": [[0.0, 1], [0, 2], [9, 9]],
            "day": [date(2024, 1, 1), None, date(2024, 3, 1)],
            "flag": [True, True, False],
            "long_id": [2**60 + 1, 2**60 + 2, 2**60 + 2],
            "blob": [b"a", b"b", b"c"],
        },
        pd.RangeIndex(10, 16, 2, name="ticket"),
    )
    folder.mkdir()
    frame.to_parquet(folder / "all.parquet")
    ours = register(streaming, folder).json()
    theirs = covey.http.get(f"/datasets/{covey.upload(frame.to_parquet())}").json()
    for field in "columns", "preview", "warnings":
        assert ours[field] == theirs[field]
    job_id, _ = finished(streaming, "/cluster", dataset=ours["id"], n_clusters=2, prepare="auto")
    lines = streaming.http.get(f"/jobs/{job_id}/export?cells=original").text.splitlines()
    assert lines[::3] == [
        '"ticket","price","day","flag","long_id","cluster"',
        f'14,90.0,"2024-03-01",false,{2**60 + 2},1',
    ]


def test_nothing_outside_the_allowed_places_can_be_read(streaming, covey, folder):
    allowed = folder.parent
    secret = written(SMALL, allowed.with_name(f"{allowed.name}-{folder.name}"), 1)
    for link, target in (
        ("file", secret / "00000.parquet"),
        ("folder", secret),
        ("own", streaming.data_dir),
    ):
        written(SMALL, folder / link, 1).joinpath("link.parquet").symlink_to(target)
    for uri in (
        secret.as_uri(),
        f"{allowed.as_uri()}/../{secret.name}",
        f"{allowed.as_uri()}/%2e%2e/{secret.name}",
        f"{allowed.as_uri()}-absent",
        allowed.parent.as_uri(),
        "s3://bucket/events",
        *((folder / link).as_uri() for link in ("file", "folder", "own", "file/link.parquet")),
    ):
        problem(register(streaming, uri), 403, "forbidden")
    assert "COVEY_SOURCES" in problem(register(covey, secret), 403)["detail"]
    for uri in (
        "http://127.0.0.1/a.parquet",
        "file://relative",
        f"{allowed.as_uri()}/%00",
        folder / "none",
    ):
        problem(register(streaming, uri), 422)


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("b.parquet", SMALL.to_parquet()[:-9], '"b.parquet" is not Parquet'),
        ("b.parquet", SMALL.astype({"x": str}).to_parquet(), 'Column "x" holds'),
        ("_delta_log/0.json", b"{}", "Delta Lake"),
    ],
    ids=["cut short", "another type", "Delta"],
)
def test_files_that_would_be_misread_are_refused(streaming, folder, file, content, words):
    (written(SMALL, folder, 1) / file).parent.mkdir(exist_ok=True)
    (folder / file).write_bytes(content)
    assert words in problem(register(streaming, folder), 422)["detail"]


def rewrite_keeping_size_and_time(file):
    before = file.stat()
    pq.write_table(pq.read_table(file).sort_by([("id", "descending")]), file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (rewrite_keeping_size_and_time, "has changed"),
        (os.unlink, "has gone"),
        (lambda file: shutil.copy(file, file.with_name("more.parquet")), "is new"),
    ],
)
def test_a_source_that_has_changed_gives_no_result_and_no_export(streaming, folder, change, words):
    body = {"dataset": registered(streaming, written(SMALL, folder, 2)), "n_clusters": 2}
    job_id, result = finished(streaming, "/cluster", **body)
    assert warning_codes(result) == []
    change(folder / "00001.parquet")
    for response in (
        streaming.post("/cluster", **body),
        streaming.http.get(f"/jobs/{job_id}/export"),
    ):
        assert words in problem(response, 409, "source_changed")["detail"]


def test_coveys_own_folder_is_never_a_source(start, tmp_path):
    service = start(sources=tmp_path.as_uri())
    dataset = service.upload(SMALL.to_parquet())
    for place in (
        service.data_dir / "store/datasets/originals" / dataset,
        service.data_dir,
        tmp_path,
    ):
        assert "own storage" in problem(register(service, place), 403)["detail"]


def test_deleting_the_dataset_leaves_its_files_and_its_jobs(streaming, folder):
    dataset = registered(streaming, written(SMALL, folder, 2))
    job_id, _ = finished(streaming, "/reduce", dataset=dataset)
    streaming.http.delete(f"/datasets/{dataset}").raise_for_status()
    assert exported(streaming, job_id)["id"].to_pylist() == SMALL["id"].tolist()
    pd.testing.assert_frame_equal(pd.read_parquet(folder), SMALL)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([date.max]).cast(pa.timestamp("us")), pa.array([1], pa.timestamp("ns"))),
        (pa.array([2**63 + 5], pa.uint64()), pa.array([1])),
        (pa.array([2**60 + 1]), pa.array([0.5])),
    ],
)
def test_a_value_that_the_common_type_would_change_is_refused(streaming, folder, first, second):
    for part, cells in enumerate([first, second]):
        (folder / f"day={part}").mkdir(parents=True)
        pq.write_table(pa.table({"x": [part], "odd": cells}), folder / f"day={part}" / "0.parquet")
    detail = problem(register(streaming, folder), 422)["detail"]
    assert detail.startswith('Column "odd"')
    assert '"0.parquet" in folder "day=0"' in detail


def test_the_rows_of_a_prediction_keep_their_ids(streaming, folder, name):
    dataset = registered(streaming, written(SMALL, folder, 2))
    streaming.cluster(dataset=dataset, n_clusters=2, save_as=name)
    job_id, _ = finished(streaming, f"/models/{name}/predict", dataset=dataset)
    shown = streaming.http.get(f"/jobs/{job_id}/rows").json()["columns"]
    assert shown[0] == {"name": "id", "values": SMALL["id"].tolist()}


def test_a_row_with_no_id_is_not_given_one_that_another_could_have(streaming, folder):
    frame = SMALL.assign(id=pd.array([1, None, 3, 4, 5, 6], "Int64"))
    dataset = registered(streaming, written(frame, folder, 1))
    result = streaming.cluster(dataset=dataset, id_column="id", n_clusters=2, include=["profiles"])
    assert sorted(result["profiles"][0]["examples"]) == ["(no id, row 1)", "1", "3"]


def test_silhouettes_that_no_export_has_stay_in_the_result(streaming, folder):
    dataset = registered(streaming, written(SMALL.assign(kind=list("aaabbb")), folder, 1))
    result = streaming.evaluate(dataset=dataset, labels="kind", include=["silhouette_samples"])
    assert len(result["silhouette_samples"]) == len(SMALL)
