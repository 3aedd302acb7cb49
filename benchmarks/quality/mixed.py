"""Generated tables of mixed columns: independent ones, and ones with planted groups."""

import numpy as np

KINDS = ("Gaussian", "skewed", "mostly zero", "count", "rating", "flag", "category", "uniform")


def _column(rng, kind, groups, strength):
    """The groups differ in it by about `strength` deviations, or as much in their odds."""
    n, k = len(groups), groups.max() + 1
    shifts = strength * rng.standard_normal(k)[groups]
    if kind in ("rating", "flag", "category"):
        m = {"rating": 5, "flag": 2}.get(kind) or rng.integers(3, 9)
        odds = np.log(rng.dirichlet([2] * m)) + 1.2 * strength * rng.standard_normal((k, m))[groups]
        if kind == "rating" and strength:
            return np.clip(np.rint(3 + 0.7 * (shifts + rng.standard_normal(n))), 1, 5).tolist()
        codes = (odds + rng.gumbel(size=(n, m))).argmax(axis=1)
        return [f"v{code}" for code in codes] if kind == "category" else (codes + 0.0).tolist()
    values = shifts + rng.standard_normal(n)
    match kind:
        case "skewed":
            values = np.exp(5 + rng.uniform(0.5, 1.2) * values).round(2)
        case "mostly zero":
            values = np.exp(4 + 0.7 * values) * (shifts + rng.logistic(size=n) > rng.uniform(0, 2))
        case "count":
            values = rng.poisson(rng.uniform(0.5, 8) * np.exp(0.5 * shifts)) + 0.0
        case "uniform":
            values = shifts + rng.uniform(-1.7, 1.7, n)
    return values.tolist()


def _table(rng, groups, strengths):
    kinds = rng.choice(KINDS, rng.integers(1, 5)) if rng.random() < 0.4 else KINDS
    columns = {
        f"{kind} {number}": _column(rng, kind, groups, strength)
        for number, (kind, strength) in enumerate(
            zip(rng.choice(kinds, len(strengths)), strengths, strict=True)
        )
    }
    for cells in columns.values() if rng.random() < 0.5 else ():
        for row in np.flatnonzero(rng.random(len(groups)) < rng.choice([0, 0.05, 0.25])):
            cells[row] = None
    return {
        "columns": list(columns),
        "data": [list(row) for row in zip(*columns.values(), strict=True)],
    }


def independent(seed):
    """Return the body of 100 to 3,000 rows in 2 to 20 independent columns."""
    rng = np.random.default_rng([seed, 1])
    groups = np.zeros(int(10 ** rng.uniform(2, 3.5)), int)
    return _table(rng, groups, [0] * rng.choice([2, 3, 4, 6, 8, 12, 20]))


def planted(seed, n_rows=None, n_columns=None):
    """Return the body of 2 to 6 groups that differ in most of 8 to 20 columns, and each row's."""
    rng = np.random.default_rng([seed, 2])
    k = rng.integers(2, 7)
    shares = rng.uniform(1, 3, k)
    groups = rng.choice(k, n_rows or int(10 ** rng.uniform(2.5, 3.4)), p=shares / shares.sum())
    width = n_columns or rng.integers(8, 21)
    strengths = rng.uniform(1.2, 2) * (np.arange(width) < 0.8 * width)
    return _table(rng, groups, strengths), groups
