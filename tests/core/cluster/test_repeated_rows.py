import numpy as np
import pytest

from app.core.cluster.dbscan import Dbscan
from app.core.cluster.hdbscan import Hdbscan
from app.core.cluster.leiden import Leiden
from tests.support.core import fit, labels_of, sizes
from tests.support.samples import blobs

ROWS = blobs(0, 75, 4, 3)[0]


@pytest.mark.parametrize("method", [Leiden(), Leiden(resolution=1), Leiden(n_clusters=5)])
@pytest.mark.parametrize("copies", [12, np.arange(75) ** 2 % 41 + 1])
def test_leiden_gives_repeated_rows_the_clusters_of_the_distinct_ones(method, copies):
    once = np.repeat(labels_of(method, ROWS), copies).tolist()
    assert labels_of(method, np.repeat(ROWS, copies, axis=0)) == once


@pytest.mark.parametrize("method", [Dbscan(), Hdbscan()])
@pytest.mark.parametrize("copies", [12, np.arange(75) % 9 + 4])
def test_by_default_the_copies_of_a_row_are_no_dense_cluster(method, copies):
    rows = np.repeat(ROWS, copies, axis=0)
    found = fit(method, rows)
    assert found.labels.max() + 1 == 3
    assert labels_of(found.method, rows) == found.labels.tolist()


def test_within_a_given_radius_copies_count():
    assert sizes(fit(Dbscan(eps=1e-6), np.repeat(ROWS, 12, axis=0))) == [12] * 75
