"""POST /evaluate, and the scores that /cluster returns too."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from app.core.phrases import cut
from app.service.schemas.base import DataRequest, Label, Labels, Model, OrArray, Result, RowMetric
from app.service.schemas.saving import SaveAs, SavedAs

LabelsTrue = Annotated[
    Labels | str | None,
    Field(description="The true class of each row: a list, or the name of a column."),
]
SampleSize = Annotated[
    Annotated[int, Field(ge=3)] | None,
    Field(
        description="The silhouette is exact up to this many rows, and estimated from this many "
        "above. With `null` it is always exact."
    ),
]
DEFAULT_SAMPLE_SIZE = 10_000
_TYPICAL_CHARACTERS = 100


class EvaluateRequest(DataRequest):
    """Labels to score: against true classes, against the data, or both."""

    labels: Labels | str = Field(
        description="The cluster of each row: a list, or the name of a column. "
        "Rows labelled `null` are skipped."
    )
    labels_true: LabelsTrue = None
    metric: RowMetric = "euclidean"
    noise_label: Label = Field(
        -1,
        description="Rows with this label are left out of the scores on data, and count as one "
        "more group against `labels_true`. `null` means that there is no such label.",
    )
    sample_size: SampleSize = DEFAULT_SAMPLE_SIZE
    save_as: SaveAs = None
    include: list[Literal["silhouette_samples", "contingency", "profiles", "breakdowns"]] = Field(
        [], fail_fast=True, description="Costly parts to add to the result."
    )


class Scores(Model):
    """The first eight come with `labels_true`, and the rest with data."""

    rand_index: float | None = Field(
        None, description="The share of pairs of rows on which the two labellings agree."
    )
    adjusted_rand_index: float | None = Field(
        None, description="The Rand index corrected for chance: 0 by luck, 1 when identical."
    )
    homogeneity: float | None = Field(None, description="1 when each cluster holds one class.")
    completeness: float | None = Field(None, description="1 when each class is in one cluster.")
    v_measure: float | None = Field(
        None, description="The harmonic mean of homogeneity and completeness."
    )
    adjusted_mutual_info: float | None = Field(
        None, description="Mutual information over the mean entropy, corrected for chance."
    )
    normalized_mutual_info: float | None = Field(
        None, description="Mutual information over the mean of the two entropies."
    )
    fowlkes_mallows: float | None = Field(
        None, description="The geometric mean of precision and recall over pairs of rows."
    )
    silhouette: float | None = Field(
        None, description="How much nearer a row is to its own cluster than the next, -1 to 1."
    )
    silhouette_rows: int | None = Field(None, description="The rows behind the silhouette.")
    calinski_harabasz: float | None = Field(
        None, description="Variance between clusters over variance within. Higher is better."
    )
    davies_bouldin: float | None = Field(
        None, description="How much each cluster overlaps its worst neighbour. Lower is better."
    )


SilhouetteSamples = Annotated[
    Annotated[list[float | None], OrArray] | None,
    Field(description="The exact silhouette of each row; `null` for a row left out. On request."),
]


class ProfileFeature(Model):
    """How one feature differs in a cluster."""

    feature: str = Field(description="The feature's name.")
    mean: float = Field(description="Its mean in the cluster, in the data's units.")
    overall_mean: float = Field(description="Its mean over all the rows used, noise included.")
    effect: float = Field(description="The difference, in overall standard deviations.")


class Profile(Model):
    """What one cluster is."""

    cluster: int | str = Field(description="The cluster's label.")
    size: int = Field(description="The number of its rows.")
    summary: str = Field(description="One line for a person to read.")
    traits: str = Field(description="The part of that line which says what sets it apart.")
    features: list[ProfileFeature] = Field(
        description="The five that most set it apart, then one for each column in `describe`."
    )
    examples: list[int | str] = Field(
        description="The five rows nearest its mean: their names, or else their numbers."
    )
    keywords: list[str] | None = Field(
        None, description="With free text: the words that most set it apart, the best first."
    )
    example_texts: list[str] | None = Field(
        None, description="With free text: the start of the text of each of `examples`."
    )

    @model_validator(mode="before")
    @classmethod
    def _with_traits(cls, fields: Any) -> Any:
        """Those that were stored before format 4 have only the whole line."""
        if isinstance(fields, dict) and "traits" not in fields:
            words = fields["summary"].partition("): ")[2].partition(' Typical: "')[0]
            return fields | {"traits": words.removesuffix(".")}
        return fields

    @property
    def description(self) -> str:
        """The summary without the size."""
        return described(self.traits, self.example_texts)


def described(traits: str, example_texts: list[str] | None) -> str:
    typical = f' Typical: "{cut(example_texts[0], _TYPICAL_CHARACTERS)}"' if example_texts else ""
    return f"{traits}.{typical}"


Profiles = Annotated[list[Profile] | None, Field(description="One for each cluster. On request.")]


class Breakdown(Model):
    """How each cluster's rows are spread over a column's values."""

    column: str = Field(description="A column in `describe`.")
    values: list[str] = Field(description="Its categories, its periods, or ranges of its numbers.")
    counts: list[list[int]] = Field(description="A row for each cluster, a column for each value.")


Breakdowns = Annotated[
    list[Breakdown] | None, Field(description="One for each column in `describe`. On request.")
]


class Contingency(Model):
    """How many rows of each true class fell in each cluster."""

    labels_true: list[int | str] = Field(description="The class of each row of `counts`.")
    labels: list[int | str] = Field(description="The cluster of each column of `counts`.")
    counts: list[list[int]] = Field(description="A row for each class, a column for each cluster.")


class EvaluateResult(Result):
    """The scores of a labelling."""

    kind: Literal["evaluate"] = Field(description="Tells the kinds of result apart.")
    scores: Scores = Field(description="A score that is undefined is `null`, with a warning.")
    profiles: Profiles = None
    breakdowns: Breakdowns = None
    silhouette_samples: SilhouetteSamples = None
    contingency: Contingency | None = Field(None, description="The table of counts. On request.")
    model: SavedAs = None
    cluster_names: dict[str, str] | None = Field(
        None, description="With `save_as`: the clusters' names, such as labels that are text."
    )
