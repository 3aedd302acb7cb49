"""From labelled rows to the rule that labels new rows as they are."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.core.cluster.base import Clustering
from app.core.cluster.gaussians import Gaussians
from app.core.cluster.lloyd import nearest_centers, onto_sphere
from app.core.cluster.predictor import NOISE, Edit, Predictor
from app.core.neighbors.graph import kneighbors, resolve
from app.core.points import Points
from app.core.selection.shuffle import Shuffled
from app.core.statistics import group_means
from app.core.types import Floats, Ints

MOST_CLASSES = 100
"""For a linear rule."""

_MOST_ROWS, _MOST_CELLS = 10_000, 2_000_000
_EVERY_NTH_IS_HELD_OUT = 4
# A rule that stores more has to label this much more of the held-out rows correctly.
_WORTH_MORE = 0.01
# Labels that a line drew are fitted closely, and rows that it parts keep the weights finite.
_WEAK_PENALTY = 30.0


@dataclass(frozen=True)
class ClassifiedClustering(Clustering):
    """Labels that were not a method's alone, with the rule that gives them."""

    rule: Predictor
    original: Clustering | None = None
    """The method's own clusters, if these are edits of them."""

    def predictor(self) -> Predictor:
        return self.rule

    def reordered(self, order: Ints) -> Self:
        return replace(super().reordered(order), rule=self.rule.edited(Edit(np.argsort(order))))


def predictor_for(points: Points, labels: Ints) -> Predictor:
    """Go by the nearest center, by a linear rule, or by the nearest row, whichever does best."""
    is_rough = resolve("auto", points, 1) == "approximate"
    if not points.metric.has_mean or labels.min() == NOISE:
        return Predictor.of_members(points, labels, None, is_rough)
    centers = onto_sphere(group_means(points.values, labels, points.weights), points)
    rows = _sample(points, labels)
    is_held_out = np.zeros(len(rows), bool)
    is_held_out[len(centers) :: _EVERY_NTH_IS_HELD_OUT] = True
    if len(centers) == 1 or not is_held_out.any():
        return Predictor.of_centers(points, labels, centers)
    fitted, tested = rows[~is_held_out], points.subset(rows[is_held_out])
    known, truth = points.subset(fitted), labels[rows[is_held_out]]
    by_center = np.mean(nearest_centers(tested, centers)[0] == truth)
    by_row = np.mean(labels[fitted][kneighbors(known, tested.values, 1).indices[:, 0]] == truth)
    if by_center < 1 - _WORTH_MORE and len(centers) <= MOST_CLASSES:
        odds = linear(known.values, labels[fitted], _WEAK_PENALTY).log_joint(tested.values)
        by_line = np.mean(odds.argmax(axis=1) == truth)
        if by_line > by_center + _WORTH_MORE and by_line >= by_row - _WORTH_MORE:
            rule = linear(points.values[rows], labels[rows], _WEAK_PENALTY)
            return Predictor.of_centers(points, labels, centers, rule)
    if by_row > by_center + _WORTH_MORE:
        return Predictor.of_members(points, labels, None, is_rough)
    return Predictor.of_centers(points, labels, centers)


def _sample(points: Points, labels: Ints) -> Ints:
    """Return rows in an order that their own has no say in. The first are one of each class."""
    order = Shuffled.of(points, 0).order
    firsts = np.unique(labels[order], return_index=True)[1]
    size = max(min(_MOST_ROWS, _MOST_CELLS // points.n_columns), 2 * _EVERY_NTH_IS_HELD_OUT)
    return np.append(order[firsts], np.delete(order, firsts)[:size])


def linear(values: Floats, labels: Ints, strength: float, spread: float = 0) -> Gaussians:
    """Return a logistic regression, as the round Gaussians that give the same odds.

    `strength` is scikit-learn's `C`, for columns whose typical `spread` is 1.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    middle, spread = values.mean(axis=0), spread or float(np.sqrt(values.var(axis=0).mean())) or 1
    # scikit-learn 1.10, which needs Python 3.12, has `alpha` in place of `C`.
    has_alpha = "alpha" in LogisticRegression().get_params()
    model = LogisticRegression(
        max_iter=200, **{"alpha": 1 / strength} if has_alpha else {"C": strength}
    )
    # A rough fit will do: the rows that it gets wrong keep their labels as exceptions.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.simplefilter("ignore", UserWarning)
        fit = model.fit((values - middle) / spread, labels)
    slopes, offsets = fit.coef_, fit.intercept_
    if len(slopes) == 1:
        slopes, offsets = np.vstack([-slopes, slopes]) / 2, np.append(-offsets, offsets) / 2
    whiteners = np.full(slopes.shape, 1 / spread)
    return Gaussians(middle + slopes * spread, whiteners, offsets + np.square(slopes).sum(1) / 2)
