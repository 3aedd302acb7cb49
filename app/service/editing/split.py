"""Splitting one of a model's clusters, by its rows in a table."""

from dataclasses import replace

import numpy as np

from app.core.cluster.base import Clustering
from app.core.cluster.matching import NO_MATCH
from app.core.cluster.members import Members
from app.core.cluster.predictor import NOISE, Predictor
from app.core.errors import counted
from app.core.preprocessing.encoder import Encoder
from app.core.preprocessing.features import Features
from app.core.rules import learning
from app.core.statistics import count_distinct
from app.core.supervision.edits import parts_of, splitting
from app.core.types import Floats, Ints, State
from app.errors import InvalidRequestError
from app.formats.table import Table
from app.service.editing.draft import Draft, position_of
from app.service.inputs.base import Inputs
from app.service.inputs.data import Prepared
from app.service.inputs.options import sample_weight
from app.service.models import succession
from app.service.models.loading import SavedModel
from app.service.schemas.models import EditRequest, Split
from app.service.summaries import profiles
from app.service.summaries.cluster_means import ClusterMeans

# The table, its features, their points, and those of the cluster.
_BYTES_PER_CELL = 32


def draft(model: SavedModel, arrays: State, split: Split, inputs: Inputs[EditRequest]) -> Draft:
    assert isinstance(model.fit, Predictor)
    header, k = model.header, len(model.cluster_ids)
    position = position_of(model, split.cluster, "split", "cluster")
    before = ClusterMeans.from_state(header.layout | arrays)
    data = _prepared(model, _whole_table(inputs, model), before)
    features, n_parts = data.features, split.n_clusters or inputs.request.n_clusters
    labels = model.fit.predict(features.for_metric(), features.gaps_in_values).clusters
    points = replace(data.points.subset(own := labels == position), weights=None)
    if (n_distinct := count_distinct(points.values, n_parts or 2)) < (n_parts or 2):
        raise InvalidRequestError(
            f"Cluster {split.cluster} has {counted(n_distinct, 'distinct row')} in this data, too "
            f"few for {n_parts or 2} parts. Send the rows of the fit, or more like them.",
            at=["split"],
        )
    parts = parts_of(
        points, n_parts, header.parameters.get("random_state", 0), inputs.context.progress
    )
    edit, of_parts = splitting(k, position, parts), np.full(len(labels), NOISE)
    of_parts[own] = parts.labels
    labels = np.append(edit.numbers, NOISE)[np.where(own, k + of_parts, labels)]
    stays, n_new = np.delete(np.arange(k), position), int(parts.labels.max()) + 1

    sizes = centroids = described = means = None
    if header.sizes is not None:
        new_sizes = _apportioned(header.sizes[position], np.bincount(parts.labels))
        sizes = np.append(np.array(header.sizes)[stays], new_sizes)
        new_centroids = Clustering(parts.method, data.points, of_parts).centroids(features)
        centroids = np.vstack([np.array(header.centroids)[stays], new_centroids])
    if header.profiles and sizes is not None:
        weights = np.bincount(parts.labels, data.points.row_weights[own]) + np.finfo(float).tiny
        share = before.shares[position] if before else sizes[-n_new:].sum() / header.n_samples
        new = profiles.compare(data, of_parts, share * weights / weights.sum())
        if before:
            new = replace(new, is_weighted=before.is_weighted)
            means = before.edited(edit, new)
        found = profiles.of_rows(data, of_parts, new, sizes[-n_new:])
        described = [header.profiles[at] for at in stays]
        described += [each.model_dump(exclude_unset=True) for each in found]
    hashes, has_rules = succession.hashed_ids(data.table, features), header.rules is not None
    return Draft(
        edit,
        np.append(model.cluster_ids[stays], np.full(n_new, NO_MATCH)),
        [False] * len(stays) + [True] * n_new,
        {},
        sizes,
        centroids,
        described,
        learning.learn(features, data.points, labels, k - 1 + n_new, header.max_rules)
        if has_rules
        else None,
        means.state() if means else {},
        None if hashes is None else Members.of(hashes, labels),
    )


def _whole_table(inputs: Inputs[EditRequest], model: SavedModel) -> Table:
    if inputs.is_of_a_source:
        message = "A split cannot read a dataset from a `uri`. Upload a sample of its rows."
        raise InvalidRequestError(message, at=["dataset"])
    n_rows, width = inputs.parts.n_rows, len(model.preprocessor.encoder.names)
    work, hint = f"A split on {counted(n_rows, 'row')}", "Send a sample of them."
    inputs.context.limits.require_memory(
        _BYTES_PER_CELL * n_rows * width, work, hint, inputs.table.path()
    )
    return inputs.table


def _prepared(model: SavedModel, table: Table, means: ClusterMeans | None) -> Prepared:
    """A column that the fit only described may be absent, and is then empty."""
    fitted, parameters = model.preprocessor, model.header.parameters
    others = [s for s in means.encoder.sources if s.name not in fitted.columns] if means else []
    table = succession.with_empty_columns(
        table, [s.name for s in others if s.name not in table.names]
    )
    column = parameters.get("sample_weight")
    weights = sample_weight(column, table) if column in table.names else None
    features = Features.of(table, fitted, weights, are_new=True)
    if not len(features.values):
        raise InvalidRequestError(
            "Every row is dropped for its gaps. Send others.", at=table.path()
        )
    described = Encoder(others, parameters.get("na_values") or {})
    texts = [source.name for source in fitted.encoder.texts]
    return Prepared(
        table, features, features.points(), described, texts, parameters.get("stop_words") or ()
    )


def _apportioned(total: int, counts: Ints) -> Ints:
    """The table need not be the fit's, whose number of rows the sizes still add up to."""
    ends: Floats = np.rint(np.cumsum(counts) * (total / counts.sum()))
    return np.diff(ends, prepend=0).astype(np.int64)
