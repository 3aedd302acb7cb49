"""Each part prints one table."""

import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks.markdown import header, row
from benchmarks.quality import auto, embeddings, guidance, mixed, sets, shapes
from benchmarks.quality.drift import drift
from benchmarks.quality.peers import PEERS, TOLD_K, indicators, kmeans_by_silhouette
from benchmarks.quality.sets import Labelled
from benchmarks.work import blobs, covey, uploaded
from tests.support.groups import NOISES, no_groups, separated_groups

_RUNS = 100
_GENERATED = 200
_SETS_OF_A_FAMILY = 10
# The rules were made on seeds below this.
_FIRST_UNSEEN_SEED = 10_000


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
        chose = f"k = {result.n_clusters}, {result.structure}"
        row(found.name, *(f"{score:.2f}" for score in scores[-1]), chose, f"{seconds:.1f}")
    row("Mean", *(f"{score:.3f}" for score in np.mean(scores, axis=0)), "", "")


def generated_shapes(folder: Path) -> None:
    header("Mean ARI", "`auto`", *PEERS)
    for title, families in ("tuning", shapes.TUNING), ("unseen", shapes.UNSEEN):
        means = []
        for family in families:
            made = [shapes.generate(family, seed) for seed in range(_SETS_OF_A_FAMILY)]
            ways = lambda rows: _auto(rows).labels, *PEERS.values()
            means.append([np.mean([each.score(way(each.rows)) for each in made]) for way in ways])
            row(family.__name__, *(f"{score:.2f}" for score in means[-1]))
        row(f"Mean of the {title} families", *(f"{score:.3f}" for score in np.mean(means, axis=0)))


def _prepared(**body: Any) -> Any:
    return covey("cluster", method="auto", prepare="auto", **body)


def mixed_tables(folder: Path) -> None:
    """Each table's `class` is the reference. The peers are spared its ids."""
    told = [f"{name}, told k" for name in ("`auto`", *TOLD_K)]
    header("ARI", "`auto`", "Indicators, best silhouette", *told, "`auto` chose")
    scores = []
    for path in sorted((folder / "tables").glob("*.csv")):
        frame = pd.read_csv(path)
        truth = pd.factorize(frame.pop("class"))[0]
        frame = frame.drop(
            columns=[c for c in frame.select_dtypes("str") if frame[c].nunique() > len(frame) / 2]
        )
        k = int(truth.max()) + 1
        with uploaded(path) as dataset:
            free, fixed = (
                _prepared(dataset=dataset, exclude=["class"], n_clusters=n) for n in (None, k)
            )
        with warnings.catch_warnings(action="ignore"):
            found = [free.labels, kmeans_by_silhouette(indicators(frame)), fixed.labels]
            found += [peer(frame, k) for peer in TOLD_K.values()]
        # Rows that were set aside count as one more cluster.
        found = [[-1 if label is None else label for label in labels] for labels in found]
        scores.append([adjusted_rand_score(truth, labels) for labels in found])
        chose = f"k = {free.n_clusters}, {free.structure}"
        row(path.stem, *(f"{score:.2f}" for score in scores[-1]), chose)
    if scores:
        row("Mean", *(f"{score:.3f}" for score in np.mean(scores, axis=0)), "")


def verdicts(folder: Path) -> None:
    seeds = range(_FIRST_UNSEEN_SEED, _FIRST_UNSEEN_SEED + _GENERATED)
    header("Mixed columns", "`none`", "`weak`", "`clear`", "True k", "True k, where `clear`")
    for name, tables in [
        ("Independent", ((mixed.independent(seed), 1) for seed in seeds)),
        (
            "Planted groups",
            ((body, groups.max() + 1) for body, groups in map(mixed.planted, seeds)),
        ),
    ]:
        results = [(_prepared(**body, scores=False), k) for body, k in tables]
        said = np.array([result.structure for result, _ in results])
        is_right = np.array([result.n_clusters == k for result, k in results])
        shares = [np.mean(said == word) for word in ("none", "weak", "clear")] + [is_right.mean()]
        where_clear = f"{is_right[said == 'clear'].sum()} of {np.sum(said == 'clear')}"
        row(name, *(f"{share:.1%}" for share in shares), where_clear)


PARTS = {
    "accuracy": auto.accuracy,
    "steadiness": auto.steadiness,
    "confidence": auto.confidence,
    "ablation": auto.ablation,
    "refine": refine,
    "select-k": select_k,
    "times": times,
    "suite": suite,
    "tables": tables,
    "shapes": generated_shapes,
    "mixed": mixed_tables,
    "verdicts": verdicts,
    "wide": embeddings.wide,
    "text": embeddings.text,
    "drift": drift,
    "known-labels": guidance.known_labels,
    "rules": guidance.rules,
}
