"""The Python client of Covey, a service for clustering and dimensionality reduction."""

from covey.clients import AsyncClient, Client
from covey.errors import CoveyError
from covey.results import (
    ClusterResult,
    DriftResult,
    EvaluateResult,
    Model,
    PredictResult,
    ReduceResult,
    Result,
    SelectKResult,
    TransformResult,
)

__version__ = "0.3.0"
__all__ = [
    "AsyncClient",
    "Client",
    "ClusterResult",
    "CoveyError",
    "DriftResult",
    "EvaluateResult",
    "Model",
    "PredictResult",
    "ReduceResult",
    "Result",
    "SelectKResult",
    "TransformResult",
]
