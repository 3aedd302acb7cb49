"""Carrying cluster numbers over from one version of a model to the next."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from app.core.arrays import Floats, Ints
from app.core.cluster.base import NOISE
from app.core.groups import group_means
from app.core.neighbors.search import nearest
from app.core.scores.contingency import Contingency
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service.features import Features
from app.service.models.model import Model
from app.service.models.placers import Classifier

# A few stray rows do not make two clusters the same.
_LEAST_SHARE_IN_COMMON = 0.1


def carry_over(previous: Model | None, chosen: Features, labels: Ints, next_id: int) -> Ints:
    """Return each cluster's number: that of its match, or the next that was never used.

    The previous version labels the new rows, and clusters are paired one to one so that as many
    rows as possible keep their number.
    """
    ids = np.full(labels.max() + 1, -1)
    can_match = previous is not None and len(previous.cluster_ids) and len(ids)
    if previous and can_match and (known_as := _previous_labels(previous, chosen)) is not None:
        clustered = labels != NOISE
        new, old = _pairs(labels[clustered], known_as[clustered], len(previous.cluster_ids))
        ids[new] = previous.cluster_ids[old]
    unmatched = np.flatnonzero(ids < 0)
    ids[unmatched] = next_id + np.arange(len(unmatched))
    return ids


def _previous_labels(previous: Model, chosen: Features) -> Ints | None:
    """Return each row's cluster in the previous version, or -1 if it is near none of them."""
    classifier, table = previous.placer, chosen.table
    absent = previous.recipe.absent_from(table)
    if not isinstance(classifier, Classifier) or len(absent) == len(
        previous.recipe.encoding.sources
    ):
        return None
    try:
        values, _ = previous.read(_with_empty_columns(table, absent))
    except InvalidRequestError:
        # Its columns have come to mean something else.
        return None
    found = classifier.predict(chosen.of_kept_rows(values))
    is_near = ~found.outliers | (found.distances <= _territories(classifier)[found.clusters])
    return np.where(is_near, found.clusters, -1)


def _with_empty_columns(table: Table, names: list[str]) -> Table:
    if not names:
        return table
    return replace(
        table,
        numbers=np.hstack([table.numbers, np.full((table.n_rows, len(names)), np.nan)]),
        number_names=[*table.number_names, *names],
        names=[*table.names, *names],
    )


def _territories(classifier: Classifier) -> Floats:
    """Return how far each cluster may drift and still be itself: most of the way to the next."""
    means = group_means(classifier.anchors.values, classifier.clusters)
    if len(means) == 1:
        return np.array([np.inf])
    return 0.75 * nearest(classifier.anchors.with_values(means), 1).distances[:, 0]


def _pairs(labels: Ints, known_as: Ints, n_old: int) -> tuple[Ints, Ints]:
    sizes = np.bincount(labels)
    table = Contingency.of(labels[known_as >= 0], known_as[known_as >= 0])
    enough = table.counts >= _LEAST_SHARE_IN_COMMON * sizes[table.classes]
    cells = table.classes[enough], table.clusters[enough]
    overlaps = sparse.csr_array((table.counts[enough] + 1.0, cells), shape=(len(sizes), n_old))
    # Each cluster may also pair with a stand-in of its own, so that all can be paired.
    options = sparse.hstack([overlaps, sparse.eye_array(len(sizes))], format="csr")
    new, old = min_weight_full_bipartite_matching(options, maximize=True)
    return new[old < n_old], old[old < n_old]
