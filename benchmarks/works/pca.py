"""Ten principal components and the rows' coordinates, against each solver that suits the shape."""

from functools import partial

import numpy as np
from sklearn.decomposition import PCA

from benchmarks.work import COVEY, SCIKIT_LEARN, Work, blobs, covey

_COMPONENTS = 10


def ours(rows):
    return covey("reduce", data=rows, n_components=_COMPONENTS).explained_variance


def theirs(solver, rows):
    fit = PCA(_COMPONENTS, svd_solver=solver, random_state=0)
    fit.fit_transform(rows)
    return fit.explained_variance_


def quality(_, variances, ours):
    return f"variances within {np.abs(variances / ours - 1).max():.0e} of Covey"


def work(n_rows, n_columns, solvers, *, noise=False):
    """Twenty groups give a spectrum with a gap. Noise gives a flat one, the hardest to resolve."""
    return Work(
        f"PCA, {n_rows:,} x {n_columns:,}" + (", noise" if noise else ""),
        lambda s: blobs(n_rows * s, n_columns, 1 if noise else 20)[0],
        {COVEY: ours}
        | {f"{SCIKIT_LEARN}, {solver}": partial(theirs, solver) for solver in solvers},
        quality,
        scales=() if noise else (1, 10),
    )


WORKS = [
    work(200_000, 100, ["covariance_eigh", "randomized"]),
    work(3_000, 3_000, ["covariance_eigh", "arpack", "randomized"]),
    work(2_000, 10_000, ["arpack", "randomized"]),
    work(2_000, 10_000, ["arpack", "randomized"], noise=True),
]
