"""Who is asking."""

from typing import Literal, NamedTuple

from app.settings import DEFAULT_WORKSPACE

Role = Literal["predict", "write"]


class Caller(NamedTuple):
    """The defaults are those of a service with no keys."""

    key_name: str | None = None
    workspace: str = DEFAULT_WORKSPACE
    role: Role = "write"
    sources: tuple[str, ...] = ()
    """The prefixes that the keys file gives its workspace."""


ANONYMOUS = Caller()
