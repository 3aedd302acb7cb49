"""Which cluster of a model's live version each cluster of a refit takes over from."""

import itertools
import operator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from app.core.cluster import matching
from app.core.cluster.matching import NO_MATCH
from app.core.cluster.members import Members, hashes_of
from app.core.cluster.predictor import NOISE, Predictor
from app.core.errors import DataError
from app.core.preprocessing.features import Features
from app.core.types import Ints
from app.formats.table import Table
from app.service.models.loading import SavedModel


def hashed_ids(table: Table, features: Features) -> Ints | None:
    """Return one for each row of the fit, if the rows have ids."""
    # R and pandas write the rows' positions in a column with no name.
    if table.index is None or (table.id_column == "row_name" and _is_numbered(table)):
        return None
    return features.of_kept_rows(hashes_of(table.index))


def inherited_ids(
    previous: SavedModel,
    members: Members | None,
    table: Table,
    features: Features,
    hashes: Ints | None,
    labels: Ints,
) -> Ints:
    """Return the number of each new cluster's match, or `NO_MATCH`."""
    fitted = table if features.kept is None else table.take(features.kept)
    matches, known_as = _by_values(previous, fitted, labels)
    members = members or _examples(previous)
    if members and hashes is not None:
        # Ids such as 0001 may start afresh in each file, and then say nothing of the clusters.
        are_the_same = members.go_with(hashes, labels)
        found = matching.by_ids(members, hashes, labels, known_as) if are_the_same else None
        matches = matches if found is None else found
    return np.append(previous.cluster_ids, NO_MATCH)[matches]


def _by_values(previous: SavedModel, table: Table, labels: Ints) -> tuple[Ints, Ints]:
    assert isinstance(previous.fit, Predictor)
    absent, n_columns = previous.absent_from(table), len(previous.preprocessor.columns)
    # Too few columns would match by chance, and a name would then mislead.
    most_absent = n_columns // 3 if previous.cluster_names else n_columns - 1
    sizes = np.array(previous.header.sizes or np.ones(len(previous.cluster_ids)), float)
    matches, known_as = np.full(labels.max() + 1, NO_MATCH), np.full(len(labels), NOISE)
    # It is refused if its columns have come to mean something else.
    with suppress(DataError):
        if len(absent) <= most_absent:
            # A row counts by whatever values it has, however few.
            filling = replace(previous.preprocessor, missing="mean")
            rows = Features.of(with_empty_columns(table, absent), filling, are_new=True)
            if len(own := rows.of_kept_rows(labels)) and own.max() != NOISE:
                values, gaps = rows.for_metric(), rows.gaps_in_values
                found, known = matching.by_values(previous.fit, sizes, values, gaps, own)
                matches[: len(found)] = found
                known_as[rows.table_rows(slice(None))] = known
    return matches, known_as


def with_empty_columns(table: Table, names: list[str]) -> Table:
    empty = Table(np.full((table.n_rows, len(names)), np.nan), names, names, table.layout)
    return table.with_columns_of(empty) if names else table


def _examples(model: SavedModel) -> Members | None:
    """Format 3 kept no members, but its profiles name a few typical rows of each cluster."""
    profiles = model.header.profiles or []
    ids = [each for profile in profiles for each in profile["examples"]]
    if not ids or (model.id_column is None and isinstance(ids[0], int)):
        # They may be the rows' positions.
        return None
    counts = np.array([len(profile["examples"]) for profile in profiles])
    clusters = np.repeat(np.arange(len(profiles)), counts)
    sizes = np.array(model.header.sizes)
    return Members(hashes_of(ids), clusters, sizes[clusters] / counts[clusters])


def _is_numbered(table: Table) -> bool:
    assert table.index is not None
    first = table.index[0]
    return first in (0, 1) and all(map(operator.eq, table.index, itertools.count(int(first))))
