"""What a result comes to, in a headline and a few sentences for someone who did not ask for it."""

import numpy as np

from app.core.errors import counted, quote
from app.core.phrases import percent
from app.service.registry import METHODS
from app.service.schemas.base import Result
from app.service.schemas.clustering import ClusterResult, Verdict
from app.service.schemas.drift import DriftResult
from app.service.schemas.evaluate import EvaluateResult, Scores
from app.service.schemas.models import PredictResult, TransformResult
from app.service.schemas.reduce import ReduceResult
from app.service.schemas.select_k import SelectKResult

_NO_STRUCTURE = "Any clusters shown only cut one mass into parts."
# By the least confidence.
_TRUST = (
    (0.75, "They touch, but can be trusted: other rows like these would give much the same."),
    (0.4, "They overlap, and are fairly steady: other rows like these would move their borders."),
    (0, "They are only one way to cut these rows: other rows like these would be cut otherwise."),
)
# Hennig (2007) calls a cluster stable from this Jaccard overlap.
_FIRM = 0.75
# Of the answer's support.
_AS_GOOD = 0.95
_MOST_LISTED = 10
# Kaufman and Rousseeuw's reading of the mean silhouette.
_SILHOUETTES = (0.5, "well apart"), (0.25, "apart, with some overlap"), (-1, "barely apart")


def verdict_of(result: Result) -> Verdict:
    headline, sentences = _worded(result)
    return Verdict(headline=headline, sentences=sentences)


def _worded(result: Result) -> tuple[str, list[str]]:
    rows = counted(result.n_samples, "row")
    match result:
        case ClusterResult() | SelectKResult():
            k = result.n_clusters if isinstance(result, ClusterResult) else result.best_k
            headline = f"{rows} fall into {counted(k, 'cluster')}"
            if result.structure == "none":
                return f"{rows} show no separate clusters", [_NO_STRUCTURE]
            sentences = _of_trust(result)
            if isinstance(result, ClusterResult):
                sentences += _of_scores(result.scores, is_judged=bool(sentences))
                if (changes := result.changes) is not None:
                    moved = percent(changes.moved_share)
                    sentences.append(f"In another cluster than in the last version: {moved}.")
                if result.n_noise:
                    sentences.append(f"In no cluster: {counted(result.n_noise, 'row')}.")
            return headline, sentences
        case EvaluateResult():
            return f"The labels of {rows}", _of_scores(result.scores, is_judged=False)
        case ReduceResult():
            sentences = []
            if result.explained_variance_ratio is not None:
                share = sum(each or 0 for each in result.explained_variance_ratio)
                sentences.append(f"The components hold {percent(share)} of the variance.")
            if result.trustworthiness is not None:
                kept = f"{result.trustworthiness:.2f}, where 1 keeps every row among its neighbours"
                sentences.append(f"Its trustworthiness is {kept}.")
            return f"A map of {rows} by {METHODS[result.method].title}", sentences
        case DriftResult():
            return result.summary.removesuffix("."), []
    assert isinstance(result, PredictResult | TransformResult)
    model = f"version {result.model.version} of {quote(result.model.name)}"
    if isinstance(result, TransformResult):
        return f"{rows} placed by {model}", []
    outliers = np.asarray(result.outliers, float)
    far = percent(np.nansum(outliers) / max(np.count_nonzero(~np.isnan(outliers)), 1))
    sentence = f"Far from their cluster: {far} of the rows, where about 1% is usual."
    return f"{rows} labelled by {model}", [sentence]


def _of_trust(result: ClusterResult | SelectKResult) -> list[str]:
    is_clear = result.structure == "clear"
    words = (
        "They are clearly separate."
        if is_clear
        else "They overlap, so treat a row near a border with care."
    )
    if not isinstance(result, ClusterResult) or (confidence := result.confidence) is None:
        return [words] if result.structure else []
    words = words if is_clear else next(each for least, each in _TRUST if confidence >= least)
    sentences = [words, f"Confidence is {confidence:.2f} of 1."]
    pairs = sorted(zip(result.cluster_ids, np.asarray(result.firmness), strict=True))
    firm = [str(number) for number, firmness in pairs if firmness >= _FIRM]
    if not firm:
        sentences.append("No cluster is firm.")
    elif len(firm) < len(pairs):
        named = f"Cluster{'s' * (len(firm) > 1)} {_listed(firm, 'and')}"
        which = named if len(firm) <= _MOST_LISTED else f"{len(firm):,} of the clusters"
        sentences.append(f"{which} {'are' if len(firm) > 1 else 'is'} firm.")
    elif not is_clear:
        sentences.append("Every cluster is firm.")
    found = result.candidates or []
    if rivals := sorted(c.n_clusters for c in found[1:] if c.score >= _AS_GOOD * found[0].score):
        sentences.append(
            f"{_listed(list(map(str, rivals)), 'or')} clusters would be about as good."
        )
    return sentences


def _listed(words: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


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
