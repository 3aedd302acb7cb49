"""How well clusters survive leaving rows out (Hennig, 2007)."""

import numpy as np

from app.core.cluster.base import Clusterer
from app.core.cluster.predictor import NOISE
from app.core.errors import CoreError
from app.core.points import Points, draw
from app.core.scores.agreement import Contingency
from app.core.types import Floats, Ints, Progress

_RESAMPLES = 20
# With much fewer, a method with a fixed radius would see different data, not a sample of it.
SHARE_KEPT = 0.8


def resamples(n_rows: int, count: int, seed: int) -> list[Ints]:
    rng, size = np.random.default_rng(seed), max(1, int(SHARE_KEPT * n_rows))
    return [draw(n_rows, size, rng) for _ in range(count)]


def stability(
    method: Clusterer, points: Points, labels: Ints, seed: int, progress: Progress
) -> list[float | None]:
    """Return each cluster's mean overlap with its best match, or None if no refit could see it."""
    k = int(labels.max()) + 1
    totals, trials = np.zeros(k), np.zeros(k)
    for done, rows in enumerate(resamples(len(points), _RESAMPLES, seed)):
        progress(done / _RESAMPLES, "resampling")
        try:
            again = method.for_rows(rows).fit(points.subset(rows)).labels
        except CoreError:
            # These rows are too few for the parameters.
            continue
        totals += best_overlaps(labels[rows], again, k)
        trials += np.bincount(labels[rows] - NOISE, minlength=k + 1)[1:] > 0
    return [total / n if n else None for total, n in zip(totals.tolist(), trials, strict=True)]


def best_overlaps(labels: Ints, others: Ints, k: int) -> Floats:
    """Return each cluster's greatest Jaccard index with one of the others. Noise matches none."""
    ours, theirs = labels - NOISE, others - NOISE
    cells = Contingency.of(ours, theirs)
    either = np.bincount(ours)[cells.classes] + np.bincount(theirs)[cells.clusters] - cells.counts
    best = np.zeros(k + 1)
    np.maximum.at(best, cells.classes, np.where(cells.clusters > 0, cells.counts / either, 0))
    return best[1:]
