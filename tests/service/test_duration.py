import pytest

from app.service.duration import is_short
from app.service.requests import validate


@pytest.mark.parametrize(
    ("endpoint", "body", "shape", "short"),
    [
        ("cluster", {"method": "auto"}, (150, 4), True),
        ("select_k", {}, (150, 4), True),
        ("reduce", {"method": "tsne"}, (150, 4), True),
        ("cluster", {"n_clusters": 3}, (200_000, 2), True),
        ("cluster", {"n_clusters": 3}, (200_000, 50), False),
        ("cluster", {"n_clusters": 3, "sample_size": None}, (200_000, 2), False),
        ("cluster", {"n_clusters": 3, "include": ["silhouette_samples"]}, (200_000, 2), False),
        ("select_k", {}, (200_000, 2), False),
        ("reduce", {"method": "tsne"}, (20_000, 2), False),
        ("reduce", {"method": "tsne", "max_iter": 10**6}, (150, 4), False),
    ],
)
def test_only_work_of_a_few_seconds_is_short(endpoint, body, shape, short):
    assert is_short(validate(endpoint, body), *shape) == short
