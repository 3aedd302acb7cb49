"""Loading now all that is otherwise loaded at its first use.

A command on one file needs few of the kernels and libraries, and would spend most of its time on
the others. So these are imported where they are used, and a server loads them before any request.
"""

import importlib

from app.core.kernels import compiler
from app.service.registry import METHODS

_DEFERRED = (
    "app.service.export.report",
    "clevercsv",
    "scipy.optimize",
    "scipy.stats",
    "sklearn.datasets",
    "sklearn.feature_extraction.text",
    "sklearn.linear_model",
    "sklearn.tree",
    "xlsxwriter",
)


def load_everything() -> None:
    for name in _DEFERRED:
        importlib.import_module(name)
    for method in METHODS.values():
        _ = method.estimator
    compiler.load_all()
