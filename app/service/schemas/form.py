"""Decoding the multipart body of an upload."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from app.errors import InvalidRequestError, quote
from app.service.schemas.datasets import UploadForm
from app.service.schemas.faults import no_such_field

_MOST_PARTS = 50
_LONGEST_FILENAME = 255


@dataclass
class _Part:
    headers: list[tuple[bytearray, bytearray]] = field(default_factory=list)
    chunks: list[memoryview] = field(default_factory=list)

    def parameter(self, name: bytes) -> str | None:
        """Return a parameter of the part's Content-Disposition."""
        for header, value in self.headers:
            if header.lower() == b"content-disposition":
                found = parse_options_header(bytes(value))[1].get(name)
                return found.decode(errors="replace") if found else None
        return None


def decode(body: bytes, content_type: str) -> tuple[UploadForm, str | None]:
    """Return the form, and the name that its file was sent under."""
    fields: dict[str, Any] = {}
    filename = None
    for part in _parts(body, content_type):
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
    try:
        return UploadForm.model_validate(fields), filename and filename[:_LONGEST_FILENAME]
    except ValidationError as error:
        fault = error.errors()[0]
        wanted = fault["msg"].rpartition("Input ")[2].partition(", unable")[0]
        raise InvalidRequestError(
            f"`{fault['loc'][0]}` {wanted}, but is {quote(str(fault['input']))}.",
            at=fault["loc"][:1],
        ) from None


def _parts(body: bytes, content_type: str) -> list[_Part]:
    parts: list[_Part] = []
    ended = False

    def begin_part() -> None:
        if len(parts) == _MOST_PARTS:
            raise InvalidRequestError("The form has too many fields. Send each one once.")
        parts.append(_Part())

    def end() -> None:
        nonlocal ended
        ended = True

    with suppress(FormParserError):
        MultipartParser(
            parse_options_header(content_type)[1].get(b"boundary", b""),
            {
                "on_part_begin": begin_part,
                "on_header_begin": lambda: parts[-1].headers.append((bytearray(), bytearray())),
                "on_header_field": lambda data, a, b: parts[-1].headers[-1][0].extend(data[a:b]),
                "on_header_value": lambda data, a, b: parts[-1].headers[-1][1].extend(data[a:b]),
                "on_part_data": lambda data, a, b: parts[-1].chunks.append(memoryview(data)[a:b]),
                "on_end": end,
            },
        ).write(body)
    if not ended:
        raise InvalidRequestError(
            "The body is not a whole multipart form. Let your HTTP client write the form and its "
            "Content-Type, as curl -F file=@table.csv does."
        )
    return parts
