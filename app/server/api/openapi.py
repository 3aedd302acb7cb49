"""The OpenAPI document: FastAPI's own, with the bodies and the keys that it does not read."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue
from pydantic_core import core_schema, to_json

from app.server.api import access, problems
from app.server.compute.messages import JSON
from app.service.requests import REQUEST_TYPES
from app.service.schemas.datasets import SourceRequest
from app.service.schemas.models import AliasRequest, RenameRequest
from app.service.schemas.problem import Problem


class _DefaultsInWords(GenerateJsonSchema):
    """States each default in the field's description.

    Given a `default` keyword, generated clients send the value as if it had been chosen, and
    TypeScript's make the field required.
    """

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        generated = super().model_schema(schema)
        for name, field in schema["cls"].model_fields.items():
            if not field.is_required() and field.default not in (None, [], {}):
                described = generated["properties"][name]
                described["description"] += f" Default: `{to_json(field.default).decode()}`."
        return generated


def json_body(schema_name: str, examples: dict[str, Any]) -> dict[str, Any]:
    """Return what tells FastAPI of a body that it does not read, since a child does."""
    schema = {"$ref": f"#/components/schemas/{schema_name}"}
    content = {JSON: {"schema": schema, "examples": examples}}
    return {"requestBody": {"required": True, "content": content}}


def complete_document(app: FastAPI) -> None:
    """Have the app's document include the requests, the problem and the keys."""
    generate = app.openapi

    def complete() -> dict[str, Any]:
        if app.openapi_schema is None:
            generate()["components"]["schemas"].update(_body_schemas())
            _add_keys(generate())
        return generate()

    app.openapi = complete  # type: ignore[method-assign]


def _add_keys(document: dict[str, Any]) -> None:
    scheme = {
        "type": "http",
        "scheme": "bearer",
        "description": "One of `COVEY_API_KEYS` or `COVEY_KEYS_FILE`.",
    }
    document["components"]["securitySchemes"] = {"key": scheme}
    # One document serves a service with keys and one without.
    document["security"] = [{"key": []}, {}]
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if access.is_open(path):
                operation["security"] = []
            else:
                refusals = problems.documented(401, 403)
                operation["responses"] |= {str(status): each for status, each in refusals.items()}


def _body_schemas() -> dict[str, Any]:
    adapters: list[TypeAdapter[Any]] = [kind.adapter for kind in REQUEST_TYPES.values()]
    adapters += [
        TypeAdapter(each) for each in (AliasRequest, RenameRequest, SourceRequest, Problem)
    ]
    mode: JsonSchemaMode = "validation"
    _, definitions = TypeAdapter.json_schemas(
        [(number, mode, adapter) for number, adapter in enumerate(adapters)],
        ref_template="#/components/schemas/{model}",
        schema_generator=_DefaultsInWords,
    )
    schemas: dict[str, Any] = definitions["$defs"]
    return schemas
