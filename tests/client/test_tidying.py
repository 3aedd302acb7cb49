"""The client removes what it put on the service, and a result can still be exported."""

import subprocess
import sys

import pandas as pd
import pytest

from covey import Client, CoveyError
from tests.support import proxy as real_proxy
from tests.support.harness import ROOT, SIX, TWO_TRIOS

FRAME = pd.DataFrame(SIX, columns=["x", "y"]).assign(salary=range(6))
FIT = {"n_clusters": 2, "features": ["x", "y"]}


@pytest.fixture
def left(covey):
    """Return the ids of the jobs and datasets that are new since the test began."""

    def ids():
        pages = (covey.http.get(f"/{kind}?limit=1000").json() for kind in ("jobs", "datasets"))
        return {each["id"] for page in pages for each in page["items"]}

    before = ids()
    return lambda: ids() - before


def test_deleting_a_model_removes_the_jobs_that_hold_its_rows(connect, covey, left, name):
    client = connect(covey.url)
    first, second = (client.cluster(FRAME, **FIT, save_as=name) for _ in range(2))
    assert left() == {first.job_id, second.job_id}
    client.delete_model(name, version=2)
    assert left() == {first.job_id}
    client.delete_model(name)
    assert not left()


def test_a_job_goes_with_its_result_or_its_client(client, covey, left, name):
    kept = client.cluster(FRAME, **FIT, save_as=name)
    labels = client.cluster(FRAME, **FIT, save_as=name).labels
    assert client.predict(name, FRAME).labels.equals(labels)
    assert left() == {kept.job_id}
    client.close()
    assert not left()


@pytest.mark.parametrize("call", ["{}", "asyncio.run({})"], ids=["blocking", "async"])
def test_a_program_that_never_closes_its_client_leaves_no_job(covey, left, name, call):
    fit = call.format(f"client.cluster({SIX.tolist()}, n_clusters=2, save_as={name!r})")
    kind = "Client" if call == "{}" else "AsyncClient"
    script = f"import asyncio, covey; client = covey.{kind}({covey.url!r}); result = {fit}"
    ended = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "client", capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert covey.http.get(f"/models/{name}").is_success
    assert not left()


def test_a_job_whose_result_never_came_is_removed(covey, left, name):
    with real_proxy.running(covey.url) as proxy, Client(proxy.endpoint) as client:
        proxy.after = lambda method, path, status: 500 if "wait=" in path else status
        with pytest.raises(CoveyError):
            client.cluster(FRAME, **FIT, save_as=name)
        assert not left()


def test_a_result_is_exported_after_its_job_and_saves_nothing(connect, covey, left, name, tmp_path):
    with Client(covey.url) as first:
        fit = first.cluster(FRAME, **FIT, save_as=name)
    client = connect(covey.url)
    client.export(fit, tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").equals(FRAME.astype(int).assign(cluster=TWO_TRIOS))
    assert client.model(name).versions == [1]
    assert not left()


def test_an_export_has_the_models_numbers_and_names_or_is_refused(client, left, name, tmp_path):
    client.cluster(FRAME, **FIT, save_as=name)
    refit, path = client.cluster(FRAME[::-1], **FIT, save_as=name), tmp_path / "out.csv"
    client.name_clusters(name, {0: "Near", 1: "Far"})
    client.export(refit, path)
    rows = pd.read_csv(path)[["cluster", "cluster_name"]].to_numpy().tolist()
    assert rows == 3 * [[1, "Far"]] + 3 * [[0, "Near"]]
    client.delete_job(refit.job_id)
    with pytest.raises(CoveyError, match="would not number the clusters"):
        client.export(refit, path)
    assert client.model(name).versions == [1, 2]
    assert not left()


def test_a_delete_succeeds_though_its_answer_is_lost(connect, covey, left, name):
    seen = []

    def lose_the_first(method, path, status):
        seen.append((method, path))
        return None if method == "DELETE" and seen.count((method, path)) == 1 else status

    dataset = covey.http.post("/datasets", files={"file": b"x\n1\n2\n"}).json()["id"]
    with real_proxy.running(covey.url) as proxy:
        client = connect(proxy.endpoint)
        fit = client.cluster(SIX.tolist(), n_clusters=2, save_as=name)
        proxy.after = lose_the_first
        for delete, what in [
            (client.delete_job, fit.job_id),
            (client.delete_dataset, dataset),
            (client.delete_model, name),
        ]:
            delete(what)
            with pytest.raises(CoveyError, match="404"):
                delete(what)
    assert not left()
