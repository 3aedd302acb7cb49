"""Write docs/fields.md, the fields of every request, from openapi/openapi.json.

make openapi && .venv/bin/python docs/generate.py
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PAGE = Path(__file__).with_name("fields.md")
DOCUMENT = PAGE.parent.parent / "openapi" / "openapi.json"

_ANALYSES = ("/cluster", "/reduce", "/evaluate", "/select-k")
_INTRODUCTION = """\
# Request fields

<!-- docs/generate.py writes this page from openapi/openapi.json. Do not edit it by hand. -->

A request takes the shared fields, the fields of its route, and the fields of its method. The
same names are keyword arguments in the [Python client](python.md) and flags on the
[command line](command-line.md), where `prepare` and the clustering `method` default to `auto`.
[API](api.md) has examples and describes the results. A `dict` is a JSON object, keyed by column
unless the table says otherwise.
"""
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
# A bound this large only guards against overflow, and tells a reader nothing.
_HUGE = 1e9
_DEFAULT = re.compile(r"\s*Default: (.+?)\.?$")


class Reference:
    def __init__(self, document: Json) -> None:
        self._paths: Json = document["paths"]
        self._schemas: Json = document["components"]["schemas"]

    def page(self) -> str:
        return "\n".join([_INTRODUCTION, *self._analyses(), *self._others()])

    def _analyses(self) -> Iterator[str]:
        routes = {path: self._variants(self._body(path)) for path in _ANALYSES}
        shared = _common([schema for schemas in routes.values() for schema in schemas])
        yield "## Shared fields\n\nAll four analysis routes take these.\n"
        yield self._table(routes["/evaluate"][0], shared)
        for path, schemas in routes.items():
            of_route = [name for name in _common(schemas) if name not in shared]
            yield f"## `POST {path}`\n"
            yield self._table(schemas[0], of_route)
            if len(schemas) > 1:
                for schema in schemas:
                    yield from self._method(schema, {*shared, *of_route, "method"})

    def _method(self, schema: Json, listed: set[str]) -> Iterator[str]:
        is_default = "method" not in schema.get("required", ())
        yield f"### `{schema['properties']['method']['const']}`\n"
        yield _one_line(schema["description"]) + " It is the default method." * is_default + "\n"
        yield self._table(schema, [name for name in schema["properties"] if name not in listed])

    def _others(self) -> Iterator[str]:
        for title, schema in {
            "Predict, transform and drift": self._body("/models/{name}/predict"),
            "Name clusters": self._body("/models/{name}", verb="patch"),
            "Upload a file": self._body("/datasets", media_type="multipart/form-data"),
            "Register a source": self._body("/datasets"),
        }.items():
            yield f"## {title}\n"
            yield self._table(schema, list(schema["properties"]))

    def _body(self, path: str, verb: str = "post", media_type: str = "application/json") -> Json:
        return self._resolve(
            self._paths[path][verb]["requestBody"]["content"][media_type]["schema"]
        )

    def _resolve(self, schema: Json) -> Json:
        return self._schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def _variants(self, schema: Json) -> list[Json]:
        return [self._resolve(each) for each in schema.get("oneOf", schema.get("anyOf", [schema]))]

    def _table(self, schema: Json, names: list[str]) -> str:
        rows = [["Field", "Type", "Default", "Meaning"], ["---"] * 4]
        for name in names:
            field = schema["properties"][name]
            meaning = _one_line(field.get("description", ""))
            default = "required" if name in schema.get("required", ()) else ""
            if stated := _DEFAULT.search(meaning):
                default, _, rest = stated[1].partition(". ")
                meaning = meaning[: stated.start()] + (f" {rest}." if rest else "")
            rows.append([f"`{name}`", self._type(field), default.replace('"', ""), meaning])
        return "".join(
            "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n" for row in rows
        )

    def _type(self, schema: Json, is_nested: bool = False) -> str:
        """Name a type in words. Within a list or an object, leave out the details."""
        schema = self._resolve(schema)
        if "anyOf" in schema:
            kinds = (each for each in schema["anyOf"] if each.get("type") != "null")
            return " or ".join(dict.fromkeys(self._type(each, is_nested) for each in kinds))
        if "enum" in schema or "const" in schema:
            return ", ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
        if schema.get("format") == "binary":
            return "file"
        if "properties" in schema:
            return "`{" + ", ".join(f'"{name}": …' for name in schema["properties"]) + "}`"
        if schema["type"] in ("array", "object"):
            word = "list" if schema["type"] == "array" else "dict"
            inner = schema.get("items") or schema.get("additionalProperties")
            if is_nested or not isinstance(inner, dict):
                return word
            return f"{word}[{self._type(inner, is_nested=True)}]"
        bounds = [
            f"{sign} {schema[key]:,.12g}"
            for key, sign in _BOUNDS.items()
            if not is_nested and abs(schema.get(key, _HUGE)) < _HUGE
        ]
        return f"{schema['type']} {' and '.join(bounds)}".strip()


def _common(schemas: list[Json]) -> list[str]:
    """Return the names of the fields that are the same in all these schemas."""
    return [
        name
        for name, field in schemas[0]["properties"].items()
        if all(schema["properties"].get(name) == field for schema in schemas)
    ]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def render(document: Path = DOCUMENT) -> str:
    return Reference(json.loads(document.read_text(encoding="utf-8"))).page()


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
