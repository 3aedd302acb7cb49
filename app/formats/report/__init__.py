"""A report as one HTML file, with no script and nothing to fetch."""

import base64
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from app.core.phrases import percent


@dataclass(frozen=True)
class Cluster:
    name: str
    number: int | None
    """Where its name does not show it."""
    colour: str
    size: int
    share: float
    fitted_share: float | None
    summary: str
    features: Sequence[Sequence[str]]
    """Each one's name, then its value in the cluster and overall: of any new rows, and the fit."""


@dataclass(frozen=True)
class Picture:
    svg: bytes
    caption: str

    @property
    def uri(self) -> str:
        """As an image, a picture keeps its ids and its styles to itself."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str


@dataclass(frozen=True)
class Report:
    headline: str
    facts: Sequence[str]
    sentences: Sequence[str]
    clusters: Sequence[Cluster]
    n_clusters: int
    """Of which `clusters` may be only the largest."""
    is_scored: bool
    """Whether the sizes are of new rows, and the summaries of the fit's."""
    has_new_means: bool
    pictures: Sequence[Picture]
    tables: Sequence[Table]
    notes: Sequence[str]


def render(report: Report) -> str:
    return _template().render(vars(report), percent=percent)


@functools.cache
def _template() -> jinja2.Template:
    source = Path(__file__).with_name("template.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.from_string(source)
