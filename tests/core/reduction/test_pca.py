import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from app.core.reduction.pca import Pca
from tests.support.core import fit
from tests.support.samples import blobs, tables


@pytest.mark.parametrize("shape", [(700, 700), (600, 1_500), (1_500, 600)])
@pytest.mark.parametrize("n_groups", [1, 8])
def test_a_few_components_of_a_large_table_are_exact(shape, n_groups):
    rows = blobs(0, *shape, n_groups)[0].round(2)
    theirs = PCA(5, svd_solver="full").fit(rows)
    result = fit(Pca(5), rows)
    np.testing.assert_allclose(result.explained_variance, theirs.explained_variance_, rtol=1e-9)
    np.testing.assert_allclose(result.components, theirs.components_, atol=1e-6)


@pytest.mark.parametrize("n_rows", [700, 1_400])
def test_hundreds_of_equal_variances_give_components_that_ignore_the_order(n_rows):
    rows = np.tile(np.eye(700), (n_rows // 700, 1))
    result, backwards = (fit(Pca(3), each) for each in (rows, rows[::-1]))
    assert result.explained_variance == pytest.approx([n_rows / 700 / (n_rows - 1)] * 3)
    np.testing.assert_allclose(result.components, backwards.components, atol=1e-9)


@given(rows=tables(min_columns=2), share=st.floats(0.05, 0.999))
def test_a_share_takes_the_fewest_components_that_reach_it(rows, share):
    ratios = fit(Pca(share), rows).explained_variance_ratio
    assert sum(ratios[:-1]) < share <= sum(ratios) + 1e-12


def test_a_share_that_is_met_exactly_counts_as_reached():
    rows = [[3, 0], [-3, 0], [0, 1], [0, -1]]
    assert len(fit(Pca(0.9), rows).components) == 1


def test_small_variances_beside_huge_ones_keep_their_digits():
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.standard_normal((3, 3)))[0]
    rows = rng.standard_normal((200, 3)) * [1e8, 1, 0.1] @ rotation
    theirs = PCA(svd_solver="full").fit(rows).explained_variance_
    assert fit(Pca(3), rows).explained_variance == pytest.approx(theirs, rel=1e-5)
    error = fit(Pca(1), rows).column_errors.mean()
    assert error == pytest.approx(theirs[1:].sum() * 199 / 600, rel=1e-5)
