import json
from dataclasses import astuple
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris

from app.errors import NotFoundError
from app.storage import datasets
from tests.support.harness import eventually, pointers, problem
from tests.support.uploads import dataset, npy, upload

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


@pytest.mark.parametrize(
    ("content", "stored_as", "true_format"),
    [('[{"x": 1.5}]', {"format": "csv", "is_json": True}, "json"), (TABLE, {}, "csv")],
)
def test_an_earlier_releases_description_has_todays_form(covey, content, stored_as, true_format):
    uploaded = dataset(covey, content)
    assert (uploaded["detected"]["format"], uploaded["uri"]) == (true_format, None)
    assert "is_json" not in uploaded["detected"]
    earlier = uploaded | {"detected": uploaded["detected"] | stored_as}
    del earlier["uri"]
    datasets.publish(covey.store, uploaded["id"], json.dumps(earlier).encode(), None)
    assert covey.http.get(f"/datasets/{uploaded['id']}").json() == uploaded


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
    for source, key in zip(
        *(astuple(datasets.files(d["id"])) for d in (published, orphan)), strict=True
    ):
        covey.store.copy(source, key)
    now, hour = datetime.now(UTC), timedelta(hours=1)
    datasets.remove_orphans(covey.store, before=now - hour)
    assert files_of(covey, orphan)
    datasets.remove_orphans(covey.store, before=now + hour)
    assert (len(files_of(covey, published)), files_of(covey, orphan)) == (3, [])


@pytest.mark.parametrize("form", ["../descriptions/{}", "{}\n", "{}/", "", "0" * 32])
def test_only_an_exact_id_has_a_table(covey, form):
    with pytest.raises(NotFoundError) as refusal:
        datasets.require(covey.store, form.format(dataset(covey, TABLE)["id"]))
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


@pytest.mark.parametrize(("name", "load"), [("iris", load_iris), ("digits", load_digits)])
def test_a_built_in_set_is_described_and_cannot_be_removed(covey, name, load):
    assert "built in" in problem(covey.http.delete(f"/datasets/{name}"), 404)["detail"]
    described, theirs = covey.http.get(f"/datasets/{name}").json(), load()
    roles = {column["name"]: column["role"] for column in described["columns"]}
    assert roles == dict.fromkeys(theirs.feature_names, "feature") | {"target": "other"}
    assert described["n_rows"] == len(theirs.data)
    assert list(described["preview"][4].values()) == [*theirs.data[4], theirs.target[4]]
