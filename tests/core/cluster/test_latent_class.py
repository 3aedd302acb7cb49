import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from scipy.stats import norm
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from app.core.cluster.latent_class import LatentClass
from tests.support.core import digits, fit, prepared, threads
from tests.support.samples import blobs


def survey(n_rows):
    """Return two numbers and six answers for each row, a fifth of them gaps, and its class."""
    rng = np.random.default_rng(0)
    numbers, groups = blobs(1, n_rows, 2, 3, spread=3)
    favourites = rng.permuted(np.tile(np.arange(3), (6, 1)), axis=1)[:, groups]
    answers = np.where(rng.random((6, n_rows)) < 0.8, favourites, rng.integers(3, size=(6, n_rows)))
    columns = {f"n{i}": column for i, column in enumerate(numbers.T.tolist())}
    columns |= {f"q{i}": [f"a{code}" for code in column] for i, column in enumerate(answers)}
    return {
        n: [None if rng.random() < 0.2 else x for x in cells] for n, cells in columns.items()
    }, groups


def test_the_likelihood_is_that_of_the_values_that_are_there():
    columns, groups = survey(1_500)
    found = LatentClass(3, tol=1e-9).fit(prepared(columns, method="latent_class")[1].points())
    assert adjusted_rand_score(groups, found.labels) > 0.9
    shares = found.probabilities()
    odds = np.log(shares.mean(axis=0)) + np.zeros_like(shares)
    for name, column in pd.DataFrame(columns).items():
        rows = column.notna().to_numpy()
        weights = shares[rows] / shares[rows].sum(axis=0)
        if name.startswith("q"):
            indicators = pd.get_dummies(column[rows]).to_numpy(float)
            odds[rows] += indicators @ np.log(indicators.T @ weights)
        else:
            values = column[rows].to_numpy()[:, None]
            means = (weights * values).sum(axis=0)
            odds[rows] += norm.logpdf(
                values, means, (weights * (values - means) ** 2).sum(0) ** 0.5
            )
    n_parameters = 3 * (2 * 2 + 6 * 2) + 2
    expected = n_parameters * np.log(1_500) - 2 * logsumexp(odds, axis=1).sum()
    assert found.bic == pytest.approx(expected, abs=0.5)


def test_what_fills_a_gap_changes_nothing():
    columns, _ = survey(300)
    mean, median = (
        LatentClass(3).fit(prepared(columns, method="latent_class", missing=way)[1].points())
        for way in ("mean", "median")
    )
    assert mean.labels.tolist() == median.labels.tolist()
    assert mean.bic == pytest.approx(median.bic, abs=0.1)


def test_numbers_alone_are_a_diagonal_mixture_on_any_threads():
    rows = blobs(3, 9_000, 4, 3, spread=2)[0]
    theirs, ours = (
        GaussianMixture(3, covariance_type="diag", tol=1e-6, random_state=0),
        fit(LatentClass(3), rows),
    )
    assert ours.bic == pytest.approx(theirs.fit(rows).bic(rows), rel=1e-5)
    with threads(3):
        assert digits(fit(LatentClass(3), rows)) == digits(ours)


def test_a_class_does_not_collapse_onto_the_zeros_of_an_amount():
    rng = np.random.default_rng(0)
    rows, groups = blobs(0, 600, 2, 2, spread=1.5)
    amounts = rng.exponential(size=600) * (rng.random(600) < 0.3)
    assert (
        adjusted_rand_score(groups, fit(LatentClass(2), np.column_stack([rows, amounts])).labels)
        > 0.9
    )
