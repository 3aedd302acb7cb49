"""The parts of a multipart form."""

from contextlib import suppress
from dataclasses import dataclass, field

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from app.errors import InvalidRequestError

_MOST_PARTS = 50


@dataclass
class Part:
    headers: list[tuple[bytearray, bytearray]] = field(default_factory=list)
    chunks: list[memoryview] = field(default_factory=list)

    def parameter(self, name: bytes) -> str | None:
        """Return a parameter of the part's Content-Disposition."""
        for header, value in self.headers:
            if header.lower() == b"content-disposition":
                found = parse_options_header(bytes(value))[1].get(name)
                return found.decode(errors="replace") if found else None
        return None


def split(body: bytes, content_type: str) -> list[Part]:
    parts: list[Part] = []
    ended = False

    def begin_part() -> None:
        if len(parts) == _MOST_PARTS:
            raise InvalidRequestError("The form has too many fields. Send each one once.")
        parts.append(Part())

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
