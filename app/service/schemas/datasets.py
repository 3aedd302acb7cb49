"""An uploaded table as callers see it, and the form that uploads one."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from app.core.errors import quote
from app.errors import InvalidRequestError, MalformedJsonError, UnsupportedMediaTypeError
from app.formats import multipart
from app.service.schemas.base import Model, ResultWarning
from app.service.schemas.validation import no_such_field

_DELIMITERS_IN_WORDS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_MARKS = TypeAdapter(list[str | int | float])
_MOST_MARKS = 100
_LONGEST_FILENAME = 255

Lifetime = Annotated[
    float | None,
    Field(
        gt=0,
        le=1e10,
        description="Remove the dataset after this many seconds. Default: keep it until deleted.",
    ),
]


class SourceRequest(Model):
    """Parquet to read where it lies. It is not copied, and never changed or deleted."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    uri: str = Field(
        max_length=4_096,
        description="A Parquet file or a folder of them, under a prefix in `COVEY_SOURCES`: "
        "`file:///data/events` or `s3://bucket/events/`.",
    )
    ttl_s: Lifetime = None


class UploadForm(Model):
    """A file, and what settles how it is read."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    file: bytes = Field(
        description="A table as CSV, TSV, aligned text, JSON, JSON Lines, xlsx, xls, Parquet, npy, "
        "SPSS, Stata or ARFF, or a zip archive that holds one of these."
    )
    delimiter: str | None = Field(
        None,
        description="What separates the columns of a text file: one character, `tab` or `space`. "
        "Default: detected.",
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark of numbers written as text. Default: detected."
    )
    header: bool | None = Field(
        None, description="Whether the table's first row names its columns. Default: detected."
    )
    encoding: str | None = Field(
        None,
        description="A text file's encoding, such as `utf-8`, `cp1250` or `shift_jis`. "
        "Default: detected among UTF-8, UTF-16, cp1252 and GB18030.",
    )
    sheet: str | None = Field(
        None,
        description="A workbook's sheet, by name in any case or by position from 1. "
        "Default: the first visible one that holds a table of numbers.",
    )
    na_values: list[str] | None = Field(
        None,
        description="More marks that mean no value, separated by commas, such as `-999,n.d.`. "
        "Send marks that hold a comma as a JSON array. The field may be repeated.",
    )
    ttl_s: Lifetime = None

    @field_validator("na_values")
    @classmethod
    def _marks(cls, fields: list[str]) -> list[str]:
        marks: list[str] = []
        for text in fields:
            try:
                marks += map(str, _MARKS.validate_json(text))
            except ValidationError:
                marks += text.split(",")
        if len(marks) > _MOST_MARKS:
            raise ValueError(f"Input should have at most {_MOST_MARKS} marks")
        return [mark.strip() for mark in marks]

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, given: str) -> str:
        delimiter = _DELIMITERS_IN_WORDS.get(given.lower(), given)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
            raise ValueError("Input should be `tab`, `space` or one ASCII character but a quote")
        return delimiter


class DatasetColumn(Model):
    """One column of a dataset."""

    name: str = Field(description="Names the column in requests. No two columns share one.")
    type: Literal["number", "text", "vector"] = Field(
        description="Booleans and dates are `text`. A `vector` holds lists of one length."
    )
    role: Literal["feature", "id", "other"] = Field(
        description="A `feature` is used by default, the `id` names the rows, and an `other` "
        "is used only where a request names it."
    )
    missing: int = Field(description="The number of rows with no value.")


class Detected(Model):
    """How the file was read. What does not apply to its format is `null`."""

    format: Literal[
        "csv", "json", "xlsx", "xls", "parquet", "npy", "sav", "dta", "arff", "npz", "mtx"
    ] = Field(
        description="Told from the content. TSV and aligned text are `csv`, and JSON Lines `json`. "
        "A zip archive has the format of the table in it."
    )
    delimiter: str | None = Field(description="What separates the columns, if there are several.")
    decimal: Literal[".", ","] | None = Field(description="The decimal mark.")
    header: bool | None = Field(description="Whether the first row named the columns.")
    encoding: str | None = Field(description="The encoding of the text.")
    sheet: str | None = Field(description="The sheet that was read.")


class DatasetSummary(Model):
    """A dataset in a list."""

    id: str = Field(description="Give it as `dataset` in any request.")
    filename: str | None = Field(description="The name that the file was sent under.")
    n_rows: int = Field(description="The number of rows.")
    n_columns: int = Field(description="The number of columns.")
    created_at: datetime | None = Field(description="When it was uploaded, unless it is built in.")
    expires_at: datetime | None = Field(description="When it is removed, if it has a `ttl_s`.")


class Dataset(DatasetSummary):
    """An uploaded table, or a built-in set."""

    columns: list[DatasetColumn] = Field(description="The columns, in the file's order.")
    preview: list[dict[str, float | str | bool | list[float | None] | None]] = Field(
        description="The first five rows as they were read, keyed by column. It has at most the "
        "first 1,000 columns, and the first 5,000 characters or numbers of a cell."
    )
    detected: Detected | None = Field(description="How the file was read, unless it is built in.")
    uri: str | None = Field(description="Where its files lie, if it is no upload.")
    warnings: list[ResultWarning] = Field(description="What was guessed, changed or left out.")


class DatasetPage(Model):
    """One page of datasets."""

    items: list[DatasetSummary] = Field(description="The datasets, newest first.")
    next_cursor: str | None = Field(description="The `cursor` of the next page, if there is one.")


def read_form(body: bytes, content_type: str) -> tuple[UploadForm, str | None]:
    """Return the form, and the name that its file was sent under."""
    fields: dict[str, Any] = {}
    filename = None
    for part in multipart.split(body, content_type):
        name, content = part.parameter(b"name") or "", b"".join(part.chunks)
        if name not in UploadForm.model_fields:
            raise InvalidRequestError(no_such_field(name, list(UploadForm.model_fields)), at=[name])
        if name == "na_values":
            fields.setdefault(name, []).extend([content.decode(errors="replace")] * bool(content))
            continue
        if name in fields:
            raise InvalidRequestError(f"`{name}` was sent twice. Send it once.", at=[name])
        if name == "file":
            fields[name], filename = content, part.parameter(b"filename")
        # Browsers and Swagger UI send an untouched field as an empty string.
        elif content:
            fields[name] = content.decode(errors="replace")
    if "file" not in fields:
        raise InvalidRequestError(
            "`file` is required. Attach the table, as in curl -F file=@table.csv.", at=["file"]
        )
    return validate_form(fields), filename and filename[:_LONGEST_FILENAME]


def validate_form(fields: dict[str, Any]) -> UploadForm:
    try:
        return UploadForm.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        wanted = fault["msg"].rpartition("Input ")[2].partition(", unable")[0]
        raise InvalidRequestError(
            f"`{fault['loc'][0]}` {wanted}, but is {quote(str(fault['input']))}.",
            at=fault["loc"][:1],
        ) from None


def read_source(body: bytes) -> SourceRequest:
    hint = 'Send {"uri": "file:///data/events"}, or upload a table as in curl -F file=@table.csv.'
    try:
        return SourceRequest.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "json_invalid":
            raise MalformedJsonError(f"The body is not valid JSON. {hint}") from None
        # JSON with no `uri` is an upload in the wrong media type.
        if any(each["type"] in ("missing", "model_type") for each in error.errors()):
            raise UnsupportedMediaTypeError(f"The JSON has no `uri`. {hint}") from None
        raise InvalidRequestError(f"{fault['msg']}. {hint}", at=fault["loc"][:1]) from None
