"""The names of what the service can be asked for."""

from dataclasses import dataclass
from typing import Literal

Endpoint = Literal["reduce", "cluster", "evaluate", "select_k", "new_rows"]
Mode = Literal["sync", "async"]
ExportFormat = Literal["csv", "png", "svg"]
Plot = Literal["scatter", "scree", "dendrogram", "silhouette", "profiles", "elbow", "contingency"]


@dataclass(frozen=True)
class ModelUse:
    route: Literal["predict", "transform"]
    name: str
    version: int | None
