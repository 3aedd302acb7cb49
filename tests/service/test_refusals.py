"""A refusal names a way out that works."""

import numpy as np
import pytest

from tests.support.harness import pointers

MANY = np.arange(100_000.0)[:, None]
MATRIX = {"data": [[0, 1, 4], [1, 0, 4], [4, 4, 0]], "columns": list("abc")}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("route", "fields", "advice"),
    [
        ("cluster", {"method": "hdbscan", "min_samples": 50_000}, "Lower `min_samples`,"),
        ("cluster", {"method": "hdbscan", "min_cluster_size": 50_000}, "lower `min_cluster_size`"),
        ("cluster", {"method": "dbscan", "min_samples": 50_000}, "Lower `min_samples`,"),
        ("cluster", {"method": "leiden", "n_neighbors": 50_000}, "Lower `n_neighbors`,"),
        ("cluster", {"method": "kmeans", "n_clusters": 9_000, "max_size": 20}, "Remove `max_size`"),
        ("cluster", {"method": "gaussian_mixture", "n_clusters": 50_000}, "Lower `n_clusters`,"),
        ("cluster", {"method": "spectral", "n_clusters": 2, "affinity": "rbf"}, "to adaptive"),
        ("select-k", {"method": "agglomerative", "linkage": "average"}, "`linkage` to ward"),
        ("reduce", {"method": "tsne", "perplexity": 30_000}, "Lower `perplexity`, or send fewer"),
        ("reduce", {"method": "umap", "n_neighbors": 50_000}, "Lower `n_neighbors`, or send fewer"),
    ],
)
def test_too_little_memory_names_the_field_and_never_the_same_method(direct, route, fields, advice):
    hint = direct.refusal(f"/{route}", data=MANY, **fields)["detail"].partition("_MB). ")[2]
    assert advice in hint
    assert fields["method"] not in hint.replace(",", "").split()


def test_only_what_takes_the_metric_is_advised(direct):
    fields = {"method": "agglomerative", "linkage": "average", "metric": "manhattan"}
    detail = direct.refusal("/cluster", data=MANY, n_clusters=2, **fields)["detail"]
    assert "`linkage` to single, or use method kmedoids or hdbscan," in detail
    assert "ward" not in detail


@pytest.mark.parametrize(
    "field",
    [
        {"types": {"a": {"ordinal": [0, 1, 4]}}},
        {"types": {"a": "category"}},
        {"transforms": {"a": "log"}},
        {"column_weights": {"a": 2}},
        {"describe": ["a"]},
        {"text_encoder": "tfidf"},
        {"prepare": "auto"},
        {"missing": "drop"},
        {"scale": "rows"},
        {"pca": 1},
    ],
)
def test_a_matrix_cannot_be_prepared(direct, field):
    for route, request in (
        ("/cluster", {"method": "kmedoids", "n_clusters": 2, "metric": "precomputed"}),
        ("/cluster", {"method": "leiden", "affinity": "precomputed"}),
        ("/evaluate", {"labels": [0, 0, 1], "metric": "precomputed"}),
    ):
        assert pointers(direct.refusal(route, **MATRIX, **request, **field)) == [f"#/{min(field)}"]
