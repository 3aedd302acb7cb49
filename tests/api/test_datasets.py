from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

from app.errors import NotFoundError
from app.storage import datasets
from tests.harness import eventually, pointers, problem
from tests.uploads import dataset, npy, parquet, upload

TABLE = "name,x,kind\nAda,1.5,a\nBo,,a\n"
FORM = {"Content-Type": "multipart/form-data; boundary=b"}


def files_of(service, uploaded):
    return [path for path in service.stored_files() if uploaded["id"] in path.name]


def test_an_upload_is_described_until_it_is_deleted(covey):
    response = upload(covey, TABLE, filename="größe.csv")
    uploaded, location = response.json(), response.headers["location"]
    assert (response.status_code, location) == (201, f"/datasets/{uploaded['id']}")
    assert (uploaded["filename"], uploaded["n_rows"], uploaded["expires_at"]) == (
        "größe.csv",
        2,
        None,
    )
    assert uploaded["columns"] == [
        {"name": "name", "type": "text", "role": "id", "missing": 0},
        {"name": "x", "type": "number", "role": "feature", "missing": 1},
        {"name": "kind", "type": "text", "role": "other", "missing": 0},
    ]
    assert covey.http.get(location).json() == uploaded

    assert covey.http.delete(location).status_code == 204
    assert files_of(covey, uploaded) == []
    problem(covey.http.get(location), 404, "not_found")
    problem(covey.http.delete(location), 404, "not_found")


def test_a_description_too_large_for_memory_arrives_whole(covey):
    assert len(dataset(covey, npy(np.zeros((5, 12_000))))["columns"]) == 12_000


def test_the_list_is_paged_from_the_newest(covey):
    ids = [dataset(covey, TABLE)["id"] for _ in range(3)]
    first = covey.http.get("/datasets?limit=2").json()
    second = covey.http.get(
        "/datasets", params={"cursor": first["next_cursor"], "limit": 1_000}
    ).json()
    assert [item["id"] for item in first["items"] + second["items"][:1]] == ids[::-1]
    assert second["next_cursor"] is None
    assert list(first["items"][0]) == [
        "id",
        "filename",
        "n_rows",
        "n_columns",
        "created_at",
        "expires_at",
    ]
    problem(covey.http.get("/datasets?cursor=nonsense"), 422)


def test_an_expired_dataset_is_gone_at_once_and_its_files_follow(covey):
    lasting, brief = dataset(covey, TABLE, ttl_s=600), dataset(covey, TABLE, ttl_s=0.000_001)
    problem(covey.http.get(f"/datasets/{brief['id']}"), 404)
    assert covey.http.get("/datasets").json()["items"][0]["id"] == lasting["id"]
    eventually(lambda: not files_of(covey, brief))

    created, expires = (
        datetime.fromisoformat(lasting[key]) for key in ("created_at", "expires_at")
    )
    assert (expires - created).total_seconds() == 600
    assert covey.http.delete(f"/datasets/{lasting['id']}").status_code == 204
    assert files_of(covey, lasting) == []


def test_only_an_old_table_with_no_description_is_swept(covey):
    published, orphan = dataset(covey, TABLE), {"id": datasets.new_id()}
    covey.store.put(datasets.new_table_key(orphan["id"]), b"table")
    now, hour = datetime.now(UTC), timedelta(hours=1)
    datasets.remove_orphans(covey.store, before=now - hour)
    assert files_of(covey, orphan)
    datasets.remove_orphans(covey.store, before=now + hour)
    assert (len(files_of(covey, published)), files_of(covey, orphan)) == (2, [])


@pytest.mark.parametrize("form", ["../descriptions/{}", "{}\n", "{}/", "", "0" * 32])
def test_only_an_exact_id_has_a_table(covey, form):
    with pytest.raises(NotFoundError) as refusal:
        datasets.table_key(covey.store, form.format(dataset(covey, TABLE)["id"]))
    assert pointers(refusal.value.problem()) == ["#/dataset"]


def test_empty_fields_count_as_absent(covey):
    untouched = dict.fromkeys(["delimiter", "decimal", "header", "encoding", "sheet", "ttl_s"], "")
    assert dataset(covey, TABLE, **untouched)["preview"] == dataset(covey, TABLE)["preview"]


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("delimiter", "::", "one ASCII character"),
        ("decimal", ";", "'.' or ','"),
        ("header", "maybe", "boolean"),
        ("encoding", "rot13", "utf-8"),
        ("ttl_s", "0", "greater than 0"),
        ("ttl_s", "nan", "`ttl_s`"),
        ("delimeter", ";", "`delimiter`"),
    ],
)
def test_a_bad_field_is_pointed_at(covey, name, value, words):
    refusal = problem(upload(covey, TABLE, **{name: value}), 422)
    assert pointers(refusal) == [f"#/{name}"]
    assert words in refusal["detail"]


@pytest.mark.parametrize("encoding", ["nonsense", "rot13", "a\0b", "utf-16"])
def test_an_empty_file_is_refused_in_any_encoding(covey, encoding):
    problem(upload(covey, "", encoding=encoding), 422)


def test_a_body_that_is_no_form_with_a_file_is_refused(covey):
    problem(covey.http.post("/datasets", content=TABLE), 415)
    no_file = covey.http.post("/datasets", files={"header": (None, "true")})
    assert pointers(problem(no_file, 422)) == ["#/file"]
    cut_short = f'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n{TABLE}'
    for body in (cut_short, "nonsense", ""):
        problem(covey.http.post("/datasets", content=body, headers=FORM), 422)


def test_the_limits_on_bodies_cells_and_memory_hold(start):
    strict = start(max_body_mb=2, max_cells=1_000, memory_limit_mb=1)
    problem(upload(strict, b"1\n" * 1_100_000), 413, "body_too_large")
    problem(strict.http.post("/datasets", content=iter([b" " * 100_000] * 21), headers=FORM), 413)
    for content in ("1,2\n" * 501, parquet(pa.table({"v": [[0.5] * 1_001]}))):
        assert "COVEY_MAX_CELLS" in problem(upload(strict, content), 422, "too_large")["detail"]
    assert "COVEY_MEMORY_LIMIT_MB" in problem(upload(strict, "a" * 500_000), 422)["detail"]


def test_swagger_ui_uploads_a_file_with_the_other_fields_untouched(covey, page):
    page.goto(f"{covey.url}/docs")
    page.get_by_text("Upload a table").click()
    picked = {"name": "picked.csv", "mimeType": "text/csv", "buffer": TABLE.encode()}
    page.locator("input[type=file]").set_input_files(picked)
    page.wait_for_timeout(500)
    with page.expect_response("**/datasets") as answer:
        page.get_by_role("button", name="Execute").click()
    assert answer.value.status == 201, answer.value.text()
    uploaded = answer.value.json()
    assert (uploaded["filename"], uploaded["n_rows"], uploaded["expires_at"]) == (
        "picked.csv",
        2,
        None,
    )
