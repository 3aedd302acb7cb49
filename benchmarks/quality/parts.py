"""Each part prints one table."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.cluster import KMeans

from benchmarks.markdown import header, row
from benchmarks.quality import sets
from benchmarks.quality.peers import PEERS, kmeans_by_silhouette
from benchmarks.quality.sets import Labelled
from benchmarks.work import blobs, covey
from tests.support.groups import NOISES, no_groups, separated_groups

_RUNS = 100
_GENERATED = 200
# The thresholds that bear most on `auto`, and a value to each side of the one in use.
_THRESHOLDS = {
    "neighbors.density_estimate._STEP": (1.5, 2.2),
    "neighbors.density_estimate._CHANCE": (0.4, 0.7),
    "selection.separation._ENOUGH_EVIDENCE": (1.0, 1.8),
    "selection.separation._ENOUGH_DEPTH": (0.4, 1.0),
    "selection.evidence._PENALTY": (1, 3),
    "selection.mixtures._LEAST_KURTOSIS": (0.9, 0.98),
}


def _timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def _auto(rows: Any) -> Any:
    return covey("cluster", data=rows, method="auto", scores=False)


def refine(folder: Path) -> None:
    def ours(rows: Any, k: int, seed: int) -> float:
        return covey("cluster", data=rows, n_clusters=k, random_state=seed, scores=False).inertia

    def theirs(n_init: int) -> Callable[[Any, int, int], float]:
        return lambda rows, k, seed: KMeans(k, n_init=n_init, random_state=seed).fit(rows).inertia_

    contenders = {"Covey": ours, "scikit-learn": theirs(1), "With `n_init=10`": theirs(10)}
    header("Runs within 0.1% of the least inertia", *contenders)
    for found in sets.suite(folder):
        if found.name not in ("sipu_s1", "sipu_s3", "sipu_a1", "sipu_a3"):
            continue
        k = len(np.unique(found.labellings[0]))
        runs = np.array(
            [
                [_timed(fit, found.rows, k, seed) for seed in range(_RUNS)]
                for fit in contenders.values()
            ]
        )
        inertias, seconds = runs[..., 0], np.median(runs[..., 1], axis=1)
        shares = (inertias <= 1.001 * inertias.min()).mean(axis=1)
        row(
            found.name,
            *(f"{a:.0%} in {1000 * b:.0f} ms" for a, b in zip(shares, seconds, strict=True)),
        )


def select_k(folder: Path) -> None:
    def by(criterion: str) -> Callable[[Any], int]:
        k_max = None if criterion == "consensus" else 20
        return lambda rows: covey("select_k", data=rows, criterion=criterion, k_max=k_max).best_k

    contenders = {f"`{name}`": by(name) for name in ("consensus", "gap", "bic", "stability")}
    contenders["scikit-learn, best silhouette"] = lambda rows: kmeans_by_silhouette(rows).max() + 1
    header(
        "True k found", "Sets of each", "Separated groups", *(f"Noise, {kind}" for kind in NOISES)
    )
    for name, choose in contenders.items():
        seeds = range(_GENERATED if name == "`consensus`" else _GENERATED // 5)
        found = [choose(rows) == groups.max() + 1 for rows, groups in map(separated_groups, seeds)]
        ones = np.reshape([choose(no_groups(seed)) == 1 for seed in seeds], (-1, len(NOISES)))
        shares = np.mean(found), *ones.mean(axis=0)
        row(name, str(len(seeds)), *(f"{share:.1%}" for share in shares))


def times(folder: Path) -> None:
    rng = np.random.default_rng(0)
    header("Default call", "Seconds on 10 groups", "Seconds on noise", "Limit")
    for name, shape, limit in [
        ("`/select-k`", (1_000, 2), 2),
        ("`/select-k`", (1_000, 8), 2),
        ("`/select-k`", (1_000, 50), 2),
        ("`/select-k`", (100_000, 50), 20),
        ("`auto`", (10_000, 2), 10),
        ("`auto`", (10_000, 8), 10),
        ("`auto`", (10_000, 50), 10),
        ("`auto`", (10_000, 784), 10),
        ("`auto`", (200_000, 20), ""),
    ]:
        call = _auto if name == "`auto`" else lambda rows: covey("select_k", data=rows)
        inputs = blobs(*shape, 10, reach=10)[0], rng.standard_normal(shape)
        seconds = [f"{_timed(call, rows)[1]:.1f}" for rows in inputs]
        row(f"{name}, {shape[0]:,} x {shape[1]}", *seconds, str(limit))


def suite(folder: Path) -> None:
    _beside_peers(sets.suite(folder))


def tables(folder: Path) -> None:
    _beside_peers(sets.scaled_tables(folder))


def _beside_peers(labelled: Iterable[Labelled]) -> None:
    header("ARI", "`auto`", *PEERS, "`auto` chose", "Seconds")
    scores = []
    for found in labelled:
        result, seconds = _timed(_auto, found.rows)
        peers = [found.score(peer(found.rows)) for peer in PEERS.values()]
        scores.append([found.score(result.labels), *peers])
        chose = f"{result.candidates[0].method}, k = {result.n_clusters}, {result.structure}"
        row(found.name, *(f"{score:.2f}" for score in scores[-1]), chose, f"{seconds:.1f}")
    row("Mean", *(f"{score:.3f}" for score in np.mean(scores, axis=0)), "", "")


def leave_one_out(folder: Path) -> None:
    """Score each set under the thresholds that do best on the other sets."""
    labelled = list(sets.suite(folder))

    def score_all(name: str) -> list[float]:
        scores = [found.score(_auto(found.rows).labels) for found in labelled]
        row(name, f"{np.mean(scores):.3f}")
        return scores

    header("Thresholds", "Mean ARI")
    variants = [score_all("As they are")]
    for name, values in _THRESHOLDS.items():
        for value in values:
            with patch(f"app.core.{name}", value):
                variants.append(score_all(f"{name} = {value}"))
    scores = np.array(variants)
    chosen = (scores.sum(axis=1, keepdims=True) - scores).argmax(axis=0)
    row("Chosen without the set scored", f"{scores[chosen, np.arange(len(labelled))].mean():.3f}")


PARTS = {
    "refine": refine,
    "select-k": select_k,
    "times": times,
    "suite": suite,
    "tables": tables,
    "leave-one-out": leave_one_out,
}
