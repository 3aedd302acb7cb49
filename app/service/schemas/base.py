"""What all requests and results share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import CoreSchema

from app.core.metrics import METRICS, WITH_MEAN
from app.core.metrics.base import Metric


class Model(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


@dataclass(frozen=True)
class Expected:
    """Words a union's refusal once, in place of one refusal for each of its members."""

    words: str

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        schema = handler(source)
        union: Any = schema["schema"] if schema["type"] == "nullable" else schema
        union.update(
            mode="left_to_right",
            custom_error_type="expected",
            custom_error_message=f"Input should be {self.words}",
        )
        return schema


def _pass_array(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    return value if isinstance(value, np.ndarray) else validate(value)


def _pass_finite_array(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    is_finite_array = isinstance(value, np.ndarray) and np.isfinite(value).all()
    return value if is_finite_array else validate(value)


# A NumPy array may stand for these lists. In a request it comes from `bulk`, and in a result from
# an algorithm, so it is not made into millions of Python objects only to be checked.
OrArray = WrapValidator(_pass_array)
Integers = Annotated[list[int], OrArray]
RowLabels = Annotated[list[int | None], OrArray]
Vector = Annotated[list[float], WrapValidator(_pass_finite_array)]
Matrix = Annotated[list[list[float]], WrapValidator(_pass_finite_array)]
RowVectors = Annotated[list[list[float] | None], WrapValidator(_pass_finite_array)]

# A million bad cells would otherwise make a million errors.
StopAtFirstFault = Field(fail_fast=True)

Name = Annotated[int | str, Expected("an integer or a string")]
Label = Annotated[int | str | None, Expected("an integer, a string or null")]
Cell = Annotated[
    float | str | bool | Annotated[list[float], StopAtFirstFault] | None,
    Expected("a finite number"),
]
Row = Annotated[list[Cell], StopAtFirstFault] | Annotated[dict[str, Cell], StopAtFirstFault]
Names = Annotated[list[Name], StopAtFirstFault]
Labels = Annotated[list[Label], StopAtFirstFault, Field(min_length=1), OrArray]

Count = Annotated[int, Field(ge=1, le=1_000_000_000)]
CountOrShare = Annotated[
    Count | Annotated[float, Field(gt=0, lt=1)] | None,
    Expected("a whole number from 1, or a share between 0 and 1"),
]
Positive = Annotated[float, Field(gt=0)]
Scale = Literal["none", "standard", "minmax", "robust", "rows", "balanced"]
if TYPE_CHECKING:
    MetricName = str
    MetricWithMean = str
else:
    MetricName = Literal[*METRICS]
    MetricWithMean = Literal[*(metric.name for metric in WITH_MEAN)]
RowMetric = Annotated[
    MetricName,
    Field(
        description="The distance between two rows. `gower` is for mixed columns with gaps. "
        "`haversine` takes a latitude and a longitude in degrees, and measures in km. "
        "With `precomputed`, `data` is the matrix of distances."
    ),
]
Neighbors = Annotated[
    Literal["auto", "exact", "approximate"],
    Field(
        description="How to search for each row's neighbours. `auto` is exact while that is quick. "
        "The result's `parameters` say which was used."
    ),
]


class RowsRequest(Model):
    """The rows, which are given in the same way to every endpoint."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    data: Annotated[list[Row], StopAtFirstFault, Field(min_length=1), OrArray] | None = Field(
        None,
        description="The rows: each an array of numbers, or an object keyed by column name. "
        "Where columns have names, a whole column may be text, booleans, or lists of numbers.",
    )
    columns: Names | None = Field(
        None, description="The names of the columns of `data`. Default: `x0`, `x1`, …"
    )
    index: Names | None = Field(
        None, description="The names of the rows of `data`. They come back in the result."
    )
    dataset: str | None = Field(
        None,
        description="In place of `data`: an id from POST /datasets, or the built-in `iris` or "
        "`digits`, whose class column is `target`.",
    )
    id_column: Name | None = Field(
        None,
        description="The column that names the rows. Default: a dataset's column of role `id`.",
    )


class Ordinal(Model):
    """A column whose values have an order."""

    model_config = ConfigDict(strict=True, frozen=True)

    ordinal: list[Annotated[str | bool | int | float, Expected("a string or a number")]] = Field(
        min_length=1, fail_fast=True, description="Its values, from the lowest to the highest."
    )


ColumnType = Annotated[
    Literal["number", "category", "date", "text"] | Ordinal,
    Expected('"number", "category", "date", "text" or {"ordinal": [its values in order]}'),
]
ColumnWeight = Annotated[
    Annotated[float, Field(ge=1e-9, le=1e9)] | Annotated[float, Field(ge=0, le=0)],
    Expected("0, or a number from 1e-9 to 1e9"),
]
PREPARING_FIELDS = (
    "types",
    "transforms",
    "column_weights",
    "sample_weight",
    "describe",
    "text_encoder",
)


class DataRequest(RowsRequest):
    """The rows, and how to prepare them."""

    prepare: Literal["none", "auto"] = Field(
        "none",
        description="`auto` chooses the features among all the columns, gives each a type, tames "
        "skew, scales, and handles gaps. Any other field that you give overrides it, and the "
        "result's `preparation` says what was done.",
    )
    features: Names | None = Field(
        None,
        description="The columns to use. A column of text becomes an indicator for each of its "
        "values. Default: all columns of numbers or vectors, less the ids and the labels.",
    )
    exclude: Names | None = Field(None, description="Columns to leave out.")
    types: dict[str, ColumnType] | None = Field(
        None,
        description="What columns hold. One that is named here is a feature, unless `features` or "
        "`exclude` says otherwise.",
    )
    transforms: dict[str, Literal["none", "log", "quantile"]] | None = Field(
        None,
        description="For skewed columns, before scaling. `log` takes zero and negative values too.",
    )
    column_weights: dict[str, ColumnWeight] | None = Field(
        None, description="A factor for a column, after scaling. Default: 1. With 0 it is left out."
    )
    sample_weight: str | Annotated[list[float], StopAtFirstFault] | None = Field(
        None,
        description="How many rows each row stands for: the name of a column, or a list. "
        "k-means, the mixtures, k-medoids and PCA honour it.",
    )
    describe: Names | None = Field(
        None, description="Columns that are no features, to be in the profiles all the same."
    )
    text_encoder: Literal["tfidf", "model"] | None = Field(
        None,
        description="How free text becomes a vector: by its words (`tfidf`), or by the service's "
        "sentence encoder (`model`). Default: `model`, if the service has one.",
    )
    missing: Literal["error", "drop", "mean", "median", "impute", "keep"] = Field(
        "error",
        description="What to do with a gap: refuse it, drop its row (which is then `null` in the "
        "result), or fill it with its column's mean or median. `impute`, as under `prepare`, drops "
        "the rows that are mostly gaps and fills the rest. `keep` leaves it as no value, as "
        "`gower` and `latent_class` do unless told otherwise.",
    )
    scale: Scale = Field(
        "none",
        description="Puts the columns on one scale first: by mean and standard deviation "
        "(`standard`), by range (`minmax`), or by median and interquartile range (`robust`). "
        "`balanced`, as under `prepare`, gives numbers, categories and vectors an equal say. "
        "`rows` standardises each row, to compare curves by their shape.",
    )
    pca: CountOrShare = Field(
        None,
        description="Reduces the scaled data first, to this many principal components or to this "
        "share of the variance.",
    )
    random_state: int = Field(0, ge=0, lt=2**32, description="The seed of every random choice.")

    def point_metric(self) -> Metric:
        """Return the metric under which the method sees the rows."""
        return METRICS[getattr(self, "metric", "euclidean")]


class MethodRequest(DataRequest):
    """A subclass's docstring reads "Name: what it is for". Swagger UI and the page show it."""

    method: str


class ResultWarning(Model):
    """Something to know before relying on a result."""

    code: str = Field(
        description="A fixed word, listed in the manual. A later release may add more."
    )
    message: str = Field(description="What happened, and what to do about it.")


class ColumnReport(Model):
    """What was done with one column."""

    column: str = Field(description="Its name.")
    used: bool = Field(description="Whether it is a feature.")
    type: str = Field(description="`number`, `category`, `ordinal`, `date`, `vector` or `text`.")
    transform: str = Field(description="`none`, `log` or `quantile`.")
    weight: float = Field(description="Its factor after scaling, or 0 if it is unused.")
    reason: str = Field(description="Why, in plain words.")


def _open_to_additions(schema: dict[str, Any]) -> None:
    del schema["additionalProperties"]


FitRows = Annotated[
    int | None,
    Field(description="For a dataset from a `uri`: the number of rows that the fit saw."),
]
ON_A_SOURCE = " For a dataset from a `uri` it is `null`, and the job's export has it."


class Result(Model):
    # A stray field is a slip of ours, but a client must allow for those of a later release.
    model_config = ConfigDict(extra="forbid", json_schema_extra=_open_to_additions)

    n_samples: int = Field(description="The number of rows used.")
    features: list[str] = Field(description="The columns that were used.")
    index: list[int | str] | None = Field(None, description="The rows' names, if they have any.")
    parameters: dict[str, Any] = Field(description="The values used, with defaults resolved.")
    warnings: list[ResultWarning] = Field(description="What to know about this result.")
    preparation: list[ColumnReport] | None = Field(
        None, description="One for each column, if the request says how to prepare them."
    )
