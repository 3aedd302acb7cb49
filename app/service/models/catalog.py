"""Listing, describing, naming and exporting saved models, none of which needs arithmetic."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError

from app.core.errors import Notice, quote
from app.core.rules.conditions import Condition
from app.errors import InvalidRequestError, MalformedJsonError, NotFoundError
from app.formats import sql
from app.service.schemas.base import ResultWarning
from app.service.schemas.models import AliasRequest, ModelDescription, ModelSummary, RenameRequest
from app.service.schemas.rules import Rules
from app.storage import model_file
from app.storage.model_header import Header
from app.storage.models import ALIAS_PATTERN, History, ModelStore, Version

Body = TypeVar("Body", RenameRequest, AliasRequest)

_NUMBERS_SHOWN = 20


def summaries(models: ModelStore, after: str = "") -> Iterator[ModelSummary]:
    """Yield the newest version of each model, by name."""

    def summarize(history: History) -> ModelSummary:
        version = history.find(None)
        facts = _place_in(history, version)
        return ModelSummary.model_validate(models.header(version).stored() | facts)

    for name in models.names():
        if name > after:
            # Its last version may just have gone, or the folder may be another program's.
            with suppress(NotFoundError):
                yield models.read(name, summarize)


def describe(models: ModelStore, name: str, number: int | str | None) -> ModelDescription:
    def read(history: History) -> ModelDescription:
        header = models.header(version := history.find(number))
        return description(version, history, header, names_of(models, history, header))

    return models.read(name, read)


def description(
    version: Version, history: History, header: Header, names: dict[str, str]
) -> ModelDescription:
    facts = _place_in(history, version)
    warnings = list(map(ResultWarning.of, version_warnings(version, header)))
    facts |= {"cluster_names": names, "warnings": warnings}
    facts |= {"columns": header.grouping["columns"]} if header.grouping else {}
    return ModelDescription.model_validate(header.stored() | facts)


def _place_in(history: History, version: Version) -> dict[str, object]:
    own = {"name": version.name, "version": version.number}
    return own | {"versions": history.live, "aliases": history.aliases}


def saved_by(models: ModelStore, history: History, key: str | None) -> int | None:
    """Return the version that a repeated request has added already."""
    numbers = reversed(history.live if key else [])
    return next((n for n in numbers if models.header(history.find(n)).saved_by == key), None)


def rules(models: ModelStore, name: str, number: int | str | None) -> Rules:
    header = models.read(name, lambda history: models.header(history.find(number)))
    if header.kind != "cluster":
        raise InvalidRequestError(
            f"Model {quote(name)} is a fit of {header.method}, with no clusters."
        )
    if header.rules is None:
        raise InvalidRequestError(
            f"This version of model {quote(name)} has no rules. It was saved before 0.3, has very "
            "many clusters or columns, or has none of numbers, categories or dates. Fit it again "
            'with `"include": ["rules"]`.'
        )
    return Rules.of(header.rules, header.cluster_ids or [])


def as_sql(found: Rules) -> str:
    return sql.case(
        [
            ([Condition(**vars(each)) for each in rule.conditions], rule.cluster)
            for rule in found.rules
        ]
    )


def set_alias(models: ModelStore, name: str, alias: str, number: int | str | None) -> None:
    if not re.fullmatch(ALIAS_PATTERN, alias):
        raise InvalidRequestError(
            f"{quote(alias)} cannot be an alias. Use up to 100 letters (A to Z), digits, dots, "
            "dashes and underscores, starting with a letter."
        )
    models.set_alias(name, alias, number)


def version_warnings(version: Version, header: Header) -> list[Notice]:
    if header.has_summary:
        return []
    is_cluster = header.kind == "cluster"
    cause = (
        f"Version {version.number} of model {quote(version.name)} was saved by an earlier Covey, "
        f"which kept no {'sizes, centroids or profiles, and no ' * is_cluster}baseline for drift."
    )
    advice = (
        "Fit it again with the same `save_as`." + " Its clusters keep their names." * is_cluster
    )
    return [Notice("needs_refit", cause, advice)]


def names_of(models: ModelStore, history: History, header: Header) -> dict[str, str]:
    return {str(number): name for number, name in models.cluster_names(history, header).items()}


def archive(models: ModelStore, name: str, number: int | str | None) -> bytes:
    def read(history: History) -> bytes:
        header, arrays = models.load(history.find(number))
        names = names_of(models, history, header)
        return model_file.pack(header.stored() | {"cluster_names": names, "saved_by": None}, arrays)

    return models.read(name, read)


def read_names(body: bytes) -> dict[str, str | None]:
    return _read(RenameRequest, body, '{"cluster_names": {"0": "Dormant"}}').cluster_names


def read_version(body: bytes) -> int:
    return _read(AliasRequest, body, '{"version": 3}').version


def _read(schema: type[Body], body: bytes, example: str) -> Body:
    try:
        return schema.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "json_invalid":
            raise MalformedJsonError(
                f"The body is not valid JSON: {fault['ctx']['error']}."
            ) from None
        message = f"{fault['msg']}. Send a body such as {example}."
        raise InvalidRequestError(message, at=fault["loc"][:2]) from None


def no_such_cluster(version: Version, header: Header, number: object) -> str:
    numbers = sorted(header.cluster_ids or ())
    known = ", ".join(map(str, numbers[:_NUMBERS_SHOWN])) + ", …" * (len(numbers) > _NUMBERS_SHOWN)
    return (
        f"Version {version.number} of model {quote(version.name)} has no cluster {quote(number)}. "
        f"It has {known or 'none'}."
    )


def rename(
    models: ModelStore, name: str, number: int | str | None, names: dict[str, str | None]
) -> None:
    """Name clusters by the numbers that they have in one version."""

    def write(history: History) -> None:
        header = models.header(version := history.find(number))
        if header.kind != "cluster":
            message = f"Model {quote(name)} is a fit of {header.method}, which has no clusters."
            raise InvalidRequestError(message, at=["cluster_names"])
        keys = {str(each): key for each, key in sorted(header.keys.items())}
        if unknown := [each for each in names if each not in keys]:
            message = no_such_cluster(version, header, unknown[0])
            raise InvalidRequestError(message, at=["cluster_names", unknown[0]])
        models.rename(history, {keys[n]: given and given.strip() for n, given in names.items()})

    models.change(name, write, needs_lock=True)
