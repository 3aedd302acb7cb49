"""The silhouette, the choice of k by it, and the scores against true classes."""

import numpy as np
import sklearn.cluster
from sklearn import metrics

from benchmarks.work import COVEY, SCIKIT_LEARN, Work, blobs, covey

_KS = range(2, 13)


def our_silhouette(data):
    return covey("evaluate", data=data[0], labels=data[1], sample_size=None).scores.silhouette


def their_silhouette(data):
    return metrics.silhouette_score(*data)


def intelex_silhouette(data):
    from sklearnex import patch_sklearn

    patch_sklearn(verbose=False)
    return metrics.silhouette_score(*data)


def our_choice(rows):
    result = covey(
        "select_k", data=rows, k_min=2, k_max=12, criterion="silhouette", sample_size=None
    )
    return result.best_k, max(point.silhouette for point in result.curve)


def usual_loop(rows):
    fits = {k: sklearn.cluster.KMeans(k, random_state=0).fit_predict(rows) for k in _KS}
    silhouettes = {k: metrics.silhouette_score(rows, labels) for k, labels in fits.items()}
    return max(silhouettes.items(), key=lambda item: item[1])


def two_labellings(scale):
    rng = np.random.default_rng(0)
    truth = rng.integers(20, size=1_000_000 * scale)
    return truth, np.where(rng.random(len(truth)) < 0.7, truth, rng.permutation(truth))


def our_label_scores(data):
    scores = covey("evaluate", labels_true=data[0], labels=data[1]).scores
    return list(scores.model_dump(exclude_unset=True).values())


def their_label_scores(data):
    return [
        metrics.rand_score(*data),
        metrics.adjusted_rand_score(*data),
        *metrics.homogeneity_completeness_v_measure(*data),
        metrics.adjusted_mutual_info_score(*data),
        metrics.normalized_mutual_info_score(*data),
        metrics.fowlkes_mallows_score(*data),
    ]


WORKS = [
    Work(
        "Exact silhouette, 20,000 x 50",
        lambda s: blobs(20_000 * s, 50, 10),
        {COVEY: our_silhouette, SCIKIT_LEARN: their_silhouette, "intelex": intelex_silhouette},
        lambda _, score, __: f"{score:.10f}",
    ),
    Work(
        "Choosing k from 2 to 12, 20,000 x 50",
        lambda s: blobs(20_000 * s, 50, 8)[0],
        {COVEY: our_choice, SCIKIT_LEARN: usual_loop},
        lambda _, best, __: f"k {best[0]}, silhouette {best[1]:.6f}",
    ),
    Work(
        "All label scores, 1,000,000",
        two_labellings,
        {COVEY: our_label_scores, SCIKIT_LEARN: their_label_scores},
        lambda _, scores, ours: f"within {np.abs(np.subtract(scores, ours)).max():.0e} of Covey",
    ),
]
