import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from tests.support.harness import SIX, pointers
from tests.support.samples import blobs, tables


@given(rows=tables(max_columns=120), wanted=st.integers(1, 10), whiten=st.booleans())
def test_every_part_is_scikit_learns(covey, rows, wanted, whiten):
    count = min(wanted, rows.shape[1])
    theirs = PCA(count, whiten=whiten, svd_solver="full").fit(rows)
    rebuilt = theirs.inverse_transform(theirs.transform(rows))
    result = covey.reduce(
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


@pytest.mark.parametrize("shape", [(700, 700), (600, 1_500), (1_500, 600)])
@pytest.mark.parametrize("n_groups", [1, 8])
def test_a_few_components_of_a_large_table_are_exact(covey, shape, n_groups):
    rows = blobs(0, *shape, n_groups)[0].round(2)
    theirs = PCA(5, svd_solver="full").fit(rows)
    result = covey.reduce(data=rows, n_components=5)
    np.testing.assert_allclose(result["explained_variance"], theirs.explained_variance_, rtol=1e-9)
    np.testing.assert_allclose(result["components"], theirs.components_, atol=1e-6)


@pytest.mark.parametrize("n_rows", [700, 1_400])
def test_hundreds_of_equal_variances_give_components_that_ignore_the_order(covey, n_rows):
    rows = np.tile(np.eye(700), (n_rows // 700, 1))
    result, backwards = (covey.reduce(data=each, n_components=3) for each in (rows, rows[::-1]))
    assert result["explained_variance"] == pytest.approx([n_rows / 700 / (n_rows - 1)] * 3)
    np.testing.assert_allclose(result["components"], backwards["components"], atol=1e-9)


def test_a_constant_column_of_huge_values_adds_no_error(covey):
    rows = blobs(0, 40, 3, 2)[0]
    plain, widened = (
        covey.reduce(data=each, scale="standard")["reconstruction_error"]
        for each in (rows, np.column_stack([np.full(40, 1e90), rows]))
    )
    assert widened == pytest.approx(plain * 3 / 4)


@given(rows=tables(min_columns=2), share=st.floats(0.05, 0.999))
def test_a_share_takes_the_fewest_components_that_reach_it(covey, rows, share):
    ratios = covey.reduce(data=rows, n_components=share)["explained_variance_ratio"]
    assert sum(ratios[:-1]) < share <= sum(ratios) + 1e-12


def test_a_share_that_is_met_exactly_counts_as_reached(covey):
    rows = [[3, 0], [-3, 0], [0, 1], [0, -1]]
    assert len(covey.reduce(data=rows, n_components=0.9)["components"]) == 1


def test_small_variances_beside_huge_ones_keep_their_digits(covey):
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.standard_normal((3, 3)))[0]
    rows = rng.standard_normal((200, 3)) * [1e8, 1, 0.1] @ rotation
    theirs = PCA(svd_solver="full").fit(rows).explained_variance_
    assert covey.reduce(data=rows, n_components=3)["explained_variance"] == pytest.approx(
        theirs, rel=1e-5
    )
    error = covey.reduce(data=rows, n_components=1)["reconstruction_error"]
    assert error == pytest.approx(theirs[1:].sum() * 199 / 600, rel=1e-5)


def test_a_scaled_fit_answers_in_the_callers_units(covey):
    rows = blobs(0, 50, 3, 2)[0] * [1, 100, 10_000]
    scaler = StandardScaler().fit(rows)
    theirs = PCA(2).fit(scaler.transform(rows))
    embedding = theirs.transform(scaler.transform(rows))
    rebuilt = scaler.inverse_transform(theirs.inverse_transform(embedding))
    result = covey.reduce(data=rows, scale="standard", include=["reconstruction"])
    np.testing.assert_allclose(result["embedding"], embedding)
    np.testing.assert_allclose(result["reconstruction"], rebuilt)
    np.testing.assert_allclose(result["mean"], rows.mean(axis=0))
    assert result["reconstruction_error"] == pytest.approx(np.mean((rows - rebuilt) ** 2))


def test_the_default_count_adapts_to_one_column(covey):
    result = covey.reduce(data=[[1], [2], [6]])
    assert result["embedding"] == [[-2], [-1], [3]]
    assert not {"covariance", "reconstruction"} & result.keys()


@pytest.mark.parametrize("n_components", [3, 0, 1.0, 2.5, -1, "2", True])
def test_an_impossible_count_is_refused(covey, n_components):
    refusal = covey.refusal("/reduce", data=SIX, n_components=n_components)
    assert pointers(refusal) == ["#/n_components"]
