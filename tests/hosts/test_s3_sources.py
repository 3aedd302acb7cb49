"""Sources in S3, read by one process and by Dask's workers."""

import re
import uuid

import pyarrow.parquet as pq
import pytest
from obstore.store import S3Store

from app.errors import ForbiddenError, InvalidRequestError, SourceChangedError
from app.storage.sources import files, s3
from app.storage.sources.access import Access, Location
from tests.support import dask_cluster
from tests.support.harness import problem
from tests.support.sources import (
    MEMORY_LIMIT_MB,
    TABLE_LOGS,
    customers,
    exported,
    finished,
    register,
    registered,
)

pytestmark = pytest.mark.hosts

FRAME = customers()
FIT = {"n_clusters": 4, "prepare": "auto", "exclude": ["segment"], "sample_size": 500}


@pytest.fixture
def bucket(servers):
    s3._client.cache_clear()
    return S3Store.from_url("s3://covey", client_options={"allow_http": True})


def test_a_folder_in_s3_gives_the_same_alone_and_on_dask(servers, bucket, start, tmp_path):
    top = uuid.uuid4().hex
    # The first file is read in ranges, and the others are small enough for one request.
    for segment, rows in FRAME.groupby("segment"):
        content = rows.drop(columns="segment").to_parquet(index=False, row_group_size=40_000)
        bucket.put(f"{top}/events/segment={segment}%20{segment}/part-0.parquet", content)
    bucket.put(f"{top}/events/_SUCCESS", b"")
    bucket.put(f"{top}/events-private/part-0.parquet", content)
    servers.s3.mark(uri := f"s3://covey/{top}/events/")
    settings = {"sources": uri.rstrip("/"), "memory_limit_mb": MEMORY_LIMIT_MB}

    alone = start(**settings)
    for other in "events-private", "events/../events-private", "":
        problem(register(alone, f"s3://covey/{top}/{other}"), 403)
    problem(register(alone, f"{uri}none"), 422)
    dataset = registered(alone, uri)
    job_id, result = finished(alone, "/cluster", dataset=dataset, **FIT)
    table = exported(alone, job_id, "&cells=original")
    assert result["sizes"] == FRAME["segment"].value_counts().tolist()
    assert table["segment"][-1].as_py() == "d d"
    alone.stop()

    with dask_cluster.running(tmp_path) as cluster:
        cluster.add_worker()
        on_dask = start(**settings, dask_scheduler=cluster.address)
        again, same = finished(on_dask, "/cluster", dataset=dataset, **FIT)
    assert (same, exported(on_dask, again, "&cells=original")) == (result, table)

    bucket.put(f"{top}/events/segment=a%20a/part-0.parquet", content)
    problem(on_dask.http.get(f"/jobs/{job_id}/export"), 409, "source_changed")


def test_coveys_own_place_in_the_bucket_is_never_a_source(start):
    service = start(sources="s3://covey")
    dataset = service.upload(FRAME[:9].to_parquet())
    for uri in f"{service.places.storage_url}/datasets/originals/{dataset}", "s3://covey/":
        assert "own storage" in problem(register(service, uri), 403)["detail"]


@pytest.mark.parametrize("n_rows", [9, len(FRAME)], ids=["in one request", "in ranges"])
def test_a_file_that_is_replaced_after_the_listing_is_not_read(bucket, n_rows):
    key, access = f"{uuid.uuid4().hex}/a.parquet", Access(("s3://covey",))
    bucket.put(key, FRAME[:n_rows].to_parquet())
    [file] = files.listed(root := Location("covey", key), access)
    bucket.put(key, FRAME[:n_rows][::-1].to_parquet())
    with pytest.raises(SourceChangedError), files.opened(root, file) as stream:
        pq.read_metadata(stream)


def test_keys_with_two_slashes_are_read_where_a_folders_head_is_denied(bucket, s3_proxy, start):
    top, asked = uuid.uuid4().hex, set()
    for name, rows in ("a.parquet", FRAME[:5]), ("odd/b.parquet", FRAME[5:9]):
        bucket.put(f"{top}/events/{name}", rows.to_parquet(index=False))

    def deny_head(method, path, status):
        asked.add(path)
        return 403 if method == "HEAD" and f"/{top}/" in path else status

    def double_a_slash(path, content):
        """SeaweedFS stores no such key, but answers to one."""
        return re.sub(rb"odd(/|%2F)", rb"odd\1\1", content) if "list-type" in path else content

    s3_proxy.after, s3_proxy.rewrite = deny_head, double_a_slash
    service = start(sources=f"s3://covey/{top}")
    dataset = registered(service, f"s3://covey/{top}/events")
    job_id, _ = finished(service, "/cluster", dataset=dataset, n_clusters=2, features=["m1"])
    assert exported(service, job_id)["customer_id"].to_pylist() == [f"c{n}" for n in range(9)]
    assert f"/covey/{top}/events/odd//b.parquet" in asked

    s3_proxy.after = lambda method, path, status: 403 if top in path else status
    denial = b"<Error><Code>AccessDenied</Code></Error>"
    s3_proxy.rewrite = lambda path, content: denial if top in path else content
    refusal = problem(register(service, f"s3://covey/{top}/events"), 503)
    assert "403 (AccessDenied)" in refusal["detail"]


@pytest.mark.parametrize("uri", ["s3://b//own", "s3://b/a//own/x", "s3://b/c//d"])
def test_two_slashes_lead_to_no_forbidden_place(uri):
    own = Location("b", "own"), Location("b", "a/own")
    allowed = "s3://b" if "own" in uri else "s3://b/c/d"
    with pytest.raises(ForbiddenError):
        Access((allowed,), own).require(Location.of(uri))


@pytest.mark.parametrize(("log", "place", "words"), TABLE_LOGS)
def test_no_folder_of_a_table_with_a_log_is_read(bucket, log, place, words):
    top = uuid.uuid4().hex
    bucket.put(f"{top}/{log}", b"{}")
    bucket.put(f"{(folder := f'{top}/{place}'.rstrip('/'))}/a.parquet", FRAME[:9].to_parquet())
    with pytest.raises(InvalidRequestError, match=words):
        files.listed(Location("covey", folder), Access(("s3://covey",)))
