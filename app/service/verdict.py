"""What a result comes to, in a headline and a few sentences for someone who did not ask for it."""

from typing import NamedTuple

import numpy as np

from app.core.errors import counted, quote
from app.service.phrases import percent
from app.service.registry import METHODS
from app.service.schemas.base import Result
from app.service.schemas.clustering import ClusterResult
from app.service.schemas.drift import DriftResult
from app.service.schemas.evaluate import EvaluateResult, Scores
from app.service.schemas.models import PredictResult, TransformResult
from app.service.schemas.reduce import ReduceResult
from app.service.schemas.select_k import SelectKResult

_STRUCTURES = {
    "clear": "They are clearly separate.",
    "weak": "They overlap, so treat a row near a border with care.",
    "none": "Any clusters shown only cut one mass into parts.",
}
# Kaufman and Rousseeuw's reading of the mean silhouette.
_SILHOUETTES = (0.5, "well apart"), (0.25, "apart, with some overlap"), (-1, "barely apart")


class Verdict(NamedTuple):
    headline: str
    sentences: list[str]


def verdict_of(result: Result) -> Verdict:
    rows = counted(result.n_samples, "row")
    match result:
        case ClusterResult() | SelectKResult():
            k = result.n_clusters if isinstance(result, ClusterResult) else result.best_k
            headline = f"{rows} fall into {counted(k, 'cluster')}"
            if result.structure == "none":
                return Verdict(f"{rows} show no separate clusters", [_STRUCTURES["none"]])
            sentences = [_STRUCTURES[result.structure]] if result.structure else []
            if isinstance(result, ClusterResult):
                sentences += _of_scores(result.scores, is_judged=bool(sentences))
                if result.n_noise:
                    sentences.append(f"In no cluster: {counted(result.n_noise, 'row')}.")
            return Verdict(headline, sentences)
        case EvaluateResult():
            return Verdict(f"The labels of {rows}", _of_scores(result.scores, is_judged=False))
        case ReduceResult():
            sentences = []
            if result.explained_variance_ratio is not None:
                share = sum(each or 0 for each in result.explained_variance_ratio)
                sentences.append(f"The components hold {percent(share)} of the variance.")
            if result.trustworthiness is not None:
                kept = f"{result.trustworthiness:.2f}, where 1 keeps every row among its neighbours"
                sentences.append(f"Its trustworthiness is {kept}.")
            return Verdict(f"A map of {rows} by {METHODS[result.method].title}", sentences)
        case DriftResult():
            return Verdict(result.summary.removesuffix("."), [])
    assert isinstance(result, PredictResult | TransformResult)
    model = f"version {result.model.version} of {quote(result.model.name)}"
    if isinstance(result, TransformResult):
        return Verdict(f"{rows} placed by {model}", [])
    far = percent(float(np.mean(np.asarray(result.outliers))))
    sentence = f"Far from their cluster: {far} of the rows, where about 1% is usual."
    return Verdict(f"{rows} labelled by {model}", [sentence])


def _of_scores(scores: Scores | None, *, is_judged: bool) -> list[str]:
    sentences = []
    if scores and scores.silhouette is not None and not is_judged:
        words = next(words for least, words in _SILHOUETTES if scores.silhouette >= least)
        sentences.append(f"The clusters are {words}: their silhouette is {scores.silhouette:.2f}.")
    if scores and scores.adjusted_rand_index is not None:
        sentences.append(
            f"They agree with the known classes at {scores.adjusted_rand_index:.2f} (the adjusted "
            "Rand index: 0 by luck, 1 when identical)."
        )
    return sentences
