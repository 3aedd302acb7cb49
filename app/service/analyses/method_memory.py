"""Refusing a method that would not fit in memory, with the changes that would make it fit."""

from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any

from app.core.errors import CoreError
from app.core.estimator import Estimator
from app.service.inputs.budget import Budget
from app.service.registry import METHODS, REDUCERS, Method
from app.service.schemas.base import DataRequest

_COUNTS = (
    "min_samples",
    "min_cluster_size",
    "n_neighbors",
    "perplexity",
    "n_clusters",
    "k_min",
    "n_components",
    "n_init",
    "batch_size",
)
_LOW = 2
_LIGHTER_VALUES = {
    "affinity": ["adaptive"],
    "linkage": ["ward", "single"],
    "covariance_type": ["diag"],
    "restarts": ["best"],
    "neighbors": ["exact"],
}
_LIGHTER_METHODS = "kmeans", "minibatch_kmeans", "kmedoids", "hdbscan"


def require(
    budget: Budget, method: Method, estimator: Estimator[Any], request: DataRequest
) -> None:
    if budget.allows(estimator.memory):
        return
    changes = _changes(estimator, type(request).model_fields)
    ways = {words: fields for words, fields in changes if _works(budget, estimator, **fields)}
    hints = list(ways)
    if method not in REDUCERS:
        k = vars(estimator).get("n_clusters") or _LOW
        others = [METHODS[name] for name in _LIGHTER_METHODS if name != method.name]
        others = [each for each in others if each.select_k or "criterion" not in vars(request)]
        if names := [each.name for each in others if _works(budget, _with_defaults(each, k))]:
            hints.append(f"use method {' or '.join(names)}")
    hint = ", or ".join([*hints, "send fewer rows"])
    # A count that is as low as can be shows that lowering it helps, but is seldom what is wanted.
    remedy = next((fields for fields in ways.values() if _LOW not in fields.values()), None)
    budget.require(
        estimator.memory, f"Method `{method.name}`", f"{hint[0].upper()}{hint[1:]}.", remedy
    )


def _changes(estimator: Any, fields: Container[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """`fields` are those that the request can give."""
    given = {
        name for name, value in vars(estimator).items() if value is not None and name in fields
    }
    if "min_cluster_size" in given and "min_samples" not in given:
        words = "give a low `min_samples`, which is otherwise `min_cluster_size`"
        yield words, {"min_samples": _LOW}
    for name in filter(given.__contains__, _COUNTS):
        yield f"lower `{name}`", {name: _LOW}
    for name in filter(given.__contains__, _LIGHTER_VALUES):
        for value in _LIGHTER_VALUES[name]:
            yield f"set `{name}` to {value}", {name: value}
    if limits := [name for name in ("min_size", "max_size") if name in given]:
        yield f"remove `{'` and `'.join(limits)}`", dict.fromkeys(limits)


def _with_defaults(method: Method, k: int) -> Estimator[Any]:
    estimator: Estimator[Any] = method.estimator(*[k] * method.select_k)
    return estimator


def _works(budget: Budget, estimator: Estimator[Any], **changes: Any) -> bool:
    try:
        estimator = replace(estimator, **changes)
        estimator.check(budget.points)
    except CoreError:
        return False
    return budget.allows(estimator.memory)
