"""Generated rows whose groups, or lack of them, are known."""

import numpy as np

NOISES = ("uniform", "Gaussian", "correlated", "skewed")


def separated_groups(seed):
    """Return 2 to 15 unequal groups in 2 to 25 columns, and each row's. Odd seeds make families."""
    rng = np.random.default_rng(seed)
    k, width = int(rng.integers(2, 16)), int(rng.choice([2, 2, 3, 5, 8, 12, 18, 25]))
    spreads = rng.uniform(0.7, 1.3, k)
    n_families = int(rng.integers(2, 5)) if seed % 2 and k > 3 else 1
    homes = 60 * rng.standard_normal((n_families, width))
    centers, reach = [], 6 / np.sqrt(width)
    while len(centers) < k:
        center = homes[len(centers) % n_families] + reach * rng.standard_normal(width)
        if all(np.linalg.norm(center - other) >= 9 for other in centers):
            centers.append(center)
        else:
            reach *= 1.02
    groups = rng.permutation(
        np.repeat(np.arange(k), np.geomspace(20, 150, 50).astype(int)[rng.integers(50, size=k)])
    )
    noise = rng.standard_normal((len(groups), width))
    return np.array(centers)[groups] + spreads[groups, None] * noise, groups


def no_groups(seed):
    """Return one cloud of 100 to 1,000 rows in 2 to 20 columns, of the kind `NOISES[seed % 4]`."""
    rng = np.random.default_rng(seed)
    shape = int(10 ** rng.uniform(2, 3)), int(rng.choice([2, 2, 3, 4, 5, 8, 12, 20]))
    match NOISES[seed % len(NOISES)]:
        case "uniform":
            return rng.random(shape)
        case "Gaussian":
            return rng.standard_normal(shape)
        case "correlated":
            return rng.standard_normal(shape) @ rng.standard_normal((shape[1], shape[1]))
    return rng.lognormal(size=shape) if rng.random() < 0.5 else rng.exponential(size=shape)


def shapes(seed=0):
    """Return sets that k-means cannot cluster, by name, each with its rows' groups."""
    rng = np.random.default_rng(seed)

    def arc(n, radius, center=(0, 0), turn=(0, 1), width=0.05):
        angles = 2 * np.pi * rng.uniform(*turn, n)
        radii = radius + width * rng.standard_normal(n)
        return radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]) + center

    def cloud(n, center, shape):
        return rng.standard_normal((n, len(center))) @ np.array(shape) + center

    def flat(rows, axis):
        return np.insert(rows, axis, 0.05 * rng.standard_normal(len(rows)), axis=1)

    tilt = [[0.6, -0.6], [-0.4, 0.8]]
    parts = {
        "moons": [arc(200, 1, turn=(0, 0.5)), arc(200, 1, (1, 0.5), (0.5, 1))],
        "rings": [arc(400, radius) for radius in (1, 2, 3)],
        "ring about a cloud": [cloud(300, [0, 0], 0.2 * np.eye(2)), arc(400, 1.6)],
        "linked rings": [flat(arc(400, 1), 2), flat(arc(400, 1, (1, 0)), 1)],
        "stripes": [rng.uniform([left, 0], [left + 1, 10], (1_000, 2)) for left in (0, 1.5)],
        "tilted clouds": [cloud(300, center, tilt) for center in ([-3, 1], [-1.3, 1.2], [1, 0])],
    }
    return {
        name: (np.vstack(groups), np.repeat(np.arange(len(groups)), [len(g) for g in groups]))
        for name, groups in parts.items()
    }
