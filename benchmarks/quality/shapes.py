"""Families of generated groups, in numeric columns. Each takes a generator and returns its groups.

The rules of `auto` were chosen on `TUNING` alone. `UNSEEN` is only for reporting: whoever changes a
rule after reading those figures should move the family to `TUNING`, and write a new one.
"""

import itertools

import numpy as np
from scipy.stats import special_ortho_group

from benchmarks.quality.sets import Labelled


def _size(rng, low=60, high=400):
    return int(np.exp(rng.uniform(np.log(low), np.log(high))))


def _centers(rng, k, width, gap):
    """Return centers that are `gap` apart or a little more."""
    centers = [np.zeros(width)]
    while len(centers) < k:
        step = rng.standard_normal(width)
        step *= gap * rng.uniform(1, 1.3) / np.linalg.norm(step)
        center = centers[rng.integers(len(centers))] + step
        if np.linalg.norm(centers - center, axis=1).min() >= gap:
            centers.append(center)
    return np.array(centers)


def _cloud(rng, n, center, spread=1.0):
    return center + spread * rng.standard_normal((n, len(center)))


def _turned(rng, rows):
    return rows @ special_ortho_group.rvs(rows.shape[1], random_state=rng)


def _curve(rng, x, y, spread):
    return np.column_stack([x, y]) + spread * rng.standard_normal((len(x), 2))


def _arc(rng, n, radius, spread, turn=(0, 1), center=(0, 0)):
    angles = 2 * np.pi * rng.uniform(*turn, n)
    return _curve(rng, radius * np.cos(angles), radius * np.sin(angles), spread) + center


def _disc(rng, n, radius, center):
    return _arc(rng, n, radius * np.sqrt(rng.random(n)), 0, center=center)


def nested(rng):
    n, inner = _size(rng, 25, 150), rng.integers(2, 5)
    homes = _centers(rng, rng.integers(2, 5), 2, rng.uniform(25, 80))
    gap = rng.uniform(4.5, 7)
    return [_cloud(rng, n, home + c) for home in homes for c in _centers(rng, inner, 2, gap)]


def touching(rng):
    centers = _centers(rng, rng.integers(2, 8), rng.integers(2, 4), rng.uniform(3.2, 4.5))
    n = _size(rng)
    return [_cloud(rng, n, center) for center in centers]


def unequal(rng):
    centers = _centers(rng, rng.integers(3, 7), 2, 7)
    return [_cloud(rng, _size(rng, 25, 700), c, rng.uniform(0.3, 1.6)) for c in centers]


def stripes(rng):
    n, length, gap = _size(rng, 40, 250), rng.uniform(8, 35), rng.uniform(6, 11)
    return [_cloud(rng, n, [0, gap * i], [length, 1]) for i in range(rng.integers(2, 6))]


def moons(rng):
    n, spread = _size(rng, 80, 300), rng.uniform(0.04, 0.1)
    dense = _arc(rng, int(n * rng.uniform(1, 4)), 1, spread * 0.8, (0.5, 1), (1, 0.4))
    return [_arc(rng, n, 1, spread, (0, 0.5)), dense]


def rings(rng):
    n, spread = _size(rng, 200, 500), rng.uniform(0.04, 0.13)
    return [_arc(rng, n, radius, spread) for radius in range(1, rng.integers(3, 5))]


def spirals(rng):
    n, k, spread = _size(rng, 200, 500), rng.integers(2, 4), rng.uniform(0.02, 0.06)
    groups = []
    for arm in range(k):
        radii = np.sqrt(rng.uniform(0.5, 7, n))
        angles = 2.8 * radii + 2 * np.pi * arm / k
        groups.append(_curve(rng, radii * np.cos(angles), radii * np.sin(angles), spread))
    return groups


def skewed(rng):
    width, shape = rng.integers(2, 5), rng.uniform(1.5, 5)
    centers = _centers(rng, rng.integers(2, 6), width, rng.uniform(5, 8))
    return [c + rng.gamma(shape, shape**-0.5, (_size(rng), width)) for c in centers]


def boxes(rng):
    gap, density = rng.uniform(0.2, 0.6), _size(rng, 70, 200)
    widths, height = rng.uniform(0.7, 2, rng.integers(2, 5)), rng.uniform(1, 3)
    lefts = np.cumsum(widths + gap) - widths
    return [
        rng.uniform([left, 0], [left + width, height], (int(density * width * height), 2))
        for left, width in zip(lefts, widths, strict=True)
    ]


def many(rng):
    n, centers = _size(rng, 30, 80), _centers(rng, rng.integers(12, 40), 2, rng.uniform(4.2, 6))
    return [_cloud(rng, n, center) for center in centers]


def heavy_tails(rng):
    width, freedom = rng.integers(2, 6), rng.uniform(3, 7)
    groups = []
    for center in _centers(rng, rng.integers(2, 6), width, rng.uniform(6, 9)):
        n = _size(rng)
        groups.append(_cloud(rng, n, center, np.sqrt(freedom / rng.chisquare(freedom, (n, 1)))))
    return groups


def stretched(rng):
    width = rng.integers(2, 12)
    return [
        center + _turned(rng, _cloud(rng, _size(rng), np.zeros(width), rng.uniform(0.3, 2, width)))
        for center in _centers(rng, rng.integers(2, 7), width, rng.uniform(5.5, 8))
    ]


def in_clutter(rng):
    """The last group is the clutter, and is not scored."""
    groups = [moons, unequal, boxes][rng.integers(3)](rng)
    rows = np.vstack(groups)
    return [*groups, rng.uniform(rows.min(axis=0), rows.max(axis=0), (len(rows) // 12, 2))]


def arcs(rng):
    """Each is densest in its middle, and one is far denser than the other."""
    sparse, dense, groups = _size(rng, 80, 250), rng.uniform(1.5, 4), []
    for n, sign, spread in (sparse, 1, rng.uniform(0.08, 0.14)), (int(sparse * dense), -1, 0.08):
        angles = np.pi * rng.beta(*[rng.uniform(1.2, 3)] * 2, n)
        x, y = np.cos(angles) + (sign < 0), sign * np.sin(angles) + 0.35 * (sign < 0)
        groups.append(_curve(rng, x, y, spread))
    return groups


def overlapping(rng):
    """Stretched clouds at any angle, which touch or cross."""
    shapes = [[rng.uniform(1, 4), rng.uniform(0.3, 1)] for _ in range(rng.integers(2, 6))]
    pairs = zip(_centers(rng, len(shapes), 2, rng.uniform(3, 6)), shapes, strict=True)
    return [c + _turned(rng, _cloud(rng, _size(rng, 40, 300), [0, 0], s)) for c, s in pairs]


def few_rows(rng):
    family = [nested, touching, stripes, unequal, boxes, overlapping][rng.integers(6)]
    return [group[: max(20, len(group) // 5)] for group in family(rng)]


def crossing(rng):
    n, k, length = _size(rng, 60, 400), rng.integers(2, 4), rng.uniform(10, 25)
    angles = np.pi * (np.arange(k) + rng.uniform(-0.15, 0.15, k)) / k
    turns = ([[np.cos(a), np.sin(a)], [-np.sin(a), np.cos(a)]] for a in angles)
    return [_cloud(rng, n, rng.normal(0, 2, 2), [length, 1]) @ turn for turn in turns]


def three_levels(rng):
    width, n, gap = rng.integers(2, 9), _size(rng, 25, 120), rng.uniform(4.5, 6.5)
    levels = [_centers(rng, 2, width, gap * factor) for factor in (1, 3.5, 12)]
    return [_cloud(rng, n, sum(path)) for path in itertools.product(*levels)]


def waves(rng):
    n, spread, height = _size(rng, 150, 500), rng.uniform(0.06, 0.16), rng.uniform(0.5, 1)
    xs = rng.uniform(0, rng.uniform(6, 12), (rng.integers(2, 5), n))
    return [_curve(rng, x, height * np.sin(x) + 1.4 * i, spread) for i, x in enumerate(xs)]


def horseshoe(rng):
    shoe = _arc(rng, _size(rng, 150, 600), 3, rng.uniform(0.12, 0.3), (0, rng.uniform(0.55, 0.85)))
    inside = _cloud(rng, _size(rng), [0, 0], rng.uniform(0.3, 0.6))
    return [shoe, inside, _cloud(rng, _size(rng), [6, -3], 0.6)][: rng.integers(2, 4)]


def discs(rng):
    density, centers = _size(rng, 40, 130), _centers(rng, rng.integers(3, 8), 2, 2.2)
    radii = rng.uniform(0.55, 1.1, len(centers))
    pairs = zip(radii, centers, strict=True)
    return [_disc(rng, int(density * np.pi * r**2), r, center) for r, center in pairs]


def satellites(rng):
    width, k = rng.integers(2, 4), rng.integers(2, 5)
    homes = _turned(rng, np.vstack([np.eye(width), -np.eye(width)]))[:k] * rng.uniform(3, 4)
    small = [_cloud(rng, _size(rng, 30, 120), home, rng.uniform(0.15, 0.4)) for home in homes]
    return [_cloud(rng, _size(rng, 250, 900), np.zeros(width)), *small]


def parabolas(rng):
    xs = [rng.normal(0, 0.7, _size(rng, 120, 500)) for _ in range(2)]
    spread, lift = rng.uniform(0.08, 0.2), rng.uniform(1.2, 2)
    return [_curve(rng, x, 0.6 * x**2 + lift * i, spread) for i, x in enumerate(xs)]


def chain(rng):
    n, spread = _size(rng, 200, 500), rng.uniform(0.04, 0.12)
    links = [_arc(rng, n, 1, spread, center=(1.3 * i, 0)) for i in range(rng.integers(2, 5))]
    depths = spread * rng.standard_normal((len(links), n))
    return [np.insert(link, 1 + i % 2, depths[i], axis=1) for i, link in enumerate(links)]


def correlated(rng):
    width = rng.integers(3, 8)
    shape = _turned(rng, np.diag(np.geomspace(1, rng.uniform(3, 10), width)))
    centers = _centers(rng, rng.integers(2, 6), width, rng.uniform(4, 6))
    return [_cloud(rng, _size(rng), center) @ shape for center in centers]


def triangles(rng):
    corners = 2 * np.array([[1, 0], [-0.5, 0.87], [-0.5, -0.87]])
    centers = _centers(rng, rng.integers(2, 6), 2, rng.uniform(3.2, 4))
    return [c + _turned(rng, rng.dirichlet([1] * 3, _size(rng)) @ corners) for c in centers]


def comets(rng):
    groups = []
    for center in _centers(rng, rng.integers(2, 6), 2, rng.uniform(5, 8)):
        along = rng.exponential(1.2, _size(rng))
        across = (0.3 + 0.25 * along) * rng.standard_normal(len(along))
        groups.append(center + _turned(rng, _curve(rng, along, across, 0.2)))
    return groups


def bars(rng):
    n, gap = _size(rng, 30, 150), rng.uniform(0.08, 0.25)
    xs = rng.random((rng.integers(2, 5), n))
    return [_curve(rng, x, np.full(n, gap * i), 0.01) for i, x in enumerate(xs)]


def lattice(rng):
    n, gap = _size(rng, 40, 200), rng.uniform(3.6, 5)
    places = itertools.product(range(rng.integers(2, 5)), range(rng.integers(2, 4)))
    return [_cloud(rng, n, gap * (place + rng.uniform(-0.08, 0.08, 2))) for place in places]


def fan(rng):
    n, step = _size(rng, 50, 250), rng.uniform(0.25, 0.6)
    rays = enumerate(rng.normal(10, 2.5, (rng.integers(2, 6), n)))
    return [_curve(rng, r * np.cos(i * step), r * np.sin(i * step), 0.25) for i, r in rays]


def hub(rng):
    """A knot of close groups, with others far around it."""
    n, knot = _size(rng, 30, 120), _centers(rng, rng.integers(3, 9), 2, rng.uniform(3.8, 5))
    angles = np.linspace(0, 2 * np.pi, rng.integers(3, 8), endpoint=False)
    around = 30 * np.column_stack([np.cos(angles), np.sin(angles)])
    return [_cloud(rng, n, center) for center in [*knot, *around]]


def zigzags(rng):
    spread, xs = (
        rng.uniform(0.04, 0.12),
        [rng.uniform(0, 6, _size(rng, 120, 500)) for _ in range(3)],
    )
    return [_curve(rng, x, abs(x % 2 - 1) + 1.3 * i, spread) for i, x in enumerate(xs)][
        : rng.integers(2, 4)
    ]


def face(rng):
    eyes = [_cloud(rng, _size(rng, 30, 200), [x, 1], rng.uniform(0.1, 0.3)) for x in (-1, 1)]
    mouth = _arc(rng, _size(rng), 1.6, rng.uniform(0.05, 0.15), (0.58, 0.92))
    return [*eyes, mouth, _arc(rng, _size(rng, 200, 600), 3, rng.uniform(0.05, 0.2))]


def corners(rng):
    """Thick Ls, one inside the next."""
    gap, groups = rng.uniform(0.35, 0.8), []
    for i in range(rng.integers(2, 4)):
        arms = rng.uniform([0, 0], [6, 1], (2, _size(rng, 120, 400), 2))
        groups.append(np.vstack([arms[0], arms[1, :, ::-1]]) + i * (1 + gap))
    return groups


def shell(rng):
    outer = rng.standard_normal((_size(rng, 200, 700), 3))
    outer *= rng.normal(5, 0.25, (len(outer), 1)) / np.linalg.norm(outer, axis=1, keepdims=True)
    return [outer, _cloud(rng, _size(rng), np.zeros(3), rng.uniform(0.4, 0.9))]


def amounts(rng):
    centers = _centers(rng, rng.integers(2, 6), rng.integers(2, 4), rng.uniform(4.5, 6))
    return [np.exp(0.15 * _cloud(rng, _size(rng), center)) for center in centers]


def pancakes(rng):
    width, n, gap = rng.integers(3, 6), _size(rng, 40, 250), rng.uniform(5, 9)
    spreads = [1, *rng.uniform(4, 15, width - 1)]
    return [_cloud(rng, n, gap * i * np.eye(width)[0], spreads) for i in range(rng.integers(2, 5))]


def dumbbells(rng):
    """Each weight takes its half of the bar."""
    groups = []
    for y in 4 * np.arange(rng.integers(1, 4)):
        for side in -1, 1:
            bar = _curve(rng, side * rng.uniform(0, 0.6, 8), np.full(8, y), 0.04)
            groups.append(np.vstack([_disc(rng, _size(rng, 80, 300), 1, (1.6 * side, y)), bar]))
    return groups


def core_and_halo(rng):
    """Tight groups that touch wide ones."""
    groups = []
    for center in _centers(rng, rng.integers(1, 4), 2, 9):
        beside = center + _turned(rng, np.array([[rng.uniform(2, 3), 0]]))[0]
        groups += [_cloud(rng, _size(rng), center), _cloud(rng, _size(rng), beside, 0.25)]
    return groups


def twins(rng):
    """Pairs of like ellipsoids, side by side."""
    width, groups = rng.integers(3, 8), []
    for home in _centers(rng, rng.integers(2, 4), width, 30):
        shape, n = _turned(rng, np.diag(rng.uniform(1, 4, width))), _size(rng, 60, 300)
        pair = _centers(rng, 2, width, rng.uniform(4, 6))
        groups += [home + _cloud(rng, n, center) @ shape for center in pair]
    return groups


TUNING = [nested, touching, unequal, stripes, moons, rings, spirals, skewed, boxes, many]
TUNING += [heavy_tails, stretched, in_clutter, arcs, overlapping, few_rows, crossing, three_levels]
TUNING += [
    waves,
    horseshoe,
    discs,
    satellites,
    parabolas,
    chain,
    correlated,
    triangles,
    comets,
    bars,
]
UNSEEN = [lattice, fan, hub, zigzags, face, corners, shell, amounts, pancakes, dumbbells]
UNSEEN += [core_and_halo, twins]


def generate(family, seed):
    rng = np.random.default_rng([seed, *family.__name__.encode()])
    groups = family(rng)
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    if family is in_clutter:
        labels[labels == labels.max()] = -1
    order = rng.permutation(len(labels))
    return Labelled(family.__name__, _turned(rng, np.vstack(groups))[order], labels[None, order])
