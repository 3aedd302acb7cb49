"""The datasets that need no upload. Both come with scikit-learn, which credits their authors."""

import functools

import numpy as np
from sklearn.datasets import load_digits, load_iris

from app.errors import NotFoundError, quote
from app.tables.table import Table

_LOADERS = {"iris": load_iris, "digits": load_digits}
_TARGET = "target"


@functools.cache
def load(name: str) -> Table:
    if name not in _LOADERS:
        raise NotFoundError(
            f"There is no dataset {quote(name)}. The built-in ones are {' and '.join(_LOADERS)}.",
            at=["dataset"],
        )
    bunch = _LOADERS[name]()
    names = [*bunch.feature_names, _TARGET]
    numbers = np.column_stack([bunch.data, bunch.target])
    return Table(numbers, names, names, layout="dataset", target=_TARGET)
