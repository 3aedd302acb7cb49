"""Giving new rows the cluster of their nearest prototype: a center, or a fitted row."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, cast

import numpy as np
from scipy.special import softmax

from app.core.cluster.classes import Classes
from app.core.cluster.gaussians import Gaussians
from app.core.neighbors.approximate import Cells
from app.core.neighbors.graph import find_copies, kneighbors, kneighbors_graph
from app.core.points import ROUNDING, Points, draw, require_measurable
from app.core.statistics import group_means, squared_errors
from app.core.types import Array, Flags, Floats, Ints, State

NOISE = -1

Mixture = Gaussians | Classes

_INLIERS = 0.99
_ROWS_FOR_THE_RADIUS = 3_000
_PREFIXES: dict[type[Mixture], str] = {Gaussians: "gaussian_", Classes: "class_"}
# The key of each field in a stored state.
_KEYS = {"outlier_radius": "reach", "noise_radius": "horizon"} | {
    name: name for name in ("clusters", "exceptions", "exception_clusters")
}


@dataclass(frozen=True)
class Prediction:
    clusters: Ints
    distances: Floats
    outliers: Flags


@dataclass(frozen=True)
class Edit:
    """A change to the clusters that a predictor gives."""

    numbers: Ints
    """The new number of each cluster, and then of each part. One that is split has `NOISE`."""
    parts: "Predictor | None" = None
    """Divides the rows of the cluster that is split."""

    @property
    def split(self) -> int:
        return int(np.argmin(self.numbers))

    @property
    def n_before(self) -> int:
        return len(self.numbers) - (self.parts.n_clusters if self.parts else 0)

    def pooled(self, rows: Floats, weights: Floats | None = None) -> Floats:
        """Take a row for each of `numbers`, and return each new cluster's weighted mean."""
        stays = self.numbers != NOISE
        weights = np.ones((len(rows), 1)) if weights is None else weights
        sums, totals = self.totals(rows * weights), self.totals(weights)
        plain = group_means(np.ascontiguousarray(rows[stays]), self.numbers[stays])
        is_alone = np.bincount(self.numbers[stays])[:, None] == 1
        pooled: Floats = np.divide(sums, totals, out=plain, where=(totals > 0) & ~is_alone)
        return pooled

    def totals(self, amounts: Array) -> Array:
        """Take an entry for each of `numbers`, and return each new cluster's sum."""
        sums: Any = np.zeros((self.numbers.max() + 2, *amounts.shape[1:]), amounts.dtype)
        np.add.at(sums, self.numbers, amounts)
        return cast(Array, sums[:-1])


@dataclass(frozen=True)
class Predictor:
    prototypes: Points
    clusters: Ints
    """The cluster of each prototype, counted from 0. With no clusters, the prototypes are noise."""
    outlier_radius: float
    exceptions: Floats
    """Fitted rows that the rule would label otherwise: noise, ties, and what a limit moved."""
    exception_clusters: Ints
    noise_radius: float | None = None
    mixture: Mixture | None = None
    """If given, a row takes the likeliest prototype, not the nearest."""
    cells: Cells | None = None
    """If given, the search among the prototypes is approximate."""
    edits: Sequence[Edit] = ()

    @classmethod
    def of_centers(
        cls, points: Points, labels: Ints, centers: Floats, mixture: Mixture | None = None
    ) -> "Predictor":
        prototypes = points.with_values(centers)
        found, distances = _closest(prototypes, mixture, points.values, points.gaps)
        odd = found != labels
        clusters, radius = np.arange(len(centers)), _outlier_radius(distances, points.weights)
        return cls(prototypes, clusters, radius, points.values[odd], labels[odd], None, mixture)

    @classmethod
    def of_members(
        cls, points: Points, labels: Ints, noise_radius: float | None, is_approximate: bool
    ) -> "Predictor":
        unique, labels = points.unique(), labels[points.distinct.index]
        kept = (labels != NOISE) | (labels.max() == NOISE)
        members, odd, cells = unique.subset(kept), ~kept, None
        if is_approximate:
            drawn = draw(len(points), _ROWS_FOR_THE_RADIUS, np.random.default_rng(0))
            spacings = kneighbors(unique, points.values[drawn], min(2, len(unique))).radii
            cells = Cells.of(members.values)
        else:
            spacings = kneighbors_graph(unique, 1).radii[points.distinct.inverse]
        if not points.metric.is_definite:
            odd |= labels[kept][_closest(members, None, unique.values, None)[0]] != labels
        radius, exceptions = _outlier_radius(spacings), (unique.values[odd], labels[odd])
        return cls(members, labels[kept], radius, *exceptions, noise_radius, cells=cells)

    @classmethod
    def from_state(cls, state: State) -> "Predictor":
        own, mixture = {name: state[key] for name, key in _KEYS.items()}, None
        for kind, prefix in _PREFIXES.items():
            if f"{prefix}means" in state:
                mixture = kind(*(state[prefix + part.name] for part in fields(kind)))
        edits = []
        for prefix in (f"edit{number}_" for number in range(state.get("n_edits", 0))):
            part = {
                key.removeprefix(prefix): v for key, v in state.items() if key.startswith(prefix)
            }
            edits.append(Edit(part["numbers"], cls.from_state(part) if "anchors" in part else None))
        cells = Cells.from_state(state)
        return cls(Points.from_state(state), **own, mixture=mixture, cells=cells, edits=edits)

    def state(self) -> State:
        state = {key: getattr(self, name) for name, key in _KEYS.items()} | self.prototypes.state()
        state["n_edits"] = len(self.edits)
        for number, edit in enumerate(self.edits):
            own = {"numbers": edit.numbers} | (edit.parts.state() if edit.parts else {})
            state |= {f"edit{number}_{key}": part for key, part in own.items()}
        if self.mixture is None:
            return state | (self.cells.state() if self.cells else {})
        prefix = _PREFIXES[type(self.mixture)]
        return state | {prefix + name: part for name, part in vars(self.mixture).items()}

    @property
    def n_clusters(self) -> int:
        return int((self.edits[-1].numbers if self.edits else self.clusters).max()) + 1

    def edited(self, *edits: Edit) -> "Predictor":
        return replace(self, edits=[*self.edits, *edits])

    def middles(self) -> Floats:
        """Return a rough middle of each cluster, in the units of the fit's rows."""
        middles = self.prototypes.inverse_transform(
            group_means(self.prototypes.values, self.clusters)
        )
        for edit in self.edits:
            middles = edit.pooled(
                np.vstack([middles, edit.parts.middles()]) if edit.parts else middles
            )
        return middles

    def predict(
        self, rows: Floats, gaps: Flags | None = None, undated: Floats | None = None
    ) -> Prediction:
        """Take rows in the units of those that were made into the fit's points.

        A row is an outlier or noise only if it is so in `undated` too.
        """
        prototypes = self.prototypes
        values = require_measurable(prototypes.transform(rows), prototypes.metric)
        found, distances = _closest(prototypes, self.mixture, values, gaps, self.cells)
        clusters = self.clusters[found]
        if self.noise_radius is not None:
            clusters[distances > self.noise_radius + ROUNDING] = NOISE
        if len(self.exceptions):
            is_copy, nearest = find_copies(prototypes.with_values(self.exceptions), values)
            clusters = np.where(is_copy, self.exception_clusters[nearest], clusters)
        outliers = distances > self.outlier_radius + ROUNDING
        distances = distances * prototypes.unit
        for edit in self.edits:
            if edit.parts and (own := clusters == edit.split).any():
                part = edit.parts.predict(rows[own], None if gaps is None else gaps[own])
                clusters[own], distances[own] = edit.n_before + part.clusters, part.distances
            clusters = np.append(edit.numbers, NOISE)[clusters]
        if undated is not None:
            other = self.predict(undated, gaps)
            clusters = np.where(clusters == NOISE, other.clusters, clusters)
            outliers &= other.outliers
        return Prediction(clusters, distances, outliers)

    def probabilities(self, rows: Floats, gaps: Flags | None = None) -> Floats:
        """Take rows that `predict` has taken. Only a mixture has probabilities."""
        assert self.mixture is not None
        with np.errstate(over="ignore", invalid="ignore"):
            odds = self.mixture.log_joint(self.prototypes.transform(rows), gaps)
            # The odds of a row that is far enough out are all minus infinity.
            probabilities: Floats = softmax(np.nan_to_num(odds, nan=np.finfo(float).min), axis=1)
        for edit in self.edits:
            if edit.parts:
                parts = edit.parts.predict(rows, gaps).clusters[:, None]
                of_parts = probabilities[:, [edit.split]] * (
                    parts == np.arange(edit.parts.n_clusters)
                )
                probabilities = np.hstack([probabilities, of_parts])
            probabilities = edit.totals(probabilities.T).T
        return probabilities


def _outlier_radius(distances: Floats, weights: Floats | None = None) -> float:
    return float(np.quantile(distances, _INLIERS, method="inverted_cdf", weights=weights))


def _closest(
    prototypes: Points,
    mixture: Mixture | None,
    values: Floats,
    gaps: Flags | None,
    cells: Cells | None = None,
) -> tuple[Ints, Floats]:
    """Return each row's prototype, and its distance from that."""
    if mixture is None:
        found = kneighbors(prototypes, values, 1, cells)
        return found.indices[:, 0], found.distances[:, 0]
    with np.errstate(over="ignore", invalid="ignore"):
        likeliest = mixture.log_joint(values, gaps).argmax(axis=1)
    return likeliest, prototypes.metric.finish(squared_errors(values, likeliest, prototypes.values))
