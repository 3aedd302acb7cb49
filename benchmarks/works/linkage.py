"""The whole tree of merges."""

from functools import partial

import numpy as np

from benchmarks.work import COVEY, Work, blobs, covey

_LINEAR_MEMORY = ("centroid", "ward", "single")


def ours(linkage, rows):
    body = {"method": "agglomerative", "linkage": linkage, "n_clusters": 10, "scores": False}
    return covey("cluster", data=rows, **body).linkage_matrix


def fastcluster(function, linkage, rows):
    import fastcluster

    return getattr(fastcluster, function)(rows, linkage)


def quality(_, tree, ours):
    differing = np.count_nonzero((np.sort(tree[:, :2]) != ours[:, :2]).any(axis=1))
    heights = np.abs(tree[:, 2] / ours[:, 2] - 1).max()
    return f"{differing} merges differ from Covey, heights by {heights:.0e}"


def work(linkage):
    contenders = {
        COVEY: partial(ours, linkage),
        "fastcluster": partial(fastcluster, "linkage", linkage),
    }
    if linkage in _LINEAR_MEMORY:
        contenders["fastcluster, vector"] = partial(fastcluster, "linkage_vector", linkage)
    return Work(
        f"{linkage.title()} linkage, 10,000 x 50",
        lambda s: blobs(10_000 * s, 50, 10)[0],
        contenders,
        quality,
        # A matrix for ten times the rows would need 40 GB.
        scales=(1, 10) if linkage in _LINEAR_MEMORY else (1, 5),
    )


def genieclust(rows):
    from quitefastmst import mst_euclid

    return np.column_stack([np.zeros((len(rows) - 1, 2)), mst_euclid(rows)[0]])


def narrow(linkage, width, peer, run):
    return Work(
        f"{linkage.title()} linkage, 200,000 x {width}",
        lambda s: blobs(200_000 * s, width, 10)[0],
        {COVEY: partial(ours, linkage), peer: run},
        lambda _, tree, ours: f"heights differ by {np.abs(tree[:, 2] / ours[:, 2] - 1).max():.0e}",
        scales=(1, 3),
    )


_WARD = partial(fastcluster, "linkage_vector", "ward")
WORKS = [
    *map(work, ("complete", "average", *_LINEAR_MEMORY)),
    *(narrow("single", width, "genieclust's tree", genieclust) for width in (2, 8)),
    *(narrow("ward", width, "fastcluster, vector", _WARD) for width in (2, 8)),
]
