"""What all requests and results share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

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

from app.core import parameters
from app.core.errors import Notice, quote
from app.core.metrics import METRICS, WITH_MEAN
from app.core.metrics.base import Metric
from app.core.parameters import Count, Share
from app.core.preprocessing.column_types import COLUMN_TYPES, NAMED_TYPES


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
    float
    | str
    | bool
    | Annotated[list[float], StopAtFirstFault]
    | Annotated[list[str], StopAtFirstFault]
    | None,
    Expected("a finite number"),
]
NaValue = Annotated[float | str, Expected("a number or a string")]
Row = Annotated[list[Cell], StopAtFirstFault] | Annotated[dict[str, Cell], StopAtFirstFault]
Names = Annotated[list[Name], StopAtFirstFault]
Labels = Annotated[list[Label], StopAtFirstFault, Field(min_length=1), OrArray]

CountOrShare = Annotated[
    Count | Share | None, Expected("a whole number from 1, or a share between 0 and 1")
]
Scale = Literal["none", "standard", "minmax", "robust", "rows", "balanced", "counts"]
if TYPE_CHECKING:
    MetricName = str
    MetricWithMean = str
    TypeName = str
else:
    TypeName = Literal[*NAMED_TYPES]
    MetricName = Literal[*METRICS]
    MetricWithMean = Literal[*(metric.name for metric in WITH_MEAN)]
RowMetric = Annotated[
    MetricName,
    Field(
        description="The distance between two rows. `gower` is for mixed columns with gaps. "
        "`haversine` takes a latitude and a longitude in degrees, and measures in km. "
        "`dtw` takes each row as a series that may be shifted and stretched in time. "
        "With `precomputed`, `data` is the matrix of distances."
    ),
]
Neighbors = Annotated[
    parameters.Neighbors,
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
        "Where columns have names, a column may be text, booleans, or lists of numbers or tags.",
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


class Pivot(Model):
    """Gives each group one cell for each value of a column."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    columns: str = Field(description="The column to spread out, such as the week or the product.")
    values: str | None = Field(None, description="The column to add up. Default: rows are counted.")


ColumnType = Annotated[
    TypeName | Ordinal,
    Expected(f'{", ".join(map(quote, NAMED_TYPES))} or {{"ordinal": [its values in order]}}'),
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
    "stop_words",
    "na_values",
    "group_by",
    "pivot",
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
    stop_words: Annotated[list[str], StopAtFirstFault] | None = Field(
        None, description="Words to ignore in text, beyond those that Covey finds by itself."
    )
    na_values: dict[str, Annotated[list[NaValue], StopAtFirstFault]] | None = Field(
        None,
        description="For each column, the values that mean no value. `prepare` adds the codes that "
        "it finds, such as 99 on a scale from 1 to 5, unless this is `{}`.",
    )
    group_by: Name | None = Field(
        None,
        description="Makes one row for each value of this column, such as a customer's id: the "
        "number of its rows, the days since its last and first, its totals, means and shares.",
    )
    pivot: Pivot | None = Field(
        None, description="With `group_by`: one cell for each week or product, in place of those."
    )
    window: Annotated[float, Field(ge=0, le=1)] | None = Field(
        None,
        description="With `dtw`: the greatest shift, as a share of the length. Default: 0.1.",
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
        "`rows` standardises each row, to compare curves by their shape. "
        "`counts` brings each row to one total, takes logarithms, and reduces a wide table.",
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


def method_name(schema: Any) -> str:
    return str(get_args(schema.model_fields["method"].annotation)[0])


def optional(description: str) -> Any:
    """Return a field that is sent only where it applies."""
    return Field(None, description=description, exclude_if=lambda value: value is None)


class MessageDetails(Model):
    column: str | None = optional("The column that it is about, if it is about one.")
    row: int | None = optional("The row that it is about, counted from 0.")
    remedy: dict[str, Any] | None = optional(
        "Fields that mend it, if they are put in the request in place of its own."
    )
    cause: str | None = optional(
        "The text without its advice on the request, for a front end that offers its own."
    )


class _Warning(Model):
    code: str = Field(
        description="A fixed word, listed in the manual. A later release may add more."
    )
    message: str = Field(description="What happened, and what to do about it.")


class ResultWarning(MessageDetails, _Warning):
    """Something to know before relying on a result."""

    @classmethod
    def of(cls, notice: Notice) -> "ResultWarning":
        return cls(code=notice.code, message=notice.message, **notice.details())


class ColumnReport(Model):
    """What was done with one column."""

    column: str = Field(description="Its name.")
    used: bool = Field(description="Whether it is a feature.")
    type: str = Field(description=f"One of `{'`, `'.join(COLUMN_TYPES)}`.")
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
