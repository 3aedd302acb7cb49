"""Mixed tables: `auto` with `prepare`, k-medoids and latent classes."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, pairwise_distances

from benchmarks.quality import mixed, peers
from benchmarks.work import COVEY, SCIKIT_LEARN, Work, blobs, covey

_CLASSES = 5


def planted(scale):
    body, groups = mixed.planted(0, 100_000 * scale, 30)
    return body["columns"], body["data"], groups


def our_auto(table):
    columns, rows, _ = table
    body = {"method": "auto", "prepare": "auto", "scores": False}
    return [
        -1 if x is None else x for x in covey("cluster", columns=columns, data=rows, **body).labels
    ]


def kmeans_sweep(table):
    """Return the labels at the true k, since choosing among them is not even timed."""
    columns, rows, groups = table
    encoded = peers.indicators(pd.DataFrame(rows, columns=columns))
    fits = {k: KMeans(k, n_init=10, random_state=0).fit_predict(encoded) for k in range(2, 11)}
    return fits[groups.max() + 1]


def our_medoids(rows):
    return covey("cluster", data=rows, method="kmedoids", n_clusters=10, scores=False).inertia


def faster_pam(rows):
    import kmedoids

    return kmedoids.fasterpam(pairwise_distances(rows), 10, random_state=0).loss


def classes(scale):
    """Return ten numbers and ten codes for each row."""
    rng = np.random.default_rng(0)
    numbers, groups = blobs(50_000 * scale, 10, _CLASSES, reach=1)
    odds = rng.standard_normal((_CLASSES, 10, 4))[groups]
    return np.hstack([numbers, (odds + rng.gumbel(size=odds.shape)).argmax(axis=2)])


def our_classes(rows):
    types = {f"x{column}": "category" for column in range(10, 20)}
    body = {"method": "latent_class", "n_clusters": _CLASSES, "types": types, "scores": False}
    n_parameters = _CLASSES * (2 * 10 + 3 * 10 + 1) - 1
    return (
        (n_parameters * np.log(len(rows)) - covey("cluster", data=rows, **body).bic) / 2 / len(rows)
    )


def stepmix(rows, n_init):
    frame = pd.DataFrame(rows).astype(dict.fromkeys(range(10, 20), str))
    model, data = peers.stepmix(frame, _CLASSES, n_init)
    return model.fit(data).score(data)


WORKS = [
    Work(
        "`auto` with `prepare`, 100,000 x 30 mixed",
        planted,
        {COVEY: our_auto, f"{SCIKIT_LEARN}, k-means from 2 to 10": kmeans_sweep},
        lambda table, labels, _: f"ARI {adjusted_rand_score(table[2], labels):.3f} with the truth",
        scales=(1, 5),
    ),
    Work(
        "k-medoids, 10,000 x 20, k = 10",
        lambda scale: blobs(10_000 * scale, 20, 10, reach=1)[0],
        {COVEY: our_medoids, "kmedoids, FasterPAM": faster_pam},
        lambda _, cost, ours: f"cost {cost / ours:.4f} of Covey's",
    ),
    Work(
        "Latent classes, 50,000 x 20 mixed",
        classes,
        {
            COVEY: our_classes,
            "StepMix, one start": lambda rows: stepmix(rows, 1),
            "StepMix, five starts": lambda rows: stepmix(rows, 5),
        },
        lambda _, likelihood, __: f"log-likelihood {likelihood:.5f} a row",
    ),
]
