"""Affinity propagation, at a damping with which it converges."""

from sklearn.cluster import AffinityPropagation
from sklearn.metrics import adjusted_rand_score

from benchmarks.work import COVEY, SCIKIT_LEARN, Work, blobs, covey

_DAMPING = 0.7


def ours(rows):
    result = covey(
        "cluster", data=rows, method="affinity_propagation", damping=_DAMPING, scores=False
    )
    return result.labels, result.n_iter


def theirs(rows):
    fit = AffinityPropagation(damping=_DAMPING, random_state=0).fit(rows)
    return fit.labels_, fit.n_iter_


def quality(_, answer, ours):
    labels, n_iter = answer
    same = adjusted_rand_score(labels, ours[0])
    return f"{labels.max() + 1} clusters, {n_iter} iterations, ARI {same:.4f} with Covey"


WORKS = [
    Work(
        "Affinity propagation, 4,000 x 10",
        lambda s: blobs(4_000 * s, 10, 20)[0],
        {COVEY: ours, SCIKIT_LEARN: theirs},
        quality,
        # Ten times the rows would need 38 GB.
        scales=(1, 5),
    )
]
