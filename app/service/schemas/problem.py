"""The body of every error."""

from pydantic import Field

from app.service.schemas.base import MessageDetails, Model


class Fault(Model):
    """One thing wrong with a request."""

    pointer: str = Field(description="A JSON pointer to the field or cell, such as `#/data/2/0`.")
    detail: str = Field(description="What is wrong there.")


class _Problem(Model):
    type: str = Field(description="Always `about:blank`; `code` tells errors apart.")
    title: str = Field(description="The name of the HTTP status.")
    status: int = Field(description="The HTTP status.")
    code: str = Field(description="A fixed word for the kind of error, listed in the manual.")
    detail: str = Field(description="The place, the cause and the way out.")
    errors: list[Fault] = Field(description="The places in the body at fault, ten at most.")


class Problem(MessageDetails, _Problem):
    """An error, as RFC 9457 lays it out."""
