"""Listing, describing, naming and exporting saved models, none of which needs arithmetic."""

from collections.abc import Iterator
from contextlib import suppress

from pydantic import ValidationError

from app.core.errors import Notice, quote
from app.errors import InvalidRequestError, MalformedJsonError, NotFoundError
from app.service.schemas.models import ModelDescription, ModelSummary, RenameRequest
from app.storage import model_file
from app.storage.models import Header, History, ModelStore, Version, cluster_keys

_NUMBERS_SHOWN = 20


def summaries(models: ModelStore, after: str = "") -> Iterator[ModelSummary]:
    """Yield the newest version of each model, by name."""

    def summarize(history: History) -> ModelSummary:
        version = history.find(None)
        facts = {"name": version.name, "version": version.number, "versions": history.live}
        return ModelSummary.model_validate(models.header(version) | facts)

    for name in models.names():
        if name > after:
            # Its last version may just have gone, or the folder may be another program's.
            with suppress(NotFoundError):
                yield models.read(name, summarize)


def describe(models: ModelStore, name: str, number: int | None) -> ModelDescription:
    def read(history: History) -> ModelDescription:
        header = models.header(version := history.find(number))
        return description(version, history.live, header, names_of(models, history, header))

    return models.read(name, read)


def description(
    version: Version, versions: list[int], header: Header, names: dict[str, str]
) -> ModelDescription:
    facts = {"name": version.name, "version": version.number, "versions": versions}
    facts |= {
        "cluster_names": names,
        "warnings": list(map(vars, version_warnings(version, header))),
    }
    of_a_refit = dict.fromkeys(["sizes", "centroids", "profiles"])
    return ModelDescription.model_validate(of_a_refit | header | facts)


def version_warnings(version: Version, header: Header) -> list[Notice]:
    if "sizes" in header:
        return []
    is_cluster = header["kind"] == "cluster"
    message = (
        f"Version {version.number} of model {quote(version.name)} was saved by an earlier Covey, "
        f"which kept no {'sizes, centroids or profiles, and no ' * is_cluster}baseline for drift. "
        "Fit it again with the same `save_as`."
    )
    return [Notice("needs_refit", message + " Its clusters keep their names." * is_cluster)]


def names_of(models: ModelStore, history: History, header: Header) -> dict[str, str]:
    return {str(number): name for number, name in models.cluster_names(history, header).items()}


def archive(models: ModelStore, name: str, number: int | None) -> bytes:
    def read(history: History) -> bytes:
        header, arrays = models.load(history.find(number))
        names = names_of(models, history, header)
        return model_file.pack(header | {"cluster_names": names, "saved_by": None}, arrays)

    return models.read(name, read)


def read_names(body: bytes) -> dict[str, str | None]:
    try:
        return RenameRequest.model_validate_json(body).cluster_names
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "json_invalid":
            raise MalformedJsonError(
                f"The body is not valid JSON: {fault['ctx']['error']}."
            ) from None
        raise InvalidRequestError(
            f'{fault["msg"]}. Send a body such as {{"cluster_names": {{"0": "Dormant"}}}}.',
            at=fault["loc"][:2],
        ) from None


def rename(models: ModelStore, name: str, number: int | None, names: dict[str, str | None]) -> None:
    """Name clusters by the numbers that they have in one version."""

    def write(history: History) -> None:
        header = models.header(version := history.find(number))
        if header["kind"] != "cluster":
            message = f"Model {quote(name)} is a fit of {header['method']}, which has no clusters."
            raise InvalidRequestError(message, at=["cluster_names"])
        keys = {str(each): key for each, key in sorted(cluster_keys(header).items())}
        if unknown := [each for each in names if each not in keys]:
            known = ", ".join(list(keys)[:_NUMBERS_SHOWN]) + ", …" * (len(keys) > _NUMBERS_SHOWN)
            raise InvalidRequestError(
                f"Version {version.number} of model {quote(name)} has no cluster "
                f"{quote(unknown[0])}. It has {known or 'none'}.",
                at=["cluster_names", unknown[0]],
            )
        models.rename(history, {keys[n]: given and given.strip() for n, given in names.items()})

    models.change(name, write, renames=True)
