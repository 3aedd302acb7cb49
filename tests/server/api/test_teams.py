"""Workspaces and roles. `make test-hosts` runs these on PostgreSQL and S3 too."""

import json
import re
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pandas as pd
import pytest

from app.server.api.access import is_open
from covey import Client, CoveyError
from tests.conftest import shared_settings
from tests.support.harness import (
    COVEY,
    ENDLESS,
    ROOT,
    SIX,
    TWO_TRIOS,
    Service,
    eventually,
    problem,
)
from tests.support.teams import KEYS, Member, keys_file, secret

pytestmark = pytest.mark.slow

PATHS = json.loads((ROOT / "openapi" / "openapi.json").read_text())["paths"]
ROUTES = [(method.upper(), path) for path in PATHS for method in PATHS[path] if not is_open(path)]
ROWS, CELL = {"data": SIX.tolist()}, "a-private-cell"
FOR_PREDICTING = {
    *(("GET", f"/models{rest}") for rest in ("", "/{name}", "/{name}/rules")),
    *(
        ("POST", f"/models/{{name}}/{route}{export}")
        for route in ("predict", "transform", "drift")
        for export in ("", "/export")
    ),
}


@pytest.fixture(scope="module")
def teams(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("teams")
    for name in "growth", "default":
        (folder / name).mkdir()
        pd.DataFrame(SIX, columns=["a", "b"]).to_parquet(folder / name / "rows.parquet")
    text = f'{keys_file()}[workspaces.growth]\nsources = ["{(folder / "growth").as_uri()}"]\n'
    (folder / "keys.toml").write_text(text)
    settings = shared_settings(request) | {
        "keys_file": folder / "keys.toml",
        "api_keys": secret("plain"),
        "sources": (folder / "default").as_uri(),
        "job_slots": 1,
        "max_queued_jobs": 12,
        "threads": 1,
    }
    with ExitStack() as held:
        service = held.enter_context(Service(folder / "data", **settings))
        members = {name: held.enter_context(Member(service, name)) for name in (*KEYS, "plain")}
        yield SimpleNamespace(folder=folder, **members)


def things_of(member, name):
    dataset = member.upload(f"x0,x1,note\n0,0,{CELL}\n0,1,b\n9,9,c\n9,10,d\n")
    job = member.submit("/cluster", dataset=dataset, n_clusters=2, save_as=name)
    assert member.job(job, wait=60)["status"] == "succeeded"
    member.http.put(f"/models/{name}/aliases/live", json={"version": 1}).raise_for_status()
    return SimpleNamespace(dataset=dataset, job=job, name=name)


def ask(member, method, template, things):
    """Send a route the request that would reach these things."""
    own_id = things.job if template.startswith("/jobs") else things.dataset
    path = template.format(id=own_id, name=things.name, alias="live")
    body = ROWS if template.startswith("/models") else {"dataset": things.dataset}
    bodies = {
        r"POST /evaluate.*": body | {"labels": "note"},
        r"POST /datasets": {"uri": "file:///"},
        r".*/edit": {"merge": [[0, 1]]},
        r"PATCH .*": {"cluster_names": {"0": "Theirs"}},
        r"PUT .*/aliases/.*": {"version": 1},
        r"(GET|DELETE) .*": None,
    }
    route = f"{method} {template}"
    body = next((each for pattern, each in bodies.items() if re.fullmatch(pattern, route)), body)
    return member.http.request(method, path, json=body)


@pytest.mark.parametrize(("owner", "other"), [("ann", "bo"), ("ann", "cy"), ("plain", "bo")])
def test_no_route_reaches_another_workspace(teams, name, owner, other):
    owner, other = vars(teams)[owner], vars(teams)[other]
    things = things_of(owner, name)
    places = f"/models/{name}", f"/jobs/{things.job}", f"/datasets/{things.dataset}"
    before = [owner.http.get(place).raise_for_status().json() for place in places]
    # These two add to the caller's own workspace, and are sent nothing that could be added.
    refused = {("POST", "/datasets"): 403, ("PUT", "/models/{name}/archive"): 422}
    for method, template in ROUTES:
        answer = ask(other, method, template, things)
        if (method, template.count("/")) == ("GET", 1):
            assert not [each for each in vars(things).values() if each in answer.text]
            assert answer.is_success
        else:
            assert answer.status_code == refused.get((method, template), 404), template
    assert [owner.http.get(place).json() for place in places] == before
    for listing, each in ("/models", name), ("/jobs", things.job), ("/datasets", things.dataset):
        assert each in owner.http.get(listing).text


def test_a_predict_key_reads_models_and_applies_them_to_inline_rows_alone(teams, name):
    things = things_of(teams.ann, name)
    for method, template in ROUTES:
        # The model is no reduction.
        allowed = 422 if "transform" in template else 200
        wanted = allowed if (method, template) in FOR_PREDICTING else 403
        assert ask(teams.checkout, method, template, things).status_code == wanted, template
    for route in "predict", "drift", "predict/export":
        problem(teams.checkout.post(f"/models/{name}/{route}", dataset=things.dataset), 403)
    problem(teams.checkout.post(f"/models/{name}/predict?mode=async", **ROWS), 403, "forbidden")

    frame = pd.DataFrame(SIX, list("uvwxyz"), ["x0", "x1"])
    with Client(teams.ann.url, secret("checkout")) as client:
        assert client.predict(name, frame).labels.to_dict() == dict(
            zip("uvwxyz", TWO_TRIOS, strict=True)
        )
        assert client.predict(name, SIX.repeat(9_000, axis=0)).labels.sum() == 27_000
        with pytest.raises(CoveyError, match="`write` key"):
            client.cluster(frame)


def test_two_teams_use_one_name_and_one_idempotency_key(teams):
    jobs = [
        member.submit(
            "/cluster", {"Idempotency-Key": "same"}, **ROWS, n_clusters=k, save_as="segments"
        )
        for member, k in ((teams.ann, 2), (teams.bo, 3))
    ]
    ended = teams.ann.job(jobs[0], wait=60), teams.bo.job(jobs[1], wait=60)
    assert [(job["submitted_by"], job["save_as"]) for job in ended] == [
        ("ann", "segments"),
        ("bo", "segments"),
    ]
    for member, k in (teams.ann, 2), (teams.bo, 3):
        assert len(set(member.result("/models/segments/predict", **ROWS)["labels"])) == k
    teams.bo.http.delete("/models/segments").raise_for_status()
    assert teams.checkout.http.get("/models/segments").json()["versions"] == [1]

    def listed(*options):
        command = COVEY, "models", "--json", *options
        return subprocess.check_output(command, env=teams.ann.environment, text=True)

    assert '"segments"' in listed("--workspace", "growth")
    assert '"segments"' not in listed()


def test_a_workspace_reads_only_its_own_sources(teams):
    def register(member, place):
        return member.post("/datasets", uri=(teams.folder / place).as_uri())

    for member, place in (teams.ann, "default"), (teams.bo, "default"), (teams.cy, "growth"):
        problem(register(member, place), 403, "forbidden")
    for member, place in (teams.ann, "growth"), (teams.cy, "default"):
        job = member.submit("/cluster", dataset=register(member, place).json()["id"], n_clusters=2)
        exported = member.http.get(f"/jobs/{job}/export?wait=60").raise_for_status()
        assert [int(line[-1]) for line in exported.text.splitlines()[1:]] == TWO_TRIOS


def test_a_full_queue_neither_refuses_nor_delays_another_workspace(teams):
    flood = [teams.ann.submit("/reduce", **ENDLESS)]
    eventually(lambda: teams.ann.job(flood[0])["started_at"])
    flood += [teams.ann.submit("/reduce", **ENDLESS) for _ in range(12)]
    problem(teams.ann.post("/reduce", **ENDLESS), 503, "queue_full")
    first, second = (teams.bo.submit("/reduce", **ENDLESS) for _ in range(2))
    # They take turns.
    order = (teams.ann, flood[0]), (teams.bo, first), (teams.ann, flood[1]), (teams.bo, second)
    for member, job in order:
        eventually(lambda member=member, job=job: member.job(job)["started_at"])
        member.http.delete(f"/jobs/{job}").raise_for_status()
    for job in flood[:1:-1]:
        teams.ann.http.delete(f"/jobs/{job}").raise_for_status()


def test_each_change_is_logged_with_the_keys_name(teams, name):
    ann, things = teams.ann, things_of(teams.ann, name)
    ann.result(f"/models/{name}/edit", merge=[[0, 1]])
    ann.http.patch(f"/models/{name}", json={"cluster_names": {"0": CELL}})
    for path in f"/models/{name}", f"/datasets/{things.dataset}", f"/jobs/{things.job}":
        ann.http.delete(path).raise_for_status()
    own = set(vars(things).values())
    lines = [line for line in ann.log_lines() if "action" in line and own & {*line.values()}]
    assert [(line["action"], line.get("version")) for line in lines] == [
        ("save", 1),
        ("alias", 1),
        ("edit", 2),
        ("name", None),
        *[("delete", None)] * 3,
    ]
    assert {(line["key_name"], line["workspace"]) for line in lines} == {("ann", "growth")}
    assert not re.search(f"{secret('')}|{CELL}", ann.log.read_text())


def test_an_upload_expires_in_any_workspace(teams):
    files, form = {"file": ("rows.csv", "a\n1\n2\n")}, {"ttl_s": 1}
    dataset = teams.bo.http.post("/datasets", files=files, data=form).json()["id"]
    assert any("workspaces/risk" in str(f) and dataset in f.name for f in teams.bo.stored_files())
    eventually(lambda: not any(dataset in file.name for file in teams.bo.stored_files()))


def test_the_file_is_read_again_unless_it_is_bad(start, tmp_path):
    (file := tmp_path / "keys.toml").write_text(keys_file(["ann"]))
    service = start(keys_file=file)
    made = subprocess.run(
        [COVEY, "keys", "new", "--workspace", "risk"], capture_output=True, text=True, check=True
    )
    old, new = secret("ann"), made.stderr.split()[-1]

    def status(key):
        return service.http.get("/models", headers={"Authorization": f"Bearer {key}"}).status_code

    file.write_text(made.stdout + "role =")
    eventually(lambda: "The last good file stays in force" in service.log.read_text())
    assert (status(old), status(new)) == (200, 401)
    file.write_text(made.stdout)
    eventually(lambda: status(old) == 401, 10)
    assert status(new) == 200
    file.write_text("")
    eventually(lambda: status(new) == 401, 10)
    problem(service.http.get("/models"), 401)


def test_a_bad_file_stops_the_start(tmp_path):
    (file := tmp_path / "keys.toml").write_text(keys_file().replace("predict", "read"))
    service = Service(tmp_path / "data", wait=False, keys_file=file)
    assert service.process.wait(120) != 0
    assert '"message":"COVEY_KEYS_FILE, line 10: `role`' in service.log.read_text()
    assert "Traceback" not in service.log.read_text()
    service.stop()
