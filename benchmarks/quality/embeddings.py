"""`auto` on wide rows and on raw text, beside k-means that is told the number of classes."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.preprocessing import normalize

from app.core.text.sentences import Sentences, loaded_model
from app.core.types import silent
from benchmarks.markdown import header, row
from benchmarks.work import covey, uploaded

_HEADS = "`auto`: ARI", "AMI", "k-means told k: ARI", "AMI", "Classes", "`auto` chose"


def _compare(name, truth, result, rows):
    k = len(np.unique(truth))
    theirs = KMeans(k, n_init=3, random_state=0).fit_predict(rows)
    scores = [
        score(truth, labels)
        for labels in (result.labels, theirs)
        for score in (adjusted_rand_score, adjusted_mutual_info_score)
    ]
    chose = f"k = {result.n_clusters}, {result.structure}"
    row(name, *(f"{score:.2f}" for score in scores), str(k), chose)
    return scores


def _mean(scores):
    if scores:
        row("Mean", *(f"{score:.3f}" for score in np.mean(scores, axis=0)), "", "")


def wide(folder: Path) -> None:
    header("Wide rows", *_HEADS)
    scores = []
    for path in sorted((folder / "wide").glob("*.npz")):
        with np.load(path) as arrays:
            rows, truth = arrays["X"].astype(float), arrays["labels"]
        result = covey("cluster", data=rows, method="auto", scores=False)
        scores.append(_compare(path.stem, truth, result, rows))
    _mean(scores)


def _by_words(texts):
    weights = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2).fit_transform(
        texts
    )
    return normalize(TruncatedSVD(100, random_state=0).fit_transform(weights))


def text(folder: Path) -> None:
    """The sentence encoder is measured too, if COVEY_TEXT_MODEL names one that has been fetched."""
    encoders = {"tfidf": _by_words}
    if model := loaded_model():
        encoders["model"] = lambda texts: Sentences.of(model).encode(texts, silent)
    for encoder, encode in encoders.items():
        header(f"Text, by `{encoder}`", *_HEADS)
        scores = []
        for path in sorted((folder / "text").glob("*.csv")):
            frame = pd.read_csv(path, keep_default_na=False)
            body = {"prepare": "auto", "exclude": ["class"], "text_encoder": encoder}
            with uploaded(path) as dataset:
                result = covey("cluster", dataset=dataset, method="auto", scores=False, **body)
            scores.append(_compare(path.stem, frame["class"], result, encode(list(frame["text"]))))
        _mean(scores)
