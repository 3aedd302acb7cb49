"""The values that the methods' parameters may have. The API's schemas use the same types."""

import functools
import math
import operator
from collections.abc import Callable
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from annotated_types import Interval

from app.core.errors import ParameterError

Count = Annotated[int, Interval(ge=1, le=1_000_000_000)]
Several = Annotated[int, Interval(ge=2, le=1_000_000_000)]
Starts = Annotated[int, Interval(ge=1, le=1_000)]
Seed = Annotated[int, Interval(ge=0)]
Positive = Annotated[float, Interval(gt=0)]
NonNegative = Annotated[float, Interval(ge=0)]
Share = Annotated[float, Interval(gt=0, lt=1)]

BatchSize = Annotated[int, Interval(ge=1, le=10_000_000)]
ClusterSize = Annotated[float, Interval(gt=0, le=1e100)]
Damping = Annotated[float, Interval(ge=0.5, lt=1)]
DensityScale = Annotated[int, Interval(ge=2, le=64)]
Regularization = Annotated[float, Interval(ge=1e-12, le=1e6)]
Resolution = Annotated[float, Interval(gt=0, le=1e12)]

TsneComponents = Annotated[int, Interval(ge=1, le=3)]
TsneIterations = Annotated[int, Interval(ge=250, le=1_000_000_000)]
Perplexity = Annotated[float, Interval(ge=1)]
LearningRate = Annotated[float, Interval(gt=0, le=1e7)]
Exaggeration = Annotated[float, Interval(ge=1, le=1_000)]
UmapComponents = Annotated[int, Interval(ge=1, le=100)]
MinDist = Annotated[float, Interval(ge=0, le=1)]

Affinity = Literal["adaptive", "nearest_neighbors", "rbf", "precomputed"]
CovarianceType = Literal["full", "tied", "diag", "spherical"]
Linkage = Literal["ward", "single", "complete", "average", "centroid"]
Neighbors = Literal["auto", "exact", "approximate"]
Trim = Literal["none", "outliers"]

_BOUNDS = {"gt": "above", "ge": "of at least", "lt": "below", "le": "at most"}


class _Range(NamedTuple):
    holds: Callable[[Any], bool]
    words: str


def validate(estimator: object) -> None:
    """Hold each field of a dataclass to its annotation."""
    ranges = _ranges(type(estimator))  # type: ignore[arg-type]
    for name, value in vars(estimator).items():
        if not ranges[name].holds(value):
            raise ParameterError(
                f"`{name}` should be {ranges[name].words}, not {value!r:.40}.", name
            )


@functools.cache
def _ranges(kind: type) -> dict[str, _Range]:
    return {name: _range(hint) for name, hint in get_type_hints(kind, include_extras=True).items()}


def _range(hint: Any) -> _Range:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        ranges = list(map(_range, arguments))
        words = " or ".join(each.words for each in ranges)
        return _Range(lambda value: any(each.holds(value) for each in ranges), words)
    if origin is Literal:
        words = " or ".join(map(repr, arguments))
        return _Range(lambda value: isinstance(value, str) and value in arguments, words)
    if origin is Annotated and isinstance(interval := arguments[1], Interval):
        kind = _range(arguments[0])
        bounds = {n: b for n in _BOUNDS if (b := getattr(interval, n)) is not None}
        words = " and ".join(f"{_BOUNDS[name]} {bound:,}" for name, bound in bounds.items())
        tests = [(getattr(operator, name), bound) for name, bound in bounds.items()]
        return _Range(
            lambda value: kind.holds(value) and all(test(value, bound) for test, bound in tests),
            f"{kind.words} {words}",
        )
    return _PLAIN.get(hint) or _Range(lambda v: not isinstance(v, str | Real | None), "an array")


_PLAIN: dict[Any, _Range] = {
    NoneType: _Range(lambda value: value is None, "None"),
    bool: _Range(lambda value: isinstance(value, bool), "True or False"),
    int: _Range(lambda value: isinstance(value, Integral), "a whole number"),
    float: _Range(lambda value: isinstance(value, Real) and math.isfinite(value), "a number"),
}
