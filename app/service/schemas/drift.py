"""The result of POST /models/{name}/drift."""

from typing import Literal

from pydantic import Field

from app.service.schemas.base import Model, Result
from app.service.schemas.models import ClusterNames
from app.service.schemas.saving import ModelReference


class ClusterShare(Model):
    """How much of the rows one cluster holds."""

    cluster: int = Field(description="Its number, or -1 for noise.")
    fitted_share: float = Field(description="Its share of the rows of the fit.")
    share: float = Field(description="Its share of the new rows.")


class FeatureDrift(Model):
    """How one column differs from the fit's."""

    feature: str = Field(description="The column's name.")
    score: float = Field(
        description="From 0 to 1, the largest difference in the share of rows: below any value "
        "(the Kolmogorov-Smirnov distance), in any category, with any word, or with a gap."
    )
    drifted: bool = Field(description="Whether it differs beyond chance, and enough to matter.")
    p_value: float = Field(description="Corrected for the number of columns and tests.")
    change: str = Field(description="What differs most, in words.")


class DriftResult(Result):
    """New rows compared with those of a saved model's fit."""

    kind: Literal["drift"] = Field(description="Tells the kinds of result apart.")
    model: ModelReference = Field(description="The version that was used.")
    drifted: bool = Field(description="Whether the new rows are unlike those of the fit.")
    summary: str = Field(description="What moved, in one line.")
    clusters: list[ClusterShare] = Field(description="One for each cluster; none for a reduction.")
    cluster_names: ClusterNames
    feature_drift: list[FeatureDrift] = Field(description="One for each column, the worst first.")
    outlier_share: float | None = Field(
        description="The share of the new rows that /predict calls outliers, where the fit had 1%. "
        "A reduction has none."
    )
