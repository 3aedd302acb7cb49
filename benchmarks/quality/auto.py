"""`auto` on every labelled set: its accuracy beside the last release's, its steadiness, its
confidence, and what each of its parts is worth."""

import functools
import hashlib
import json
import multiprocessing
import os
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import adjusted_rand_score

import app
from app.core.selection import candidates, evidence, extension, generators, judgement, vote
from app.service.endpoints import ModelUse
from benchmarks.markdown import header, row
from benchmarks.quality.labelled import FOLDERS, LabelledSet, every_set
from benchmarks.work import covey, forget

RELEASED = json.loads(Path(__file__).with_name("released.json").read_text())
"""The adjusted Rand index of version 0.2 on each set."""

_CACHE = Path(tempfile.gettempdir()) / "covey-quality"
_SHARE_CHANGED = 0.02
_SPLITS = 3
# With one draw of the rows to remove, the mean over the tables moves by 0.05.
_DRAWS = 4


def _without_entry(table: Any, name: str) -> Any:
    return mock.patch.dict(table, {k: v for k, v in table.items() if k != name}, clear=True)


def _without_weight(name: str) -> Any:
    return mock.patch.dict(candidates.TERMS, {name: (0, candidates.TERMS[name][1])})


def _without_test(name: str, finds_nothing: Callable[..., Any]) -> Any:
    return functools.partial(mock.patch.object, evidence, name, finds_nothing)


OF_THE_VOTE: dict[str, Callable[[], Any]] = {
    "nothing": nullcontext,
    **{
        f"the generator {name}": functools.partial(_without_entry, generators.GENERATORS, name)
        for name in generators.GENERATORS
    },
    **{f"the term {name}": functools.partial(_without_weight, name) for name in candidates.TERMS},
    "the vote, so that the best wins": lambda: mock.patch.object(vote, "_TEMPERATURE", 1e-3),
    "straight borders": lambda: mock.patch.object(extension, "_AS_K_MEANS", 2),
}
OF_THE_EVIDENCE: dict[str, Callable[[], Any]] = {
    "proven boundaries": lambda: mock.patch.object(evidence.Evidence, "is_complete", False),
    "the test of mixtures": _without_test("best_mixture", lambda *_: None),
    "the test for gaps": _without_test("separated_groups", lambda p, _: np.zeros(len(p), int)),
    "the test of latent classes": _without_test("sufficient_classes", lambda *_: None),
    "the test of rings": _without_test("nested_groups", lambda rows: np.zeros(len(rows), int)),
    "connected pieces": _without_test("connected_pieces", lambda *given: given[-1]),
}


def accuracy(folder: Path) -> None:
    sets = every_set(folder)
    found = dict(zip(sets, _measured(_scored, sets), strict=True))
    header("Mean ARI", "Sets", "Now", "Version 0.2", "Difference")
    for title, is_held_out in ("", False), (", held out", True):
        for name in FOLDERS:
            own = [s for s in sets if (s.folder, s.is_held_out) == (name, is_held_out)]
            if own := [each for each in own if each.name in RELEASED]:
                now, then = [found[s]["ari"] for s in own], [RELEASED[s.name] for s in own]
                means = (f"{np.mean(each):.3f}" for each in (now, then))
                row(f"`{name}/`{title}", str(len(own)), *means, _paired(now, then))


def steadiness(folder: Path) -> None:
    sets = [each for each in every_set(folder) if each.folder == "numeric"]
    found = _measured(_disturbed, sets)
    header("`numeric/`", "Mean", "Median", "Worst")
    for key, title, worst in (
        ("shuffled", "ARI with the answer on shuffled rows", np.min),
        ("fewer", "ARI with the answer on 2% fewer rows", np.min),
        ("reseeded", "ARI with the answer under another `random_state`", np.min),
        ("moved", "Share of rows that move in a refit with 2% replaced", np.max),
    ):
        values = [each[key] for each in found]
        row(title, *(f"{of(values):.3f}" for of in (np.mean, np.median, worst)))


def confidence(folder: Path) -> None:
    sets = [each for each in every_set(folder) if each.rows is not None]
    pairs = zip(sets, _measured(_scored, sets), _measured(_of_halves, sets), strict=True)
    rated = [
        (s, own["confidence"], seen) for s, own, seen in pairs if own["confidence"] is not None
    ]
    header("Against two halves", "Sets", "Mean error", "Bias", "Rank correlation")
    for title, is_in in (
        ("All", lambda each: True),
        ("Held out", lambda each: each.is_held_out),
        ("`numeric/`", lambda each: each.folder == "numeric"),
    ):
        said, seen = np.transpose([pair for each, *pair in rated if is_in(each)])
        figures = np.abs(said - seen).mean(), (said - seen).mean(), spearmanr(said, seen).statistic
        row(title, str(len(said)), *(f"{figure:.2f}" for figure in figures))


def ablation(folder: Path) -> None:
    sets = [each for each in every_set(folder) if not each.is_held_out]
    found = _measured(_ablated, sets)
    header("Without", "Change in mean ARI", "Sets that change by 0.1")
    whole = [each["nothing"] for each in found]
    for name in [*OF_THE_VOTE, *OF_THE_EVIDENCE][1:]:
        scores = [each[name] for each in found]
        row(name, _paired(scores, whole), str(np.sum(np.abs(np.subtract(scores, whole)) > 0.1)))


def _paired(now: list[float], then: list[float]) -> str:
    differences = np.subtract(now, then)
    error = differences.std() / max(len(differences) - 1, 1) ** 0.5
    return f"{differences.mean():+.3f} ± {error:.3f}"


def _ablated(labelled: LabelledSet) -> dict[str, float]:
    """A stage that an ablation does not touch is run once, and no verdict is needed."""
    stages: dict[Any, Any] = {}
    test, propose, scores = evidence.typical_evidence, candidates.Pool.of, {}

    def evidence_of(*given: Any) -> Any:
        key = name in OF_THE_EVIDENCE and name
        return stages.get(key) or stages.setdefault(key, test(*given))

    def pool_of(*given: Any) -> Any:
        key = tuple(generators.GENERATORS)
        pool = stages.get(key) or stages.setdefault(key, propose(*given))
        vars(pool).pop("merits", None)
        return pool

    with (
        mock.patch.object(judgement, "typical_evidence", evidence_of),
        mock.patch.object(candidates.Pool, "of", pool_of),
        mock.patch.object(judgement.Judgement, "verdict", return_value=judgement.Verdict("weak")),
    ):
        for name, without in (OF_THE_VOTE | OF_THE_EVIDENCE).items():
            with without():
                scores[name] = labelled.score(labelled.cluster().labels)
    return scores


def _scored(labelled: LabelledSet) -> dict[str, Any]:
    result = labelled.cluster()
    facts = {"k": result.n_clusters, "structure": result.structure}
    return facts | {"ari": labelled.score(result.labels), "confidence": result.confidence}


def _disturbed(labelled: LabelledSet) -> dict[str, float]:
    rows, order = labelled.rows, np.random.default_rng(0).permutation(len(labelled.rows))
    n_changed = max(round(_SHARE_CHANGED * len(rows)), 1)
    kept, tonight = np.sort(order[n_changed:]), np.sort(order[:-n_changed])
    first, shuffled = (
        np.array(labelled.cluster(data=rows[each]).labels) for each in (slice(None), order)
    )
    with _new_name() as name:
        fewer = np.array(labelled.cluster(data=rows[kept], save_as=name).labels)
        refit = np.array(labelled.cluster(data=rows[tonight], save_as=name).labels)
    _, before, after = np.intersect1d(kept, tonight, return_indices=True)
    agreements = [adjusted_rand_score(first[kept], fewer)]
    for draw in range(1, _DRAWS):
        others = np.sort(np.random.default_rng(draw).permutation(len(rows))[n_changed:])
        again = labelled.cluster(data=rows[others]).labels
        agreements.append(adjusted_rand_score(first[others], again))
    return {
        "shuffled": adjusted_rand_score(first[order], shuffled),
        "fewer": float(np.mean(agreements)),
        "reseeded": adjusted_rand_score(first, labelled.cluster(random_state=1).labels),
        "moved": float(np.mean(fewer[before] != refit[after])),
    }


def _of_halves(labelled: LabelledSet) -> float:
    """Return the agreement, on all the rows, of models that were fitted on two halves of them."""
    rows, rng, agreements = labelled.rows, np.random.default_rng(0), []
    for _ in range(_SPLITS):
        labellings = []
        for half in np.array_split(rng.permutation(len(rows)), 2):
            with _new_name() as name:
                labelled.cluster(data=rows[half], save_as=name)
                labellings.append(covey(ModelUse("predict", name, None), data=rows).labels)
        agreements.append(adjusted_rand_score(*labellings))
    return float(np.mean(agreements))


@contextmanager
def _new_name() -> Iterator[str]:
    yield (name := uuid.uuid4().hex)
    forget(name)


def _measured(measure: Callable[..., Any], sets: list[LabelledSet]) -> list[Any]:
    """Each figure is kept until the code or its set changes."""
    return _workers().map(functools.partial(_cached, measure), sets, chunksize=1)


@functools.cache
def _workers() -> Any:
    os.environ["COVEY_THREADS"] = "1"
    return multiprocessing.get_context("spawn").Pool()


def _cached(measure: Callable[..., Any], labelled: LabelledSet) -> Any:
    key = repr((_code(), measure.__name__)).encode() + labelled.path.read_bytes()
    path = _CACHE / hashlib.sha256(key).hexdigest()
    if not path.exists():
        _CACHE.mkdir(exist_ok=True)
        path.write_text(json.dumps(measure(labelled)))
    return json.loads(path.read_text())


@functools.cache
def _code() -> str:
    files = [*Path(app.__file__).parent.rglob("*.py"), *Path(__file__).parent.glob("*.py")]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(files)))).hexdigest()
