"""How often drift is reported, with none there and with half a deviation in one column."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from app.service.endpoints import ModelUse
from benchmarks.markdown import header, row
from benchmarks.quality import mixed
from benchmarks.work import blobs, covey

_MODEL = "drift-benchmark"
_SEEDS = range(20_000, 20_060)
_FITTED_ROWS = (200, 2_000, 20_000)
_METHODS = ("kmeans", "latent_class", "kmeans", "agglomerative")
# By the number of new rows, how many samples each fit is given.
_SAMPLES = {100: 10, 1_000: 10, 10_000: 3, 100_000: 1}
_SHIFTS, _SPLITS = 5, 20


def drift(folder: Path) -> None:
    alarms: dict[str, list[bool]] = defaultdict(list)
    for seed in _SEEDS:
        for case, drifted in _generated(seed):
            alarms[case].append(drifted)
    for kind in "tables", "text":
        for path in sorted((folder / kind).glob("*.csv")):
            alarms[f"No change: halves of real {kind}"] += _halves(path)
    header("New rows", "Samples", "Drift reported")
    for case, found in sorted(alarms.items(), key=lambda each: each[0][0], reverse=True):
        row(case, str(len(found)), f"{np.mean(found):.1%}")


def _generated(seed: int) -> Iterator[tuple[str, bool]]:
    rng, n_fitted = np.random.default_rng(seed), _FITTED_ROWS[seed % len(_FITTED_ROWS)]
    n_rows = n_fitted + max(_SAMPLES)
    if seed % 5:
        body, groups = mixed.planted(seed, n_rows)
        table = pd.DataFrame(**body)
    else:
        rows, groups = blobs(n_rows, rng.integers(2, 50), rng.integers(2, 9))
        table = pd.DataFrame(rows).add_prefix("Gaussian ")
    method = _METHODS[seed % len(_METHODS)]
    fields = {"method": method, "n_clusters": int(groups.max()) + 1, "features": list(table)}
    _fit(table[:n_fitted], **fields)
    fresh = table[n_fitted:]
    for size, count in _SAMPLES.items():
        for start in range(0, size * count, size):
            yield f"No change: {size:,} rows", _drifted(fresh[start : start + size])
    numbers = [name for name in table if name.startswith(("Gaussian", "skewed", "uniform"))]
    for _ in range(_SHIFTS if numbers else 0):
        sample, name = fresh.sample(1_000, random_state=rng), rng.choice(numbers)
        sample[name] += rng.choice([-0.5, 0.5]) * table[name].std()
        yield f"Half a deviation: 1,000 rows, after a fit of {n_fitted:,}", _drifted(sample)


def _halves(path: Path) -> Iterator[bool]:
    table = pd.read_csv(path).drop(columns="class")
    for seed in range(_SPLITS):
        shuffled, half = table.sample(frac=1, random_state=seed), min(len(table) // 2, 2_000)
        _fit(shuffled[:half], n_clusters=4)
        yield _drifted(shuffled[half : 2 * half])


def _fit(table: Any, **fields: Any) -> None:
    covey("cluster", **_body(table), prepare="auto", scores=False, save_as=_MODEL, **fields)


def _drifted(table: Any) -> bool:
    return covey(ModelUse("drift", _MODEL, None), **_body(table)).drifted


def _body(table: Any) -> dict[str, Any]:
    cells = table.astype(object).where(table.notna(), None)
    return {"columns": list(table), "data": cells.to_numpy().tolist()}
