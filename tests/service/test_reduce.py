"""POST /reduce: its fields, its units and its refusals. The arithmetic is tested in core/."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from tests.support.harness import SIX, pointers
from tests.support.samples import blobs, tables


@given(rows=tables(max_columns=120), wanted=st.integers(1, 10), whiten=st.booleans())
def test_every_part_is_scikit_learns(direct, rows, wanted, whiten):
    count = min(wanted, rows.shape[1])
    theirs = PCA(count, whiten=whiten, svd_solver="full").fit(rows)
    rebuilt = theirs.inverse_transform(theirs.transform(rows))
    result = direct.reduce(
        data=rows, n_components=count, whiten=whiten, include=["covariance", "reconstruction"]
    )
    expected = {
        "components": theirs.components_,
        "embedding": theirs.transform(rows),
        "explained_variance": theirs.explained_variance_,
        "explained_variance_ratio": theirs.explained_variance_ratio_,
        "mean": theirs.mean_,
        "covariance": np.atleast_2d(np.cov(rows.T)),
        "reconstruction": rebuilt,
        "reconstruction_error": np.mean((rows - rebuilt) ** 2),
    }
    for name, value in expected.items():
        np.testing.assert_allclose(result[name], value, atol=1e-8, err_msg=name)
    variances = rows.var(axis=0, ddof=1)
    assert result["feature_variances"] == [
        {"feature": f"x{column}", "variance": pytest.approx(variances[column])}
        for column in np.argsort(-variances)
    ]


def test_a_constant_column_of_huge_values_adds_no_error(direct):
    rows = blobs(0, 40, 3, 2)[0]
    plain, widened = (
        direct.reduce(data=each, scale="standard")["reconstruction_error"]
        for each in (rows, np.column_stack([np.full(40, 1e90), rows]))
    )
    assert widened == pytest.approx(plain * 3 / 4)


def test_a_scaled_fit_answers_in_the_callers_units(direct):
    rows = blobs(0, 50, 3, 2)[0] * [1, 100, 10_000]
    scaler = StandardScaler().fit(rows)
    theirs = PCA(2).fit(scaler.transform(rows))
    embedding = theirs.transform(scaler.transform(rows))
    rebuilt = scaler.inverse_transform(theirs.inverse_transform(embedding))
    result = direct.reduce(data=rows, scale="standard", include=["reconstruction"])
    np.testing.assert_allclose(result["embedding"], embedding)
    np.testing.assert_allclose(result["reconstruction"], rebuilt)
    np.testing.assert_allclose(result["mean"], rows.mean(axis=0))
    assert result["reconstruction_error"] == pytest.approx(np.mean((rows - rebuilt) ** 2))


def test_the_default_count_adapts_to_one_column(direct):
    result = direct.reduce(data=[[1], [2], [6]])
    assert result["embedding"] == [[-2], [-1], [3]]
    assert not {"covariance", "reconstruction"} & result.keys()


@pytest.mark.parametrize("n_components", [3, 0, 1.0, 2.5, -1, "2", True])
def test_an_impossible_count_is_refused(direct, n_components):
    refusal = direct.refusal("/reduce", data=SIX, n_components=n_components)
    assert pointers(refusal) == ["#/n_components"]


@pytest.mark.parametrize(
    "options",
    [
        {"perplexity": 1},
        {"perplexity": 5.9},
        {"learning_rate": 1e7, "early_exaggeration": 1000},
        {"learning_rate": 1e-300},
        {"max_iter": 250},
    ],
)
def test_extreme_parameters_are_used_as_given(direct, options):
    result = direct.reduce(data=SIX, **options, method="tsne")
    assert np.shape(result["embedding"]) == (6, 2)
    assert result["parameters"].items() >= options.items()


def test_distances_cannot_start_from_pca(direct):
    body = {"data": squareform(pdist(SIX)), "metric": "precomputed", "init": "pca"}
    assert pointers(direct.refusal("/reduce", **body, method="tsne")) == ["#/init"]
