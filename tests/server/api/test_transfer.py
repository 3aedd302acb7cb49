"""gzip in both directions, and `fields`."""

import gzip
import json

import pytest

from tests.support.harness import SIX, TWO_TRIOS, problem

BODY = json.dumps({"data": SIX.tolist(), "n_clusters": 2}).encode()
GZIP = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize("cut", [0, 9], ids=["one member", "two"])
@pytest.mark.parametrize("padding", [0, 3_000_000])
def test_a_gzipped_body_is_read_as_the_plain_one(covey, cut, padding):
    members = filter(None, [BODY[:cut], BODY[cut:] + b" " * padding])
    content = b"".join(map(gzip.compress, members))
    assert covey.http.post("/cluster", content=content, headers=GZIP).json()["labels"] == TWO_TRIOS


@pytest.mark.parametrize(
    "content",
    [BODY, b"", gzip.compress(BODY)[:-3], gzip.compress(BODY) + b"x"],
    # gzip's bytes hold the time, and every worker must collect the same names.
    ids=["plain", "empty", "cut short", "trailing bytes"],
)
def test_a_body_that_is_not_whole_gzip_is_refused(covey, content):
    problem(covey.http.post("/cluster", content=content, headers=GZIP), 400, "malformed_gzip")


def test_only_a_large_answer_is_gzipped_and_only_for_who_accepts_it(covey):
    large = {"dataset": "digits", "n_components": 5}
    packed, plain = (
        covey.post("/reduce", {"Accept-Encoding": e}, **large) for e in ("gzip", "identity")
    )
    assert packed.headers["content-encoding"] == "gzip"
    assert packed.content == plain.content
    assert packed.num_bytes_downloaded < 0.6 * plain.num_bytes_downloaded
    assert "content-encoding" not in covey.post("/reduce", data=SIX).headers


@pytest.mark.parametrize(
    ("accepted", "coding"),
    [
        (["gzip;q=0"], None),
        (["br, GZIP ; Q=0.000"], None),
        (["*, gzip;q=0"], None),
        (["*;q=0, identity"], None),
        (["gzip;q=0.5, identity"], None),
        (["notgzip, gzip;q=much"], None),
        ([""], None),
        (["GZip;q=0.001"], "gzip"),
        (["x-gzip"], "gzip"),
        (["*"], "gzip"),
        (["identity;q=0.5, gzip;q=1.0"], "gzip"),
        (["br", "gzip"], "gzip"),
    ],
)
def test_the_weights_of_accept_encoding_are_heeded(covey, accepted, coding):
    answer = covey.http.get("/openapi.json", headers=[("Accept-Encoding", a) for a in accepted])
    assert answer.headers.get("content-encoding") == coding
    assert "Accept-Encoding" in answer.headers["vary"]


def test_a_body_of_very_many_members_is_read(covey):
    content = gzip.compress(b"") * 300_000 + b"".join(gzip.compress(bytes([b])) for b in BODY)
    answer = covey.http.post("/cluster", content=content, headers=GZIP, timeout=15)
    assert answer.json()["labels"] == TWO_TRIOS


def test_fields_picks_from_a_result_and_from_a_jobs(covey):
    def post(query):
        return covey.http.post(f"/cluster?{query}", content=BODY)

    wanted = {"kind": "cluster", "warnings": [], "sizes": [3, 3]}
    assert post("fields=sizes").json() == wanted
    path = post("fields=sizes&mode=async").headers["location"]
    assert covey.http.get(f"{path}/result?wait=30").json() == wanted
    other = covey.http.get(f"{path}/result?fields=labels,n_clusters").json()
    assert other == {"kind": "cluster", "warnings": [], "labels": TWO_TRIOS, "n_clusters": 2}
    assert "sizes" in problem(post("fields=size"), 422)["detail"]
