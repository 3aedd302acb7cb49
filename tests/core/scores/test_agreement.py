import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn import metrics

from app.core.scores.agreement import Contingency, agreement

ORACLES = {
    "rand_index": metrics.rand_score,
    "adjusted_rand_index": metrics.adjusted_rand_score,
    "homogeneity": metrics.homogeneity_score,
    "completeness": metrics.completeness_score,
    "v_measure": metrics.v_measure_score,
    "adjusted_mutual_info": metrics.adjusted_mutual_info_score,
    "normalized_mutual_info": metrics.normalized_mutual_info_score,
    "fowlkes_mallows": metrics.fowlkes_mallows_score,
}
# scikit-learn warns that many distinct labels look like a regression target.
pytestmark = pytest.mark.filterwarnings("ignore:The number of unique classes")


def expected(truth, labels):
    return pytest.approx({name: f(truth, labels) for name, f in ORACLES.items()}, abs=1e-9)


@settings(max_examples=100)
@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 6)), min_size=1, max_size=60))
@example([(0, 0), (0, 1)])
@example([(0, 0), (1, 0)])
@example([(0, 0), (0, 1), (1, 0), (1, 1)])
def test_every_score_and_the_table_are_scikit_learns(pairs):
    truth, labels = np.array(pairs).T
    codes = [np.unique(each, return_inverse=True)[1] for each in (truth, labels)]
    table = Contingency.of(*codes)
    assert vars(agreement(table)) == expected(truth, labels)
    counts = table.dense(len(set(truth)), len(set(labels)))
    assert counts.tolist() == metrics.cluster.contingency_matrix(truth, labels).tolist()


@pytest.mark.parametrize("n_groups", [2, 30, 300])
def test_many_rows_in_uneven_groups(n_groups):
    rng = np.random.default_rng(n_groups)
    truth = (n_groups * rng.random(30_000) ** 3).astype(int)
    labels = np.where(rng.random(30_000) < 0.5, truth, rng.permutation(truth))
    assert vars(agreement(Contingency.of(truth, labels))) == expected(truth, labels)
