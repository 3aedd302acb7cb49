"""Generated data, and the definitions that results are held against."""

import numpy as np
import pytest
from hypothesis import strategies as st

LINKAGES = ["ward", "single", "complete", "average", "centroid"]
SIZED_METHODS = [
    {"method": "kmeans"},
    {"method": "kmeans", "init": "random", "n_init": 1},
    {"method": "kmeans", "restarts": "average"},
    {"method": "minibatch_kmeans"},
    {"method": "spectral"},
    {"method": "spectral", "affinity": "nearest_neighbors"},
    {"method": "spectral", "affinity": "rbf"},
    *({"method": "agglomerative", "linkage": linkage} for linkage in LINKAGES),
]
IN_TWO = [{"method": "affinity_propagation"}, *(m | {"n_clusters": 2} for m in SIZED_METHODS)]

seeds = st.integers(0, 2**32 - 1)


def blobs(seed, n_rows, n_columns, n_groups, spread=1.0):
    """Return rows with no ties about random centers, and the group of each."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(n_rows) % n_groups
    centers = rng.uniform(-10, 10, (n_groups, n_columns))
    return centers[groups] + spread * rng.standard_normal((n_rows, n_columns)), groups


@st.composite
def tables(draw, min_rows=12, max_rows=80, min_columns=1, max_columns=20):
    """Rows with no ties."""
    n_rows = draw(st.integers(min_rows, max_rows))
    n_columns = draw(st.integers(min_columns, max_columns))
    return blobs(draw(seeds), n_rows, n_columns, draw(st.integers(1, 5)))[0]


@st.composite
def awkward_tables(draw, min_rows=12, max_rows=300):
    """Rows with ties, duplicates, a large offset, or tight clusters far apart."""
    rows = draw(tables(min_rows, max_rows, max_columns=40))
    rng = np.random.default_rng(draw(seeds))
    match draw(st.sampled_from(["plain", "ties", "duplicates", "offset", "tight"])):
        case "ties":
            return np.round(rows)
        case "duplicates":
            return rows[rng.integers(len(rows) // 2, size=len(rows))]
        case "offset":
            return rows + 1.7e9
        case "tight":
            return rows * 1e-4 + 1e4 * rng.integers(3, size=(len(rows), 1))
    return rows


def in_order_of_appearance(labels):
    numbers = {}
    return [numbers.setdefault(label, len(numbers)) for label in np.asarray(labels).tolist()]


def n_distinct(rows):
    return len(np.unique(rows + 0.0, axis=0))


def each_of(methods):
    return pytest.mark.parametrize("method", methods, ids=lambda m: "-".join(map(str, m.values())))


TOPICS = (
    "card payment declined shop terminal contactless chip receipt",
    "password login reset locked email account username security",
    "parcel delivery courier tracking late address warehouse driver",
)


def texts(seed, n_rows):
    """Return sentences on three topics, and the topic of each."""
    rng, groups = np.random.default_rng(seed), np.arange(n_rows) % len(TOPICS)
    common = [
        f"{word}{letter}" for word in ("today", "please", "thanks") for letter in "abcdefghijklmnop"
    ]
    made = (
        [*rng.choice(TOPICS[group].split(), 4, replace=False), *rng.choice(common, 2)]
        for group in groups
    )
    return ["my {} and the {} {} is {} so {} {}".format(*words) for words in made], groups


def chinese_texts(seed, n_rows, length):
    """Return texts on three topics, whose pairs of characters seldom repeat, and the topics."""
    groups = np.arange(n_rows) % 3
    ranks = (2_000 * np.random.default_rng(seed).random((n_rows, length)) ** 2).astype(int)
    return [
        "".join(map(chr, row)) for row in (0x4E00 + 2_000 * groups[:, None] + ranks).tolist()
    ], groups
