"""Write docs/fields.md, the fields of every request, from openapi/openapi.json.

make openapi && .venv/bin/python docs/generate.py
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Row = tuple[str, ...]

PAGE = Path(__file__).with_name("fields.md")
DOCUMENT = PAGE.parent.parent / "openapi" / "openapi.json"

_ANALYSES = ("/cluster", "/reduce", "/evaluate", "/select-k")
_INTRODUCTION = """\
# Request fields

<!-- docs/generate.py writes this page from openapi/openapi.json. Do not edit it by hand. -->

An [analysis](api.md) takes the shared fields, and those of its route and method. The same names
are keyword arguments in the [Python client](python.md) and flags on the
[command line](command-line.md), where `prepare` and the clustering `method` default to `auto`.
Otherwise `method` defaults to `pca` in `/reduce`, and in `/cluster` to `kmeans` with `n_clusters`
and `auto` without. A `dict` is a JSON object, keyed by column unless the table says otherwise.
"""
_HEADER = ("Field", "Type", "Default", "Meaning")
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
        yield "## Shared fields\n"
        yield _table(_HEADER, [self._row(routes["/evaluate"][0], name) for name in shared])
        for path, schemas in routes.items():
            yield f"## `POST {path}`\n"
            if len(schemas) > 1:
                yield from self._methods(schemas, shared)
            else:
                names = [name for name in schemas[0]["properties"] if name not in shared]
                yield _table(_HEADER, [self._row(schemas[0], name) for name in names])

    def _methods(self, schemas: list[Json], shared: list[str]) -> Iterator[str]:
        """List a route's methods, and then each field once, with the methods that take it."""
        of_route = [name for name in _common(schemas) if name not in shared]
        methods = []
        takers: dict[Row, list[str]] = {}
        for schema in schemas:
            method = f"`{schema['properties']['method']['const']}`"
            own = [n for n in schema["properties"] if n not in {*shared, *of_route, "method"}]
            methods.append((method, _one_line(schema["description"]), _names(own)))
            for name in own:
                takers.setdefault(self._row(schema, name), []).append(method)
        rows = [(self._row(schemas[0], name), ["All"]) for name in of_route]
        rows += sorted(takers.items(), key=lambda item: item[0][0])
        yield _table(("`method`", "What it is", "Its own fields"), methods)
        yield _table(
            ("Field", "Methods", *_HEADER[1:]),
            [(name, ", ".join(users), *rest) for (name, *rest), users in rows],
        )

    def _others(self) -> Iterator[str]:
        new_rows = self._body("/models/{name}/predict")
        analysis = self._body("/evaluate")["properties"]
        shared = [
            name for name, field in new_rows["properties"].items() if analysis.get(name) == field
        ]
        bodies = {
            "Predict, transform and drift": new_rows,
            "Name clusters": self._body("/models/{name}", verb="patch"),
            "Upload a file": self._body("/datasets", media_type="multipart/form-data"),
            "Register a source": self._body("/datasets"),
        }
        yield "## Other routes\n"
        yield f"Predict, transform and drift also take the shared fields {_names(shared)}.\n"
        yield _table(
            ("Request", *_HEADER),
            [
                (title, *self._row(schema, name))
                for title, schema in bodies.items()
                for name in schema["properties"]
                if schema is not new_rows or name not in shared
            ],
        )

    def _body(self, path: str, verb: str = "post", media_type: str = "application/json") -> Json:
        return self._resolve(
            self._paths[path][verb]["requestBody"]["content"][media_type]["schema"]
        )

    def _resolve(self, schema: Json) -> Json:
        return self._schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def _variants(self, schema: Json) -> list[Json]:
        return [self._resolve(each) for each in schema.get("oneOf", schema.get("anyOf", [schema]))]

    def _row(self, schema: Json, name: str) -> Row:
        field = schema["properties"][name]
        meaning = _one_line(field.get("description", ""))
        default = "required" if name in schema.get("required", ()) else ""
        if stated := _DEFAULT.search(meaning):
            default, _, rest = stated[1].partition(". ")
            meaning = meaning[: stated.start()] + (f" {rest}." if rest else "")
        return f"`{name}`", self._type(field), default.replace('"', ""), meaning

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


def _table(header: Row, rows: Sequence[Row]) -> str:
    return "".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n"
        for row in [header, ("---",) * len(header), *rows]
    )


def _names(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def render(document: Path = DOCUMENT) -> str:
    return Reference(json.loads(document.read_text(encoding="utf-8"))).page()


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
