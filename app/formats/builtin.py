"""The datasets that need no upload. Both come with scikit-learn, which credits their authors."""

import functools

import numpy as np

from app.formats.table import Table

_TARGET = "target"


@functools.cache
def load(name: str) -> Table:
    from sklearn.datasets import load_digits, load_iris

    bunch = {"iris": load_iris, "digits": load_digits}[name]()
    names = [*bunch.feature_names, _TARGET]
    numbers = np.column_stack([bunch.data, bunch.target])
    return Table(numbers, names, names, layout="dataset", set_aside=[_TARGET])
