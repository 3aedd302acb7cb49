"""The names of what the service can be asked for."""

from dataclasses import dataclass
from typing import Literal

Endpoint = Literal["reduce", "cluster", "evaluate", "select_k"]
ModelRoute = Literal["predict", "transform", "drift"]
Route = Endpoint | ModelRoute | Literal["edit"]
Mode = Literal["sync", "async"]
ExportFormat = Literal["csv", "png", "svg", "parquet", "xlsx", "html"]
Plot = Literal["scatter", "scree", "dendrogram", "silhouette", "profiles", "elbow", "contingency"]
Cells = Literal["parsed", "original"]


@dataclass(frozen=True)
class ModelUse:
    route: ModelRoute | Literal["edit"]
    name: str
    version: int | str | None
    """Its number, or an alias."""


Target = Endpoint | ModelUse


def route_of(target: Target) -> Route:
    return target.route if isinstance(target, ModelUse) else target


@dataclass(frozen=True)
class Output:
    """The file that an export is to be."""

    format: ExportFormat | Literal["json"]
    plot: Plot | None = None
    cells: Cells = "parsed"
    most_rows: int = 0
    """Of `json`, which is a sample of the rows for a program to show."""

    @property
    def is_table(self) -> bool:
        return self.format in ("csv", "parquet", "xlsx")
