from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.harness import SIX, pointers, problem, warning
from tests.support.models import described, heaps, rename, use


def save(covey, name, *centers, **fields):
    return covey.cluster(data=heaps(*centers), n_clusters=len(centers), save_as=name, **fields)


def test_a_model_is_described_as_its_fit_was(covey, name):
    fit, model = save(covey, name, 0, 50, include=["profiles"]), described(covey, name)
    for field in "sizes", "centroids", "profiles", "cluster_ids":
        assert model[field] == fit[field]
    assert (model["cluster_names"], model["warnings"]) == ({}, [])


def test_names_follow_their_clusters_and_a_new_cluster_has_none(covey, name):
    save(covey, name, 0, 50, 100)
    names = {"0": "Low", "1": "Middle", "2": "High"}
    assert rename(covey, name, names).json()["cluster_names"] == names

    refit = save(covey, name, 900, 53, 3)
    assert refit["cluster_ids"] == [3, 1, 0]
    assert refit["cluster_names"] == {"0": "Low", "1": "Middle"}
    assert use(covey, name, "predict", data=[[4]])["cluster_names"] == refit["cluster_names"]

    rename(covey, name, {"0": None, "1": " Usual ", "3": "Far"}).raise_for_status()
    assert described(covey, name)["cluster_names"] == {"1": "Usual", "3": "Far"}
    assert described(covey, name, "?version=1")["cluster_names"] == {"1": "Usual", "2": "High"}


def test_a_cluster_that_is_mostly_new_rows_does_not_take_an_old_name(covey, name):
    save(covey, name, 0, 1_000)
    rename(covey, name, {"0": "Low", "1": "High"})
    rows = [*heaps(0).tolist(), *[[1_000]] * 4, *heaps(2_000, 2_010).tolist()]
    refit = covey.cluster(data=rows, n_clusters=2, init=[[0], [1_800]], save_as=name)
    assert (refit["sizes"], refit["cluster_names"]) == ([10, 24], {"0": "Low"})


def test_a_fit_on_mostly_other_columns_takes_no_name_and_says_so(covey, name):
    rows = np.repeat(heaps(0, 50), 3, axis=1)
    covey.cluster(data=rows, columns=list("abc"), n_clusters=2, save_as=name)
    rename(covey, name, {"0": "Low"})
    kept = covey.cluster(data=rows, columns=list("abC"), n_clusters=2, save_as=name)
    assert (kept["cluster_names"], kept["warnings"]) == ({"0": "Low"}, [])
    lost = covey.cluster(data=rows, columns=list("aBc"), n_clusters=2, save_as=name)
    assert "cluster_names" not in lost
    assert '"Low"' in warning(lost, "names_not_kept")


def test_names_end_with_their_model(covey, name):
    save(covey, name, 0, 50)
    rename(covey, name, {"0": "Old"})
    covey.http.delete(f"/models/{name}").raise_for_status()
    assert not [key for key in covey.stored_files() if name in key.parts]
    assert "cluster_names" not in save(covey, name, 0, 50)


def test_callers_who_rename_at_once_lose_nothing(covey, name):
    save(covey, name, *range(0, 600, 50))
    names = {str(number): f"Name {number}" for number in range(12)}
    with ThreadPoolExecutor(12) as callers:
        refit = callers.submit(save, covey, name, *range(550, -1, -50))
        answers = list(callers.map(lambda n: rename(covey, name, {n: names[n]}), names))
    assert {answer.status_code for answer in answers} == {200}
    assert refit.result()["model"]["version"] == 2
    assert described(covey, name)["cluster_names"] == names


@pytest.mark.parametrize("bad", [{"7": "No such"}, {"1": 5}, {"1": "x" * 201}, {"-1": "Noise"}])
def test_a_bad_name_is_refused_with_all_beside_it(covey, name, bad):
    save(covey, name, 0, 50)
    refusal = problem(rename(covey, name, {"0": "Good"} | bad), 422)
    assert pointers(refusal) == [f"#/cluster_names/{min(bad)}"]
    assert described(covey, name)["cluster_names"] == {}


def test_only_a_clustering_can_be_named(covey, name):
    problem(rename(covey, name, {"0": "A"}), 404)
    covey.reduce(data=SIX, save_as=name)
    assert "no clusters" in problem(rename(covey, name, {"0": "A"}), 422)["detail"]


def test_a_jobs_export_has_the_names_that_were_given_after_it(covey, name):
    job_id = covey.submit("/cluster", data=SIX, n_clusters=2, save_as=name)
    covey.job(job_id, wait=30)
    rename(covey, name, {"1": "<Far> $a$"})
    header, first, *_, last = covey.http.get(f"/jobs/{job_id}/export").text.splitlines()
    assert header.endswith('"cluster","cluster_name"')
    assert (first, last) == ("0,0,0,", '10,9,1,"<Far> $a$"')
    assert "&lt;Far&gt; $a$" in covey.http.get(f"/jobs/{job_id}/export?format=svg").text
