"""Giving new rows the cluster of their nearest prototype: a center, or a fitted row."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.special import softmax

from app.core.cluster.classes import Classes
from app.core.cluster.gaussians import Gaussians
from app.core.metrics import GOWER
from app.core.neighbors.approximate import Cells
from app.core.neighbors.graph import find_copies, kneighbors, kneighbors_graph
from app.core.points import ROUNDING, Points, draw, require_measurable
from app.core.statistics import squared_errors
from app.core.types import Flags, Floats, Ints, State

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
class Predictor:
    prototypes: Points
    clusters: Ints
    """The cluster of each prototype, counted from 0. With no clusters, the prototypes are noise."""
    outlier_radius: float
    exceptions: Floats
    """Fitted rows that the rule would label otherwise: noise, and ties between two centers."""
    exception_clusters: Ints
    noise_radius: float | None = None
    mixture: Mixture | None = None
    """If given, a row takes the likeliest prototype, not the nearest."""
    cells: Cells | None = None
    """If given, the search among the prototypes is approximate."""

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
        if points.metric is GOWER:
            odd |= labels[kept][_closest(members, None, unique.values, None)[0]] != labels
        radius, exceptions = _outlier_radius(spacings), (unique.values[odd], labels[odd])
        return cls(members, labels[kept], radius, *exceptions, noise_radius, cells=cells)

    @classmethod
    def from_state(cls, state: State) -> "Predictor":
        own, mixture = {name: state[key] for name, key in _KEYS.items()}, None
        for kind, prefix in _PREFIXES.items():
            if f"{prefix}means" in state:
                mixture = kind(*(state[prefix + part.name] for part in fields(kind)))
        return cls(Points.from_state(state), **own, mixture=mixture, cells=Cells.from_state(state))

    def state(self) -> State:
        state = {key: getattr(self, name) for name, key in _KEYS.items()} | self.prototypes.state()
        if self.mixture is None:
            return state | (self.cells.state() if self.cells else {})
        prefix = _PREFIXES[type(self.mixture)]
        return state | {prefix + name: part for name, part in vars(self.mixture).items()}

    def predict(self, rows: Floats, gaps: Flags | None = None) -> Prediction:
        """Take rows in the units of those that were made into the fit's points."""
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
        return Prediction(clusters, distances * prototypes.unit, outliers)

    def probabilities(self, rows: Floats, gaps: Flags | None = None) -> Floats:
        """Take rows that `predict` has taken. Only a mixture has probabilities."""
        assert self.mixture is not None
        with np.errstate(over="ignore", invalid="ignore"):
            odds = self.mixture.log_joint(self.prototypes.transform(rows), gaps)
            # The odds of a row that is far enough out are all minus infinity.
            probabilities: Floats = softmax(np.nan_to_num(odds, nan=np.finfo(float).min), axis=1)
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
