"""Clustering at each k in a range, and choosing among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from app.algorithms.clustering.base import Clustering, SizedMethod
from app.algorithms.groups import count_distinct
from app.algorithms.points import Points
from app.algorithms.progress import Progress, part_of
from app.algorithms.scores.dispersion import Dispersion, dispersion, inertia_of_distances
from app.algorithms.scores.silhouette import has_silhouette, mean_silhouettes
from app.algorithms.selection import criteria
from app.algorithms.selection.criteria import CurvePoint
from app.errors import Notice

_FIRST_RANGE = 10
_WIDEST_RANGE = 80
_SHARE_OF_FITTING = 0.7


@dataclass(frozen=True)
class Selection:
    best_k: int
    clustering: Clustering
    votes: Mapping[str, int | None]
    curve: Sequence[CurvePoint]
    notices: Sequence[Notice]


@dataclass(frozen=True)
class Search:
    method: SizedMethod
    k_min: int
    k_max: int | None
    criterion: str
    sample_size: int | None
    random_state: int

    def memory(self, points: Points) -> int:
        k_max = self._widest(points)
        n_fits = k_max - self.k_min + 3
        kept = 8 * n_fits * (4 * len(points) + k_max * points.n_columns)
        largest = replace(self.method, n_clusters=k_max + 1)  # type: ignore[call-arg]
        return largest.memory(points) + kept

    def run(self, points: Points, progress: Progress) -> Selection:
        # The elbow ratio at each end of the range needs the inertia one step beyond it.
        distinct = count_distinct(points.values, self._widest(points) + 1)
        fits = _Fits(self.method, points, max(1, self.k_min - 1), distinct)
        widest = min(self._widest(points), distinct)
        k_max = self.k_max or min(self.k_min + _FIRST_RANGE - 1, widest)

        curve: list[CurvePoint] = []
        while True:
            # Each round but the widest takes half of what is left, as there may be another.
            stage = progress if k_max == widest else part_of(progress, 0, 0.5)
            curve += self._measure(fits, range(self.k_min + len(curve), k_max + 1), stage)
            votes = criteria.votes(curve)
            best_k = criteria.decide(votes, self.criterion) or self.k_min
            if best_k < k_max or k_max == widest:
                break
            k_max, progress = min(2 * k_max, widest), part_of(progress, 0.5, 1)

        notices = _undefined(curve)
        if self.k_min < best_k == k_max < distinct:
            message = f"The best k, {best_k}, is the last one tried. Raise k_max to look further."
            notices.append(Notice("best_k_at_edge", message))
        return Selection(best_k, fits.clusterings[best_k], votes, curve, notices)

    def _widest(self, points: Points) -> int:
        """Past half the rows, most clusters are single rows and the criteria mean little."""
        sensible = min(self.k_min + _WIDEST_RANGE - 1, max(2, len(points) // 2))
        return self.k_max or max(self.k_min, sensible)

    def _measure(self, fits: "_Fits", ks: range, progress: Progress) -> list[CurvePoint]:
        fits.extend_to(ks[-1] + 1, part_of(progress, 0, _SHARE_OF_FITTING))
        scored = [k for k in ks if has_silhouette(fits.clusterings[k].labels)]
        means = (
            mean_silhouettes(
                fits.points,
                [fits.clusterings[k].labels for k in scored],
                self.sample_size,
                self.random_state,
                part_of(progress, _SHARE_OF_FITTING, 1),
            )
            if scored
            else []
        )
        silhouettes = {k: mean for k, (mean, _) in zip(scored, means, strict=True)}
        return [
            CurvePoint(
                k=k,
                inertia=fits.inertia[k],
                elbow_ratio=criteria.elbow_ratio(fits.inertia, k),
                silhouette=silhouettes.get(k),
                calinski_harabasz=fits.spreads[k].calinski_harabasz,
                davies_bouldin=fits.spreads[k].davies_bouldin,
            )
            for k in ks
        ]


class _Fits:
    """The clusterings made so far, by k."""

    def __init__(self, method: SizedMethod, points: Points, first_k: int, distinct: int) -> None:
        self.points = points
        self.clusterings: dict[int, Clustering] = {}
        self.spreads: dict[int, Dispersion] = {}
        # With a cluster for each distinct row, one more would gain nothing.
        self.inertia = {distinct + 1: 0.0}
        self._sweep = method.sweep(points, first_k)
        self._first_k = first_k
        self._distinct = distinct

    def extend_to(self, last_k: int, progress: Progress) -> None:
        ks = range(self._first_k + len(self.clusterings), min(last_k, self._distinct) + 1)
        for done, k in enumerate(ks):
            progress(done / len(ks), f"clustering at k = {k}")
            self.clusterings[k] = clustering = next(self._sweep)
            self.spreads[k] = self._spread(clustering)
            own = clustering.outputs.get("inertia")
            about_means = self.spreads[k].inertia * self.points.unit**2
            self.inertia[k] = own if isinstance(own, float) else about_means

    def _spread(self, clustering: Clustering) -> Dispersion:
        if self.points.is_matrix:
            return Dispersion(
                inertia_of_distances(self.points.values, clustering.labels), None, None
            )
        return dispersion(self.points.values, clustering.labels)


def _undefined(curve: Sequence[CurvePoint]) -> list[Notice]:
    ks = [point.k for point in curve if None in vars(point).values()]
    if not ks:
        return []
    if ks == [1]:
        message = (
            "The criteria compare clusters, so they are null at k = 1. Set k_min to 2 to skip it."
        )
    else:
        message = (
            f"Some criteria are null at {len(ks)} of the values of k. They need two clusters or "
            "more, rows that differ within a cluster, and centroids. Rely on the others."
        )
    return [Notice("undefined_score", message)]
