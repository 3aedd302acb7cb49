from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from app.storage import model_file
from tests.support.harness import SIX, pointers, problem, warning
from tests.support.models import described, heaps, rename, use

NAMES = ["Low", "Middle", "High"]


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
    assert lost["cluster_names"] == {}
    assert '"Low"' in warning(lost, "names_not_kept")


def customers(factor=1, first_id=1, seed=0):
    """Three groups by income, each at twice that of the last, in no order."""
    groups = np.random.default_rng(seed).permutation(90) % 3
    incomes = factor * 20 * 2**groups + np.random.default_rng(1).normal(size=90)
    return groups, {
        "data": [[first_id + row, income] for row, income in enumerate(incomes.tolist())],
        "columns": ["customer", "income"],
        "id_column": "customer",
        "n_clusters": 3,
    }


def names_by_group(fit, groups):
    labels = np.array(fit["labels"])
    return [fit["cluster_names"].get(str(labels[groups == group][0])) for group in range(3)]


def save_named(covey, name, groups, body):
    labels = np.array(covey.cluster(**body, save_as=name)["labels"])
    names = {str(labels[groups == group][0]): given for group, given in enumerate(NAMES)}
    rename(covey, name, names).raise_for_status()


@pytest.mark.parametrize("first_id", [1, 5_000])
def test_names_stay_with_the_same_ids_when_their_values_double(covey, name, first_id):
    save_named(covey, name, *customers(1, first_id))
    groups, doubled = customers(2, first_id)
    assert names_by_group(covey.cluster(**doubled, save_as=name), groups) == NAMES


def test_a_model_that_kept_no_members_is_matched_by_its_examples(covey, name):
    save_named(covey, name, *customers())
    header, arrays = model_file.unpack(covey.http.get(f"/models/{name}/archive").content)
    assert arrays["member_hashes"].shape == (90,)
    without = {key: part for key, part in arrays.items() if not key.startswith("member_")}
    path = f"/models/{name}/archive"
    covey.http.put(path, content=model_file.pack(header, without)).raise_for_status()
    groups, doubled = customers(2)
    assert names_by_group(covey.cluster(**doubled, save_as=name), groups) == NAMES

    damaged = arrays | {"member_clusters": arrays["member_clusters"] + 1}
    problem(covey.http.put(path, content=model_file.pack(header, damaged)), 422)


def test_without_ids_no_name_goes_to_a_group_that_took_anothers_place(covey, name):
    unnamed = {"id_column": None, "features": ["income"]}
    groups, body = customers()
    save_named(covey, name, groups, body | unnamed)
    refit = covey.cluster(**customers(2)[1] | unnamed, save_as=name)
    assert refit["cluster_names"] == {}
    assert '"Middle"' in warning(refit, "names_not_kept")


@pytest.mark.parametrize("first_id", [1, 5_000])
def test_other_rows_are_matched_by_their_values_whatever_numbers_them(covey, name, first_id):
    save_named(covey, name, *customers())
    groups, others = customers(1, first_id, seed=7)
    assert names_by_group(covey.cluster(**others, save_as=name), groups) == NAMES


@pytest.mark.parametrize("fields", [{}, {"id_column": None, "features": ["income"]}])
def test_a_merged_cluster_takes_no_name_of_its_parts(covey, name, fields):
    groups, body = customers()
    save_named(covey, name, groups, body | fields)
    merged = covey.cluster(**body | fields | {"n_clusters": 2}, save_as=name)
    assert names_by_group(merged, groups) == [None, None, "High"]


def test_names_end_with_their_model(covey, name):
    save(covey, name, 0, 50)
    rename(covey, name, {"0": "Old"})
    covey.http.delete(f"/models/{name}").raise_for_status()
    assert not [key for key in covey.stored_files() if name in key.parts]
    assert save(covey, name, 0, 50)["cluster_names"] == {}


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


def test_ids_that_start_afresh_in_each_file_do_not_part_a_cluster_from_its_number(direct, name):
    ids, groups = [f"C{n:04}" for n in range(90)], np.repeat([0, 1, 2], 30)
    direct.cluster(data=10.0 * groups[:, None], index=ids, n_clusters=3, save_as=name)
    others = np.tile([2, 0, 1], 30)
    refit = direct.cluster(data=10.0 * others[:, None], index=ids, n_clusters=3, save_as=name)
    assert refit["labels"] == others.tolist()
