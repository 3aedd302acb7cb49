"""Learning rules from a clustering, with a decision tree (Breiman and others, 1984)."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from app.core.points import Points
from app.core.preprocessing.features import Features
from app.core.rules.conditions import Condition, Leaf, RuleTree
from app.core.rules.questions import Question, can_ask, questions
from app.core.selection.shuffle import Shuffled
from app.core.types import Floats, Ints

RULES_FOR_EACH_CLUSTER, MOST_RULES = 3, 200

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 20_000, 500, 1_000_000
_EVERY_NTH_IS_HELD_OUT = 5
# As many questions as someone would ask a customer. Many clusters get one for every two.
_FEW_COLUMNS = 6


def has_questions(features: Features) -> bool:
    return any(can_ask(each, features.table) for each in features.preprocessor.encoder.sources)


def learn(
    features: Features, points: Points, labels: Ints, k: int, most_rules: int | None
) -> RuleTree:
    """Take labels from 0 to below `k`, or -1 for noise."""
    size = np.clip(_MOST_CELLS // len(features.names), _FEWEST_ROWS, _MOST_ROWS)
    rows = Shuffled.of(points, 0).order[:size]
    asked = list(
        questions(features.table, features.preprocessor.encoder, features.table_rows(rows))
    )
    answers, labels = np.column_stack([each.answers for each in asked]), labels[rows]
    is_held_out = np.arange(1, len(rows) + 1) % _EVERY_NTH_IS_HELD_OUT == 0
    most_rules = most_rules or min(max(RULES_FOR_EACH_CLUSTER * k, 2), MOST_RULES)
    fitted = answers[~is_held_out]
    tree, used = _grown(asked, fitted, labels[~is_held_out], most_rules, max(_FEW_COLUMNS, k // 2))

    def leaves(node: int, path: list[Condition], own: Ints) -> Iterator[Leaf]:
        if (left := tree.tree_.children_left[node]) < 0:
            held_out = np.bincount(labels[own[is_held_out[own]]] % (k + 1), minlength=k + 1)
            yield Leaf(path, int(tree.classes_[tree.tree_.value[node].argmax()]), held_out.tolist())
            return
        column = used[tree.tree_.feature[node]]
        cells, seen = answers[own, column], answers[own[~is_held_out[own]], column]
        distinct = np.unique(fitted[:, column])
        is_low = distinct.searchsorted(seen) <= tree.tree_.threshold[node]
        low = seen[is_low & ~np.isnan(seen)].max(initial=-np.inf)
        high = seen[~is_low & ~np.isnan(seen)].min(initial=np.inf)
        # A gap that no row had there goes where the value that fills it would.
        is_gap_low = bool(
            tree.tree_.missing_go_to_left[node]
            if np.isnan(seen).any()
            else np.nanmedian(fitted[:, column]) <= low
        )
        below, above = asked[column].sides(low, high, is_gap_low)
        goes_left = np.where(np.isnan(cells), is_gap_low, asked[column].meets(below, cells, low))
        yield from leaves(left, [*path, below], own[goes_left])
        yield from leaves(tree.tree_.children_right[node], [*path, above], own[~goes_left])

    return RuleTree.of(list(leaves(0, [], np.arange(len(rows)))))


def _grown(
    asked: list[Question], answers: Floats, labels: Ints, most_rules: int, most_columns: int
) -> tuple[Any, Ints]:
    """Return a tree, and the questions that it had. The weakest columns go until few are left."""
    from sklearn.tree import DecisionTreeClassifier

    # The tree works in single precision, which keeps ranks and not every number.
    ranks = np.column_stack([np.unique(each).searchsorted(each) for each in answers.T])
    ranks = np.where(np.isnan(answers), np.nan, ranks).astype(np.float32)
    columns = np.unique([each.gap.column for each in asked], return_inverse=True)[1]
    used = np.arange(len(asked))
    while True:
        tree = DecisionTreeClassifier(max_leaf_nodes=most_rules, random_state=0)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            gains = np.bincount(
                columns[used], tree.fit(ranks[:, used], labels).feature_importances_
            )
        if (n_used := int(np.count_nonzero(gains))) <= most_columns:
            return tree, used
        kept = np.argsort(-gains, kind="stable")[: max(most_columns, n_used * 3 // 4)]
        used = np.flatnonzero(np.isin(columns, kept))
