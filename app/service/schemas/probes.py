"""The answer of /health and /ready."""

from typing import Literal

from pydantic import Field

from app.service.schemas.base import Model


class Probe(Model):
    """A sign of life."""

    status: Literal["ok"] = Field(description="Always `ok`; a failure is a 503.")
    version: str = Field(description="Covey's version.")
