"""What makes `auto` one to trust: steady answers, a confidence, and refits that continue."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.metrics import adjusted_rand_score

from benchmarks.quality import mixed
from tests.support.groups import no_groups
from tests.support.samples import blobs

WINE = load_wine().data


def customers(rng, n_rows):
    """Recency, frequency and amount, in one skewed mass with no groups to prove."""
    frequency = rng.geometric(0.4, n_rows)
    amount = (frequency * rng.lognormal(3, 0.7, n_rows)).round(2)
    return np.column_stack([rng.integers(1, 500, n_rows) // frequency, frequency, amount])


def segments(rng, n_rows):
    """Four groups that overlap."""
    centers = 2.6 * np.eye(4, 6)
    return centers[rng.integers(4, size=n_rows)] + rng.standard_normal((n_rows, 6))


BODIES = {
    "wine": {"data": WINE},
    "more rows than the vote takes": {"data": segments(np.random.default_rng(0), 3_500)},
    "repeated rows": {"data": customers(np.random.default_rng(0), 500).round(-1)},
    "wide": {"data": load_digits().data[:400]},
    "mixed": mixed.planted(100, 400, 8)[0],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", BODIES)
def test_the_order_of_the_rows_has_no_say(direct, rng, name):
    body = BODIES[name]
    order = rng.permutation(len(body["data"]))
    first = direct.cluster(**body)
    again = direct.cluster(**body | {"data": [list(body["data"][row]) for row in order]})
    assert first["n_clusters"] > 1
    assert adjusted_rand_score(np.array(first["labels"])[order], again["labels"]) == 1
    assert again["confidence"] == pytest.approx(first["confidence"])


def test_two_rows_fewer_change_little(direct):
    whole, fewer = (direct.cluster(data=WINE[start:])["labels"] for start in (0, 2))
    assert adjusted_rand_score(whole[2:], fewer) > 0.9


def test_a_request_with_only_rows_is_auto_with_prepare(direct):
    bare = direct.cluster(data=WINE)
    assert (bare["method"], bare["parameters"]["prepare"]) == ("auto", "auto")
    assert bare["labels"] == direct.cluster(data=WINE, method="auto", prepare="auto")["labels"]
    assert direct.cluster(data=WINE, n_clusters=3)["method"] == "kmeans"


def test_confidence_tells_real_groups_from_a_cut_through_noise(direct, rng):
    apart = direct.cluster(data=blobs(0, 300, 4, 3, spread=0.3)[0])
    touching = direct.cluster(data=segments(rng, 800))
    cut = direct.cluster(data=rng.standard_normal((300, 8)), method="auto", n_clusters=5)
    assert apart["confidence"] == 1 > touching["confidence"] > 0.6 > 0.2 > cut["confidence"]
    assert min(apart["firmness"]) == 1 > 0.6 > max(cut["firmness"])
    assert apart["verdict"]["sentences"] == [
        "They are clearly separate.",
        "Confidence is 1.00 of 1.",
    ]
    assert direct.cluster(data=no_groups(0))["confidence"] is None


def test_confidence_is_measured_for_more_clusters_than_the_vote_makes(direct, rng):
    """Its communities stop near the 150 groups, short of the 220 that are asked for."""
    rows = blobs(0, 6_000, 12, 150, spread=0.05)[0]
    apart, noise = (
        direct.cluster(data=each, method="auto", n_clusters=220)["confidence"]
        for each in (rows, rng.standard_normal((1_500, 12)))
    )
    assert apart > 0.5 > 0.1 > noise


def test_the_verdict_names_a_firm_cluster(direct, rng):
    rows = np.vstack([rng.normal(30, 1, (100, 8)), rng.standard_normal((400, 8))])
    result = direct.cluster(data=rows, method="auto", n_clusters=4)
    assert "Cluster 0 is firm." in result["verdict"]["sentences"]


def test_confidence_is_near_the_agreement_of_two_samples(direct, rng):
    new, labellings, said = segments(rng, 1_000), [], []
    for name in "ab":
        said.append(direct.cluster(data=segments(rng, 600), save_as=f"sample-{name}")["confidence"])
        labellings.append(direct.predict(f"sample-{name}", data=new)["labels"])
    assert np.mean(said) == pytest.approx(adjusted_rand_score(*labellings), abs=0.2)


def test_a_few_far_rows_are_never_the_answer(direct, rng):
    rows = load_breast_cancer().data
    odd = (
        rows.mean(axis=0) + 30 * rows.std(axis=0) + rng.standard_normal((6, 30)) * rows.std(axis=0)
    )
    clean, found = (direct.cluster(data=each) for each in (rows, np.vstack([rows, odd])))
    assert max(found["sizes"]) < 0.8 * len(rows)
    assert adjusted_rand_score(clean["labels"], found["labels"][:-6]) > 0.7


def test_round_groups_that_overlap_are_found(direct, rng):
    corners = np.array([[0, 0], [0, 3], [3, 0], [3, 3]])
    rows = corners[np.arange(1_200) % 4] + 0.9 * rng.standard_normal((1_200, 2))
    assert direct.cluster(data=rows, method="auto")["n_clusters"] == 4


def test_slabs_with_narrow_gaps_are_found(direct, rng):
    groups = np.arange(3_000) % 4
    rows = rng.random((3_000, 2)) * [2, 3] + np.c_[np.array([0, 2.25, 4.5, 9])[groups], 0 * groups]
    assert adjusted_rand_score(groups, direct.cluster(data=rows, method="auto")["labels"]) > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("fields", [{}, {"n_clusters": 4}, {"method": "auto", "n_clusters": 4}])
def test_a_nightly_refit_moves_few_rows_and_says_how_many(direct, rng, request, fields):
    name, rows = f"nightly-{request.node.callspec.indices['fields']}", customers(rng, 1_500)
    body = {"prepare": "auto", "save_as": name} | fields
    before = direct.cluster(data=rows, **body)
    assert "changes" not in before
    for night in range(3):
        rows = np.vstack([rows[30:], customers(rng, 30)])
        old = np.array(direct.predict(name, data=rows)["labels"])
        after = direct.cluster(data=rows, **body)
        assert np.mean(np.not_equal(before["labels"][30:], after["labels"][:-30])) < 0.03, night
        has_moved, changes = old != after["labels"], after["changes"]
        assert changes["moved_share"] == pytest.approx(has_moved.mean())
        for move in changes["moves"]:
            assert move["rows"] == np.sum(
                (old == move["from"]) & np.equal(after["labels"], move["to"])
            )
        assert sum(move["rows"] for move in changes["moves"]) == has_moved.sum()
        before = after


def test_a_refit_finds_a_new_group(direct, rng):
    rows = segments(rng, 900)
    before = direct.cluster(data=rows, method="auto", save_as="growing")
    arrivals = rng.standard_normal((100, 6)) + 7 * np.eye(6)[5]
    after = direct.cluster(data=np.vstack([rows, arrivals]), method="auto", save_as="growing")
    assert set(after["labels"][900:]).isdisjoint(before["labels"])
    assert np.mean(np.equal(before["labels"], after["labels"][:900])) > 0.95


def test_a_fresh_refit_is_the_first_fit_of_those_rows(direct, rng):
    first, second = customers(rng, 400), customers(rng, 400)
    direct.cluster(data=first, save_as="afresh")
    fresh = direct.cluster(data=second, save_as="afresh", refit="fresh")
    assert adjusted_rand_score(fresh["labels"], direct.cluster(data=second)["labels"]) == 1
    assert fresh["changes"] is not None
