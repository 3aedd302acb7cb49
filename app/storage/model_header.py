"""What a version of a model holds besides its arrays, and the upgrade from each older format."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from app.core.rules.conditions import RuleTree

FORMAT = 4

Json = dict[str, Any]


class StoredReading(msgspec.Struct, frozen=True):
    """How the columns of a fit were read."""

    units: dict[str, str]
    options: Json | None = None
    """The form fields of the fit's upload, if it had one."""
    decimal: Literal[".", ","] | None = None
    """The mark that was given, or that the file's cells showed."""
    codes: list[str] = []
    """The categories and ordinals whose cells were read as numbers."""
    n_columns: int | None = None
    """Of the whole table. Formats 1 and 2 did not keep it."""
    ticks: list[str] = []
    """The columns that may have been ticks, which is how a duration was read before 0.3."""


class Header(msgspec.Struct, frozen=True, kw_only=True):
    kind: Literal["cluster", "reduce"]
    method: str
    parameters: Json
    columns: list[str]
    features: list[str]
    layout: Json
    """The fitted state that is no array."""
    reading: StoredReading
    grouping: Json | None = None
    """How a log becomes the table that has the `columns`."""
    n_samples: int
    n_dropped: int = 0
    is_weighted: bool = False
    has_summary: bool = True
    """Whether it kept its clusters' sizes, centroids and profiles, and a baseline for drift."""
    preparation: list[Json] = []
    saved_by: str | None = None
    """The job's submission, or the import's key, so that a repeat adds no version."""
    created_at: str = ""
    next_cluster_id: int = 0
    cluster_ids: list[int] | None = None
    """The rest have an entry for each of these."""
    cluster_keys: list[str] = []
    sizes: list[int] | None = None
    centroids: list[list[float]] | None = None
    profiles: list[Json] | None = None
    rules: RuleTree | None = None
    """Its clusters are positions in `cluster_ids`."""
    max_rules: int | None = None
    is_edited: bool = False
    """Whether a caller has had a say in its clusters, which a refit then keeps."""

    @classmethod
    def from_stored(cls, stored: Json) -> "Header":
        """Take the JSON of any format up to this one."""
        return msgspec.convert(_upgraded(stored) if stored["format"] < FORMAT else stored, cls)

    def stored(self) -> Json:
        reading = msgspec.structs.asdict(self.reading)
        nested = {"reading": reading, "rules": msgspec.to_builtins(self.rules)}
        return {"format": FORMAT, **msgspec.structs.asdict(self), **nested}

    @property
    def keys(self) -> dict[int, str]:
        """Each cluster's key, by its number."""
        return dict(zip(self.cluster_ids or (), self.cluster_keys, strict=True))


def are_whole_numbers(cells: Iterable[object]) -> bool:
    found = False
    for cell in cells:
        if cell is not None and not (found := str(cell).removeprefix("-").isdigit()):
            break
    return found


def _upgraded(old: Json) -> Json:
    """Format 2 added the units, and 3 the summary, the keys and all but three types of column."""
    sources = [_with_type(source) for source in old["layout"]["sources"]]
    reported, units = old.get("preparation") or (), old.get("units", {})
    # Only the reason says that a column came as numbers, and ticks came as text.
    known = {each["column"] for each in reported if each["reason"].startswith("A number.")}
    known.update(units)
    reading = {
        "units": units,
        "n_columns": max(len(reported), len(old["columns"])) if reported else None,
        "ticks": [s["name"] for s in sources if s["name"] not in known and _may_be_ticks(s)],
    }
    return old | {
        "layout": old["layout"] | {"sources": sources},
        "reading": reading,
        "has_summary": "sizes" in old,
        "cluster_keys": old.get("cluster_keys") or list(map(str, old["cluster_ids"] or ())),
    }


def _with_type(source: Json) -> Json:
    """A column's type was told by which of its fields were set."""
    name, is_typed = source["name"], source.get("is_typed", False)
    if source.get("text"):
        return {"type": "text", "name": name}
    if (categories := source["categories"]) is not None:
        return {"type": "category", "name": name, "categories": categories, "is_typed": is_typed}
    for kind, field in ("ordinal", "levels"), ("date", "date_format"), ("vector", "length"):
        if source.get(field):
            return {"type": kind, "name": name, field: source[field]}
    return {"type": "number", "name": name, "is_typed": is_typed}


def _may_be_ticks(source: Json) -> bool:
    if values := source.get("categories") or source.get("levels"):
        return are_whole_numbers(values)
    return bool(source["type"] == "number" and source["is_typed"])
