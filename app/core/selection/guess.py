"""The best guess at the number of clusters, where no test can show their borders.

Among numbers it goes by k-means' silhouette. Among categories and ratings that is nearly flat, so
it goes by the elbow in the BIC of latent classes.
"""

import functools
import math

import numpy as np

from app.core.cluster.kmeans import KMeans
from app.core.cluster.latent_class import LatentClass
from app.core.cluster.mixture import MixtureClustering
from app.core.neighbors.sample import Sample
from app.core.points import Points
from app.core.scores.silhouette import has_silhouette, mean_silhouettes
from app.core.selection.sweep import FIRST_RANGE
from app.core.statistics import count_distinct
from app.core.types import Ints, silent

_MOST_ROWS = 2_500
# Nobody can act on a cluster with less than this share of the rows, unless there are many.
_LEAST_SHARE = 0.03
# As a share of what the second class gains, a gain that is as good as none.
_NEGLIGIBLE = 0.02
# At an elbow, a class gains this many times what either of the next two does.
_SHARP = 3
# With no elbow, the whole gain is divided by this power of k, which favours a few large classes.
_COST_OF_A_CLASS = 0.6


def is_usable(labels: Ints) -> bool:
    sizes = np.bincount(labels)
    return bool(sizes.min() >= max(2, len(labels) * min(_LEAST_SHARE, 1 / (3 * len(sizes)))))


class Guess:
    def __init__(self, sample: Sample, seed: int) -> None:
        self._is_discrete, self._seed = sample.is_discrete, seed
        self._points: Points = sample.plain.sample(_MOST_ROWS, np.random.default_rng(seed))
        self._classes = functools.cache(self._fit_classes)
        self.merits = functools.cache(self._merits)

    def best(self, ks: range) -> int:
        merits = self.merits(ks) if len(ks) > 1 else {}
        return max(merits, key=merits.__getitem__, default=min(max(ks[0], 2), ks[-1]))

    def classes_suffice(self, k: int) -> bool:
        """Say if k latent classes explain how the columns go together, as they assume."""
        return self._gain(k + 1) <= _NEGLIGIBLE * self._gain(2)

    def _merits(self, ks: range) -> dict[int, float]:
        """Return a merit for each k that gives clusters of a usable size."""
        first = max(ks[0], 2)
        ks = range(first, self._most(min(ks[-1], first + FIRST_RANGE - 2)) + 1)
        if self._is_discrete:
            return self._of_classes(ks)
        fits = (KMeans(k, n_init=2, random_state=self._seed).partition(self._points) for k in ks)
        usable = [
            fit.labels for fit in fits if is_usable(fit.labels) and has_silhouette(fit.labels)
        ]
        means = mean_silhouettes(self._points, usable, None, self._seed, silent) if usable else []
        return {
            int(labels.max()) + 1: mean for labels, (mean, _) in zip(usable, means, strict=True)
        }

    def _of_classes(self, ks: range) -> dict[int, float]:
        """A sharp elbow wins. With none, each further class must be worth its place."""
        negligible, merits, elbows = _NEGLIGIBLE * self._gain(2), {}, {}
        for k in ks:
            if self._gain(k) > 0 and is_usable(self._classes(k).labels):
                merits[k] = (self._classes(1).bic - self._classes(k).bic) / k**_COST_OF_A_CLASS
            further = max(self._gain(k + 1), self._gain(k + 2))
            if k in merits:
                # A gain far above the one before only shows that that fit was poor.
                gain = min(self._gain(k), self._gain(max(k - 1, 2)))
                elbows[k] = gain / (further + negligible + 1)
            if further <= negligible:
                break
        if max(elbows.values(), default=0) > _SHARP:
            merits[max(elbows, key=elbows.__getitem__)] = math.inf
        return merits

    def _gain(self, k: int) -> float:
        """Return by how much k classes beat the one fewer and the two fewer, or 0."""
        if k > self._most(k):
            return 0
        before = min(self._classes(max(k - fewer, 1)).bic for fewer in (1, 2))
        return max(before - self._classes(k).bic, 0)

    def _most(self, k: int) -> int:
        return count_distinct(self._points.values, k)

    def _fit_classes(self, k: int) -> MixtureClustering:
        method = LatentClass(k, n_init=3, tol=3e-4, random_state=self._seed)
        fit = method.fit(self._points.as_euclidean())
        assert isinstance(fit, MixtureClustering)
        return fit
