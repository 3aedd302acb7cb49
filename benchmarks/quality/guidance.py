"""Known labels and rules, beside scikit-learn's plain ways to the same."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

from benchmarks.markdown import header, row
from benchmarks.quality.labelled import every_set
from benchmarks.work import covey

_KNOWN_OF_EACH, _CLUSTERS, _RULES = 5, 3, 9


def known_rows(classes, seed=0):
    order = np.random.default_rng(seed).permutation(len(classes))
    ranks = pd.Series(classes[order]).groupby(classes[order]).cumcount()
    return np.isin(np.arange(len(classes)), order[ranks < _KNOWN_OF_EACH])


def known_labels(folder: Path) -> None:
    scores = []
    for each in (each for each in every_set(folder) if each.folder == "numeric"):
        classes, rows = each.labellings[0], scale(each.rows)
        # Identical rows of different classes would be refused.
        known = known_rows(classes) & ~pd.DataFrame(rows).duplicated().to_numpy()
        given = [
            int(label) if is_known else None for label, is_known in zip(classes, known, strict=True)
        ]
        ours = np.array(each.cluster(known_labels=given).labels, float)
        theirs = LogisticRegression(max_iter=1_000).fit(rows[known], classes[known]).predict(rows)
        scores.append(
            [adjusted_rand_score(classes[~known], found[~known]) for found in (ours, theirs)]
        )
    _compare("ARI on the other rows", "Logistic regression", scores)


def rules(folder: Path) -> None:
    scores = []
    for each in (each for each in every_set(folder) if each.folder == "named"):
        with each.request() as request:
            found = covey(
                "cluster", **request, n_clusters=_CLUSTERS, include=["rules"], max_rules=_RULES
            )
        labels = pd.Series(found.labels).dropna()
        used = [column.column for column in found.preparation if column.used]
        table = pd.read_csv(each.path).filter(used).loc[labels.index]
        tree = DecisionTreeClassifier(max_leaf_nodes=_RULES, random_state=0)
        folds = np.array_split(np.random.default_rng(0).permutation(len(labels)), 5)
        splits = [(np.setdiff1d(range(len(labels)), fold), fold) for fold in folds]
        plain = cross_val_score(tree, pd.get_dummies(table), labels, cv=splits).mean()
        scores.append([found.rules.fidelity, plain])
    _compare("Fidelity", "A plain tree", scores)


def _compare(measure: str, peer: str, scores) -> None:
    ours, theirs = np.transpose(scores)
    error = np.std(ours - theirs, ddof=1) / np.sqrt(len(ours))
    header("Measure", "Sets", "Covey", peer, "Difference")
    difference = f"{np.mean(ours - theirs):+.3f} ± {error:.3f}"
    row(measure, str(len(ours)), f"{ours.mean():.3f}", f"{theirs.mean():.3f}", difference)
