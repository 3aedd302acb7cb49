"""The estimators, in scikit-learn's own checks and tools."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from covey.sklearn import Clusterer, Reducer
from tests.support.harness import ROOT

ROWS, GROUPS = make_blobs(150, 5, centers=3, random_state=0)
CUSTOMERS = pd.read_csv(ROOT / "samples/customers.csv", index_col=0).drop(columns="segment")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [Clusterer, Reducer])
def test_scikit_learns_checks_pass(client, kind):
    results = check_estimator(kind(client=client), on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert (failed, len(results) > 40) == ({}, True)


def test_a_raw_frame_is_clustered_and_nothing_stays_on_the_service(client):
    fitted = Clusterer(client=client).fit(CUSTOMERS)
    assert np.bincount(fitted.labels_).tolist() == fitted.result_.sizes == [15, 16, 15, 14]
    assert fitted.cluster_centers_.shape == (4, len(fitted.result_.features))
    assert (fitted.predict(CUSTOMERS) == fitted.labels_).all()
    assert not [each for each in client.models() if each["name"].startswith("sklearn")]


def test_a_pipeline_keeps_frames_and_takes_any_field(client):
    frame = pd.DataFrame(ROWS, [f"row {n}" for n in range(150)], list("abcde"))
    steps = Reducer("umap", client=client), Clusterer("hdbscan", min_cluster_size=9, client=client)
    pipeline = clone(make_pipeline(*steps)).set_output(transform="pandas")
    assert adjusted_rand_score(GROUPS, pipeline.fit_predict(frame)) == 1
    assert pipeline[-1].result_.parameters["min_cluster_size"] == 9
    placed = pipeline[0].transform(frame.tail(2))
    assert (list(placed), list(placed.index)) == (["umap1", "umap2"], ["row 148", "row 149"])
    with pytest.raises(ValueError, match="min_cluster_sise"):
        pipeline.set_params(clusterer__min_cluster_sise=3).fit(frame)


def test_a_search_finds_the_number_of_clusters(client):
    grid = {"n_clusters": [2, 3, 5], "n_init": [2]}
    search = GridSearchCV(Clusterer("kmeans", client=client), grid, cv=2).fit(ROWS)
    assert search.best_params_["n_clusters"] == 3


@pytest.mark.slow
def test_a_pickle_predicts_in_another_process_with_no_server(client):
    fitted = Clusterer(client=client).fit(CUSTOMERS)
    stored = pickle.dumps((fitted, CUSTOMERS))
    assert b"127.0.0.1" not in stored
    script = (
        "import pickle, sys; it, rows = pickle.load(sys.stdin.buffer); print(*it.predict(rows))"
    )
    paths = os.pathsep.join([str(ROOT / "client"), os.environ.get("PYTHONPATH", "")])
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=stored, env=os.environ | {"PYTHONPATH": paths}
    )
    assert list(map(int, printed.split())) == fitted.labels_.tolist()
