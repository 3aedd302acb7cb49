"""Aliases, edits and rules over HTTP."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tests.support.harness import SIX, problem


def test_an_alias_holds_its_version_through_refits_and_deletes(covey, name):
    path, live = f"/models/{name}", {"version": "production"}
    covey.cluster(data=SIX, n_clusters=2, save_as=name)
    named = covey.http.put(f"{path}/aliases/production", json={"version": 1})
    assert named.json()["aliases"] == {"production": 1}
    covey.cluster(data=SIX, n_clusters=3, save_as=name)
    for route in "predict", "drift":
        found = covey.http.post(f"{path}/{route}", params=live, json={"data": SIX.tolist()})
        assert found.json()["model"]["version"] == 1
    for route in "", "/archive", "/rules":
        assert covey.http.get(path + route, params=live).status_code == 200
    job = covey.http.post(
        f"{path}/predict", params=live | {"mode": "async"}, json={"data": [[0, 0]]}
    )
    for version in 1, "production":
        problem(covey.http.delete(path, params={"version": version}), 409, "has_alias")

    covey.http.put(f"{path}/aliases/production", json={"version": 2}).raise_for_status()
    assert (
        covey.http.get(f"/jobs/{job.json()['id']}/result?wait=60").json()["model"]["version"] == 1
    )
    assert covey.http.delete(path, params={"version": 1}).status_code == 204
    assert covey.http.delete(f"{path}/aliases/production").status_code == 204
    problem(covey.http.get(path, params=live), 404)
    problem(covey.http.delete(f"{path}/aliases/production"), 404)


def test_bad_aliases_are_refused_and_none_outlives_its_model(covey, name):
    path = f"/models/{name}"
    covey.cluster(data=SIX, n_clusters=2, save_as=name)
    problem(covey.http.put(f"{path}/aliases/7", json={"version": 1}), 422)
    problem(covey.http.put(f"{path}/aliases/a", json={"version": "1"}), 422)
    problem(covey.http.put(f"{path}/aliases/a", json={"version": 2}), 404)
    assert "alias" in problem(covey.http.get(path, params={"version": "0"}), 422)["detail"]
    covey.http.put(f"{path}/aliases/a", json={"version": 1}).raise_for_status()
    assert covey.http.delete(path).status_code == 204
    assert not [key for key in covey.stored_files() if name in key.parts]


def test_a_reader_always_finds_an_alias_that_is_moving(covey, name):
    path = f"/models/{name}"
    covey.cluster(data=SIX, n_clusters=2, save_as=name)
    covey.http.put(f"{path}/aliases/live", json={"version": 1})

    def roll():
        for version in range(2, 10):
            covey.cluster(data=SIX, n_clusters=2, save_as=name)
            covey.http.put(f"{path}/aliases/live", json={"version": version}).raise_for_status()
            covey.http.delete(path, params={"version": version - 1}).raise_for_status()

    with ThreadPoolExecutor(1) as threads:
        rolling, seen = threads.submit(roll), []
        while not rolling.done():
            seen.append(covey.http.get(f"{path}?version=live").raise_for_status().json()["version"])
        rolling.result()
    assert seen == sorted(seen)


def test_edits_at_once_lose_nothing(covey, name):
    rows = np.arange(8.0).repeat(4)[:, None] * 10 + np.tile([0, 0.1, 1, 1.1], 8)[:, None]
    covey.cluster(data=rows, n_clusters=8, save_as=name)
    edits = [{"merge": [[0, 1]]}, {"merge": [[2, 3]]}, {"merge": [[4, 5]]}]
    edits.append({"split": {"cluster": 7, "n_clusters": 2}, "data": rows})
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda body: covey.result(f"/models/{name}/edit", **body), edits))
    assert sorted(each["version"] for each in found) == [2, 3, 4, 5]
    assert covey.http.get(f"/models/{name}").json()["cluster_ids"] == [0, 2, 4, 6, 8, 9]


def test_an_edit_with_a_key_is_made_once_and_its_rules_are_sql(covey, name):
    covey.cluster(dataset="iris", n_clusters=3, save_as=name)
    for _ in range(2):
        edited = covey.post(f"/models/{name}/edit", {"Idempotency-Key": "a"}, merge=[[1, 2]])
        assert edited.json()["versions"] == [1, 2]
    sql = covey.http.get(f"/models/{name}/rules?format=sql").text
    assert (sql.split()[0], sql.count("WHEN"), sql.split()[-1]) == ("CASE", 2, "END")
